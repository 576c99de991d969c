"""A setting either changes what a design does, or is said to have no effect."""

import dataclasses

import numpy as np
import pytest

from stochloc import PAPER_ROOM
from stochloc.designs import make_design
from stochloc.designs.base import Run
from stochloc.golden import settings as parsing
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.timing import block_cycles
from tests.talking import talking

ROOM = dataclasses.replace(PAPER_ROOM, cell=0.8)
OTHER_VALUES = {
    "frame_samples": 5,
    "delay_steps": 2,
    "sharpness": 0.5,
    "evidence_model": "coherence",
    "sample_bits": 3,
    "sigma": 0.3,
    "peak_radius": 9,
    "threshold": 1,
    "frames": 9,
    "evidence_bits": 3,
    "log_octaves": 2,
    "op_block": "weighted",
    "cycles": 64,
    "early_end": True,
    "first_check": 2,
    "clear_count": 1,
    "source": "sobol",
    "sources": 1,
    "seed": 1,
    "lanes": 2,
    "row_lanes": 1,
    "stream_flips": 0.3,
    "level_flips": 0.3,
}
# These always have an effect. The first two set a block's length, and the rest have two values.
UNTRIED = {"block_seconds", "sample_rate", "arithmetic", "weighted_votes", "ties"}


def outcome(design, settings):
    chip = make_design(design, ROOM, {"frame_samples": 4, "frames": 30, "cycles": 32, **settings})
    audio = talking((1.2, 5.2), (4.4, 2.0), rt60=0.2)
    [result] = chip.locate([audio], Run(detail=True))
    return (
        result.picks,
        result.arrays["counts"].tolist(),
        result.arrays["fused"].tolist(),
        block_cycles(chip.machine),
    )


def test_every_setting_is_tried():
    settable = {each.name for each in dataclasses.fields(MatrixParameters) if each.metadata}
    assert settable == {*OTHER_VALUES, *UNTRIED}


@pytest.mark.parametrize("base", [{}, {"arithmetic": "log"}, {"early_end": True}], ids=str)
@pytest.mark.parametrize("design", ["matrix", "paper"])
def test_the_matrix_names_just_the_settings_that_change_nothing(design, base, caplog):
    usual = outcome(design, base)
    for name in OTHER_VALUES.keys() - base.keys():
        parsing._announce.cache_clear()
        caplog.clear()
        same = np.all(outcome(design, {**base, name: OTHER_VALUES[name]}) == usual)
        assert any(text.startswith(f"{name} has no effect") for text in caplog.messages) == same, (
            name
        )


def test_the_stream_chip_says_that_sums_have_no_cycles(caplog):
    make_design("stream-stochastic", ROOM, {"cycles": 8, "seed": 4})
    assert not caplog.messages
    make_design("stream", ROOM, {"cycles": 8, "seed": 4})
    assert caplog.messages == ["cycles has no effect with arithmetic = log"]
