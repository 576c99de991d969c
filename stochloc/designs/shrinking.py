"""Says what to shrink when a room does not fit the board."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from stochloc.golden.errors import InputError
from stochloc.golden.front.lines import is_compact
from stochloc.golden.front.sizing import reaches
from stochloc.synth.board.fpga import Fpga, Misfit
from stochloc.synth.board.limits import require_plausible

from .board import on_board, with_headroom
from .stream import StreamDesign

# Block RAMs are this deep, so a table shrinks in steps of as many lines.
_LINES_STEP = 256
_MOST_LINES = 2048
_MOST_STEPS = 24


def advice(
    fpga: Fpga, design: StreamDesign, given: Mapping[str, object], pdm: bool, misfit: Misfit
) -> str:
    """Shrink `design` a step at a time, until it keeps up and its memories fit, and say how.

    Each try is sized afresh from the user's `given` settings, as their next build will be.
    """
    changes: dict[str, float] = {}
    for _ in range(_MOST_STEPS):
        if not (step := next(_steps(design, misfit.kind), None)):
            break
        changes |= step
        settings = {key: value for key, value in changes.items() if key != "cell"}
        try:
            room = replace(design.room, cell=step.get("cell", design.room.cell))
            design, board = on_board(design.name, room, {**given, **settings}, pdm=pdm)
            require_plausible(fpga, board, design.machine, design.table)
        except Misfit as still:
            misfit = still
        except InputError:
            break
        else:
            return _describe(changes)
    return "use a smaller room, and settings nearer the defaults"


def _steps(design: StreamDesign, kind: str) -> Iterator[dict[str, float]]:
    """The changes that ease a want of `kind`, the least harmful first."""
    machine, room = design.machine, design.room
    close, wide = len(machine.close_pairs), len(machine.wide_pairs)
    lines = min(math.ceil(len(design.table) / _LINES_STEP - 1) * _LINES_STEP, _MOST_LINES)
    coarser = kind in ("block_rams", "real_time") and lines > 0 and not is_compact(room)
    cell = math.ceil(100 * math.sqrt(room.size[0] * room.size[1] / max(lines, 1))) / 100
    needs = reaches(design.table.delays(machine), machine.close_pairs, machine.wide_pairs)
    needs["wide_span"] = int(design.table.spans.max())
    options: list[tuple[bool, str, float]] = [
        (machine.stochastic and machine.cycles > 16 and kind == "logic_cells", "cycles", 16),
        (machine.delay_steps > 16, "delay_steps", machine.delay_steps // 2),
        (machine.sample_rate > 10_000, "sample_rate", 8000),
        (machine.lines > max(len(design.table), 2), "lines", len(design.table)),
        *((getattr(machine, name) > with_headroom(n), name, n) for name, n in needs.items()),
        (coarser and lines >= 2 * _LINES_STEP, "cell", cell),
        (wide > 1, "most_wide_pairs", wide - 1),
        (close > 2, "most_close_pairs", close - 1),
        (coarser, "cell", cell),
        (kind != "block_rams" and machine.max_talkers > 1, "max_talkers", machine.max_talkers - 1),
    ]
    return ({key: value} for helps, key, value in options if helps)


def _describe(changes: Mapping[str, float]) -> str:
    grid = [f"cell = {changes['cell']:g} in the room file"] if "cell" in changes else []
    settings = [f"--set {key}={value}" for key, value in changes.items() if key != "cell"]
    return "try " + " and ".join(filter(None, [*grid, " ".join(settings)]))
