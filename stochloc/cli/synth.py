"""`stochloc synth`: area, speed and power."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.golden.errors import InputError

from .board import add_board, run_board
from .evidences import add_evidences, problem_from
from .fpga import add_fpga, run_fpga
from .options import add_design, assignment, design_from, room_files
from .recordings import add_recording, source_from
from .terminal import show
from .wrapper import add_wrapper, wrapper_from

if TYPE_CHECKING:
    from stochloc.api.infer import Problem
    from stochloc.synth.estimate.report import Cost, Estimate, MemoryCost

_PREFIXES = dict(zip(range(-5, 4), [*"fpnµm", "", *"kMG"], strict=True))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser, "what the chip hears (default: bundled speech)")
    add_design(parser)
    add_cells(parser)
    parser.add_argument(
        "--assume",
        type=assignment,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="set an assumption on wires, fill or memory; may be repeated",
    )
    parser.add_argument(
        "--blocks", type=int, default=1, metavar="N", help="simulate the loudest N (default: 1)"
    )
    parser.add_argument(
        "--no-clock-gating", action="store_true", help="clock every flip-flop on every cycle"
    )
    parser.add_argument(
        "--flat", action="store_true", help="map the chip as one module; for small machines"
    )
    add_wrapper(parser)
    add_board(parser)
    add_fpga(parser)
    add_evidences(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help="a folder for the netlist and its constraints; with --board, the bitstream's file",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def add_cells(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pdk", type=Path, metavar="DIR", help="a process: a folder, or a name under $PDK_ROOT"
    )
    parser.add_argument(
        "--voltage", type=float, metavar="V", help="the PDK's corner (default: its usual one)"
    )
    parser.add_argument(
        "--liberty",
        type=Path,
        action="append",
        default=[],
        metavar="F",
        help="cell library (default: osu018); once for each of its files",
    )


def run(args: argparse.Namespace) -> None:
    problem = problem_from(args)
    if (args.fpga or args.board) and any(wrapper_from(args)):
        raise InputError("--wrapper and --clock do not go with --board or --fpga")
    if args.fpga:
        run_fpga(args, problem)
    elif args.board:
        run_board(args)
    elif args.pdm or args.recorder:
        raise InputError("--pdm and --recorder go with --board")
    else:
        _report_costs(args, problem)


def _report_costs(args: argparse.Namespace, problem: Problem | None) -> None:
    from stochloc.api.synth import netlist_folder, workload
    from stochloc.api.wrappers import require_wrapper
    from stochloc.synth.estimate.flow import measure
    from stochloc.synth.library.loading import load_library

    source = source_from(args)
    if problem is None:
        design = design_from(args)
        with source.open(design.room) as recording:
            work = workload(design, recording, args.blocks, *wrapper_from(args))
    else:
        require_wrapper(None, *wrapper_from(args))
        work = problem.hardware
    library = load_library(
        args.liberty, pdk=args.pdk, voltage=args.voltage, assume=dict(args.assume)
    )
    inputs = [*room_files(args), *source.files, *args.liberty, *filter(None, [args.evidences])]
    with netlist_folder(args.output, inputs) as folder:
        gating = not args.no_clock_gating
        report = measure(work(), library, clock_gating=gating, flat=args.flat, folder=folder)
    if args.json:
        frame = {"energy_per_frame_j": problem.frame_energy_j(report)} if problem else {}
        show(json.dumps({"design": args.design, **report.as_json(), **frame}))
    else:
        show(describe(args.design, report, problem))
        if args.output:
            show(f"Wrote the netlist and its constraints into {args.output}")


def describe(design: str, report: Estimate, problem: Problem | None = None) -> str:
    """The report as a table by module, and what it rests on."""
    header = ["module", "instances", "cells", "flip-flops", "area", "max clock", "a block", "power"]
    rows = [header, *(_row(*each) for each in report.modules.items()), _row("total", report)]
    cycles = ", ".join(f"{name} {count:,.0f}" for name, count in report.cycles_by_phase.items())
    clock, work = quantity(report.clock_hz, "Hz"), f"from {report.seconds:.3g} s of sound"
    if problem:
        frames, each = problem.machine.frames, quantity(problem.frame_energy_j(report), "J")
        work = f"{frames:,} frames every {report.seconds:.3g} s: {each} a frame, plus leakage"
    return "\n".join(
        [
            f"{design} on {report.library} at {report.voltage_v:g} V, {work}",
            "",
            *_table(rows),
            *([_assumed_share(report)] if report.assumed_area_um2 else []),
            "",
            *([*_memory_table(report.memories), ""] if report.memories else []),
            f"Energy by kind:  {_energies(report.energy_by_kind_j)}",
            f"Energy by phase: {_energies(report.energy_by_phase_j)}",
            f"Cycles a block:  {cycles}",
            f"Clock:           {clock}" + " or more, stopped between blocks" * report.clock_stops,
            f"Timed on:        {report.timing_library}",
            "An estimate before layout, at real time. It leaves out pads and the host's work.",
        ]
    )


def quantity(value: float, unit: str) -> str:
    """Three figures and an SI prefix."""
    rounded = float(f"{value:.3g}")
    power = min(max(math.floor(math.log10(abs(rounded) or 1) / 3), min(_PREFIXES)), max(_PREFIXES))
    return f"{rounded / 1000.0**power:.3g} {_PREFIXES[power]}{unit}"


def _assumed_share(report: Estimate) -> str:
    area, power = report.assumed_area_um2 / report.area_um2, report.assumed_power_w / report.power_w
    return f"{area:.0%} of the area and {power:.0%} of the power are assumed memory macros"


def _table(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    ]


def _memory_table(memories: Sequence[MemoryCost]) -> list[str]:
    rows, makings = [["memory", "words", "bits", "area", "power"]], ["built of"]
    for each in memories:
        costs = _area(each.area_um2), quantity(each.power_w, "W")
        rows.append([each.name, f"{each.depth:,}", str(each.width), *costs])
        macros = " + ".join(f"{count} × {name}" for name, count in each.macros.items())
        makings.append(macros or each.built_of)
    return [f"{row}  {making}" for row, making in zip(_table(rows), makings, strict=True)]


def _area(um2: float) -> str:
    return f"{um2 / 1e6:.3f} mm²"


def _row(name: str, cost: Cost) -> list[str]:
    return [
        name,
        *(f"{count:,}" for count in (cost.instances, cost.cells, cost.flip_flops)),
        _area(cost.area_um2),
        quantity(cost.fmax_hz, "Hz") if cost.fmax_hz else "-",
        quantity(cost.energy_per_block_j, "J"),
        quantity(cost.power_w, "W"),
    ]


def _energies(joules: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {quantity(value, 'J')}" for name, value in joules.items() if value)
