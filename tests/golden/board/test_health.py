import pytest

from stochloc.golden.board.health import faults


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ((60, 125, 62, 61), ["microphone 2 is far louder than the others"]),
        ((110, 111, 50, 109), ["microphone 3 is dead"]),
        ((110, 111, 50, 50), ["microphone 3 is dead", "microphone 4 is dead"]),
        ((0, 0, 0, 60), [f"microphone {n} is dead" for n in (1, 2, 3)]),
        ((131, 131, 60, 60), ["microphone 1 sends noise", "microphone 2 sends noise"]),
        ((100, 60, 70, 80), []),
    ],
)
def test_who_is_blamed(levels, expected):
    assert [fault.split(":")[0] for fault in faults(levels)] == expected
