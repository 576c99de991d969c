from stochloc.cli import main

raise SystemExit(main())
