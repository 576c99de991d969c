import io
import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
import soundfile

import stochloc
from stochloc.files.example import example_positions, example_recording
from stochloc.golden.suites import position_errors
from tests.talking import RATE, talking

SMALL_ROOM = Path(__file__).parents[3] / "examples" / "small-room.toml"
MATRIX = ("--design", "matrix")
TRUTH = {(1.7, 4.9), (4.9, 1.7)}


def records(out):
    return [json.loads(line) for line in out.splitlines()]


def places(record):
    return {(round(talker["x"], 1), round(talker["y"], 1)) for talker in record["talkers"]}


@pytest.fixture
def wav(cli, tmp_path):
    path = tmp_path / "two talkers.wav"
    assert cli("scene", "-o", path, "--at", "1.7,4.9", "--at", "4.9,1.7", "--rate", 44100)[0] == 0
    return path


@pytest.mark.parametrize("on", ["exact", "model"])
@pytest.mark.parametrize(("design", "within"), [("matrix", 0.3), ("stream", 0.3), ("paper", 1e-6)])
def test_the_example_is_counted_and_placed(cli, design, within, on):
    (record,) = records(cli("locate", "--design", design, "--on", on, "--json")[1])
    found = [(talker["x"], talker["y"]) for talker in record["talkers"]]
    assert len(found) == 2
    assert position_errors(example_positions(stochloc.PAPER_ROOM, design), found).max() < within


def test_a_line_for_each_block_and_the_same_from_python(cli, wav):
    lines = records(cli("locate", wav, *MATRIX, "--json")[1])
    assert [(r["file"], r["start"], r["end"]) for r in lines] == [
        (str(wav), n * 0.625, (n + 1) * 0.625) for n in range(4)
    ]
    assert set.union(*map(places, lines)) >= TRUTH
    blocks = stochloc.locate(*soundfile.read(wav), design="matrix")
    assert [[t.as_json() for t in b.talkers] for b in blocks] == [r["talkers"] for r in lines]


def test_a_scene_shows_its_true_positions(cli, wav):
    assert "true positions: (1.70, 4.90), (4.90, 1.70)" in cli("locate", wav, *MATRIX)[1]


@pytest.mark.parametrize("design", ["matrix", "paper"])
def test_silence_is_nobody_even_when_talkers_are_asked_for(cli, tmp_path, design):
    soundfile.write(tmp_path / "a.wav", np.zeros((5000, 4)), 8000)
    out = cli("locate", tmp_path / "a.wav", "--design", design, "--talkers", 2, "--json")[1]
    assert [record["talkers"] for record in records(out)] == [[]]


def test_the_matrix_hears_through_an_offset_and_takes_none_for_a_talker():
    recording = example_recording(stochloc.PAPER_ROOM, "paper")
    (speech,), offset = recording.chunks, np.array([0.2, 0.15, -0.1, 0.25])
    for level, expected in ((0.05, TRUTH), (0, set())):
        audio = level * speech[:4500] + offset
        (block,) = stochloc.locate(audio, recording.rate, design="matrix", talkers=2)
        assert places({"talkers": [talker.as_json() for talker in block.talkers]}) == expected


def test_dump_and_plot(cli, wav, tmp_path):
    cli("locate", wav, *MATRIX, "--dump", tmp_path / "d.npz", "--plot", tmp_path / "p.png")
    with np.load(tmp_path / "d.npz") as dump:
        assert dump["evidences"].shape == (4, 100, 1024, 90)
        assert dump["counts"].shape == dump["posteriors"].shape == (4, 100, 1024)
        voted = dump["votes"] >= 0
        won = np.take_along_axis(dump["counts"], dump["votes"][..., None], axis=2)[..., 0]
        assert np.array_equal(dump["counts"].max(axis=2)[voted], won[voted])
        assert np.array_equal(dump["fused"].sum(axis=1), dump["weights"].sum(axis=1))
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_a_dump_keeps_in_step_through_faults(cli, wav, tmp_path):
    audio, rate = soundfile.read(wav)
    block = round(0.625 * rate)
    audio[: block + 200, 0] = audio[2 * block - 200 : 3 * block + 200, :2] = 0
    soundfile.write(wav, audio, rate)
    status, out, _ = cli("locate", wav, "--dump", tmp_path / "d.npz", "--json")
    assert (status, [r.get("withheld") for r in records(out)]) == (0, [None, None, True, None])
    with np.load(tmp_path / "d.npz") as dump:
        assert dump["microphones"].sum(axis=1).tolist() == [3, 4, 0, 4]
        assert dump["fused"].any(axis=1).tolist() == [True, True, False, True]


