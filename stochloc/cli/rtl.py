"""`stochloc rtl`."""

from __future__ import annotations

import argparse
from pathlib import Path

from .evidences import add_evidences, problem_from
from .options import add_design, design_from, room_files
from .recordings import add_recording, source_from
from .terminal import show
from .wrapper import add_wrapper, wrapper_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_recording(parser, "for the test vectors (default: an example)")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder to write")
    add("--blocks", type=int, default=4, metavar="N", help="most blocks of vectors (default: 4)")
    add("--prefix", metavar="NAME", help="put NAME_ before the name of every module")
    add_wrapper(parser)
    add_design(parser)
    add_evidences(parser)


def run(args: argparse.Namespace) -> None:
    from stochloc.api.rtl import fill, writer
    from stochloc.api.wrappers import require_wrapper

    around = wrapper_from(args)
    if problem := problem_from(args):
        require_wrapper(None, *around)
        names = fill(args.output, problem.write_rtl, args.prefix, [args.evidences])
    else:
        design, source = design_from(args), source_from(args)
        inputs = room_files(args) + source.files
        with source.open(design.room) as recording:
            write = writer(design, recording, args.blocks, *around)
            names = fill(args.output, write, args.prefix, inputs)
    show(f"wrote {args.output}: {', '.join(names)}")
