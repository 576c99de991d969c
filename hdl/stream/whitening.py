"""The front end: high-pass, whitening and the shared gain."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.stream.parameters import (
    BANDS,
    GUARD_BITS,
    LEVEL_BITS,
    LEVEL_FRACTION,
    REFLECTION_BITS,
    TILT_BITS,
    WHITE_BITS,
    StreamParameters,
)
from stochloc.golden.stream.tables import reflection

from .buffer import BURST
from .memories import frame_samples, memory
from .parts import TASK, add_signed, greater, positive_part, register, saturate, select, step, wire

_ERROR = signed(WHITE_BITS)
_ERRORS = data.StructLayout({"forward": _ERROR, "backward": _ERROR})
_TILT = signed(TILT_BITS)
#: What a stage keeps from frame to frame. A leader's word also holds the tilt that its group uses
#: in this frame, and the one for the next.
_STATE = data.StructLayout({"backward": _ERROR, "present": _TILT, "next": _TILT})

#: A level for each band, in steps of 0.75 dB.
LEVELS = data.ArrayLayout(LEVEL_BITS - 1, BANDS)


def channel_levels(machine: StreamParameters) -> wiring.Signature:
    """One channel's levels in the present frame, in the cycle that `valid` is high."""
    channel = range(machine.microphones)
    return wiring.Signature({"valid": Out(1), "channel": Out(channel), "data": Out(LEVELS)})


