"""What the I2S and PDM receivers share: their ports, the wait at the start, and overruns."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import BoardParameters

from ..stream.instance import beats


def microphone_pins(board: BoardParameters) -> dict[str, Any]:
    """Each microphone has its own data line. Clocks go to each one on PDM, and each pair on I2S."""
    pairs = (board.microphones + 1) // 2
    clocks = {"sck": board.microphones} if board.pdm else {"sck": pairs, "ws": pairs}
    return {name: Out(width) for name, width in clocks.items()} | {"sd": In(board.microphones)}


def join_pins(m: Module, board: BoardParameters, outer: Any, inner: Any) -> None:
    """Bring the `microphone_pins` of a submodule out to those of the `outer` component."""
    for name, member in microphone_pins(board).items():
        source, sink = (outer, inner) if member.flow == In else (inner, outer)
        m.d.comb += getattr(sink, name).eq(getattr(source, name))


class Receiver(wiring.Component):
    """Clocks the microphones, and gives one of `beats` a frame, once they have started.

    If a beat still waits when the next begins, that one is dropped.
    """

    def __init__(self, board: BoardParameters, **more: Any) -> None:
        self._board = board
        super().__init__({**microphone_pins(board), "beats": Out(beats(board.microphones)), **more})

    def _taking(self, m: Module, *, begins: Value, ends: Value) -> Signal:
        """High from the cycle after a frame's samples begin to their end, if they are wanted."""
        frames, start = Signal(range(self._board.start_frames + 1)), self._board.start_frames
        taking, dropped = Signal(), Signal()
        with m.If(self.beats.ready):
            m.d.sync += self.beats.valid.eq(0)
        with m.If(begins):
            with m.If(frames != start):
                m.d.sync += frames.eq(frames + 1)
            with m.Elif(self.beats.valid):
                m.d.sync += dropped.eq(1)
            with m.Else():
                m.d.sync += [taking.eq(1), self.beats.payload.lost.eq(dropped), dropped.eq(0)]
        with m.If(ends & taking):
            m.d.sync += [taking.eq(0), self.beats.valid.eq(1)]
        return taking
