from dataclasses import replace

import numpy as np
import pytest

from stochloc import PAPER_ROOM, InputError, Room


def test_cells_run_along_y_first():
    room = replace(PAPER_ROOM, size=(6.5, 4.0, 3.0), height=1.1)
    assert room.shape == (32, 20)
    assert np.allclose(room.cells[[0, 1, 20]], [[0.1, 0.1, 1.1], [0.1, 0.3, 1.1], [0.3, 0.1, 1.1]])


def test_distances_count_height():
    assert PAPER_ROOM.distances([3.1, 2.02, 2.9])[0] == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"size": (3.0, 6.4, 3.0)}, "microphone 1 at .* is outside"),
        ({"cell": 0.01}, "409,600 cells"),
        ({"height": float("nan")}, "height"),
        ({"microphones": ((1, 1, 1),)}, "number of microphones"),
        ({"microphones": ((1, 1, 1), (1, 1, 1))}, "same position"),
        ({"channels": (1, 2, 3)}, "4 microphones but 3 channels"),
        ({"channels": (0, 1, 2, 3)}, "count from 1"),
    ],
)
def test_an_impossible_room_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        replace(PAPER_ROOM, **change)


def test_lists_and_arrays_make_the_same_room():
    room = Room(size=[6.4, 6.4, 3], microphones=np.array(PAPER_ROOM.microphones))
    assert {room} == {PAPER_ROOM}
    with pytest.raises(InputError, match="each microphone must be"):
        Room(size=room.size, microphones=np.transpose(room.microphones))