class Butterfly(wiring.Component):
    """One step of a lattice: f − k·b and b − k·f, rounded and saturated. Combinational."""

    def __init__(self) -> None:
        coefficient = signed(REFLECTION_BITS + 2)
        super().__init__(
            {"errors": In(_ERRORS), "reflection": In(coefficient), "results": Out(_ERRORS)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for own, other in (("forward", "backward"), ("backward", "forward")):
            product = wire(m, self.errors[other] * self.reflection, "product")
            # own − whole − round bit, as own + ~whole + ~round bit: one carry chain.
            terms = Cat(1, self.errors[own]).as_signed(), ~(product >> REFLECTION_BITS - 1)
            m.d.comb += self.results[own].eq(saturate(m, terms[0] + terms[1] >> 1, WHITE_BITS))
        return m


class LevelMeter(wiring.Component):
    """Sums |f + b| and |f − b| while `enable` is high. Matches `BitTrue.level`.

    `level` is the logarithm of the sum whose bit of `show` is set, and rests at 0 otherwise.
    """

    def __init__(self, samples: int) -> None:
        self._bits = (samples << WHITE_BITS).bit_length()
        controls = {"clear": In(1), "enable": In(1), "show": In(2)}
        super().__init__({**controls, "errors": In(_ERRORS), "level": Out(LEVEL_BITS)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        forward, backward = self.errors.forward, self.errors.backward
        shown = 0
        for term, show in zip((forward + backward, forward - backward), self.show, strict=True):
            term, total = wire(m, term, "term"), register(self._bits, "total")
            with m.If(self.clear):
                m.d.sync += total.eq(0)
            with m.Elif(self.enable):
                m.d.sync += total.eq(add_signed(total, term, term[-1]))
            shown |= Mux(show, total, 0)

        # Halve the search for the leading 1 at each step, keeping the bits that follow it.
        window, place = wire(m, shown << LEVEL_FRACTION, "window"), []
        for bit in reversed(range(ceil_log2(self._bits))):
            place.append(wire(m, window[LEVEL_FRACTION + (1 << bit) :].any(), "high"))
            kept = Mux(place[-1], window >> (1 << bit), window)[: LEVEL_FRACTION + (1 << bit)]
            window = wire(m, kept, "window")
        m.d.comb += self.level.eq(Cat(window[:LEVEL_FRACTION], *reversed(place)))
        return m


class Gain(wiring.Component):
    """The shift that a group's microphones share. `measure` takes a leader's `loudness`."""

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "measure": In(1),
                "channel": In(range(machine.microphones)),
                "loudness": In(LEVEL_BITS),
                "sample": In(_ERROR),
                "scaled": Out(signed(machine.band_bits)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        by_leader = {leader: Signal(LEVEL_BITS, name="before") for leader in machine.leaders}
        before = Array(by_leader[machine.leaders[each]] for each in machine.order)[self.channel]
        reference = greater(wire(m, Value.cast(before), "earlier"), self.loudness - machine.onset)
        octaves = positive_part(m, (reference >> LEVEL_FRACTION) - machine.gain_offset)
        shift = register(LEVEL_BITS - LEVEL_FRACTION, "shift")
        with m.If(self.measure):
            m.d.sync += [before.eq(self.loudness), shift.eq(octaves)]
        m.d.comb += self.scaled.eq(saturate(m, self.sample >> shift, machine.band_bits))
        return m


class Whitener(wiring.Component):
    """Whitens a frame of every microphone. Matches `golden.stream.whitening.Whitener`.

        burst ─► Butterfly ─► work ─► Gain ─► samples
                    ▲───────────┤
                    └─ tilt ◄─ LevelMeter ─► levels

    One butterfly makes a pass over the frame for each stage, in place, at a sample a cycle. Stage
    0, with a coefficient of 1, is the high-pass. Channels are the microphones in `machine.order`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        shape = signed(machine.band_bits)
        super().__init__(
            {
                "task": In(TASK),
                "burst": In(BURST),
                "samples": Out(frame_samples(shape, machine.microphones, machine.frame_samples)),
                "levels": Out(channel_levels(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        size, stages = machine.frame_samples, machine.whitening + 1
        channel, index = Signal(range(machine.microphones)), Signal(range(size))
        stage, first_frame = Signal(range(stages)), Signal(init=1)
        leaders = [machine.order.index(machine.leaders[each]) for each in machine.order]
        leader = wire(m, select(leaders, channel), "leader")
        leads, high_pass = wire(m, leader == channel, "leads"), wire(m, stage == 0, "high_pass")

        m.submodules.butterfly = butterfly = Butterfly()
        m.submodules.meter = meter = LevelMeter(size)
        m.submodules.gain = gain = Gain(machine)
        m.submodules.work = work = memory(_ERRORS, size)
        m.submodules.states = states = memory(_STATE, machine.microphones << len(stage))
        fetch, put = work.read_port(), work.write_port()
        recall, keep = states.read_port(), states.write_port()

        state = Signal(_STATE)
        with m.If(~first_frame):
            m.d.comb += state.eq(recall.data)
        tilt = wire(m, Mux(leads, state.next, state.present), "tilt")
        delayed, low_level = register(_ERROR, "delayed"), register(LEVEL_BITS, "low_level")
        fresh = self.burst.data << GUARD_BITS
        m.d.comb += [
            butterfly.errors.forward.eq(Mux(high_pass, fresh, fetch.data.forward)),
            butterfly.errors.backward.eq(delayed),
            butterfly.reflection.eq(Mux(high_pass, 1 << REFLECTION_BITS, _reflection(tilt))),
            meter.errors.eq(butterfly.errors),
            put.addr.eq(index),
            fetch.en.eq(0),
            recall.en.eq(0),
        ]
        # The very first sample has none before it, and is taken to equal it.
        with m.If(~(first_frame & high_pass & (index == 0))):
            results = butterfly.results
            m.d.comb += put.data.forward.eq(results.forward)
            m.d.comb += put.data.backward.eq(Mux(high_pass, results.forward, results.backward))

        measured = saturate(m, low_level - meter.level, TILT_BITS)
        m.d.comb += [
            keep.addr.eq(Cat(stage, channel)),
            keep.data.backward.eq(delayed),
            keep.data.present.eq(tilt),
            keep.data.next.eq(tilt + measured + (measured > tilt) >> 1),
            gain.channel.eq(channel),
            gain.loudness.eq(Mux(measured[-1], meter.level, low_level)),
            self.levels.channel.eq(channel),
            self.levels.data.eq(Cat(low_level[1:], meter.level[1:])),
            self.samples.channel.eq(channel),
            self.samples.index.eq(index),
            self.samples.data.eq(gain.scaled),
        ]

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.task.start):
                m.next = "RECALL_OWN"
            with m.State("RECALL_OWN"):
                m.d.comb += [recall.en.eq(1), recall.addr.eq(Cat(stage, channel))]
                m.next = "RECALL_LEADER"
            with m.State("RECALL_LEADER"):
                m.d.comb += [recall.en.eq(1), recall.addr.eq(Cat(stage, leader))]
                m.d.comb += [fetch.en.eq(~high_pass), meter.clear.eq(1)]
                m.d.sync += delayed.eq(state.backward)
                m.next = "FILTER"
            with m.State("FILTER"):
                m.d.comb += self.burst.wanted.eq(high_pass)
                with m.If(~high_pass | self.burst.valid):
                    last = step(m, index, size)
                    m.d.comb += [put.en.eq(1), meter.enable.eq(~high_pass & (leads | (stage == 1)))]
                    m.d.comb += [fetch.en.eq(~high_pass & ~last), fetch.addr.eq(index + 1)]
                    m.d.sync += delayed.eq(Mux(high_pass, fresh, fetch.data.backward))
                    with m.If(last):
                        m.next = "MEASURE"
            with m.State("MEASURE"):
                m.d.comb += meter.show.eq(0b01)
                m.d.sync += low_level.eq(meter.level)
                m.next = "ADAPT"
            with m.State("ADAPT"):
                m.d.comb += [meter.show.eq(0b10), keep.en.eq(1), self.levels.valid.eq(stage == 1)]
                m.next = "RECALL_OWN"
                with m.If(step(m, stage, stages)):
                    m.d.comb += [gain.measure.eq(leads), fetch.en.eq(1)]
                    m.next = "SCALE"
            with m.State("SCALE"):
                last = step(m, index, size)
                m.d.comb += [gain.sample.eq(fetch.data.forward), self.samples.valid.eq(1)]
                m.d.comb += [fetch.en.eq(~last), fetch.addr.eq(index + 1)]
                with m.If(last):
                    m.next = "RECALL_OWN"
                    with m.If(step(m, channel, machine.microphones)):
                        m.d.sync += first_frame.eq(0)
                        m.next = "IDLE"
        m.d.comb += self.task.busy.eq(~fsm.ongoing("IDLE"))
        return m


def _reflection(tilt: Value) -> Value:
    half = 1 << TILT_BITS - 1
    table = np.rint(reflection(np.roll(np.arange(-half, half), half))).astype(int)
    return select(table.tolist(), tilt.as_unsigned())
