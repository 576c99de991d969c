"""The steady-noise veto, and the flags for dead microphones."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.parameters import BANDS, DEAD_MARGIN, SPAN_FRAMES, StreamParameters

from .memories import lookup, memory
from .parts import greater, register, step, wire
from .whitening import LEVELS, channel_levels


def frame_noise(machine: StreamParameters) -> wiring.Signature:
    """For a frame, a bit for each band that holds only noise."""
    return lookup(range(machine.frames), BANDS)


class Levels(wiring.Component):
    """Watches a block's levels. Matches `golden.stream.levels`.

    Pulse `restart` before a block and `advance` after each `frame`. The outputs hold from the last
    frame's end to the next restart.
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "levels": In(channel_levels(machine)),
                "frame": In(range(machine.frames)),
                "restart": In(1),
                "advance": In(1),
                "noise": In(frame_noise(machine)),
                "steady": Out(1),
                "dead": Out(machine.microphones),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        heard = self.levels
        next_frame = self.restart | self.advance
        loudest = [_extreme(m, level, heard.valid, next_frame) for level in heard.data]

        m.submodules.frames = frames = memory(LEVELS, machine.frames)
        put, fetch = frames.write_port(), frames.read_port()
        m.d.comb += [put.en.eq(self.advance), put.addr.eq(self.frame)]
        m.d.comb += [fetch.en.eq(self.noise.en), fetch.addr.eq(self.noise.addr)]
        peaks = []
        for band, level in enumerate(loudest):
            floor = _extreme(m, level, self.advance, self.restart, least=True)
            peaks.append(_extreme(m, level, self.advance, self.restart))
            on_floor = fetch.data[band] < floor + machine.floor_margin
            m.d.comb += put.data[band].eq(level)
            m.d.comb += self.noise.data[band].eq(
                on_floor & (peaks[-1] < floor + machine.floor_depth)
            )

        own, alive = wire(m, greater(*heard.data), "own"), greater(*peaks) - DEAD_MARGIN
        for channel, microphone in enumerate(machine.order):
            peak = _extreme(m, own, heard.valid & (heard.channel == channel), self.restart)
            m.d.comb += self.dead[microphone].eq(peak < alive)

        self._judge_steadiness(m, own, wire(m, greater(*loudest), "frame_level"))
        return m

    def _judge_steadiness(self, m: Module, own: Value, frame_level: Value) -> None:
        machine = self._machine
        place, sounding = register(range(SPAN_FRAMES), "place"), register(1, "sounding")
        whole = wire(m, sounding & (frame_level >= machine.silent_level), "whole")
        span_ends = wire(m, self.advance & (place == SPAN_FRAMES - 1), "span_ends")
        with m.If(self.restart):
            m.d.sync += [place.eq(0), sounding.eq(1)]
        with m.Elif(self.advance):
            m.d.sync += sounding.eq(step(m, place, SPAN_FRAMES) | whole)
        peak = _extreme(m, own, self.levels.valid, self.restart | span_ends)
        highest = _extreme(m, peak, span_ends & whole, self.restart)
        lowest = _extreme(m, peak, span_ends & whole, self.restart, least=True)
        m.d.comb += self.steady.eq(highest < lowest + machine.steady_margin)


def _extreme(m: Module, value: Value, enable: Value, restart: Value, least: bool = False) -> Signal:
    """The greatest `value` seen while `enable` was high since `restart`, or the least."""
    kept: Signal = register(len(value), "least" if least else "greatest")
    with m.If(restart | enable & (value < kept if least else value > kept)):
        m.d.sync += kept.eq(Mux(restart, -1 if least else 0, value))
    return kept
