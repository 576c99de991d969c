"""From a block to its correlations, its times of arrival and the place that fits them."""

import numpy as np

from stochloc.diagnosis.hearing import LAG_RATE, Hearing
from stochloc.diagnosis.search import Arrivals, Region
from tests.talking import RATE, SPREAD, talking

MOUTH = SPREAD.place((1.7, 4.9))
REGION = Region(SPREAD, MOUTH - 0.3, MOUTH + 0.4, 0.1)


def table():
    hearing = Hearing(SPREAD, RATE, 5)
    hearing.add(talking(MOUTH[:2], room=SPREAD))
    return hearing.correlations(range(5), REGION.delays.reach)


def test_the_times_of_arrival_are_found_with_no_geometry():
    lags = SPREAD.distances(MOUTH) / SPREAD.sound_speed * LAG_RATE
    heard = Arrivals(table())
    np.testing.assert_allclose(heard.times, lags - lags.mean(), atol=1.5)
    assert heard.score > 10 * heard.chance


def test_the_search_ends_at_the_mouth():
    starts = REGION.points[np.argsort(REGION.misses(Arrivals(table()).times))[:4]]
    _, (x, y, *_) = REGION.climb(table(), starts)
    np.testing.assert_allclose((x, y), MOUTH[:2], atol=0.03)
