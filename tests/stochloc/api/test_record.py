import numpy as np
import pytest
import soundfile

from stochloc import check_wiring, read_audio
from stochloc.api.record import record
from stochloc.designs.board import on_board, recording_board
from stochloc.files.uart import Disconnected
from stochloc.golden.board.framing import Frame, encode_frame
from stochloc.golden.board.model import model_bytes
from stochloc.golden.room import PAPER_ROOM
from stochloc.sim.board.inmp441 import words_for
from tests.talking import talking

BOARD = recording_board(PAPER_ROOM)
SAMPLES = np.random.default_rng(0).integers(-(2**15), 2**15, (20, 64, 4)).astype("<i2")
FRAMES = [encode_frame(Frame(BOARD.fingerprint, n, s.tobytes())) for n, s in enumerate(SAMPLES)]


@pytest.fixture
def wav(tmp_path):
    return tmp_path / "my take.wav"


def written(wav):
    samples, rate = soundfile.read(wav, dtype="int16")
    assert rate == 8152
    return samples


def test_a_take_confirms_the_wiring(cli, wav, tmp_path):
    words = words_for(talking((1.0, 1.9), blocks=3), 60)
    (capture := tmp_path / "uart").write_bytes(model_bytes(BOARD, None, words))
    status, out, err = cli("listen", capture, "--wav", wav, "--seconds", 1.5)
    assert (status, err) == (0, "")
    assert np.array_equal(written(wav), BOARD.samples(words)[:12_228])
    level = 20 * np.log10(written(wav)[:, 0].std() / 2**15)
    assert f"1.5 s at 8,152 Hz; levels {level:.0f} " in out
    assert check_wiring(*read_audio(wav), (1.0, 1.9)).confirmed


def test_a_damaged_frame_keeps_its_time(wav, caplog):
    record([FRAMES[1][9:], FRAMES[2], FRAMES[3][:-9], FRAMES[4]], wav)
    assert np.array_equal(written(wav), np.vstack([SAMPLES[2], [SAMPLES[2, -1]] * 64, SAMPLES[4]]))
    assert "64 samples are missing" in caplog.text


@pytest.mark.parametrize("end", [KeyboardInterrupt(), Disconnected("unplugged"), None])
def test_what_came_before_an_interrupt_or_a_restart_is_kept(wav, end):
    def pieces():
        yield from FRAMES[:3]
        if end:
            raise end
        yield FRAMES[0]

    record(pieces(), wav)
    assert np.array_equal(written(wav), np.vstack(SAMPLES[:3]))


def test_refusals_name_the_cause_and_write_nothing(refused, wav, tmp_path):
    def refusal(sent, *options):
        (capture := tmp_path / "uart").write_bytes(sent)
        return refused("listen", capture, *options)

    result = Frame(on_board("stream", PAPER_ROOM)[1].fingerprint, 0, bytes(7))
    assert "--recorder" in refusal(encode_frame(result), "--wav", wav)
    assert "3000000 baud" in refusal(b"", "--wav", wav)
    assert "constant" in refusal(model_bytes(BOARD, None, np.full((192, 4), -1)), "--wav", wav)
    assert "needs --wav" in refusal(FRAMES[0])
    assert "--seconds" in refusal(FRAMES[0], "--wav", wav, "--seconds", "nan")
    assert "is an input" in refusal(FRAMES[0], "--wav", tmp_path / "uart")
    assert not wav.exists()
