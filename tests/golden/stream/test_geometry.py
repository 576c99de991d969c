from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.stream import timing
from stochloc.golden.stream.geometry import candidates, make_table, parameters_for

SQUARE = tuple((2 + x, 2 + y, 1.0) for x in (-0.03, 0.03) for y in (-0.03, 0.03))


def test_the_papers_room_has_two_close_pairs_that_share_their_filters():
    machine = parameters_for(PAPER_ROOM, {})
    assert machine.close_pairs == ((0, 1), (2, 3))
    assert len(machine.wide_pairs) == 2
    assert machine.leaders == (0, 0, 2, 2)
    assert machine.block_samples == 5000


def test_chained_pairs_form_one_group():
    machine = replace(parameters_for(PAPER_ROOM, {}), close_pairs=((2, 3), (0, 3)))
    assert machine.leaders == (0, 1, 0, 0)
    assert machine.order == (0, 2, 3, 1)


def test_sixteen_spread_microphones_are_all_used():
    ring = tuple((3 + 2.5 * np.cos(a), 3 + 2.5 * np.sin(a), 2) for a in np.arange(16) * np.pi / 8)
    machine = parameters_for(Room(size=(6, 6, 3), microphones=ring), {})
    assert not machine.close_pairs
    assert len({microphone for pair in machine.wide_pairs for microphone in pair}) >= 14


@pytest.mark.parametrize("height", [0.2, 1.8])
def test_a_compact_array_looks_to_the_talkers_side(height):
    room = Room(size=(5, 5, 3), microphones=SQUARE, height=height)
    offsets = candidates(room) - room.centre
    assert np.allclose(np.linalg.norm(offsets, axis=1), 2)
    assert np.all(offsets[:, 2] * (height - 1) >= 0)


def test_every_talker_in_a_cell_falls_within_its_lags():
    machine = parameters_for(PAPER_ROOM, {})
    table = make_table(PAPER_ROOM, machine)
    shifts = np.random.default_rng(0).uniform(-0.09, 0.09, (1024, 3))
    arrivals = PAPER_ROOM.distances(PAPER_ROOM.cells + shifts) * 8000 / 343
    for (first, second), low, span in zip(machine.wide_pairs, table.lows, table.spans, strict=True):
        lag = np.rint(arrivals[:, first] - arrivals[:, second]) + machine.wide_reach
        assert np.mean((low <= lag) & (lag <= low + span)) > 0.995


def test_a_table_for_another_room_must_fit_the_chip():
    machine = parameters_for(PAPER_ROOM, {})
    assert len(make_table(replace(PAPER_ROOM, size=(5, 4, 3)), machine)) == 500
    with pytest.raises(InputError, match="needs lines = 1280, but the chip has 1024"):
        make_table(replace(PAPER_ROOM, size=(8, 6.4, 3)), machine)
    with pytest.raises(InputError, match="3 microphones"):
        make_table(replace(PAPER_ROOM, microphones=PAPER_ROOM.microphones[:3]), machine)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"frame_samples": 0}, "frame_samples must be between"),
        ({"frame_samples": 90}, "multiple of 20"),
        ({"frame_samples": 600}, "10 frames"),
        ({"delay_steps": 12}, "power of 2"),
        ({"taps": 7}, "even"),
        ({"most_close_pairs": 0, "most_wide_pairs": 0}, "no pair"),
        ({"source": "dice"}, "random source"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        parameters_for(PAPER_ROOM, settings)


def test_the_clock_must_keep_up_and_a_faster_one_needs_less_buffer():
    slow, fast = (parameters_for(PAPER_ROOM, {"clock_hz": hz}) for hz in (0, 12_000_000))
    assert timing.latency_seconds(fast, 12e6) < 0.15
    assert timing.buffer_frames(fast) < timing.buffer_frames(slow)
    with pytest.raises(InputError, match="MHz to keep up"):
        timing.clock_hz(replace(slow, clock_hz=1_000_000))
