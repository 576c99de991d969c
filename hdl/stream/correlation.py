"""From whitened samples to the coherence of a close pair at whole lags."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import (
    BANDS,
    COHERENCE_BITS,
    LOW_PASS,
    LOW_PASS_BITS,
    StreamParameters,
)

from .memories import Ring, frame_samples
from .parts import TASK, register, saturate, select, step, times, wire

COHERENCES = data.ArrayLayout(signed(COHERENCE_BITS + 1), BANDS)


def band_samples(machine: StreamParameters) -> wiring.Signature:
    layout = data.ArrayLayout(signed(machine.band_bits), BANDS)
    return frame_samples(layout, machine.microphones, machine.frame_samples)


def lag_coherences(machine: StreamParameters) -> wiring.Signature:
    """Both bands' coherence at one lag, in the cycle that `valid` is high."""
    lag = range(machine.lags)
    return wiring.Signature({"valid": Out(1), "lag": Out(lag), "data": Out(COHERENCES)})


class Splitter(wiring.Component):
    """Splits the frame of every channel into two bands, at a sample a cycle.

    Matches `ClosePairs.split`. `advance` and `clearing` are those of its `Ring`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        self._ring = Ring(
            signed(machine.band_bits),
            channels=machine.microphones,
            frame=machine.frame_samples,
            history=len(LOW_PASS) - 1,
            taps=1,
        )
        super().__init__(
            {"task": In(TASK), **self._ring.upstream, "bands": Out(band_samples(machine))}
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        self._ring.attach(m, self)
        [tap], history = self._ring.taps, len(LOW_PASS) - 1
        reading, arrived, offset = Signal(), Signal(), Signal.like(tap.offset)
        channel = Signal(range(machine.microphones))
        m.d.comb += [tap.en.eq(reading), tap.channel.eq(channel), tap.offset.eq(offset)]
        m.d.comb += self.task.busy.eq(reading | arrived)
        m.d.sync += [arrived.eq(reading), self.bands.valid.eq(reading & (offset >= history))]
        with m.If(self.task.start):
            m.d.sync += reading.eq(1)
        with m.If(reading):
            with m.If(step(m, offset, history + machine.frame_samples)):
                m.d.sync += reading.eq(~step(m, channel, machine.microphones))

        line = [tap.data, *(register(tap.data.shape(), "earlier") for _ in range(history))]
        with m.If(arrived):
            m.d.sync += Cat(line[1:]).eq(Cat(line[:-1]))
        with m.If(self.bands.valid):
            with m.If(step(m, self.bands.index, machine.frame_samples)):
                step(m, self.bands.channel, machine.microphones)

        # The filter is symmetric, so each weight serves two samples.
        middle = history // 2
        folded = [*(line[n] + line[-1 - n] for n in range(middle)), line[middle]]
        terms = (times(x, weight) for x, weight in zip(folded, LOW_PASS, strict=False) if weight)
        low = wire(m, sum(terms, 1 << LOW_PASS_BITS - 1) >> LOW_PASS_BITS, "low")
        for band, value in zip(self.bands.data, (low, line[middle] - low), strict=True):
            m.d.comb += band.eq(saturate(m, value, machine.band_bits))
        return m


class Divider(wiring.Component):
    """`numerator / denominator` as a signed fraction of `bits` bits. Matches `BitTrue.fraction`.

    Pulse `load`, then hold `advance` for `bits + 1` cycles. Both inputs must stay as they are.
    """

    def __init__(self, width: int, bits: int) -> None:
        operands = {"numerator": In(signed(width + 1)), "denominator": In(width)}
        controls = {"load": In(1), "advance": In(1)}
        super().__init__({**operands, **controls, "quotient": Out(signed(bits + 1))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        remainder = register(len(self.numerator), "remainder")
        digits = register(len(self.quotient), "digits")
        reduced = wire(m, remainder - self.denominator, "reduced")
        with m.If(self.load | self.advance):
            left = Mux(reduced[-1], remainder, reduced) << 1
            m.d.sync += remainder.eq(Mux(self.load, abs(self.numerator), left))
            m.d.sync += digits.eq(Cat(~reduced[-1], digits))
        magnitude = digits[:-1] | digits[-1].replicate(len(digits) - 1)
        m.d.comb += self.quotient.eq(Mux(self.numerator[-1], -magnitude, magnitude))
        return m


class Correlator(wiring.Component):
    """The coherence of close pair `pair` at every lag. Matches `ClosePairs.coherence`.

    Each band has one multiplier. It makes a pass over the frame for each microphone's energy, then
    one for each lag. `samples`, `advance` and `clearing` are those of its `Ring`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        self._ring = Ring(
            data.ArrayLayout(signed(machine.band_bits), BANDS),
            channels=machine.microphones,
            frame=machine.frame_samples,
            history=2 * machine.lag_reach,
            taps=2,
        )
        super().__init__(
            {
                "task": In(TASK),
                "pair": In(range(len(machine.close_pairs))),
                **self._ring.upstream,
                "coherences": Out(lag_coherences(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        self._ring.attach(m, self)
        still, moving = self._ring.taps
        size, reach, lag = machine.frame_samples, machine.lag_reach, self.coherences.lag
        index, digit = Signal(range(size)), Signal(range(COHERENCE_BITS + 1))
        # Which microphone's energy is being summed; both bits are low once the lags have begun.
        energy_of = Signal(2)
        arrived, clear, note_energy = Signal(), Signal(), Signal()

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.task.start):
                m.d.comb += clear.eq(1)
                m.d.sync += energy_of.eq(0b01)
                m.next = "MULTIPLY"
            with m.State("MULTIPLY"), m.If(step(m, index, size)):
                m.d.sync += energy_of.eq(energy_of << 1)
                with m.If(energy_of[1]):
                    m.next = "AWAIT_ENERGY"
                with m.Elif(~energy_of[0]):
                    m.next = "AWAIT_PRODUCT"
            with m.State("AWAIT_ENERGY"):
                m.next = "NOTE_ENERGY"
            with m.State("NOTE_ENERGY"):
                m.d.comb += [note_energy.eq(1), clear.eq(1)]
                m.next = "MULTIPLY"
            with m.State("AWAIT_PRODUCT"):
                m.next = "LOAD"
            with m.State("LOAD"):
                m.next = "DIVIDE"
            with m.State("DIVIDE"), m.If(step(m, digit, COHERENCE_BITS + 1)):
                m.next = "EMIT"
            with m.State("EMIT"):
                m.d.comb += [self.coherences.valid.eq(1), clear.eq(1)]
                m.next = "MULTIPLY"
                with m.If(step(m, lag, machine.lags)):
                    m.next = "IDLE"
        m.d.comb += self.task.busy.eq(~fsm.ongoing("IDLE"))
        m.d.sync += arrived.eq(fsm.ongoing("MULTIPLY"))

        first, second = (
            select([machine.order.index(microphone) for microphone in side], self.pair)
            for side in zip(*machine.close_pairs, strict=True)
        )
        m.d.comb += [
            still.en.eq(fsm.ongoing("MULTIPLY")),
            still.channel.eq(Mux(energy_of[1], second, first)),
            still.offset.eq(index + reach),
            moving.en.eq(still.en),
            moving.channel.eq(Mux(energy_of[0], first, second)),
            moving.offset.eq(index + Mux(energy_of.any(), reach, 2 * reach - lag)),
        ]

        width = ((size << 2 * machine.band_bits - 1) + machine.damping_energy).bit_length()
        for band in range(BANDS):
            m.submodules[f"divider{band}"] = divider = Divider(width, COHERENCE_BITS)
            total, energy = register(signed(width + 1), "total"), register(width, "energy")
            with m.If(clear):
                m.d.sync += total.eq(Mux(fsm.ongoing("IDLE"), machine.damping_energy, 0))
            with m.Elif(arrived):
                m.d.sync += total.eq(total + still.data[band] * moving.data[band])
            with m.If(note_energy):
                m.d.sync += energy.eq(total)
            # Hold the divider's input still while the sum runs: it would only burn energy.
            with m.If(~arrived):
                m.d.comb += divider.numerator.eq(total << 1)
            m.d.comb += [
                divider.denominator.eq(energy),
                divider.load.eq(fsm.ongoing("LOAD")),
                divider.advance.eq(fsm.ongoing("DIVIDE")),
                self.coherences.data[band].eq(divider.quotient),
            ]
        return m
