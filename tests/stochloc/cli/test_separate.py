import io
import json
import resource
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from stochloc.api.separate import separate
from tests.mixing import decibels
from tests.talking import RATE, talking

SPOTS = [(2.1, 2.1), (4.5, 3.1)]
AT = ["--at", "2.1,2.1", "--at", "4.5,3.1,1.4"]


@pytest.fixture
def audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a b.wav", talking(*SPOTS, blocks=4), RATE, "FLOAT")
    return soundfile.read("a b.wav")[0]


def written(folder):
    index = json.loads(Path(folder, "talkers.json").read_text())
    files = [soundfile.read(Path(folder, talker["audio"])) for talker in index["talkers"]]
    assert {rate for _, rate in files} == {RATE}
    return index, np.array([voice for voice, _ in files])


@pytest.mark.parametrize(
    "options", [{}, {"method": "messl", "form": "00"}, {"method": "khan", "covariance": "once"}]
)
def test_writes_what_the_function_gives(cli, audio, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    status, out, _ = cli("separate", "a b.wav", "-o", "out", *AT, *flags)
    assert (status, out.splitlines()[1]) == (0, "out/talker2.wav  at (4.50, 3.10, 1.40)")
    index, voices = written("out")
    assert [(talker["x"], talker["y"]) for talker in index["talkers"]] == SPOTS
    assert len(list(Path("out").iterdir())) == 4
    np.testing.assert_allclose(voices, separate(audio, RATE, SPOTS, **options).voices, atol=1e-5)


def test_one_talker_gets_a_voice_and_turns(cli, audio):
    speech = np.pad(talking(SPOTS[0], blocks=4), ((2 * RATE, 2 * RATE), (0, 0)))
    soundfile.write("one.wav", speech, RATE, "FLOAT")
    assert cli("separate", "one.wav", "-o", "out")[0] == 0
    assert decibels(written("out")[1], speech.T[:1]) > 15
    (fields,) = map(str.split, Path("out/talkers.rttm").read_text().splitlines())
    assert (fields[1], fields[7]) == ("one", "talker1")
    assert list(map(float, fields[3:5])) == pytest.approx([2, 2.5], abs=0.25)


def test_positions_come_from_locate_or_from_nowhere(cli, audio):
    Path("p.jsonl").write_text(cli("locate", "a b.wav", "--design", "stream", "--json")[1])
    expected = separate(audio, RATE, SPOTS).voices
    for flags in (["--positions", "p.jsonl"], []):
        assert cli("separate", "a b.wav", "-o", "out", *flags)[0] == 0
        index, voices = written("out")
        order = np.argsort([talker["x"] for talker in index["talkers"]])
        assert np.all(decibels(voices[order], expected) > 15)


def test_locates_at_a_rate_other_than_the_chips(cli, audio):
    soundfile.write("cd.wav", soxr.resample(audio, RATE, 44_100), 44_100, "FLOAT")
    assert cli("separate", "cd.wav", "-o", "out", "--talkers", 2)[0] == 0
    assert soundfile.info("out/talker2.wav").frames == soundfile.info("cd.wav").frames


def test_positions_come_down_a_pipe(cli, refused, audio, monkeypatch):
    talkers = [{"id": id, "x": x, "y": y} for id, (x, y) in enumerate(SPOTS)]
    pipe = io.BytesIO(json.dumps({"talkers": talkers}).encode())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(pipe))
    assert "(4.50, 3.10, 1.40)" in cli("separate", "a b.wav", "-o", "out", "--positions", "-")[1]
    assert "cannot both" in refused("separate", "-", "-o", "out", "--positions", "-")


def test_a_loud_recording_does_not_clip(cli, audio):
    soundfile.write("loud.wav", 8 * audio, RATE, "FLOAT")
    cli("separate", "loud.wav", "-o", "out", *AT)
    index, voices = written("out")
    assert index["gain"] < 1
    assert 0.99 < np.abs(voices).max() < 1


def test_voices_from_an_earlier_run_are_kept_and_named(cli, audio):
    stale = [Path(f"talker{number}.wav") for number in (3, 4, 7)]
    for path in stale:
        path.touch()
    err = cli("separate", "a b.wav", "-o", ".", *AT)[2]
    assert all(path.exists() and f"{path} is from an earlier run" in err for path in stale)


def test_a_full_disk_gives_one_line_and_leaves_nothing(cli, audio):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # The waiting voice just fits, and its file with the header does not.
    resource.setrlimit(resource.RLIMIT_FSIZE, (4 * len(audio), limits[1]))
    try:
        status, out, err = cli("separate", "a b.wav", "-o", "out", *AT[:2])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert [path.name for path in Path().iterdir()] == ["a b.wav"]


def test_plot(cli, audio):
    assert cli("separate", "a b.wav", "-o", "out", *AT, "--plot", "out/masks.svg")[0] == 0
    assert "Mask of talker 2" in Path("out/masks.svg").read_text()


def test_a_refusal_leaves_nothing_behind(refused, audio):
    Path("a b.wav").rename("talker2.wav")
    before = Path("talker2.wav").read_bytes()
    assert "is an input" in refused("separate", "talker2.wav", "-o", ".", *AT)
    assert "must end in" in refused("separate", "talker2.wav", "-o", "o", *AT, "--plot", "x.doc")
    assert "not allowed with" in refused("separate", "talker2.wav", "-o", "o", *AT, "--positions=p")
    assert "cannot tell" in refused("separate", "talker2.wav", "-o", "o", "--at=1,1", "--at=1,1")
    assert [path.name for path in Path().iterdir()] == ["talker2.wav"]
    assert Path("talker2.wav").read_bytes() == before


def command(*arguments):
    return [sys.executable, "-m", "stochloc", "separate", "-", "-o", "out", *arguments]


@pytest.mark.parametrize("places", [AT, []])
def test_ctrl_c_ends_a_live_recording_and_keeps_the_voices(audio, places):
    live = command("--raw", f"FLOAT_LE,{RATE},4", "--rttm-id", "mine", *places)
    # A shell starts a job in the background with Ctrl-C ignored, and its children inherit that.
    heeding = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(live, stdin=subprocess.PIPE, preexec_fn=heeding) as process:
        # This is more than the pipe holds, so the command is reading once it has been taken.
        process.stdin.write(audio.astype("f4").tobytes())
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(120) == 130
    voices = written("out")[1]
    assert len(voices) == 2
    assert voices.shape[1] > len(audio) / 2
    assert voices.any(axis=1).all()
    assert Path("out/talkers.rttm").read_text().startswith("SPEAKER mine 1")


def test_a_file_that_the_shell_redirects_is_never_replaced(audio):
    Path("out").mkdir()
    before = (wav := Path("a b.wav").rename("out/talker1.wav")).read_bytes()
    with wav.open("rb") as source:
        done = subprocess.run(command(*AT), stdin=source, capture_output=True, text=True)
    assert (done.returncode, wav.read_bytes()) == (2, before)
    assert "is an input" in done.stderr
