"""What folding and the two arithmetics cost, on a process and on an FPGA."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

import stochloc
from bench.common import print_table, suite_scenes
from stochloc.api.scoring import scene_block
from stochloc.cli.synth import quantity
from stochloc.designs import make_design
from stochloc.golden.room import PAPER_ROOM
from stochloc.synth.estimate.flow import measure
from stochloc.synth.library.cells import Library
from stochloc.synth.library.loading import load_library

_IN_THE_ROOM: Sequence[Mapping[str, object]] = (
    {"arithmetic": "log"},
    {"lanes": 32, "row_lanes": 2},
    {"frame_samples": 1},
    {"frame_samples": 1, "arithmetic": "log"},
)
_ROUTED: Sequence[tuple[str, Mapping[str, object]]] = (("paper", {"lanes": 4}), ("matrix", {}))
#: Frames, lines and columns of a problem with no sound in it.
_PROBLEM = 200, 25, 36


def report(speech: Path, pdk: Path | None) -> None:
    header: Sequence[str] = ("Settings", "Area (mm²)", "Power", "Without leakage", "Cycles a block")
    library = load_library(pdk=pdk)
    print_table(f"Other settings of `matrix` on {library.name}", header, _in_room(speech, library))
    header = ("Arithmetic", "Same as exact", "Area (mm²)", "Energy a frame")
    print_table(f"25 × 36 evidences on {library.name}", header, _on_evidences(pdk))


def report_fpga() -> None:
    header = ("Machine", "Lookup tables", "Flip-flops", "Meets timing to", "Real time needs")
    print_table("On an ECP5-25", header, _routed())


def _in_room(speech: Path, library: Library) -> Iterator[Sequence[object]]:
    [scene] = suite_scenes("centres", speech, 1)
    for settings in _IN_THE_ROOM:
        design = make_design("matrix", PAPER_ROOM, settings)
        cost = measure(design.hardware([scene_block(design, scene)]), library)
        active = cost.power_w * (1 - cost.energy_by_kind_j["leakage"] / cost.energy_per_block_j)
        yield (
            ", ".join(f"`{name} = {value}`" for name, value in settings.items()),
            f"{cost.area_um2 / 1e6:.2f}",
            *(quantity(each, "W") for each in (cost.power_w, active)),
            f"{cost.cycles_per_block:,.0f}",
        )


def _on_evidences(pdk: Path | None) -> Iterator[Sequence[object]]:
    """Each line predicts 36 readings, which come from one of them with Gaussian noise."""
    rng, (frames, lines, columns) = np.random.default_rng(0), _PROBLEM
    means = rng.normal(0, 0.3, (lines, columns))
    readings = means[rng.integers(lines, size=frames)] + rng.normal(size=(frames, columns))
    evidences = np.exp(-((readings[:, None] - means) ** 2) / 2)
    varied: Sequence[Mapping[str, Sequence[object]]] = (
        {"cycles": [64, 1024]},
        {"arithmetic": ["log"]},
    )
    for vary in varied:
        for point in stochloc.sweep(vary, evidences=evidences, scale=True, pdk=pdk, jobs=1):
            yield (
                ", ".join(f"`{name} = {value}`" for name, value in point.settings.items()),
                f"{point.agreement:.0%}",
                f"{point.area_um2 / 1e6:.2f}",
                quantity(point.energy_per_frame_j or 0, "J"),
            )


def _routed() -> Iterator[Sequence[object]]:
    for design, settings in _ROUTED:
        fit = stochloc.fit_fpga(design=design, settings=settings)
        yield (
            f"`{design}`" + "".join(f", `{name} = {value}`" for name, value in settings.items()),
            *(f"{fit.used[kind]:,}" for kind in ("lookup tables", "flip-flops")),
            *(quantity(each, "Hz") for each in (fit.fmax_hz, fit.clock_hz)),
        )
