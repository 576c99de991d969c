"""The options of the commands that run a machine: the back end, and what to save."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.designs import BACK_ENDS, DESIGNS, SIMULATORS
from stochloc.golden.errors import InputError

if TYPE_CHECKING:
    from stochloc.designs.base import Run


def add_run(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--on", type=str.lower, choices=BACK_ENDS, default="model", help="default: model")
    add("--json", action="store_true", help="print JSON lines")
    add("--dump", type=Path, metavar="F.npz", help="save evidences, counts, posteriors and votes")
    add("--waves", type=Path, metavar="F.fst", help="save an RTL run's trace, and signal layouts")
    add("--wave-frames", type=_frames, metavar="A-B", help="of a matrix (default: three that vote)")
    add("--wave-line", type=int, metavar="N", help="of a matrix (default: the first one's winner)")
    add("--keep", type=Path, metavar="DIR", help="where an RTL run leaves results.xml and its log")


def _frames(text: str) -> range:
    found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", text)
    if not (frames := found and range(int(found[1]), int(found[2] or found[1]) + 1)):
        raise argparse.ArgumentTypeError(
            f"give a frame, or the first and last as 40-42, not {text!r}"
        )
    return frames


def run_from(args: argparse.Namespace, inputs: Sequence[Path], *outputs: Path | None) -> Run:
    """The run that `args` ask for. Its trace and logs are kept even if it finds a mismatch.

    `inputs` and `outputs` are the command's other files.
    """
    from stochloc.designs.base import Run
    from stochloc.files.output import refuse_overwrite, refuse_sharing, require_writable
    from stochloc.golden.matrix.results import Watch

    watch = Watch(args.wave_frames, args.wave_line)
    if watch != Watch() and not (args.waves and DESIGNS.get(args.design) == "matrix"):
        raise InputError(
            "--wave-frames and --wave-line need --waves, and the design matrix or paper"
        )
    if args.dump:
        refuse_overwrite([args.dump], inputs)
        # Or `--dump talk.wav`, with the dump's name forgotten, would replace the recording.
        if args.dump.suffix.lower() != ".npz":
            raise InputError(f"--dump writes a .npz file, not {args.dump}")
    if args.waves or args.keep:
        from stochloc.sim.build import TRACE_FORMATS
        from stochloc.sim.session import KEPT
        from stochloc.sim.waves import layout_files

        if args.on not in SIMULATORS:
            raise InputError("--waves and --keep need --on verilator or --on icarus")
        if args.waves and (args.waves.suffix.lower() not in TRACE_FORMATS or args.waves.is_dir()):
            raise InputError(f"--waves writes a .fst or .vcd file, not {args.waves}")
        traces = [args.waves, *layout_files(args.waves)] if args.waves else []
        logs = [args.keep / name for name in KEPT] if args.keep else []
        refuse_overwrite(traces + logs, inputs)
        for file in traces + logs:
            require_writable(file.parent)
        outputs += (*traces, *logs)
    refuse_sharing([args.dump, *outputs])
    return Run(on=args.on, detail=bool(args.dump), waves=args.waves, watch=watch, keep=args.keep)
