"""The high-pass and the lattice."""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import GUARD_BITS, SAMPLE_BITS, WHITE_BITS, FrontParameters
from stochloc.golden.front.whitener import REFLECTION_BITS, agreement_shift, reflections

from ..memories import TwoPort
from ..parts import count, register, saturate, select, step, taken, wire

_ERROR = signed(WHITE_BITS)
_ERRORS = data.StructLayout({"forward": _ERROR, "backward": _ERROR})
_SUMS = data.StructLayout(dict.fromkeys(_ERRORS.members, signed(WHITE_BITS + 1)))
#: It is −k, which for k = 1 takes no further bit.
_GAIN = signed(REFLECTION_BITS + 1)


class Butterfly(wiring.Component):
    """One step of a lattice: f − k·b and b − k·f, rounded, where `gain` is −k. Combinational."""

    def __init__(self) -> None:
        super().__init__({"errors": In(_ERRORS), "gain": In(_GAIN), "results": Out(_SUMS)})

    def elaborate(self, platform: object) -> Module:
        m, under_half = Module(), Const((1 << REFLECTION_BITS - 1) - 1, REFLECTION_BITS)
        for own, other in (("forward", "backward"), ("backward", "forward")):
            total = Cat(under_half, self.errors[own]).as_signed() + self.errors[other] * self.gain
            m.d.comb += self.results[own].eq(total >> REFLECTION_BITS)
        return m


class Whitener(wiring.Component):
    """One butterfly takes a sample through the stages. Stage 0, with k = 1, is the high-pass.

        samples ─► Butterfly ─► white
                    ▲     ▲
             delays ┘     └ k ◄─ agreements

    The butterfly's operands all come from registers, and its results are saturated only after
    one. So it settles once a cycle, and its passing overflows stir nothing.

    | Port | Carries |
    |---|---|
    | `samples` | 16-bit samples |
    | `white` | The last stage's forward error |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        super().__init__(
            {
                "samples": In(stream.Signature(signed(SAMPLE_BITS))),
                "white": Out(stream.Signature(_ERROR)),
            }
        )

    @staticmethod
    def cycles(front: FrontParameters) -> int:
        return front.frame_samples * front.microphones * (front.whitening + 3)

    def elaborate(self, platform: object) -> Module:
        m, front = Module(), self._front
        stages, size = front.whitening + 1, front.frame_samples
        stage, mic = Signal(range(stages)), Signal(range(front.microphones))
        index, first_instant, working = Signal(range(size)), Signal(init=1), Signal()
        m.d.comb += self.samples.ready.eq(~working & ~self.white.valid)
        starting = wire(m, taken(self.samples), "starting")
        going_on = wire(m, working & (stage != stages - 1), "going_on")

        m.submodules.butterfly = butterfly = Butterfly()
        m.submodules.delays = delays = TwoPort(_ERROR, front.microphones * stages)
        sums = [register(signed(WHITE_BITS + 1 + bits), "sum") for bits in (GUARD_BITS, 0)]
        forward, backward = (saturate(m, each, WHITE_BITS) for each in sums)
        results, place = butterfly.results, Signal.like(delays.read_addr)
        errors, written = butterfly.errors, register(len(place), "written")
        m.d.comb += [
            # The very first sample has none before it, and is taken to equal it.
            errors.eq(Mux(first_instant, 0, Cat(forward, delays.read_data))),
            delays.read.eq(starting | going_on),
            delays.read_addr.eq(place),
            delays.write.eq(working),
            delays.write_addr.eq(written),
            # The high-pass's input, and then its output, are the first backward errors.
            delays.write_data.eq(Mux(stage[1:] == 0, forward, backward)),
            self.white.payload.eq(forward),
        ]
        with m.If(delays.read):
            m.d.sync += written.eq(place)
            step(m, place, front.microphones * stages)

        # A leader counts agreements in sign, and folds them into its average as a frame begins.
        # A stage's word is read two steps before its turn, and its k looked up one step before.
        groups, agreed = sorted(set(front.leaders)), range(-size, size + 1)
        layout = data.StructLayout({"average": agreed, "tally": agreed})
        m.submodules.agreements = agreements = TwoPort(layout, len(groups) * front.whitening)
        base = select([groups.index(each) * front.whitening for each in front.leaders], mic)
        leads = select([int(each == n) for n, each in enumerate(front.leaders)], mic)
        old, coming, current = agreements.read_data, Signal(layout), register(layout, "current")
        with m.If(~first_instant):
            m.d.comb += coming.eq(old)
            with m.If(leads & (index == 0)):
                m.d.comb += [coming.average.eq(old.average + old.tally >> 1), coming.tally.eq(0)]
        gains, gain = (-reflections(front)).astype(int).tolist(), register(_GAIN, "gain")
        entry = wire(m, coming.average >> agreement_shift(front), "entry")
        both = errors.forward.any() & errors.backward.any()
        sign = Cat(both, both & (errors.forward[-1] ^ errors.backward[-1])).as_signed()
        m.d.comb += [
            butterfly.gain.eq(gain),
            agreements.read.eq(starting | going_on & (stage != stages - 2)),
            agreements.read_addr.eq(base + stage + working),
            agreements.write.eq(leads & (stage != 0)),
            agreements.write_addr.eq(base + stage - 1),
            agreements.write_data.average.eq(current.average),
            agreements.write_data.tally.eq(current.tally + sign),
        ]
        with m.If(going_on):
            m.d.sync += gain.eq(select(gains, (entry + len(gains))[: len(gains).bit_length() - 1]))
        with m.If(going_on & leads):
            m.d.sync += current.eq(coming)

        with m.If(self.white.ready):
            m.d.sync += self.white.valid.eq(0)
        with m.If(starting):
            m.d.sync += [working.eq(1), gain.eq(-1 << REFLECTION_BITS)]
            m.d.sync += sums[0].eq(self.samples.payload)
        with m.If(working):
            m.d.sync += sums[0].eq(Mux(stage == 0, results.forward << GUARD_BITS, results.forward))
            m.d.sync += sums[1].eq(results.backward)
            with m.If(step(m, stage, stages)):
                m.d.sync += [working.eq(0), self.white.valid.eq(1)]
                count(m, (mic, front.microphones), (index, size))
                with m.If(mic == front.microphones - 1):
                    m.d.sync += first_instant.eq(0)
        return m
