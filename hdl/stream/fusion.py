"""A line's support from the close pairs, and its trust from the wide ones."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, enum, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import BANDS, ECHO_SHIFT, STEEPER, StreamParameters
from stochloc.golden.stream.tables import bars

from .combiners import BitStreams, Sums
from .evidence import frame_evidence
from .levels import frame_noise
from .memories import memory
from .parts import add_signed, positive_part, register, select, step, times, wire
from .table import line_layout
from .wide_pairs import lag_counts


class Step(enum.Enum, shape=2):  # type: ignore[call-arg, misc]
    """Start from no talkers; explain away what a line accounts for; or score a line."""

    FORGET = 0
    EXPLAIN = 1
    SCORE = 2


def line_task(machine: StreamParameters) -> wiring.Signature:
    """A task with a `result`. Its `step`, `line` and `lively` hold until it is done."""
    result = max(machine.support_bits, machine.trust_bits)
    controls = {"start": Out(1), "busy": In(1), "step": Out(Step), "lively": Out(1)}
    return wiring.Signature({**controls, "line": Out(line_layout(machine)), "result": In(result)})


class Support(wiring.Component):
    """Sums a line's frame scores beyond what is explained. Matches `search.Support`.

    Both bands of a frame take one cycle, or `machine.cycles` as bit streams. For each it keeps the
    `bar` that a total must pass: chance, raised by the talkers found so far.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "task": In(line_task(machine)),
                "evidence": Out(frame_evidence(machine)),
                "noise": Out(frame_noise(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine, task = Module(), self._machine, self.task
        bits = machine.frame_range.bit_length()
        dry, lively = bars(machine, False), bars(machine, True)
        noise_bar = wire(m, select([dry.noise, lively.noise], task.lively), "noise_bar")
        margin = wire(m, select([dry.margin, lively.margin], task.lively), "margin")
        m.submodules.combiner = combiner = (BitStreams if machine.stochastic else Sums)(machine)
        bands = data.ArrayLayout(data.StructLayout({"bar": bits, "noise": 1}), BANDS)
        m.submodules.bars = store = memory(bands, machine.frames)
        old, new = store.read_port(), store.write_port()
        forget, explain = task.step == Step.FORGET, task.step == Step.EXPLAIN

        frame, reading, arrived = Signal(range(machine.frames)), Signal(), Signal()
        done = wire(m, arrived & (combiner.done | forget), "done")
        fetch = wire(m, task.start | reading & done, "fetch")
        with m.If(fetch):
            m.d.sync += reading.eq(~step(m, frame, machine.frames))
        m.d.sync += arrived.eq(fetch | arrived & ~done)
        m.d.comb += [
            task.busy.eq(arrived),
            self.noise.en.eq(fetch & forget),
            self.noise.addr.eq(frame),
            self.evidence.en.eq(fetch & ~forget),
            combiner.restart.eq(task.start),
            combiner.enable.eq(arrived & ~forget),
            combiner.evidences.eq(self.evidence.data),
            old.en.eq(fetch & ~forget),
            old.addr.eq(frame),
            new.en.eq(done & (forget | explain)),
            new.addr.eq((Mux(reading, frame, machine.frames) - 1)[: len(frame)]),
        ]

        for heard, delay in zip(self.evidence.delays, task.line.delays, strict=True):
            pull = delay - (machine.close_reach - (1 << ECHO_SHIFT - 1)) >> ECHO_SHIFT
            m.d.comb += heard.eq(delay - Mux(task.lively, pull, 0))

        support = register(signed(machine.support_bits + 1), "support")
        running: Value = support
        for total, noise, was, becomes in zip(
            combiner.totals, self.noise.data, old.data, new.data, strict=True
        ):
            above = positive_part(m, total - was.bar)
            if (knee := machine.frame_share(machine.knee)) < machine.frame_range:
                above += times(positive_part(m, above - knee), STEEPER)
            running = add_signed(running, above, was.noise)
            # Masked while lines are scored, so that it burns no energy then.
            raised = wire(m, Mux(explain, total, 0) + margin, "raised")
            m.d.comb += becomes.eq(was)
            with m.If(forget):
                m.d.comb += becomes.noise.eq(noise)
                m.d.comb += becomes.bar.eq(Mux(noise, noise_bar, dry.chance))
            with m.Elif(raised > was.bar):
                m.d.comb += becomes.bar.eq(Mux(raised[bits:].any(), -1, raised))
        with m.If(task.start):
            m.d.sync += support.eq(0)
        with m.Elif(done):
            m.d.sync += support.eq(running)
        m.d.comb += task.result.eq(Mux((support <= 0) | task.busy, 1, support))
        return m


class Trust(wiring.Component):
    """Adds up each wide pair's highest count among a line's lags, at a lag a cycle.

    With the prior, it matches `search.Trust`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__({"task": In(line_task(machine)), "counts": Out(lag_counts(machine))})

    def elaborate(self, platform: object) -> Module:
        m, machine, task = Module(), self._machine, self.task
        pairs, bits = len(machine.wide_pairs), machine.wide_lag_bits
        m.submodules.claims = claims = memory(1, pairs << bits)
        claimed, claim = claims.read_port(), claims.write_port()
        pair, offset = Signal(range(pairs)), Signal(bits)
        lags, forget = task.line.lags[pair], task.step == Step.FORGET
        address = Cat((Mux(forget, 0, lags.low) + offset)[:bits], pair)

        reading, arrived, closing = Signal(), Signal(), Signal()
        last = wire(m, Mux(forget, offset.all(), offset == lags.span), "last")
        scoring = wire(m, reading & (task.step == Step.SCORE), "scoring")
        m.d.sync += [arrived.eq(scoring), closing.eq(scoring & last)]
        with m.If(task.start):
            m.d.sync += reading.eq(1)
        with m.Elif(reading):
            m.d.sync += offset.eq(Mux(last, 0, offset + 1))
            with m.If(last):
                m.d.sync += reading.eq(~step(m, pair, pairs))
        m.d.comb += [
            task.busy.eq(reading | arrived),
            claim.en.eq(reading & ~scoring),
            claim.addr.eq(address),
            claim.data.eq(~forget),
            claimed.en.eq(scoring),
            claimed.addr.eq(address),
            self.counts.en.eq(scoring),
            self.counts.addr.eq(address),
        ]

        count = self.counts.data
        count = wire(m, Mux(claimed.data, count >> machine.claim_shift, count), "count")
        highest, total = register(len(count) - 1, "highest"), register(machine.trust_bits, "total")
        higher = wire(m, count > highest, "higher")
        with m.If(task.start | closing):
            m.d.sync += highest.eq(0)
            m.d.sync += total.eq(Mux(closing, total + Mux(higher, count, highest), 0))
        with m.Elif(arrived & higher):
            m.d.sync += highest.eq(count)
        m.d.comb += task.result.eq(total)
        return m
