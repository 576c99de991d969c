import io
import json
import os
import pty
import sys
import threading
import time
import tty
from contextlib import contextmanager
from dataclasses import replace
from select import select

import numpy as np
import pytest

from stochloc.api.listen import listen
from stochloc.api.locate import locate_blocks
from stochloc.designs.base import Run
from stochloc.designs.board import on_board
from stochloc.files import uart
from stochloc.files.audio import array_recording
from stochloc.files.example import example_positions, voices
from stochloc.golden.board.framing import Frame, crc, encode_frame
from stochloc.golden.board.loading import KEY
from stochloc.golden.board.model import model_bytes
from stochloc.golden.board.sleep import ASLEEP
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.search import Found
from stochloc.golden.stream.chip import Chip, Report
from stochloc.golden.stream.geometry import make_table
from stochloc.golden.stream.packets import encode_report, table_packet
from stochloc.golden.suites import SUITES, position_errors
from stochloc.sim.board.inmp441 import words_for
from tests.talking import talking

DESIGN, BOARD = on_board("stream", PAPER_ROOM)
SECONDS = 5000 * 64 * 23 / 12e6
ONE = Report(
    found=(Found(DESIGN.table.places.tolist().index(300), int(9 * DESIGN.machine.half_score)),),
    levels=(90,) * 4,
)


def frame(block, report=ONE):
    return encode_frame(Frame(BOARD.fingerprint, block, encode_report(report)))


@pytest.fixture
def capture(tmp_path):
    def write(*pieces):
        path = tmp_path / "the uart.bin"
        path.write_bytes(b"".join(pieces))
        return path

    return write


@pytest.fixture
def heard(cli, capture):
    def run(*pieces):
        status, out, err = cli("listen", capture(*pieces), "--json")
        assert status == 0, err
        return [json.loads(line) for line in out.splitlines()], err

    return run


def test_speech_at_60_db_gives_the_talkers_that_locate_gives():
    rate, truth = DESIGN.machine.sample_rate, example_positions(PAPER_ROOM, "stream")
    seconds = 2 * DESIGN.block_samples / rate
    scene = SUITES["anywhere"].scene(voices(rate), 0, positions=truth, seconds=seconds, rate=rate)
    words = words_for(scene.audio, 60)
    blocks = [*listen(model_bytes(BOARD, Chip(DESIGN.machine, DESIGN.table), words))]
    samples = BOARD.samples(words).astype(np.int16)
    pipe = replace(array_recording(samples, rate, PAPER_ROOM), seconds=None)
    located = locate_blocks(pipe, DESIGN, Run(), speech=False)
    assert [block.talkers for block in blocks] == [block.talkers for block in located]
    assert position_errors(truth, [(each.x, each.y) for each in blocks[0].talkers]).max() < 0.3


def test_times_follow_the_boards_sample_rate_and_its_block_numbers(heard):
    lines, err = heard(frame(999)[7:], frame(1000), frame(1001))
    assert [(line["start"], line["end"]) for line in lines] == [
        (pytest.approx(1000 * SECONDS), pytest.approx(1001 * SECONDS)),
        (pytest.approx(1001 * SECONDS), pytest.approx(1002 * SECONDS)),
    ]
    assert list(lines[0]) == ["file", "design", "start", "end", "talkers", "levels"]
    assert err == ""


def test_a_damaged_result_is_left_out_with_a_warning_and_ids_last(heard):
    damaged = bytearray(frame(1))
    damaged[12] ^= 4
    lines, err = heard(frame(0), damaged, frame(2), frame(3)[:9])
    assert [(line["start"], line["talkers"][0]["id"]) for line in lines] == [
        (0, 1),
        (pytest.approx(2 * SECONDS), 1),
    ]
    assert "before block 2" in err
    assert "last 8 bytes" in err


def test_a_restart_starts_the_times_again(heard):
    lines, err = heard(frame(7), frame(0))
    assert lines[1]["start"] == 0
    assert "restarted" in err


@pytest.mark.parametrize(
    ("flag", "fault"),
    [
        ({"levels": (90, 90, 0, 90), "dead": (2,)}, "microphone 3 is dead"),
        ({"lost": True}, "the board dropped samples"),
    ],
)
def test_a_fault_is_named_and_its_talkers_are_doubted(heard, flag, fault):
    lines, err = heard(frame(0), *(frame(block, replace(ONE, **flag)) for block in (1, 2)))
    assert [line.get("faults") for line in lines] == [None, [fault], [fault]]
    kind, channels = ("dropped", []) if "lost" in flag else ("dead", [3])
    assert lines[1]["fault_details"] == [{"kind": kind, "channels": channels}]
    assert lines[1]["talkers"][0]["sigma"] > 3 * lines[0]["talkers"][0]["sigma"]
    assert err.count(fault) == 1


