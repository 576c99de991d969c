"""From the coherence at whole lags to a block's evidence for every fractional delay."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream import tables
from stochloc.golden.stream.parameters import (
    BANDS,
    COHERENCE_BITS,
    FIT_BITS,
    KERNEL_BITS,
    StreamParameters,
)

from .correlation import COHERENCES, Correlator, Splitter, lag_coherences
from .memories import SinglePort, frame_samples, memory
from .parts import PROBE, TASK, register, saturate, show, step


def evidence_word(machine: StreamParameters) -> data.ArrayLayout:
    return data.ArrayLayout(machine.evidence_bits, BANDS)


def frame_evidence(machine: StreamParameters) -> wiring.Signature:
    """Reads a block's frames in turn, and must read them all: each pair's word at its own delay.

    `data` comes one cycle after `en`, and then holds.
    """
    pairs = len(machine.close_pairs)
    delays = data.ArrayLayout(machine.delay_bits, pairs)
    words = data.ArrayLayout(evidence_word(machine), pairs)
    return wiring.Signature({"en": Out(1), "delays": Out(delays), "data": In(words)})


class Interpolator(wiring.Component):
    """The evidence at each delay, in `taps` cycles a delay. Matches `ClosePairs.run`.

    `coherences` are written first. `evidence` is for `delay` in the cycle that `valid` is high.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "task": In(TASK),
                "coherences": In(lag_coherences(machine)),
                "valid": Out(1),
                "delay": Out(range(machine.delays)),
                "evidence": Out(evidence_word(machine)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        weights = np.rint(tables.kernel(machine)).astype(int).ravel().tolist()
        # A signed fit is its own address, so the negative half of the table comes last.
        evidences = np.roll(tables.evidence_table(machine), 1 << FIT_BITS).tolist()
        m.submodules.lags = lags = memory(COHERENCES, machine.lags)
        m.submodules.kernel = kernel = memory(signed(KERNEL_BITS + 2), len(weights), weights)
        m.submodules.table = table = memory(machine.evidence_bits, len(evidences), evidences)
        put, coherence = lags.write_port(), lags.read_port()
        weight, weigh = kernel.read_port(), table.read_port()
        m.d.comb += [
            put.en.eq(self.coherences.valid),
            put.addr.eq(self.coherences.lag),
            put.data.eq(self.coherences.data),
        ]

        first = tables.first_position(machine)
        position = register(range(first + machine.delays + 1), "position")
        entry, tap = register(range(len(weights)), "entry"), Signal(range(machine.taps))
        # A delay's last tap moves down `ending`: read, summed, low band weighed, high band weighed.
        reading, arrived, opening, ending = Signal(), Signal(), Signal(), Signal(4)
        m.d.sync += [arrived.eq(reading), opening.eq(tap == 0)]
        with m.If(reading | ending.any()):
            m.d.sync += ending.eq(Cat(tap == machine.taps - 1, ending))
        with m.If(self.task.start):
            m.d.sync += [reading.eq(1), position.eq(first)]
            m.d.sync += entry.eq(first % machine.delay_steps * machine.taps)
        with m.Elif(reading):
            step(m, entry, len(weights))
            with m.If(step(m, tap, machine.taps)):
                m.d.sync += position.eq(position + 1)
                m.d.sync += reading.eq(position != first + machine.delays - 1)
        m.d.comb += [
            self.task.busy.eq(reading | ending.any()),
            coherence.en.eq(reading),
            coherence.addr.eq(position[machine.delay_steps.bit_length() - 1 :] + tap),
            weight.en.eq(reading),
            weight.addr.eq(entry),
        ]

        most = int(np.abs(weights).reshape(-1, machine.taps).sum(axis=1).max()) << COHERENCE_BITS
        fits = []
        for band in coherence.data:
            total = register(range(-most, most), "total")
            with m.If(arrived):
                m.d.sync += total.eq(Mux(opening, 0, total) + band * weight.data)
            fits.append(saturate(m, total >> KERNEL_BITS + COHERENCE_BITS - FIT_BITS, FIT_BITS + 1))

        high_fit, low = register(FIT_BITS + 1, "high_fit"), register(machine.evidence_bits, "low")
        with m.If(ending[1] | ending[2]):
            m.d.comb += weigh.addr.eq(Mux(ending[1], fits[0], high_fit))
            m.d.sync += [high_fit.eq(fits[1]), low.eq(weigh.data)]
        m.d.comb += [
            weigh.en.eq(ending[1] | ending[2]),
            self.valid.eq(ending[3]),
            self.evidence.eq(Cat(low, weigh.data)),
        ]
        with m.If(self.valid):
            step(m, self.delay, machine.delays)
        return m


class ClosePairs(wiring.Component):
    """Adds a frame to the block's evidence. Matches `golden.stream.close_pairs.ClosePairs`.

        samples ─► Splitter ─► Correlator ─► Interpolator ─► a memory for each pair ─► evidence

    Write the frame's `samples`, run the task, then pulse `advance`.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        shape = signed(machine.band_bits)
        super().__init__(
            {
                "task": In(TASK),
                "samples": In(frame_samples(shape, machine.microphones, machine.frame_samples)),
                "advance": In(1),
                "clearing": Out(1, init=1),
                "evidence": In(frame_evidence(machine)),
                "probe": Out(PROBE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.splitter = splitter = Splitter(machine)
        m.submodules.correlator = correlator = Correlator(machine)
        m.submodules.interpolator = interpolator = Interpolator(machine)
        wiring.connect(m, wiring.flipped(self.samples), splitter.samples)
        wiring.connect(m, splitter.bands, correlator.samples)
        wiring.connect(m, correlator.coherences, interpolator.coherences)
        pair = Signal(range(len(machine.close_pairs)))
        m.d.comb += [
            splitter.task.start.eq(self.task.start),
            splitter.advance.eq(self.advance),
            correlator.advance.eq(self.advance),
            correlator.pair.eq(pair),
            self.clearing.eq(splitter.clearing | correlator.clearing),
        ]

        with m.FSM() as fsm:
            with m.State("IDLE"), m.If(self.task.start):
                m.next = "SPLIT"
            with m.State("SPLIT"), m.If(~splitter.task.busy):
                m.d.comb += correlator.task.start.eq(1)
                m.next = "CORRELATE"
            with m.State("CORRELATE"), m.If(~correlator.task.busy):
                m.d.comb += interpolator.task.start.eq(1)
                m.next = "INTERPOLATE"
            with m.State("INTERPOLATE"), m.If(~interpolator.task.busy):
                m.next = "SPLIT"
                with m.If(step(m, pair, len(machine.close_pairs))):
                    m.next = "IDLE"
        m.d.comb += self.task.busy.eq(~fsm.ongoing("IDLE"))
        show(m, self.probe, interpolator.valid, interpolator.evidence)

        depth = machine.frames * machine.delays
        base = Signal(range(depth))
        with m.If(self.advance | self.evidence.en):
            m.d.sync += base.eq(Mux(base == depth - machine.delays, 0, base + machine.delays))
        for number, delay in enumerate(self.evidence.delays):
            m.submodules[f"store{number}"] = store = SinglePort(evidence_word(machine), depth)
            m.d.comb += [
                store.write.eq(interpolator.valid & (pair == number)),
                store.write_data.eq(interpolator.evidence),
                store.read.eq(self.evidence.en),
                store.addr.eq(base + Mux(self.task.busy, interpolator.delay, delay)),
                self.evidence.data[number].eq(store.read_data),
            ]
        return m
