import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
import soundfile

from stochloc.files.video import open_footage
from tests.cameras import RIG, photograph, write_stereo, write_video

POINT = (0.2, -0.1, 1.5)
VIDEOS, STILLS = ("cam 1.avi", "cam 2.avi"), ("cam 1.png", "cam 2.png")
CAMERAS = ("--cameras", "rig.yml")
PLACING = ("--origin", "3,0.5,1.4", "--rotate", "-90,0,0")


@pytest.fixture(autouse=True)
def footage(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_stereo("rig.yml")
    for camera, video, still in zip(RIG, VIDEOS, STILLS, strict=True):
        cv2.imwrite(still, photograph(camera, [POINT]))
        write_video(video, [photograph(camera, points) for points in ([], [POINT], [POINT])])


def test_json_gives_a_line_a_frame_in_the_room(cli):
    status, out, err = cli("heads", *VIDEOS, *CAMERAS, *PLACING, "--json")
    first, _, last = map(json.loads, out.splitlines())
    assert (status, err) == (0, "")
    assert first == {"file": VIDEOS[0], "design": "heads", "start": 0, "end": 0.1, "talkers": []}
    (head,) = last["talkers"]
    assert [head[axis] for axis in "xyz"] == pytest.approx((3.2, 2.0, 1.5), abs=0.05)
    assert (head["id"], head["predicted"]) == (1, False)


def test_the_output_feeds_separate(cli):
    for camera, still in zip(RIG, STILLS, strict=True):
        cv2.imwrite(still, photograph(camera, [(-0.4, 0, 1.8), (0.4, 0, 1.6)]))
    Path("heads.jsonl").write_text(cli("heads", *STILLS, *CAMERAS, *PLACING, "--json")[1])
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.1, (8000, 4)), 8000)
    command = "separate", "a.wav", "--positions", "heads.jsonl", "-o", "out"
    assert "no talker was found" in cli(*command)[2]  # neither head speaks
    assert cli(*command, "--talkers", 2)[0] == 0
    assert sorted(path.stem for path in Path("out").glob("*.wav")) == ["talker1", "talker2"]


def test_stills_are_drawn_on(cli):
    status, out, _ = cli("heads", *STILLS, *CAMERAS, "--plot", "out.png")
    assert (status, out.count("#1")) == (0, 1)
    changed = cv2.imread("out.png") != np.hstack([cv2.imread(still) for still in STILLS])
    corner = np.argwhere(changed[:, :640].any(axis=2)).min(axis=0)[::-1]
    assert corner == pytest.approx(RIG[0].project(POINT)[0] - 25, abs=10)


@pytest.mark.parametrize(("inputs", "count"), [(VIDEOS, 3), (STILLS, 1)])
def test_a_video_plot_holds_every_frame(cli, inputs, count):
    assert cli("heads", *inputs, *CAMERAS, "--detector", "paper", "--plot", "out.mp4")[0] == 0
    assert len(list(open_footage("out.mp4").frames)) == count


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((VIDEOS[0],), "number of videos"),
        ((*VIDEOS, "third.avi"), "only 2 cameras"),
        ((VIDEOS[0], VIDEOS[0]), "twice"),
        ((VIDEOS[0], STILLS[1]), "not some of each"),
        ((VIDEOS[0], "absent.mp4"), "no such file"),
        ((VIDEOS[0], "rig.yml"), "not a video"),
        ((*STILLS, "--plot", STILLS[0]), "is an input"),
        ((*STILLS, "--plot", "a.doc"), "kind of plot"),
        ((*STILLS, "--origin", "1,2"), "origin must be 3"),
        ((*STILLS, "--detector", "papre"), "did you mean 'paper'"),
    ],
)
def test_bad_input_gets_one_line(refused, arguments, cause):
    write_video("third.avi", [photograph(RIG[0], [])])
    assert cause in refused("heads", *arguments, *CAMERAS)


def test_another_image_size_is_refused_and_leaves_no_plot(refused):
    write_stereo("rig.yml", image_size=np.array([[1280.0, 720]]))
    line = refused("heads", *VIDEOS, *CAMERAS, "--plot", "out.mp4")
    assert "is 640x360, but its calibration is for 1280x720" in line
    assert not Path("out.mp4").exists()


def stderr_of(prelude, *arguments):
    code = f"import sys; {prelude}; from stochloc.cli import main; main()"
    command = [sys.executable, "-c", code, "heads", *arguments, *CAMERAS]
    return subprocess.run(command, capture_output=True, text=True).stderr


def test_without_the_extra_one_line_says_how_to_install_it():
    (line,) = stderr_of("sys.modules['cv2'] = None", *STILLS).splitlines()
    assert "pip install '.[vision]'" in line


def test_the_libraries_keep_quiet():
    Path("cut.mp4").write_bytes(b"\0\0\0\x18ftypmp42" + bytes(100))
    assert stderr_of("pass", *STILLS) == ""
    assert stderr_of("pass", "cut.mp4", VIDEOS[1]).count("\n") == 1
