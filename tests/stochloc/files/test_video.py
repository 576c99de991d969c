import cv2
import numpy as np

from stochloc.files.video import Footage, in_step, writing_frames


def test_frames_pair_by_time_until_one_video_ends(caplog):
    views = [Footage(f"{rate} Hz", iter(range(8)), rate) for rate in (10, 20, 4)]
    assert list(in_step(views)) == [[0, 0, 0], [1, 2, 0], [2, 4, 1], [3, 6, 1]]
    assert "20 Hz ends first" in caplog.text


def test_a_picture_holds_a_few_frames_evenly_spread(tmp_path):
    with writing_frames(tmp_path / "a.png", 10) as write:
        for number in range(100):
            write(np.full((1, 1, 3), number, np.uint8))
    assert cv2.imread(str(tmp_path / "a.png"))[:, 0, 0].tolist() == list(range(0, 100, 16))
