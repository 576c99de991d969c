from dataclasses import replace

import numpy as np
import pytest

from stochloc import PAPER_ROOM, InputError
from stochloc.golden.matrix.paper import PaperHost
from stochloc.golden.matrix.results import Bank

ROOM = replace(PAPER_ROOM, cell=0.8, height=1.9)


def test_the_evidence_is_equation_1_with_a_fractional_delay():
    def sound(n):
        return np.sin(0.3 * n) / 2 + np.sin(1.1 * n + 1) / 2

    audio = np.random.default_rng(0).uniform(-1, 1, (10_000, 4))
    audio[:, 0], audio[5500, 1] = sound(np.arange(10_000)), 1
    host, line, microphone = PaperHost(ROOM, {"sample_bits": 24, "delay_steps": 64}), 11, 2
    distances = ROOM.distances(ROOM.cells[line])
    delay = (distances[microphone] - distances[0]) * 8000 / 343
    assert 0.2 < delay % 1 < 0.8
    n = 5000 + 70 - host.lag_samples + np.arange(30)
    error = audio[n, microphone] - distances[0] / distances[microphone] * sound(n - delay)
    _, second = host.questions(np.split(audio, 2))
    logs = next(iter(second.evidences))[0, line, 30:60]
    assert np.allclose(np.sqrt(-2 * logs) * host.machine.sigma, np.abs(error), atol=0.01)


def test_peaks_silence_their_neighbours_and_need_votes():
    totals = np.zeros(1024)
    totals[[100, 101, 700, 900]] = 20, 10, 5, 1

    def lines(talkers, **settings):
        host = PaperHost(PAPER_ROOM, settings)
        return [pick.line for pick in host.read(Bank(totals, 0 * totals), talkers)]

    assert lines(None) == [100, 700]
    assert lines(5) == [100, 700, 900]
    assert lines(2, peak_radius=0) == [100, 101]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cycels": 4}, "did you mean 'cycles'"),
        ({"cycles": "many"}, "whole number"),
        ({"cycles": 0}, "between 1 and"),
        ({"lines": 4}, "unknown machine parameter"),
        ({"source": "dice"}, "lfsr, sobol"),
        ({"frames": 200}, "do not fit in a block"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        PaperHost(PAPER_ROOM, settings)
