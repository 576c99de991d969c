"""A small core between the real receivers and UART. `bench.board` runs the paper's room."""

from dataclasses import replace

import numpy as np
import pytest

from stochloc.designs.board import recording_board
from stochloc.eda.errors import CheckFailed
from stochloc.golden.board import loading
from stochloc.golden.board.framing import Frame, decode_frames, encode_frame
from stochloc.golden.board.model import model_bytes
from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.sleep import ASLEEP
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.packets import decode_report
from stochloc.hdl.board.timing import result_delay
from stochloc.hdl.board.top import TOP, Recorder
from stochloc.hdl.generate import board_verilog, generate
from stochloc.sim.board.running import check, play
from stochloc.sim.board.t5838 import bits_for
from stochloc.sim.build import build
from stochloc.sim.stream.cases import SMALL, random_table, stress_samples

BOARD = BoardParameters(
    microphones=SMALL.microphones,
    fingerprint=0xC0DB_0102,
    block_samples=SMALL.block_samples,
    description=loading.description(SMALL),
    start_frames=3,
)
TABLE, OTHER = (random_table(SMALL, np.random.default_rng(seed)) for seed in (0, 5))


def words(*kinds):
    rng = np.random.default_rng(1)
    samples = np.concatenate([stress_samples(SMALL, kind, rng) for kind in kinds])
    return (100 * samples).clip(-(2**23), 2**23 - 1)


def run(sound, board=BOARD, machine=SMALL, **options):
    program = build(board_verilog(board, machine, TABLE), "verilator")
    return play(program, board, sound, **{"start_clocks": 128, **options})


def frames(outcome):
    return [*decode_frames([outcome.received])]


def test_the_uart_sends_the_models_bytes_in_time():
    sound = words("talkers", "loud", "dead")
    outcome = run(sound, baud_error=0.02)
    delays = check(outcome, BOARD, Chip(SMALL, TABLE), sound)
    assert 0 < min(delays) <= max(delays) <= result_delay(BOARD, SMALL)
    assert any(decode_report(frame.packet).found for frame in frames(outcome))
    assert outcome.heartbeat == 1


def test_listening_before_the_microphones_have_started_is_caught():
    sound = words("talkers")
    with pytest.raises(CheckFailed, match="the UART sent"):
        check(run(sound, start_clocks=64 * 100), BOARD, Chip(SMALL, TABLE), sound)


def test_a_wrong_baud_rate_is_caught():
    with pytest.raises(CheckFailed, match="stop bit"):
        run(words("talkers"), baud_error=0.5)


def test_samples_dropped_behind_a_slow_uart_are_owned_up_to():
    slow, sound = replace(BOARD, sck_cycles=4, baud_cycles=300), words(*["talkers"] * 5)
    outcome = run(sound, slow)
    lost = [decode_report(frame.packet).lost for frame in frames(outcome)]
    assert (lost[0], any(lost)) == (False, True)
    with pytest.raises(CheckFailed, match="dropped a sample"):
        check(outcome, slow, Chip(SMALL, TABLE), sound)


@pytest.mark.parametrize(("press", "baud_error"), [(False, 0.02), (True, -0.02)])
def test_a_loaded_table_is_searched_and_named_even_after_a_reset(press, baud_error):
    loaded, sound = replace(BOARD, fingerprint=0xC0DB_DBC0), words("talkers")
    requests = b"AT\r\n\xc0\xa7lo" + loading.QUERY, loading.upload(SMALL, OTHER, loaded.fingerprint)
    outcome = run(sound, requests=requests, press=press, baud_error=baud_error)
    replies = (Frame(board.fingerprint, 0, BOARD.description) for board in (BOARD, loaded))
    results = model_bytes(loaded, Chip(SMALL, OTHER), sound)
    assert outcome.received == b"".join(map(encode_frame, replies)) + results
    assert results != model_bytes(loaded, Chip(SMALL, TABLE), sound)


def test_a_damaged_table_is_not_taken_for_the_room_and_the_next_try_is():
    upload = loading.upload(SMALL, OTHER, 0xC0DB_7777)
    outcome = run(words("talkers")[:1], requests=[upload[:9] + upload[10:], upload])
    damaged, sound = (frame.fingerprint for frame in frames(outcome))
    assert damaged not in (sound, BOARD.fingerprint)
    assert sound == 0xC0DB_7777


def test_pdm_microphones_sleep_through_silence_and_wake_for_the_next_block():
    machine = replace(SMALL, frames=14)
    size = machine.block_samples
    board = replace(BOARD, pdm=True, block_samples=size, start_frames=64)
    audio = np.zeros((9 * size + 4, 3))
    # It starts so late in its block that the next has begun before the others have settled.
    audio[4 * size - 60 : 5 * size - 60] = np.tile(words("loud"), (3, 1))[:size] / 2**29
    sound = bits_for(audio, None)
    outcome = run(sound, board, machine)
    check(outcome, board, Chip(machine, TABLE), sound)
    asleep = "".join("z" if frame.packet == ASLEEP else "-" for frame in frames(outcome))
    assert asleep == "--zz---zz"
    first, *others = outcome.microphones.clocks
    # They stop about half way through the first block of each sleep.
    assert {round((first - each) / 64 / size) for each in others} == {3}


@pytest.mark.parametrize("pdm", [False, True])
def test_the_recorder_sends_every_sample_at_its_highest_rate(pdm):
    board = recording_board(PAPER_ROOM, {"sample_rate": 11_000 if pdm else 17_000}, pdm=pdm)
    board, rng = replace(board, start_frames=80 if pdm else 3), np.random.default_rng(0)
    # Every byte of the words needs an escape, and the bits pass full scale both ways.
    sound = np.full((256, 4), (0xC0DB - 0x10000) << 7)
    sound[:64] = rng.integers(-(2**23), 2**23, (64, 4))
    if pdm:
        sound = bits_for(rng.normal(0, 0.15, (260, 4)), None)
    outcome = play(
        build(generate(Recorder, TOP, board), "verilator"), board, sound, start_clocks=128
    )
    assert max(check(outcome, board, None, sound)) < board.seconds(2 * board.block_samples)
