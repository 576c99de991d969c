import numpy as np
import pytest

from stochloc.golden.room import Room
from stochloc.golden.software.evidence import Correlator
from stochloc.golden.software.geometry import Geometry
from stochloc.golden.software.parameters import Model


@pytest.mark.parametrize(("apart", "delay"), [(0.2, -5), (2.0, 70), (6.0, -200)])
def test_it_peaks_at_the_delay_and_chance_is_alike_at_every_lag(apart, delay):
    room = Room(size=(7, 5, 3), microphones=((0.5, 1, 1), (0.5 + apart, 1, 1)))
    geometry, rng = Geometry(room, Model()), np.random.default_rng(0)
    first, other = rng.normal(0, 30, (2, 100_000)).astype(np.float32)

    def evidences(second):
        correlator = Correlator(geometry, Model())
        return correlator.evidences(correlator.frames(np.array([first, second])).sounds)[0]

    peak = evidences(np.roll(first, -delay)).mean(axis=1).argmax()
    assert peak == geometry.reach + delay * geometry.oversampling
    thirds = [each.std() for each in np.array_split(evidences(other), 3)]
    assert max(thirds) < 1.1 * min(thirds)
