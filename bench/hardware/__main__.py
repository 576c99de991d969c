"""The designs' area, speed and power, a check on the flow itself, and the stream chip's answers.

python -m bench.hardware --speech DIR --pdk DIR [--only PART ...]
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bench.common import REPORTING_SEED, bench_parser, print_table, speech_clips, suite_scenes
from stochloc.api.scoring import scene_block
from stochloc.cli.synth import quantity
from stochloc.designs import make_design
from stochloc.files.room_file import load_room
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SUITES, Scene
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.report import Estimate
from stochloc.synth.library.cells import Library
from stochloc.synth.library.loading import load_library

from . import answers, arithmetics

PARTS = ("stream", "matrix", "flat", "answers", "arithmetics", "large")
BLOCKS = 4
#: These take many cycles for a block, and their blocks hardly differ, so one is enough.
SLOW = ("paper",)
COSTS = ("Area (mm²)", "Memories (mm²)", "Max clock", "Clock", "Power")
KINDS = {
    "Logic": ("switching", "wires", "internal"),
    "Glitches": ("glitches",),
    "Clocks": ("clock",),
    "SRAM accesses": ("memory",),
    "Leakage": ("leakage",),
}

#: 4,096 cells, and 25 samples from each of four microphones beside the reference.
LARGE_ROOM = replace(PAPER_ROOM, cell=0.1, microphones=(*PAPER_ROOM.microphones, (6.38, 3.2, 1.4)))
LARGE = {"frame_samples": 25}
SMALL_ROOM = replace(PAPER_ROOM, cell=0.8)
SMALL = {"frame_samples": 4}


def cost(
    name: str,
    library: Library,
    scenes: Sequence[Scene],
    room: Room = PAPER_ROOM,
    settings: Mapping[str, object] | None = None,
    *,
    flat: bool = False,
) -> Estimate:
    design = make_design(name, room, settings)
    blocks = [scene_block(design, scene) for scene in scenes[: 1 if name in SLOW else BLOCKS]]
    return measure(design.hardware(blocks), library, flat=flat)


def row(name: str, report: Estimate) -> list[str]:
    joules = (sum(report.energy_by_kind_j[kind] for kind in kinds) for kinds in KINDS.values())
    return [
        f"`{name}`",
        f"{report.area_um2 / 1e6:.2f}",
        f"{sum(memory.area_um2 for memory in report.memories) / 1e6:.2f}",
        quantity(report.fmax_hz or 0, "Hz"),
        "≥ " * report.clock_stops + quantity(report.clock_hz, "Hz"),
        quantity(report.power_w, "W"),
        *(quantity(each / BLOCK_SECONDS, "W") for each in joules),
    ]


def stream_rows(library: Library, speech: Path) -> Iterator[list[str]]:
    clips, seeds = speech_clips(speech), range(REPORTING_SEED, REPORTING_SEED + BLOCKS)
    rooms = {"The paper's": PAPER_ROOM, "`respeaker-usb`": load_room(array="respeaker-usb")}
    for array, room in rooms.items():
        scenes = [SUITES["centres"].scene(clips, seed, room=room) for seed in seeds]
        for name in ("stream-stochastic", "stream"):
            yield [array, *row(name, cost(name, library, scenes, room))]


def flat_rows(library: Library, scenes: Sequence[Scene]) -> Iterator[list[str]]:
    reports = [cost("matrix", library, scenes, SMALL_ROOM, SMALL, flat=f) for f in (False, True)]
    for label, key, unit in (("Area", "area_um2", ""), ("Energy", "energy_per_block_j", "J")):
        by_module, flat = (getattr(report, key) for report in reports)
        shown = [quantity(v, unit) if unit else f"{v / 1e6:.3f} mm²" for v in (by_module, flat)]
        yield [label, *shown, f"{by_module / flat - 1:+.1%}"]


def large_rows(library: Library, speech: Path) -> Iterator[list[str]]:
    scene = SUITES["centres"].scene(speech_clips(speech), 0, room=LARGE_ROOM)
    for name in ("matrix", "paper"):
        yield row(name, cost(name, library, [scene], LARGE_ROOM, LARGE))


def main() -> None:
    parser = bench_parser(__doc__)
    add = parser.add_argument
    add("--pdk", type=Path, help="default: pdk/ihp-sg13g2 under --data, or else osu018's cells")
    add("--only", nargs="+", choices=PARTS, default=PARTS[:-1], help="default: all but large")
    args = parser.parse_args()
    found = args.data.glob("pdk/ihp-sg13g2") if args.data else iter(())
    library = load_library(pdk=args.pdk or next(found, None))
    scenes, header = suite_scenes("centres", args.speech, BLOCKS), ["Design", *COSTS, *KINDS]
    if "stream" in args.only:
        rows = stream_rows(library, args.speech)
        print_table(f"The stream chip on {library.name}", ["Array", *header], rows)
    if "matrix" in args.only:
        rows = (row(name, cost(name, library, scenes)) for name in ("matrix", "paper"))
        print_table(f"The matrix on {library.name}", header, rows)
    if "flat" in args.only:
        title = "Each module mapped once, against a flat run (64 × 12 matrix)"
        print_table(title, ["", "By module", "Flat", "Difference"], flat_rows(library, scenes))
    if "answers" in args.only:
        answers.report(args.speech)
    if "arithmetics" in args.only:
        arithmetics.report(args.speech)
    if "large" in args.only:
        print_table("4,096 × 100", header, large_rows(library, args.speech))


if __name__ == "__main__":
    main()
