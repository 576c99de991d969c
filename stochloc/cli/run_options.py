"""The options of the commands that run a machine: the back end, and what to save."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.designs import BACK_ENDS, SIMULATORS
from stochloc.golden.errors import InputError

if TYPE_CHECKING:
    from stochloc.designs.base import Run


def add_run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--on", type=str.lower, choices=BACK_ENDS, default="model", help="default: model")
    add("--json", action="store_true", help="print JSON lines")
    add("--dump", type=Path, metavar="F.npz", help="save evidences, counts, posteriors and votes")
    add("--waves", type=Path, metavar="F.vcd", help="save an RTL run's trace, and signal layouts")
    add("--keep", type=Path, metavar="DIR", help="where an RTL run leaves results.xml and its log")


def run_from(args: argparse.Namespace, inputs: Sequence[Path], *outputs: Path | None) -> Run:
    """The run that `args` ask for. Its trace and logs are kept even if it finds a mismatch.

    `inputs` and `outputs` are the command's other files.
    """
    from stochloc.designs.base import Run
    from stochloc.files.output import refuse_overwrite, refuse_sharing, require_writable

    if args.dump:
        refuse_overwrite([args.dump], inputs)
        # Or `--dump talk.wav`, with the dump's name forgotten, would replace the recording.
        if args.dump.suffix.lower() != ".npz":
            raise InputError(f"--dump writes a .npz file, not {args.dump}")
    if args.waves or args.keep:
        from stochloc.sim.session import KEPT
        from stochloc.sim.waves import layout_files

        if args.on not in SIMULATORS:
            raise InputError("--waves and --keep need --on verilator or --on icarus")
        if args.waves and (args.waves.suffix.lower() != ".vcd" or args.waves.is_dir()):
            raise InputError(f"--waves writes a .vcd file, not {args.waves}")
        traces = [args.waves, *layout_files(args.waves)] if args.waves else []
        logs = [args.keep / name for name in KEPT] if args.keep else []
        refuse_overwrite(traces + logs, inputs)
        for file in traces + logs:
            require_writable(file.parent)
        outputs += (*traces, *logs)
    refuse_sharing([args.dump, *outputs])
    return Run(on=args.on, detail=bool(args.dump), waves=args.waves, keep=args.keep)
