"""Where each talker was in a long recording, and when it spoke."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stochloc.designs.base import Design
from stochloc.golden.arrays import Floats
from stochloc.golden.room import Room
from stochloc.tracking.roster import Participant
from stochloc.tracking.settling import Place

from .floor import draw_floor, ray

_STRAY = "0.7"
_MINUTES_FROM = 300


def draw_tracks(
    design: Design,
    people: Sequence[Participant],
    sightings: Floats,
    withheld: Sequence[tuple[float, float]],
    seconds: float,
    truth: Floats | None,
) -> Figure:
    """A floor plan beside a timeline. `sightings` has rows of time, id, x, y and azimuth."""
    figure = Figure(figsize=(13, 5.2), layout="constrained")
    panels = figure.subplot_mosaic("FT;FA", width_ratios=(2, 3))
    floor, timeline, bearings = (panels[key] for key in "FTA")
    unit, name = (60, "min") if seconds > _MINUTES_FROM else (1, "s")
    draw_floor(floor, design, np.zeros(len(design.candidates)), truth)

    def scatter(chosen: Floats, colour: str) -> None:
        time, _, x, y, azimuth = chosen.T
        floor.plot(x, y, ".", color=colour, alpha=0.5, rasterized=True)
        bearings.plot(time / unit, azimuth, ".", color=colour, ms=4, rasterized=True)

    scatter(sightings[~np.isin(sightings[:, 1], [each.place.id for each in people])], _STRAY)
    for row, each in enumerate(people):
        colour = f"C{row % 9 + (row % 9 >= 7)}"  # the eighth is grey
        scatter(sightings[sightings[:, 1] == each.place.id], colour)
        _draw_place(floor, design.room, each.place, each.name, colour)
        bars = [(start / unit, (end - start) / unit) for start, end in each.turns]
        timeline.broken_barh(bars, (row - 0.35, 0.7), color=colour, linewidth=0.3)
    if withheld:
        bars = [(start / unit, (end - start) / unit) for start, end in withheld]
        timeline.broken_barh(bars, (-1, len(people) + 2), color="mistyrose", zorder=0)
    labels = [f"{each.name}, {each.seconds / unit:.1f} {name}" for each in people]
    timeline.set_yticks(range(len(people)), labels)
    timeline.set(ylim=(max(len(people), 1) - 0.5, -0.5), xlim=(0, seconds / unit))
    timeline.set_title("Who spoke when" + " (pink: withheld for a fault)" * bool(withheld))
    timeline.tick_params(labelbottom=False)
    bearings.sharex(timeline)
    bearings.set(ylim=(0, 360), yticks=range(0, 361, 90))
    bearings.set(xlabel=f"time ({name})", ylabel="azimuth (°)")
    floor.set_title("Where (grey: stray)")
    return figure


def _draw_place(axes: Axes, room: Room, place: Place, name: str, colour: str) -> None:
    point = place.point(room)[:2]
    if place.x is None:
        axes.plot(*ray(room, place.azimuth).T, color=colour, zorder=1)
    elif place.path is not None:
        axes.plot(*place.path[:, 1:3].T, color=colour)
    if place.x is not None:
        axes.plot(*point, "o", color=colour, ms=9, mec="black")
    box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    axes.annotate(
        name, tuple(point), (0, 10), textcoords="offset points", ha="center", color=colour, bbox=box
    )