def test_merged_and_raw_files_give_what_the_wav_gives(cli, refused, wav):
    def talkers(*arguments):
        return [record["talkers"] for record in records(cli("locate", *arguments, "--json")[1])]

    audio, rate = soundfile.read(wav, dtype="int32")
    audio.tofile(wav.with_name("bare"))
    files = [wav.with_name(f"mic {number}.flac") for number in range(4)]
    for file, channel in zip(files, audio.T, strict=True):
        soundfile.write(file, channel, rate, "PCM_24")
    assert len(talkers(wav)) == 4
    assert talkers(*files, "--merge") == talkers(wav)
    assert talkers(wav.with_name("bare"), "--raw", f"s32le,{rate},4") == talkers(wav)
    assert "--merge" in refused("locate", *files)
    assert "--merge" in refused("check", *files, "--at", "1,1")
    assert "has a header" in refused("locate", wav, "--raw", "S24_3LE,44100,4")


@pytest.fixture
def meeting(tmp_path):
    """Two people who speak in turn, for 3.125 s each."""
    turns = [talking(spot, blocks=5, seed=seed) for seed, spot in enumerate(sorted(TRUTH))]
    soundfile.write(tmp_path / "a meeting.wav", np.concatenate(turns), RATE)
    return tmp_path / "a meeting.wav"


def test_the_summary_the_rttm_and_python_agree_on_who_spoke(cli, meeting, tmp_path):
    out = cli("locate", meeting, "--rttm", tmp_path / "t.rttm", "--plot", tmp_path / "p.svg")[1]
    summary = re.findall(r"(talker\d) +3.1 s +50% +1 turn +at \((.\..)., (.\..)", out)
    assert [name for name, _, _ in summary] == ["talker1", "talker2"]
    assert np.allclose(np.array(summary)[:, 1:].astype(float), sorted(TRUTH), atol=0.25)
    text = (tmp_path / "t.rttm").read_text()
    assert [line.split()[3:8:4] for line in text.splitlines()] == [
        ["0.000", "talker1"],
        ["3.125", "talker2"],
    ]
    people = stochloc.who_spoke(stochloc.locate(*stochloc.read_audio(meeting)))
    assert stochloc.rttm(meeting.name, people) == text
    assert "talker2, 3.1 s" in (tmp_path / "p.svg").read_text()


def test_rttm_never_replaces_a_recording(refused, meeting, wav):
    assert "is not RTTM" in refused("locate", "--rttm", wav, meeting)
    assert "share one" in refused("locate", wav, wav, "--rttm", wav.with_suffix(".rttm"))


def test_rttm_ids_can_be_set(cli, refused, wav):
    rttm = ("--rttm", path := wav.with_suffix(".rttm"))
    assert cli("locate", wav, wav, *rttm, "--rttm-id", "ES2002a", "--rttm-id", "b")[0] == 0
    assert {line.split()[1] for line in path.read_text().splitlines()} == {"ES2002a", "b"}
    assert "one word" in refused("locate", wav, *rttm, "--rttm-id", "a b")
    assert "once for each" in refused("locate", wav, wav, *rttm, "--rttm-id", "a")


@pytest.mark.parametrize(
    "other", [("--plot", "f.png"), ("--dump", "f.npz"), ("--on=icarus", "--waves", "f.vcd")]
)
def test_two_outputs_cannot_be_one_file(other, refused, wav, monkeypatch):
    monkeypatch.chdir(wav.parent)
    assert "two outputs" in refused("locate", wav, *other, "--rttm", wav.parent / other[-1])


def test_ctrl_c_ends_a_live_recording_and_keeps_who_spoke(cli, meeting, monkeypatch):
    class Interrupted(io.BytesIO):
        def read1(self, size):
            if data := super().read1(size):
                return data
            raise KeyboardInterrupt

    samples = soundfile.read(meeting, dtype="int16")[0].tobytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Interrupted(samples)))
    rttm = meeting.with_suffix(".rttm")
    status, out, _ = cli("locate", "-", "--raw", "S16_LE,8000,4", "--rttm", rttm)
    assert (status, len(rttm.read_text().splitlines())) == (130, 2)
    assert "Who spoke in 6.2 s" in out


