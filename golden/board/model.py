"""The whole board, from what its microphones send to the bytes on its UART.

`sound` is from the board's first sample on: I2S words, shape (samples, microphones), or PDM bits,
shape (clocks, microphones).
"""

from __future__ import annotations

import numpy as np

from ..arrays import Ints
from ..stream.chip import Chip
from ..stream.packets import encode_report
from .framing import Frame, encode_frame
from .parameters import FRAME_CLOCKS, BoardParameters
from .pdm import OVERLAP, decimate
from .sleep import ASLEEP, Sleeper


def blocks_of(board: BoardParameters, sound: Ints) -> list[Ints]:
    """The whole blocks of samples that the receiver makes of `sound`."""
    samples, size = decimate(sound) if board.pdm else board.samples(sound), board.block_samples
    return [samples[at : at + size] for at in range(0, len(samples) - size + 1, size)]


def model_packets(board: BoardParameters, chip: Chip | None, sound: Ints) -> list[bytes]:
    """One for each block. With no `chip`, they are those of the board that records."""
    blocks = blocks_of(board, sound)
    if chip is None:
        return [block.astype("<i2").tobytes() for block in blocks]
    heard = map(Sleeper().run, blocks) if board.pdm else blocks
    return [ASLEEP if block is None else encode_report(chip.run(block)) for block in heard]


def model_bytes(board: BoardParameters, chip: Chip | None, sound: Ints) -> bytes:
    """What the UART sends for `sound`."""
    packets = enumerate(model_packets(board, chip, sound))
    return b"".join(encode_frame(Frame(board.fingerprint, *each)) for each in packets)


def from_reset(board: BoardParameters, bits: Ints) -> Ints:
    """PDM `bits`, after the zeros that fill the time until the board's first sample."""
    return np.pad(bits, (((board.start_frames - OVERLAP) * FRAME_CLOCKS, 0), (0, 0)))
