"""Keeps silence from the core, and stops the microphones that it does not need."""

from __future__ import annotations

from amaranth.hdl import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.sleep import (
    FALL_SHIFT,
    FLOOR_BITS,
    LINGER,
    LOUDNESS_SHIFT,
    SPAN,
    STEP_BITS,
    STRIDE,
    lead,
)

from ..parts import step, taken, wire
from ..stream.instance import beats


class Sleeper(wiring.Component):
    """Matches `golden.board.sleep.Sleeper`. It decides in the cycle after a beat.

    | Port | Carries |
    |---|---|
    | `beats` | Every sample, from the receiver |
    | `heard` | Those that come while the core is awake |
    | `slept` | An empty word at the end of each block of sleep |
    | `stop` | To the receiver |
    """

    def __init__(self, board: BoardParameters) -> None:
        self._board = board
        samples = {"beats": In(beats(board.microphones)), "heard": Out(beats(board.microphones))}
        controls = {"slept": Out(stream.Signature(0)), "stop": Out(1)}
        super().__init__(samples | controls)

    def elaborate(self, platform: object) -> Module:
        m, size = Module(), self._board.block_samples
        awake, owed = Signal(init=1), Signal(range(LINGER + 1), init=LINGER)
        m.d.comb += [
            self.heard.payload.eq(self.beats.payload),
            self.heard.valid.eq(self.beats.valid & awake),
            self.beats.ready.eq(self.heard.ready | ~awake),
            self.stop.eq(~awake & (owed == 0)),
        ]
        place, span_ended = Signal(range(size)), Signal()
        m.d.sync += span_ended.eq(taken(self.beats) & (place % SPAN == SPAN - 1))
        with m.If(self.slept.ready):
            m.d.sync += self.slept.valid.eq(0)
        with m.If(taken(self.beats)), m.If(step(m, place, size)):
            m.d.sync += self.slept.valid.eq(~awake)
        due = wire(m, Mux(self._sound(m, place, span_ended), LINGER, owed), "due")
        with m.If(span_ended):
            m.d.sync += owed.eq(due)
            with m.If(place == lead(size)):
                waking = ~self.stop & (due != 0)
                m.d.sync += [awake.eq(waking), owed.eq(due - waking)]
        return m

    def _sound(self, m: Module, place: Signal, span_ended: Signal) -> Signal:
        """Whether the span that has just ended had sound in it."""
        sample, base = self.beats.payload.samples[0][:STEP_BITS], Signal(STEP_BITS)
        change = wire(m, (sample - base)[:STEP_BITS], "change")
        # A block's odd end joins the next span, which may so be nearly twice as long.
        total, floor = (
            Signal(range(SPAN << STEP_BITS - 1)),
            Signal(FLOOR_BITS, init=(1 << FLOOR_BITS) - 1),
        )
        with m.If(taken(self.beats) & place[0]):
            size = Mux(change[-1], ~change[:-1], change[:-1])
            m.d.sync += total.eq(total + size)
            with m.If(place % STRIDE == STRIDE - 1):
                m.d.sync += base.eq(sample)
        loudness = total[LOUDNESS_SHIFT:]
        rise = wire(m, loudness - floor, "rise")
        with m.If(span_ended):
            m.d.sync += total.eq(0)
            m.d.sync += floor.eq(
                floor + Mux(rise[-1], rise >> FALL_SHIFT, rise.any() & ~floor.all())
            )
        return wire(m, loudness[FLOOR_BITS:].any() | (loudness[1:FLOOR_BITS] >= floor), "sound")
