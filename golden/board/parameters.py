"""The one object that sizes the board's RTL, its bench and its decoder."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Ints
from ..errors import InputError, require_range
from ..front.parameters import SAMPLE_BITS

#: Every circuit board gives the wrapper this clock, so that `listen` need not know which it is.
CLOCK_HZ = 12_000_000
BAUD = 115_200
#: A start bit, a byte and a stop bit.
CHARACTER_BITS = 10
#: The wrapper takes so many.
MOST_MICROPHONES = 8

#: A sample lasts this many of a microphone's clocks, on I2S and on PDM.
FRAME_CLOCKS = 64
# The INMP441's format.
WORD_BITS = 24
START_CLOCKS = 1 << 18
#: Divisions of the board's clock that keep SCK inside 0.5 to 3.2 MHz, with room for the crystal.
SCK_CYCLES = range(4, 24)
# The microphones' start, and twice the group delay of their filter.
I2S_START_FRAMES = START_CLOCKS // FRAME_CLOCKS + 35
PDM_START_FRAMES = 255


@dataclass(frozen=True, kw_only=True)
class BoardParameters:
    """What surrounds the core. Cycles are those of the board's clock.

    `fingerprint` names the chip and its room in every frame. The core takes `block_samples` at a
    time, and `description` says what tables it can hold. The first `start_frames` of sound are
    ignored while the microphones start. The top `gain_bits` of an I2S word are dropped.
    `on_silicon`, the PDM filter takes more cells and less energy.
    """

    microphones: int
    fingerprint: int
    block_samples: int = 5000
    description: bytes = b"\0"
    pdm: bool = False
    on_silicon: bool = False
    sck_cycles: int = SCK_CYCLES[-1]
    baud_cycles: int = round(CLOCK_HZ / BAUD)
    gain_bits: int = 1
    start_frames: int = I2S_START_FRAMES

    def __post_init__(self) -> None:
        require_wired(self.microphones, MOST_MICROPHONES, "wrapper")
        require_range("gain_bits", self.gain_bits, 0, WORD_BITS - SAMPLE_BITS)

    @property
    def sample_cycles(self) -> int:
        return FRAME_CLOCKS * self.sck_cycles

    @property
    def holding_cycles(self) -> int:
        """How long either receiver can hold a sample before the next one begins."""
        return (FRAME_CLOCKS - SAMPLE_BITS - self.gain_bits - 1) * self.sck_cycles - 1

    def seconds(self, samples: int) -> float:
        """The time that so many `samples` take; the machine's `sample_rate` is this, rounded."""
        return samples * self.sample_cycles / CLOCK_HZ

    def samples(self, words: Ints) -> Ints:
        """What the core gets for I2S `words`: amplified, and clipped if too loud."""
        return clipped(words >> WORD_BITS - SAMPLE_BITS - self.gain_bits)


def clipped(values: Ints) -> Ints:
    """`values`, held to a sample's range."""
    full = 1 << SAMPLE_BITS - 1
    return np.asarray(np.clip(values, -full, full - 1))


def require_wired(microphones: int, most: int, what: str) -> None:
    if microphones > most:
        raise InputError(
            f"the room has {microphones} microphones and the {what} is wired for {most}; "
            f"keep {most} in the room file"
        )


def rate_of(sck_cycles: int) -> int:
    """The sample rate, to the nearest hertz."""
    return round(CLOCK_HZ / FRAME_CLOCKS / sck_cycles)


def nearest_clock(sample_rate: int, fewest_cycles: int = SCK_CYCLES[0]) -> int:
    """The `sck_cycles` that come nearest to `sample_rate`."""
    cycles = min(SCK_CYCLES, key=lambda each: abs(rate_of(each) - sample_rate))
    if sample_rate < 7800 or cycles < fewest_cycles:
        raise InputError(
            f"sample_rate must be from 7800 to {rate_of(fewest_cycles)} for this bitstream, "
            f"not {sample_rate}"
        )
    return cycles
