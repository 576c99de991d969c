"""The close pairs' coherence at whole lags."""

from __future__ import annotations

import math

from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.correlator import COHERENCE_BITS
from stochloc.golden.front.parameters import BANDS, ONSET_BITS, FrontParameters

from ..parts import plus_product, register, shift_in, sign_and_size, step, taken, wire
from .divider import Divider
from .history import History
from .onsets import BAND_SAMPLES, SAMPLE

COHERENCES = stream.Signature(sign_and_size(COHERENCE_BITS))
# Each band of a pair takes a pass for either microphone's energy, and then those for its lags.
_ENERGIES = 2
# The lags that share a pass. Reading the samples costs more than multiplying them.
_LANES = 3
# From a pass's last read to its sums.
_LATENCY = 2


def _passes(front: FrontParameters) -> int:
    return _ENERGIES + math.ceil(front.lags / _LANES)


class Correlator(wiring.Component):
    """Stores a frame, and then takes no samples while it sums a few lags at a time.

                          ┌► own ─────► ×
        bands ─► History ─┤             ├─► Σ in each lane ─► Divider ─► coherences
                          └► others ──► ×

    | Port | Carries |
    |---|---|
    | `bands` | `BAND_SAMPLES` |
    | `wanted` | After each frame, a bit for each band |
    | `coherences` | For each band that is wanted: each pair's lags |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        super().__init__(
            {
                "bands": In(BAND_SAMPLES),
                "wanted": In(stream.Signature(1)),
                "coherences": Out(COHERENCES),
            }
        )

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        """Without the cycle that takes each sample."""
        reads = front.frame_samples + _LANES
        waits = History.shares(*zip(*front.close_pairs, strict=True)) * (reads // 2 + 1)
        summing = _passes(front) * (reads + waits + _LATENCY)
        dividing = front.lags * Divider.cycles(COHERENCE_BITS)
        return BANDS * (1 + len(front.close_pairs) * (summing + dividing))

    def elaborate(self, platform: object) -> Module:
        m, front = Module(), self._front
        pairs, size = len(front.close_pairs), front.frame_samples
        reads = size + _LANES - 1
        most = 2 * size * ((1 << ONSET_BITS) - 1) ** 2 + front.damping_energy
        m.submodules.history = history = History(
            SAMPLE, front.microphones, size + front.lags - 1, *zip(*front.close_pairs, strict=True)
        )
        m.submodules.divider = divider = Divider(most.bit_length(), COHERENCE_BITS)
        wiring.connect(m, divider.quotients, wiring.flipped(self.coherences))
        index, lag, lane = Signal(range(reads)), Signal(range(front.lags)), Signal(range(_LANES))
        band, pair = Signal(range(BANDS)), Signal(range(pairs))
        squared = Signal(range(_ENERGIES + 1))
        first, second = history.rings
        squaring = wire(m, squared != _ENERGIES, "squaring")
        # A pass's first reads only fill `others`. The last lane has the newest, and makes squares.
        centre = front.lag_reach + 1 - _LANES
        m.d.comb += [
            history.write.eq(taken(self.bands)),
            history.sample.eq(self.bands.payload.sample),
            history.choice.eq(pair),
            history.band.eq(band),
            first.ago.eq(index + centre),
            second.ago.eq(index + Mux(squaring, centre, lag)),
        ]

        own, others = register(SAMPLE, "own"), [register(SAMPLE, "other") for _ in range(_LANES)]
        widths = [most // 2] * (_LANES - 1) + [most]
        totals = [Signal(range(-each, each + 1), name="total") for each in widths]
        energy, audible = register(most.bit_length(), "energy"), Signal()
        reading, arriving, filled, adding = Signal(), Signal(), Signal(), Signal()
        m.d.comb += [
            first.read.eq(reading & (squared != 1)),
            second.read.eq(reading & (squared != 0)),
        ]
        m.d.sync += [arriving.eq(reading & history.ready), adding.eq(arriving & filled)]
        m.d.sync += filled.eq(reading & (filled | (index == _LANES - 1)))
        with m.If(arriving):
            m.d.sync += own.eq(Mux(squared == 1, second.recalled, first.recalled))
            m.d.sync += shift_in(others, Mux(squared == 0, first.recalled, second.recalled))
        with m.If(adding & own.size.any()):
            m.d.sync += audible.eq(audible | (squared == 0))
            for total, other in zip(totals, others, strict=True):
                with m.If(1 if total is totals[-1] else ~squaring):
                    m.d.sync += total.eq(plus_product(m, total, own, other))
        chosen, operands = Signal.like(totals[-1]), divider.operands.payload
        m.d.comb += [operands.negative.eq(chosen[-1]), operands.denominator.eq(energy)]
        m.d.comb += operands.size.eq(abs(chosen) << 1)

        def next_pass() -> None:
            m.d.sync += [total.eq(0) for total in totals]
            # If the first microphone gave only zeros, so will every lag.
            with m.If(audible):
                m.next = "MULTIPLY"
            with m.Else():
                m.next = "DIVIDE"

        def next_band() -> None:
            m.next = "ASK"
            with m.If(step(m, band, BANDS)):
                m.next = "LISTEN"

        with m.FSM():
            with m.State("LISTEN"):
                m.d.comb += self.bands.ready.eq(1)
                with m.If(self.bands.valid & history.last), m.If(step(m, index, size)):
                    m.next = "ASK"
            with m.State("ASK"):
                m.d.comb += self.wanted.ready.eq(1)
                with m.If(self.wanted.valid & self.wanted.payload):
                    m.next = "MULTIPLY"
                with m.Elif(self.wanted.valid):
                    next_band()
            with m.State("MULTIPLY"):
                m.d.comb += reading.eq(1)
                with m.If(history.ready), m.If(step(m, index, reads)):
                    m.next = "FINISH"
            with m.State("FINISH"), m.If(~arriving & ~adding):
                m.d.sync += squared.eq(squared + squaring)
                with m.If(squared == 0):
                    m.next = "MULTIPLY"
                with m.Elif(squaring):
                    m.d.sync += energy.eq(totals[-1] + front.damping_energy)
                    next_pass()
                with m.Else():
                    m.next = "DIVIDE"
            with m.State("DIVIDE"):
                m.d.comb += [chosen.eq(Array(totals)[lane]), divider.operands.valid.eq(1)]
                with m.If(divider.operands.ready):
                    with m.If(step(m, lane, _LANES)):
                        next_pass()
                    with m.If(step(m, lag, front.lags)):
                        m.d.sync += Cat(lane, squared, audible, *totals).eq(0)
                        m.next = "MULTIPLY"
                        with m.If(step(m, pair, pairs)):
                            next_band()
        return m
