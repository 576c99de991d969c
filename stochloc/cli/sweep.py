"""`stochloc sweep`: error against energy and area, over a grid of machine parameters."""

from __future__ import annotations

import argparse
import csv
import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from .evidences import add_evidences, problem_from, starving_advice
from .options import add_design, assignment, room_files, room_from
from .synth import add_cells, quantity
from .terminal import show

if TYPE_CHECKING:
    from stochloc.api.sweep import Point

_TABLE, _RECORD, _PLOT, _FINISHED = "sweep.csv", "sweep.json", "sweep.png", ".points"
#: The table's columns.
_ON_EVIDENCES = ("agreement", "standard_error", "voted", "energy_per_frame_j")
_COSTS = ("energy_per_block_j", "power_w", "area_um2", "fmax_hz", "cycles_per_block")
_MOSTLY = 0.95


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--vary",
        type=assignment,
        action="append",
        required=True,
        metavar="KEY=A,B,C",
        help="a machine parameter and its values; repeat it to try every combination",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="for the table and the plot"
    )
    add_design(parser)
    parser.add_argument(
        "--suite",
        type=str.lower,
        default="centres",
        metavar="S",
        help="centres (the default), anywhere, noisy, room or live",
    )
    parser.add_argument(
        "--speech", type=Path, metavar="PATH", help="a clip or a folder (default: bundled speech)"
    )
    parser.add_argument(
        "--scenes", type=int, default=50, metavar="N", help="to measure error on (default: 50)"
    )
    parser.add_argument(
        "--blocks", type=int, default=1, metavar="N", help="to measure energy on (default: 1)"
    )
    add_evidences(parser)
    add_cells(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=int, metavar="N", help="points at once (default: the cores)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(args: argparse.Namespace) -> None:
    from stochloc.api.sweep import sweep
    from stochloc.eda.progress import log
    from stochloc.files.audio import load_speech
    from stochloc.files.output import refuse_overwrite, staged_folder
    from stochloc.golden.room import PAPER_ROOM
    from stochloc.golden.suites import SAMPLE_RATE
    from stochloc.plots.sweep import draw_sweep

    vary: dict[str, list[str]] = {}
    for key, values in args.vary:
        vary.setdefault(key, []).extend(values.replace(",", " ").split())
    problem = problem_from(args)
    inputs = [*room_files(args), *args.liberty, *filter(None, [args.speech, args.evidences])]
    refuse_overwrite([args.output / name for name in (_TABLE, _RECORD, _PLOT)], inputs)
    with staged_folder(args.output, inputs) as folder:
        points = sweep(
            vary,
            room=PAPER_ROOM if problem else room_from(args),
            design=args.design,
            settings=dict(args.set),
            suite=args.suite,
            speech=load_speech(args.speech, SAMPLE_RATE) if args.speech else None,
            scenes=args.scenes,
            blocks=args.blocks,
            evidences=problem.evidences if problem else None,
            scale=args.scale,
            liberty=args.liberty,
            pdk=args.pdk,
            voltage=args.voltage,
            jobs=args.jobs,
            scheduler=args.scheduler,
            resume=args.output / _FINISHED,
        )
        rows = [_row(point) for point in points]
        with (folder / _TABLE).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        (folder / _RECORD).write_text(json.dumps(_record(args, points)) + "\n")
        title = f"{args.design} on {args.evidences.name if problem else args.suite}"
        draw_sweep(points, title).savefig(folder / _PLOT)
    for point in points:
        label = " ".join(f"{key}={value}" for key, value in point.settings.items())
        area = f"{point.area_um2 / 1e6:.3g} mm²"
        if point.energy_per_frame_j is not None:
            energy = quantity(point.energy_per_frame_j, "J")
            agreement = f"{point.agreement:.1%} agree with exact inference"
            show(f"{label}: {agreement}, {energy} a frame, {area}")
        else:
            error = f"{point.error:.3f} m" if point.unit == "m" else f"{point.error:.1f}°"
            show(f"{label}: {error}, {quantity(point.energy_per_block_j, 'J')} a block, {area}")
    if problem and (voted := max(point.voted or 0 for point in points)) < _MOSTLY:
        log.warning("at best %.0f%% of frames vote; try %s", 100 * voted, starving_advice(args))


def _row(point: Point) -> dict[str, object]:
    scores = (
        (f"error_{point.unit}", f"standard_error_{point.unit}") if point.unit else _ON_EVIDENCES
    )
    figures = {name: getattr(point, name) for name in (*scores, *_COSTS)}
    shown = {name: "" if value is None else f"{value:.6g}" for name, value in figures.items()}
    return {**point.settings, **shown}


def _record(args: argparse.Namespace, points: Sequence[Point]) -> dict[str, object]:
    """All that is needed to cite the sweep, or to compare two of its points scene by scene."""
    inputs = ("evidences", "scale") if args.evidences else ("room", "array", "suite", "speech")
    given = {name: getattr(args, name) for name in ("design", *inputs, "pdk", "voltage")}
    given["liberty"] = os.pathsep.join(map(str, args.liberty)) or None
    return {
        "version": points[0].version,
        "library": points[0].library,
        **{name: str(value) if isinstance(value, Path) else value for name, value in given.items()},
        "settings": dict(args.set),
        "unit": points[0].unit,
        "points": [
            {name: getattr(point, name) for name in ("settings", *_COSTS, "errors")}
            for point in points
        ],
    }
