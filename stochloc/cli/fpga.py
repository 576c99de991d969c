"""`stochloc synth --fpga`: the matrix's core, placed and routed."""

from __future__ import annotations

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from stochloc.golden.errors import InputError

from .options import room_from
from .terminal import show

if TYPE_CHECKING:
    from stochloc.api.infer import Problem

_FOR_OTHER_FLOWS = (
    *("recording", "pdk", "voltage", "liberty", "assume", "flat", "no_clock_gating"),
    *("board", "pdm", "recorder", "output"),
)


def add_fpga(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fpga",
        type=str.lower,
        metavar="PART",
        help="place and route a matrix on an ecp5-25, ecp5-45 or ecp5-85",
    )


def run_fpga(args: argparse.Namespace, problem: Problem | None) -> None:
    from stochloc.api.fpga import fit_fpga
    from stochloc.golden.room import PAPER_ROOM

    if any(getattr(args, name) for name in _FOR_OTHER_FLOWS) or args.blocks != 1:
        raise InputError("--fpga takes only a room or evidences, --design, --set and --json")
    fit = fit_fpga(
        args.fpga,
        room=PAPER_ROOM if problem else room_from(args),
        design=args.design,
        settings=dict(args.set),
        evidences=problem.evidences if problem else None,
        scale=args.scale,
    )
    if args.json:
        show(json.dumps({"design": args.design, **asdict(fit), "real_time": fit.real_time}))
        return
    rows = [(name, f"{used:,} of {fit.available[name]:,}") for name, used in fit.used.items()]
    verdict = "which it meets" if fit.real_time else "which it misses; set more lanes"
    rows += [
        ("clock", f"meets timing up to {fit.fmax_hz / 1e6:.1f} MHz"),
        ("real time", f"needs {fit.clock_hz / 1e6:.3g} MHz, {verdict}"),
    ]
    show(f"{args.design} on an {fit.part.upper()}, placed and routed with no pins fixed\n")
    show("\n".join(f"{left:17}{right}" for left, right in rows))