def test_the_live_map_puts_each_talker_in_its_corner(cli, refused, monkeypatch):
    assert "terminal" in refused("locate", "--map")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    for name, value in {"COLUMNS": "60", "LINES": "24", "NO_COLOR": "1"}.items():
        monkeypatch.setenv(name, value)
    last = cli("locate", "--map")[1].split("\x1b[J")[-1].splitlines()
    floor = np.array([list(line[1:-1]) for line in last if line.startswith("|")])[::-1].T
    found = (np.argwhere(np.char.isdigit(floor)) + 0.5) / floor.shape * 6.4
    assert np.allclose(found, example_positions(stochloc.PAPER_ROOM, "stream")[:, :2], atol=0.4)
    assert len(last) < 24


def test_the_rtl_says_what_the_model_says(cli, tmp_path):
    common = ("locate", "--room", SMALL_ROOM, *MATRIX, "--set", "frames=8", "--json")
    trace = tmp_path / "a b" / "t.vcd"
    (rtl,) = records(cli(*common, "--on", "icarus", "--keep", tmp_path, "--waves", trace)[1])
    assert rtl.pop("cycles") > 8 * 36
    assert rtl["talkers"]
    assert [rtl] == records(cli(*common)[1])
    assert (tmp_path / "results.xml").exists()
    assert " votes__valid " in trace.read_text()
    assert "matrix.votes__valid" in trace.with_suffix(".gtkw").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--talkers", "0"], "number of talkers"),
        (["--set", "cycles"], "KEY=VALUE"),
        (["--on", "fpga"], "invalid choice"),
        (["--waves", "t.vcd"], "need --on"),
        (["--wave-frames", "3-5"], "need --waves"),
        (["--wave-frames", "5-3"], "the first and last as 40-42"),
        (["--plot", "picture"], "must end in"),
        (["a.wav", "b.wav", "--dump", "d.npz"], "one recording"),
        (["--plot", "a.png", "--dump", "a.png"], "writes a .npz"),
        (["--dump", "talk.wav"], "writes a .npz"),
        (["--on", "icarus", "--keep", SMALL_ROOM / "logs"], "is a file, not a folder"),
        (["-", "--raw", "16000"], "FORMAT,RATE,CHANNELS"),
        (["-", "--raw", "S17,16000,4"], "choose from U8, S16_LE"),
        (["--merge"], "need a recording"),
        (["missing.wav"], "no such file"),
    ],
)
def test_bad_arguments_get_one_line(refused, arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in refused("locate", *MATRIX, *arguments)
    assert not list(tmp_path.iterdir())


def test_the_recording_is_never_overwritten(refused, wav):
    before = wav.read_bytes()
    assert "is an input" in refused("locate", wav, "--dump", wav)
    assert wav.read_bytes() == before


def test_files_may_surround_an_option_and_have_any_name(cli, wav, monkeypatch):
    monkeypatch.chdir(wav.parent)
    odd = wav.rename(os.fsdecode(b"-caf\xe9.wav"))
    out = cli("locate", odd.absolute(), "--json", odd.absolute(), *MATRIX)[1]
    assert len(records(out)) == 8
    assert cli("locate", *MATRIX, "--", odd)[1].startswith(r"-caf\udce9.wav, on the matrix")


def test_the_matrix_takes_cells_in_one_direction_for_one_talker():
    microphones = ((1.9, 0.1, 1.2), (2.1, 0.1, 1.2))
    room = stochloc.Room(size=(4, 3, 2.5), microphones=microphones, cell=0.25)
    recording, truth = example_recording(room, "paper"), example_positions(room, "paper")
    (block,) = stochloc.locate(*recording.chunks, recording.rate, room=room, design="matrix")
    x, y, _ = (truth - room.centre).T
    azimuths = sorted(np.degrees(np.arctan2(y, x)) % 360)
    assert sorted(talker.azimuth for talker in block.talkers) == pytest.approx(azimuths, abs=6)


def test_the_version(cli, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli("--version")
    assert capsys.readouterr().out == f"stochloc {version('stochloc')}\n"


@pytest.mark.parametrize("command", ["", *stochloc.cli.COMMANDS])
def test_help_imports_nothing_heavy(command):
    arguments = [sys.executable, "-X", "importtime", "-m", "stochloc", *command.split(), "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "usage: stochloc" in result.stdout
    assert "numpy" not in result.stderr
