import numpy as np
import pytest

from stochloc.diagnosis.hearing import LAG_RATE
from stochloc.diagnosis.slips import slipped
from tests.talking import COMPACT, RATE

MOUTH = COMPACT.place((4.2, 3.9))


@pytest.mark.parametrize("samples", [0, 1, -2])
def test_a_channel_that_is_out_of_step_is_named(samples):
    seconds = COMPACT.distances(MOUTH) / COMPACT.sound_speed + np.eye(4)[2] * samples / RATE
    lags = np.subtract.outer(seconds, seconds)[..., None] * LAG_RATE
    peaks = np.exp(-((np.arange(-200, 201) - lags) ** 2) / 8)
    slip = slipped(COMPACT, peaks, MOUTH, np.full(3, 0.1), RATE)
    assert (slip and (slip.fault.channels, slip.lags)) == (((3,), 4 * samples) if samples else None)
