"""Runs sound through the board's RTL, and checks its UART against the golden model.

`sound` is as in `golden.board.model`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from stochloc.eda.errors import CheckFailed
from stochloc.eda.progress import log
from stochloc.golden.arrays import Ints
from stochloc.golden.board.framing import decode_frames
from stochloc.golden.board.model import blocks_of, from_reset, model_bytes
from stochloc.golden.board.parameters import CLOCK_HZ, BoardParameters
from stochloc.golden.stream.chip import Chip

from ..build import Build
from ..session import simulate
from .bench import BoardBench, Job, Outcome
from .inmp441 import START_CLOCKS, I2sMicrophones
from .t5838 import PdmMicrophones


def microphones_for(
    board: BoardParameters, sound: Ints, start_clocks: int = START_CLOCKS
) -> I2sMicrophones | PdmMicrophones:
    """They send full scale until the board should listen, so that listening too soon shows."""
    if board.pdm:
        return PdmMicrophones(from_reset(board, sound))
    padded = np.pad(sound, ((board.start_frames, 0), (0, 0)), constant_values=-1 << 23)
    return I2sMicrophones(padded, start_clocks)


def play(
    program: Build,
    board: BoardParameters,
    sound: Ints,
    *,
    baud_error: float = 0,
    start_clocks: int = START_CLOCKS,
    requests: Sequence[bytes] = (),
    press: bool = False,
) -> Outcome:
    """Start the board, play `sound`, and await a frame for each request and each block.

    The host's UART is faster than the board's by the share `baud_error`.
    """
    log.info("simulating the board from pin to pin")
    baud, blocks = (1 + baud_error) * CLOCK_HZ / board.baud_cycles, len(blocks_of(board, sound))
    characters = 300 * (blocks + len(requests)) + sum(map(len, requests))
    job = Job(
        microphones=microphones_for(board, sound, start_clocks),
        baud=baud,
        results=blocks + len(requests),
        seconds=2 * board.seconds(board.start_frames + blocks * board.block_samples)
        + 10 * characters / baud,
        requests=requests,
        press=press,
    )
    with simulate(program, BoardBench) as session:
        outcome: Outcome = session.ask(job)
    return outcome


def check(outcome: Outcome, board: BoardParameters, chip: Chip | None, sound: Ints) -> list[float]:
    """Require the model's bytes, and no dropped sample. Gives each result's delay, in seconds.

    A delay runs from the start of the block's last sample to the result's last stop bit.
    """
    if outcome.overrun:
        raise CheckFailed("the core did not keep up, and the board dropped a sample")
    if outcome.received != (expected := model_bytes(board, chip, sound)):
        got, wanted = ([*decode_frames([each])] for each in (outcome.received, expected))
        raise CheckFailed(f"the UART sent {got}, and the model {wanted}")
    size = board.block_samples
    ends = outcome.microphones.frame_times[board.start_frames + size - 1 :: size]
    return [result - end for result, end in zip(outcome.result_times, ends, strict=False)]
