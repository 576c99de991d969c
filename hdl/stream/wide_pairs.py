"""The wide pairs' counts of coinciding peaks."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import WORD_SAMPLES, StreamParameters

from .memories import Ring, frame_samples, lookup, memory
from .parts import TASK, register, select, step, wire

_SIGN = data.StructLayout({"peak": 1, "negative": 1})
_WORD = data.ArrayLayout(_SIGN, WORD_SAMPLES)


def count_address(machine: StreamParameters) -> data.StructLayout:
    return data.StructLayout({"lag": machine.wide_lag_bits, "pair": range(len(machine.wide_pairs))})


def lag_counts(machine: StreamParameters) -> wiring.Signature:
    return lookup(count_address(machine), range(-machine.block_samples, machine.block_samples + 1))


class Agreement(wiring.Component):
    """Peaks of one sign less peaks of opposite signs, between two words. Combinational."""

    def __init__(self) -> None:
        total = range(-WORD_SAMPLES, WORD_SAMPLES + 1)
        super().__init__({"first": In(_WORD), "second": In(_WORD), "total": Out(total)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        terms: list[Value] = []
        for first, second in zip(self.first, self.second, strict=True):
            both = first.peak & second.peak
            terms.append(Cat(both, both & (first.negative ^ second.negative)).as_signed())
        while len(terms) > 1:
            terms.append(terms.pop(0) + terms.pop(0))
        m.d.comb += self.total.eq(terms[0])
        return m


class WidePairs(wiring.Component):
    """Adds a frame to the block's counts. Matches `golden.stream.wide_pairs.WidePairs`.

    A word of the first microphone's signs stands still while the second's slide past it, a lag a
    cycle. Write the frame's `samples`, run the task, then pulse `advance`. `first_frame` starts the
    counts afresh. `counts` can be read while the task is not busy.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        shape = signed(machine.band_bits)
        super().__init__(
            {
                "task": In(TASK),
                "first_frame": In(1),
                "samples": In(frame_samples(shape, machine.microphones, machine.frame_samples)),
                "advance": In(1),
                "clearing": Out(1, init=1),
                "counts": In(lag_counts(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        reach, pairs, size = machine.wide_reach, len(machine.wide_pairs), machine.frame_samples
        m.submodules.ring = ring = Ring(
            _SIGN, channels=machine.microphones, frame=size, history=2 * reach, taps=1
        )
        sample, clip = self.samples.data, machine.clip_level
        m.d.comb += [
            ring.samples.valid.eq(self.samples.valid),
            ring.samples.channel.eq(self.samples.channel),
            ring.samples.index.eq(self.samples.index),
            ring.samples.data.peak.eq((sample >= clip) | (sample < -clip)),
            ring.samples.data.negative.eq(sample < -clip),
            ring.advance.eq(self.advance),
            self.clearing.eq(ring.clearing),
        ]

        # Both words pass through one shift register: first the still one, which is then copied.
        [tap], lead_in = ring.taps, 2 * WORD_SAMPLES - 1
        pair, word = Signal(range(pairs)), Signal(range(size))
        beat, reading = Signal(range(lead_in + machine.wide_lags)), Signal()
        loading = beat < WORD_SAMPLES
        first, second = (
            select([machine.order.index(microphone) for microphone in side], pair)
            for side in zip(*machine.wide_pairs, strict=True)
        )
        m.d.comb += [
            tap.en.eq(reading),
            tap.channel.eq(Mux(loading, first, second)),
            tap.offset.eq(word + beat + Mux(loading, reach, -WORD_SAMPLES)),
        ]
        with m.If(self.task.start):
            m.d.sync += reading.eq(1)
        with m.If(reading):
            with m.If(step(m, beat, lead_in + machine.wide_lags)):
                m.d.sync += word.eq(word + WORD_SAMPLES)
                with m.If(word == size - WORD_SAMPLES):
                    m.d.sync += [word.eq(0), reading.eq(~step(m, pair, pairs))]

        m.submodules.agreement = agreement = Agreement()
        still, earlier = register(_WORD, "still"), register(_WORD.size - _SIGN.size, "earlier")
        sliding = wire(m, Cat(earlier, tap.data), "sliding")
        with m.If(reading):
            m.d.sync += earlier.eq(sliding[_SIGN.size :])
        with m.If(beat == WORD_SAMPLES):
            m.d.sync += still.eq(sliding)
        m.d.comb += [agreement.first.eq(still), agreement.second.eq(sliding)]

        depth = pairs << machine.wide_lag_bits
        m.submodules.counts = counts = memory(self.counts.data.shape(), depth)
        old, new = counts.read_port(), counts.write_port()
        place = Cat((lead_in + 2 * reach - beat)[: machine.wide_lag_bits], pair)
        adding, address, afresh = Signal(), register(len(place), "address"), register(1, "afresh")
        m.d.sync += adding.eq(beat >= lead_in)
        with m.If(reading):
            m.d.sync += [address.eq(place), afresh.eq(self.first_frame & (word == 0))]
        m.d.comb += [
            old.en.eq((beat >= lead_in) | self.counts.en),
            old.addr.eq(Mux(reading, place, self.counts.addr)),
            new.en.eq(adding),
            new.addr.eq(address),
            new.data.eq(Mux(afresh, 0, old.data) + agreement.total),
            self.counts.data.eq(old.data),
            self.task.busy.eq(reading | adding),
        ]
        return m
