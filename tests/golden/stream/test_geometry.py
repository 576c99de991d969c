from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.errors import InputError
from stochloc.golden.front.lines import arrivals, candidates, differences
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.stream.geometry import make_table, parameters_for

SQUARE = tuple((2 + x, 2 + y, 1.0) for x in (-0.03, 0.03) for y in (-0.03, 0.03))


def test_the_papers_room_has_two_close_pairs_that_share_their_filters():
    machine = parameters_for(PAPER_ROOM, {})
    assert machine.close_pairs == ((0, 1), (2, 3))
    assert len(machine.wide_pairs) == 3
    assert machine.leaders == (0, 0, 2, 2)
    assert machine.block_samples == 5000


def test_chained_pairs_form_one_group():
    machine = replace(parameters_for(PAPER_ROOM, {}), close_pairs=((2, 3), (0, 3)))
    assert machine.leaders == (0, 1, 0, 0)
    reach = machine.close_reach
    assert machine.time_reaches[1:] == (machine.wide_reach, 2 * reach, reach)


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


def test_the_table_holds_each_lines_delays_and_spans_most_of_its_cell():
    machine = parameters_for(PAPER_ROOM, {})
    table, close, wide = make_table(PAPER_ROOM, machine), machine.close_pairs, machine.wide_pairs
    delays, cells = table.delays(machine), PAPER_ROOM.cells[table.places]
    steps = differences(arrivals(PAPER_ROOM, cells, 8000), close) * machine.delay_steps
    assert np.abs(delays.close(close) - steps).max() <= 0.5
    shifts = np.random.default_rng(0).uniform(-0.09, 0.09, cells.shape) * [1, 1, 0]
    lags = differences(arrivals(PAPER_ROOM, cells + shifts, 8000), wide)
    assert np.mean(np.abs(delays.wide(wide) - lags) <= table.spans + 1) > 0.97


def test_lines_that_share_a_first_row_are_neighbours_and_walls_are_discounted():
    machine = parameters_for(PAPER_ROOM, {})
    table = make_table(PAPER_ROOM, machine)
    [rows], runs = table.delays(machine).close(machine.close_pairs[:1]), table.runs(machine)
    assert sorted(table.places) == list(range(1024))
    assert np.all(np.diff(rows) >= 0)
    assert runs.tolist() == [min(np.sum(rows[n + 1 :] == row), 7) for n, row in enumerate(rows)]
    by_cell = table.discounts[np.argsort(table.places)]
    assert by_cell.reshape(32, 32)[16, :4].tolist() == [2, 1, 0, 0]


def test_a_stored_room_files_settings_keep_their_meaning(caplog):
    stored = {"cycles": 0, "source": "sobol", "seed": 3, "clock_hz": 7_100_000}
    assert not parameters_for(PAPER_ROOM, {"arithmetic": "stochastic", **stored}).stochastic
    assert caplog.messages == ["these settings no longer exist, and are ignored: source"]
    assert parameters_for(PAPER_ROOM, {"arithmetic": "stochastic", "cycles": 64}).full_weight == 960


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
        ({"frame_samples": 95}, "multiple of 10"),
        ({"delay_steps": 12}, "power of 2"),
        ({"taps": 7}, "even"),
        ({"most_close_pairs": 0, "most_wide_pairs": 0}, "no pair"),
        ({"arithmetic": "dice"}, "arithmetic"),
        ({"block_seconds": 0.1}, "block_seconds must be between"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        parameters_for(PAPER_ROOM, settings)


def test_a_narrow_array_gets_no_finer_delays_than_it_can_use():
    ring = [(2 + 0.032 * x, 2 + 0.032 * y, 1) for x, y in ((1, 0), (0, 1), (-1, 0), (0, -1))]
    assert parameters_for(Room(size=(4, 4, 3), microphones=ring), {}).delays < 64