@pytest.mark.parametrize(
    "other",
    [("--set", "most_wide_pairs=1"), ("--set", "sample_rate=16000")],
)
def test_other_settings_are_refused(refused, capture, other):
    assert "another room or other settings" in refused("listen", capture(frame(0)), *other)


@pytest.mark.parametrize(
    "change",
    [{"cell": 0.4}, {"height": 1.2}, {"microphones": PAPER_ROOM.microphones[::-1]}],
)
def test_another_room_is_refused(change):
    with pytest.raises(InputError, match="another room"):
        next(listen(frame(0), room=replace(PAPER_ROOM, **change)))


def test_settings_that_give_the_same_chip_are_accepted():
    room = replace(PAPER_ROOM, machine={"stream": {"Sample-Rate": 8000}}, channels=(2, 3, 4, 5))
    assert len([*listen(frame(0), room=room)]) == 1


def test_what_is_not_the_uart_is_refused(refused, capture, tmp_path):
    assert "no result" in refused("listen", capture())
    assert "no result" in refused("listen", capture(np.random.default_rng(0).bytes(2 << 20)))
    assert "No such file" in refused("listen", tmp_path / "ttyUSB1")
    assert "serial port" in refused("listen", os.devnull)
    assert "--design stream" in refused("listen", capture(frame(0)), "--design", "matrix")
    assert "cell" in refused("listen", capture(frame(0, replace(ONE, found=(Found(5000, 1),)))))


def from_samples(samples):
    report = Chip(DESIGN.machine, DESIGN.table).run(samples[: DESIGN.block_samples])
    return frame(0, report)


@pytest.mark.parametrize("word", [0, -1])
def test_constant_data_lines_are_an_error_that_names_the_causes(refused, capture, word):
    line = refused("listen", capture(from_samples(np.full((5000, 4), word))))
    assert all(cause in line for cause in ("constant", "power", "clock", "L/R"))


@pytest.mark.parametrize("spl_db", [0, 60, 90])
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda words: words, None),
        (lambda words: words >> 1 | -(2**23), "sends noise"),
        (lambda words: words >> 1 & 2**23 - 1, "sends noise"),
        (
            lambda words: np.random.default_rng(0).integers(-(2**23), 2**23, len(words)),
            "sends noise",
        ),
        (lambda words: -1, "is dead"),
    ],
)
def test_only_the_microphone_at_fault_is_named(heard, spl_db, spoil, fault):
    words = words_for(talking((2, 2)), spl_db)
    words[:, 1] = spoil(words[:, 1])
    (line,), _ = heard(from_samples(BOARD.samples(words)))
    named = [each.split(":")[0] for each in line.get("faults", [])]
    assert named == [f"microphone 2 {fault}"] * bool(fault)


def test_levels_follow_the_sound_and_are_shown(cli, heard, capture):
    words = words_for(talking((2, 2))[:, [0] * 4], 70) >> [0, 1, 2, 0]
    (line,), _ = heard(sent := from_samples(BOARD.samples(words)))
    levels = line["levels"]
    assert np.subtract(levels, levels[0]) == pytest.approx([0, -6, -12, 0], abs=1.5)
    assert "[levels {} {} {} {} dB]".format(*levels) in cli("listen", capture(sent))[1]


def test_blocks_of_sleep_keep_the_time_and_the_ids(heard):
    lines, err = heard(frame(0), encode_frame(Frame(BOARD.fingerprint, 1, ASLEEP)), frame(2))
    assert [line.get("asleep") for line in lines] == [None, True, None]
    assert [[each["id"] for each in line["talkers"]] for line in lines] == [[1], [], [1]]
    assert err == ""


@contextmanager
def board_on_a_port(damaged=0):
    """The paper's board as `golden.board.loading` describes it. Gives its port, and its tables."""
    (board, port), tables = pty.openpty(), []
    tty.setraw(port)

    def serve():
        received, fingerprint = b"", BOARD.fingerprint
        while True:
            received += os.read(board, 1 << 16) if select([board], [], [], 0.02)[0] else b""
            packets = [
                each.replace(b"\xdb\xdc", b"\xc0").replace(b"\xdb\xdd", b"\xdb")
                for each in received.split(b"\xc0")[:-1]
                if each
            ]
            if len(packets) == 2:
                tables.append(packets[0].removeprefix(KEY)[len(tables) < damaged :])
                fingerprint = fingerprint >> 16 << 16 | crc(tables[-1] + packets[1])
            if packets == [KEY] or len(packets) == 2:
                received = b""
                os.write(board, encode_frame(Frame(fingerprint, 0, BOARD.description)))
            os.write(board, encode_frame(Frame(fingerprint, 0, encode_report(ONE))))
            if done.is_set():
                return

    done, thread = threading.Event(), threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(port), tables
    finally:
        done.set()
        thread.join()
        os.close(board)
        os.close(port)


