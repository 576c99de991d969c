"""Error against energy, and against area, for the points of a sweep."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, NullFormatter, PercentFormatter, ScalarFormatter

if TYPE_CHECKING:
    from stochloc.api.sweep import Point

_MAX_LABELS = 16


def _energy(point: Point) -> float:
    return point.energy_per_frame_j or point.energy_per_block_j


def _area(point: Point) -> float:
    return point.area_um2 / 1e6


def frontier(points: Sequence[Point], cost: Callable[[Point], float] = _energy) -> list[Point]:
    """The points that no other beats on both `cost` and error, cheapest first."""
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (cost(point), point.error)):
        if not best or point.error < best[-1].error:
            best.append(point)
    return best


def draw_sweep(points: Sequence[Point], title: str) -> Figure:
    figure = Figure(figsize=(12, 5), dpi=150, layout="constrained")
    figure.suptitle(f"{title}, by {', '.join(points[0].settings)}", parse_math=False)
    by_energy, by_area = figure.subplots(1, 2, sharey=True)
    _draw(by_energy, points, _energy)
    _draw(by_area, points, _area)
    by_energy.xaxis.set_major_formatter(EngFormatter("J"))
    by_area.xaxis.set_major_formatter(ScalarFormatter(useOffset=False))
    by_area.set_xlabel("estimated area (mm²)")
    unit = "m" if points[0].unit == "m" else "degrees"
    by_energy.set(xlabel="estimated energy a block", ylabel=f"error ({unit})", ylim=(0, None))
    if points[0].voted is not None:
        by_energy.set_xlabel("estimated energy a frame, without leakage")
        by_energy.set_ylabel("frames that disagree with exact inference")
        by_energy.yaxis.set_major_formatter(PercentFormatter(1))
    by_energy.legend()
    return figure


def _draw(axes: Axes, points: Sequence[Point], cost: Callable[[Point], float]) -> None:
    """Every point, and a line along the frontier. In a crowd, only the frontier is labelled."""
    costs, best = [cost(point) for point in points], frontier(points, cost)
    axes.errorbar(
        costs,
        [point.error for point in points],
        [point.standard_error for point in points],
        fmt="o",
        color="0.55",
        elinewidth=0.8,
        label="mean and standard error",
    )
    errors = [point.error for point in best]
    axes.plot([cost(point) for point in best], errors, "o-", zorder=3, label="best for the cost")
    for point in points if len(points) <= _MAX_LABELS else best:
        place, values = (cost(point), point.error), ", ".join(map(str, point.settings.values()))
        axes.annotate(values, place, (5, 5), textcoords="offset points", fontsize=8)
    if max(costs) > 10 * min(costs):
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.2, 0.15)
    axes.grid(alpha=0.3)
