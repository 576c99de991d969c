"""Bounds on the chip's cycles, summed from its blocks' own, and the clock and buffer that follow.

The front end's blocks overlap in part, but are counted as if only one worked at a time. The matrix
votes beside them, and reads its bank until they are `frames_ahead` into the next block.
"""

from __future__ import annotations

import math

from stochloc.golden.board.parameters import BAUD, CHARACTER_BITS
from stochloc.golden.errors import InputError
from stochloc.golden.front.parameters import BANDS, TICK
from stochloc.golden.front.wide_pairs import most_peaks
from stochloc.golden.stream.packets import longest_packet
from stochloc.golden.stream.parameters import StreamParameters

from ..front.correlator import Correlator
from ..front.interpolator import Interpolator
from ..front.levels import Levels
from ..front.onsets import Onsets
from ..front.whitener import Whitener
from ..front.wide_pairs import Coincidences, Contrast
from .buffer import Buffer
from .gate import Gate
from .packets import Encoder
from .search import Search
from .stress import Stress
from .voter import Voter

# Idle cycles cost next to nothing, so a clock up to this much faster is worth a shorter buffer.
_HEADROOM = 3.5
# One of the FPGA's RAMs, and the smallest macro. Nothing is gained under it.
_BUFFER_WORDS = 256
# The coherences of so many frames, and one more, fit a small macro on an array of four.
_FEW_FRAMES = 2
_CLOCK_STEP_HZ = 100_000
#: A packet that carries the bank keeps the next block from voting, so it must be taken at this
#: many bytes a second. That is the board's UART, with one byte in five escaped.
BANK_BYTES_A_SECOND = BAUD // CHARACTER_BITS * 5 // 6


def _even_cycles(machine: StreamParameters) -> int:
    """The part of a frame's work that is spread evenly over its instants."""
    taking = Buffer.cycles(machine.frame_samples * machine.microphones)
    return taking + sum(block.cycles(machine) for block in (Whitener, Onsets))


def frame_cycles(machine: StreamParameters) -> int:
    """To take in a frame's samples and work on them."""
    uneven = sum(block.cycles(machine) for block in (Coincidences, Levels, Correlator))
    return _even_cycles(machine) + uneven + BANDS * Gate.CYCLES


def segment_cycles(machine: StreamParameters) -> int:
    """What the end of a segment adds. It is more than the clearing that follows a reset."""
    return sum(block.segment_cycles(machine) for block in (Coincidences, Contrast))


def vote_cycles(machine: StreamParameters) -> int:
    """For a frame of the matrix, from its coherences to its vote."""
    waiting = Buffer.cycles(1 + len(machine.close_pairs) * machine.lags)
    return waiting + Interpolator.cycles(machine) + Voter.cycles(machine)


def search_cycles(machine: StreamParameters) -> int:
    """From a block's last evidence to its packet's last byte, with `max_talkers` talkers."""
    voting = _segment_votes(machine) if machine.wide_pairs else BANDS
    reading = Search.cycles(machine) + Stress.cycles(machine)
    return voting * vote_cycles(machine) + reading + Encoder.CYCLES * longest_packet(machine)


def block_cycles(machine: StreamParameters) -> int:
    """For a block that comes alone."""
    return _listening_cycles(machine) + search_cycles(machine)


def latency_cycles(machine: StreamParameters) -> int:
    """From a block's last sample to its packet's last byte."""
    return _lag_cycles(machine) + search_cycles(machine)


def wait_cycles(machine: StreamParameters) -> int:
    """The longest that an instant waits to be taken, while the buffer has room."""
    return machine.microphones


def least_clock_hz(machine: StreamParameters) -> float:
    """The slowest clock at which the chip can keep up."""
    listening, block = _listening_cycles(machine), machine.block_samples / machine.sample_rate
    # A search that outlasts a segment takes the rest of its time from the listening.
    longer = block + block / machine.segments - _sending_seconds(machine)
    return max(listening / block, (listening + latency_cycles(machine)) / longer)