def test_another_room_is_loaded_in_the_boards_own_layout_and_then_known():
    moved = [(x / 2, y / 2, z) for x, y, z in PAPER_ROOM.microphones]
    small = replace(PAPER_ROOM, size=(4, 4, 3), microphones=moved)
    with board_on_a_port(damaged=1) as (port, tables):
        with pytest.raises(InputError, match="add --load"):
            next(listen(port, room=small))
        (talker,) = next(listen(port, room=small, load=True)).talkers
        cell = small.cells[make_table(small, DESIGN.machine).places[ONE.found[0].line]]
        assert (talker.x, talker.y) == pytest.approx(cell[:2], abs=small.cell / 2)
        assert tables[1:] == [table_packet(DESIGN.machine, make_table(small, DESIGN.machine))]
        assert next(listen(port, room=small)).talkers
        with pytest.raises(InputError, match="holds another room"):
            next(listen(port))


@pytest.mark.parametrize(
    ("change", "cause", "tries"),
    [
        ({"cell": 0.1}, "needs lines = 4096, but the chip has 1024", 0),
        ({"microphones": PAPER_ROOM.microphones[:3]}, "other pairs", 0),
        ({"cell": 0.21}, "damaged 3 times", 3),
    ],
)
def test_a_load_that_cannot_work_says_why(change, cause, tries):
    with board_on_a_port(damaged=9) as (port, tables), pytest.raises(InputError, match=cause):
        listen(port, room=replace(PAPER_ROOM, **change), load=True)
    assert len(tables) == tries


def test_loading_needs_a_board(refused, capture, monkeypatch):
    assert "serial port" in refused("listen", capture(frame(0)), "--load")
    monkeypatch.setattr(uart, "PATIENCE", 0.02)
    ends = pty.openpty()
    assert "does not answer" in refused("listen", os.ttyname(ends[1]), "--load")
    for end in ends:
        os.close(end)


def test_a_capture_of_format_2_gives_the_talkers_that_it_gave_then(heard):
    (line, asleep), err = heard(
        bytes.fromhex(
            "c00374519a00000000420000180128230000e90250140000c80000005a0000006566636498b4c0"
            "c00374519a01000000805421c0"
        )
    )
    talkers = [(each["x"], each["y"], each["score"]) for each in line["talkers"]]
    assert talkers == pytest.approx(np.array([(1.7, 4.9, 0.957), (4.7, 1.9, 0.928)]), abs=0.01)
    assert (asleep["asleep"], asleep["end"], err) == (True, 1.226667, "")


def test_a_capture_of_format_1_gives_the_talkers_that_it_gave_then(heard):
    lines, err = heard(
        bytes.fromhex(
            "c04e56745400000000020000ea00ce412700f402204c1d00524cc0"
            "c04e56745401000000020000ea0088ac4200f4024ac102000a6bc0"
            "c04e56745402000000020000ea00acc26300f402fbb5060014d3c0"
        )
    )
    assert [line["end"] for line in lines] == [0.6256, 1.2512, 1.8768]
    talkers = [
        [(each["x"], each["y"], each["score"]) for each in line["talkers"]] for line in lines
    ]
    assert talkers == pytest.approx(
        np.array(
            [
                [(1.5, 2.1, a), (4.7, 4.1, b)]
                for a, b in [(0.96, 0.947), (0.976, 0.626), (0.984, 0.803)]
            ]
        ),
        abs=0.01,
    )
    assert err.count("format 1") == 1


def test_a_pipe(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(frame(0) + frame(1))))
    status, out, _ = cli("listen", "-")
    assert (status, [line.split()[0] for line in out.splitlines()]) == (0, ["0.000", "0.613"])


def test_a_serial_port_gives_each_block_at_once_until_it_is_unplugged(monkeypatch, caplog):
    monkeypatch.setattr(uart, "PATIENCE", 0.05)
    board, port = pty.openpty()
    tty.setraw(port)

    def speak_once_missed():
        deadline = time.monotonic() + 30
        while "is silent" not in caplog.text and time.monotonic() < deadline:
            time.sleep(0.01)
        os.write(board, frame(0x0D))

    threading.Thread(target=speak_once_missed).start()
    blocks = listen(os.ttyname(port))
    assert next(blocks).start == pytest.approx(0x0D * SECONDS)
    assert caplog.text.count("is silent") == 1
    os.close(board)
    with pytest.raises(InputError, match="disconnected"):
        next(blocks)
    os.close(port)
