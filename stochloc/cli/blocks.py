"""How `locate` and `listen` show each block: as text, as JSON or on a live map."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from stochloc.golden.errors import InputError

from .terminal import redrawing, show

if TYPE_CHECKING:
    from stochloc.api.locate import Block
    from stochloc.golden.room import Room


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--map", action="store_true", help="draw a live map on the terminal")


@contextmanager
def showing(args: argparse.Namespace, name: str, room: Room) -> Iterator[Callable[[Block], None]]:
    """Yield a function that shows each block of the source called `name`."""
    if not args.map:
        yield lambda block: show(as_json(name, args.design, block) if args.json else as_text(block))
        return
    if args.json or not sys.stdout.isatty():
        raise InputError("--map draws on a terminal, so it cannot go with --json, a pipe or a file")
    from stochloc.plots.live import LiveMap

    plan = LiveMap(room)
    with redrawing() as draw:
        yield lambda block: draw(plan.lines(block, as_text(block).splitlines()))


def as_text(block: Block) -> str:
    span = f"{block.start:8.3f} s  "
    nobody = f"withheld: {'; '.join(block.faults)}" if block.withheld else "nobody"
    talkers = [talker.describe() for talker in block.talkers] or [nobody]
    return span + ("\n" + " " * len(span)).join(talkers)


def as_json(name: str, design: str, block: Block) -> str:
    record = {
        "file": name,
        "design": design,
        "start": block.start,
        "end": round(block.end, 6),
        "talkers": [talker.as_json() for talker in block.talkers],
    }
    extras = {
        "faults": block.faults,
        "fault_details": [fault.as_json() for fault in block.faults],
        "withheld": block.withheld,
        "cycles": block.cycles,
    }
    return json.dumps(record | {key: value for key, value in extras.items() if value})