def clock_hz(machine: StreamParameters) -> int:
    """The clock that the chip is sized for. Any faster one serves too."""
    least, latency = least_clock_hz(machine), latency_cycles(machine)
    segment = machine.block_samples / machine.sample_rate / machine.segments
    if 0 < machine.clock_hz < least:
        raise InputError(
            f"this chip needs a clock of {least / 1e6:.2f} MHz to keep up; "
            "use a larger cell, or fewer max_talkers or pairs"
        )
    room = _BUFFER_WORDS // machine.microphones - 1
    rushed = max(cycles / (room + spread) for cycles, spread in _rushes(machine))
    # Wide pairs make a segment's frames wait anyway. Without them, only the search does.
    ahead = segment if machine.wide_pairs else _FEW_FRAMES * segment / machine.segment_frames
    hidden = latency / max(ahead - _sending_seconds(machine), ahead / _HEADROOM)
    best = min(max(least, hidden, rushed * machine.sample_rate), least * _HEADROOM)
    return machine.clock_hz or _CLOCK_STEP_HZ * math.ceil(best / _CLOCK_STEP_HZ)


def frames_ahead(machine: StreamParameters) -> int:
    """How far the front end goes on while a block is searched."""
    return min(math.ceil(_searching(machine) / machine.frame_samples), machine.segment_frames)


def frames_held(machine: StreamParameters) -> int:
    """Those that can wait to vote. With wide pairs, a segment's first go as the next one begins."""
    return machine.segment_frames + 1 if machine.wide_pairs else frames_ahead(machine) + 1


def buffer_instants(machine: StreamParameters) -> int:
    """What the chip must hold so as never to refuse an instant. It is at least a tick."""
    stalled = max(_searching(machine) - frames_ahead(machine) * machine.frame_samples, 0)
    # A front end that the search has stalled goes on with the work of a frame's end.
    *at_one_end, across = _backlogs(machine)
    return max(max(at_one_end) + stalled + 1, across + 1, TICK)


def _searching(machine: StreamParameters) -> int:
    """The instants that come between a block's last and the end of its search."""
    sending = math.ceil(_sending_seconds(machine) * machine.sample_rate)
    return max(_backlogs(machine)[:-1]) + _instants(machine, search_cycles(machine)) + sending


def _sending_seconds(machine: StreamParameters) -> float:
    """It is held to half a block, which only the blocks of a test can be short enough to need."""
    block = machine.block_samples / machine.sample_rate
    return min(machine.bank * longest_packet(machine) / BANK_BYTES_A_SECOND, block / 2)


def _backlogs(machine: StreamParameters) -> list[int]:
    """The instants that come while the front end works off each of `_rushes`."""
    return [_instants(machine, cycles) - spread for cycles, spread in _rushes(machine)]


def _listening_cycles(machine: StreamParameters) -> int:
    """The front end and the matrix work side by side, but for a segment's end."""
    hearing = machine.segment_frames * frame_cycles(machine)
    voting = _segment_votes(machine) * vote_cycles(machine)
    return machine.segments * (max(hearing, voting) + segment_cycles(machine))


def _segment_votes(machine: StreamParameters) -> int:
    return machine.matrix.frames // machine.segments


def _lag_cycles(machine: StreamParameters) -> int:
    """How far the front end can fall behind: the work of a segment's last `most_peaks` instants."""
    earlier = _even_cycles(machine) * (machine.frame_samples - most_peaks(machine))
    return frame_cycles(machine) - earlier // machine.frame_samples + segment_cycles(machine)


def _rushes(machine: StreamParameters) -> list[tuple[int, int]]:
    """The most work that can come at once: its cycles, and the instants after its first.

    A frame's peaks can crowd into its last few instants, and the next one's into its first few.
    """
    crowd, sweeps, lag = most_peaks(machine), Coincidences.cycles(machine), _lag_cycles(machine)
    even = math.ceil(_even_cycles(machine) * crowd / machine.frame_samples)
    return [(lag - sweeps, 0), (lag, crowd - 1), (lag + sweeps + even, 2 * crowd - 1)]


def _instants(machine: StreamParameters, cycles: int) -> int:
    return math.ceil(cycles * machine.sample_rate / clock_hz(machine))
