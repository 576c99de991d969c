"""`stochloc synth --board`: a bitstream, and how to wire the board."""

from __future__ import annotations

import argparse
import json
import shlex
from typing import TYPE_CHECKING

from stochloc.golden.errors import InputError

from .options import room_files, room_from
from .terminal import show

if TYPE_CHECKING:
    from stochloc.synth.board.bitstream import Bitstream


def add_board(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--board",
        type=str.lower,
        help="build a bitstream for a board, such as icebreaker or ulx3s-85f",
    )
    parser.add_argument("--pdm", action="store_true", help="with --board, for PDM microphones")
    parser.add_argument(
        "--recorder", action="store_true", help="with --board, send the samples in place of results"
    )


def run_board(args: argparse.Namespace) -> None:
    from stochloc.api.synth import build_bitstream
    from stochloc.files.output import refuse_overwrite

    process = args.pdk or args.voltage or args.liberty or args.assume
    if args.recording or process or args.flat or args.no_clock_gating or args.blocks != 1:
        raise InputError(
            "--board takes no REC, --pdk, --voltage, --liberty, --assume, --blocks, "
            "--flat or --no-clock-gating"
        )
    room = room_from(args)
    refuse_overwrite([args.output] if args.output else [], room_files(args))
    built = build_bitstream(
        args.output,
        board=args.board,
        room=room,
        design=args.design,
        settings=dict(args.set),
        pdm=args.pdm,
        recorder=args.recorder,
    )
    if args.json:
        show(json.dumps({"design": args.design, "board": args.board, **built.as_json()}))
    else:
        show(_describe(args, built))


def _describe(args: argparse.Namespace, built: Bitstream) -> str:
    from stochloc.synth.board.bitstream import COUNTED
    from stochloc.synth.board.boards import find_board

    pcb = find_board(args.board)
    room = ["--room", str(args.room)] if args.room else []
    room += ["--array", args.array] if args.array else []
    settings = [word for pair in args.set for word in ("--set", "=".join(pair))]
    options = (
        ["--wav", "take.wav"] if args.recorder else [*room, "--design", args.design, *settings]
    )
    listen = ["stochloc", "listen", pcb.serial_port, *options]
    figures = [
        *(
            (name, f"{getattr(built, kind):,} of {most:,}")
            for kind, (name, _, most) in pcb.fpga.resources.items()
            if kind in COUNTED
        ),
        ("clock", f"{built.clock_hz / 1e6:g} MHz; meets timing up to {built.fmax_hz / 1e6:.1f}"),
        ("sample rate", f"{built.sample_rate:,} Hz"),
        ("result delay", f"at most {built.delay_s * 1e3:.0f} ms after a block"),
    ]
    commands = [
        ("program", shlex.join([*pcb.programmer, str(built.bitstream)])),
        ("listen", shlex.join(listen)),
    ]
    tables = figures, [(f"{pcb.header} pin", "goes to"), *built.wiring], commands
    paragraphs = ("\n".join(f"{left:17}{right}" for left, right in rows) for rows in tables)
    what = "a recorder" if args.recorder else args.design
    return "\n\n".join([f"{what} on the {pcb.title} ({pcb.fpga.name})", *paragraphs])
