"""Run the benchmarks, each in a process of its own and with one thread for its libraries.

With `--speech`, their tables also replace those in the docs.
"""

from __future__ import annotations

import os
import subprocess
import sys

from stochloc.files.example import DATA

from .common import bench_parser
from .publishing import current_commit, publish

TOPICS = ("matrix", "localization", "hardware", "board", "separation", "heads")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def main() -> int:
    parser = bench_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TOPICS, default=TOPICS)
    args = parser.parse_args()
    for path in filter(None, (args.speech, args.data)):
        if not path.exists():
            parser.error(f"{path}: no such folder")
    options = ["--speech", str(args.speech), *(["--data", str(args.data)] if args.data else [])]
    commit, failed = current_commit() if args.speech != DATA else None, False
    for topic in args.only:
        print(f"\n## {topic}, on the speech in {args.speech}", flush=True)
        printed = _shown([sys.executable, "-m", f"{__package__}.{topic}", *options])
        failed |= printed is None
        if printed and commit:
            publish(printed, commit)
    return failed


def _shown(command: list[str]) -> str | None:
    """What `command` prints, which is also shown as it comes; or None if it fails."""
    lines, environment = [], os.environ | _ONE_THREAD
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        for line in child.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    return None if child.returncode else "".join(lines)


if __name__ == "__main__":
    raise SystemExit(main())
