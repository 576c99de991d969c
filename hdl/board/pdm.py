"""The PDM receiver."""

from __future__ import annotations

import math
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.pdm import SHARERS

from ..parts import step
from .decimators import ParallelDecimator, SerialDecimator
from .receiver import Receiver

#: Marks the cycles after which the microphones' clock rises and falls.
EDGES = wiring.Signature({"rising": Out(1), "falling": Out(1)})


class Metronome(wiring.Component):
    """Gives the `edges` of a clock of so many `cycles`.

    Only its lowest bit changes in every cycle. Put it at the top of a chip, where it keeps no clock
    gate open.
    """

    def __init__(self, cycles: int) -> None:
        self._cycles = cycles
        super().__init__({"edges": Out(EDGES)})

    def elaborate(self, platform: object) -> Module:
        m, cycles, first = Module(), self._cycles, self._cycles % 2
        low, high = Signal(init=first), Signal(range(math.ceil(cycles / 2)))
        m.d.sync += low.eq(~low | self.edges.rising & first)
        with m.If(low):
            m.d.comb += self.edges.rising.eq(step(m, high, math.ceil(cycles / 2)))
        m.d.comb += self.edges.falling.eq(Cat(low, high) == first + cycles // 2 - 1)
        return m


def add_metronome(m: Module, board: BoardParameters, user: Any) -> None:
    """Drive the `edges` of `user`, if the microphones are PDM."""
    if board.pdm:
        m.submodules.metronome = metronome = Metronome(board.sck_cycles)
        wiring.connect(m, metronome.edges, user.edges)


class PdmReceiver(Receiver):
    """`sd` is read as `sck` rises. It has a `Decimator` for every `SHARERS` microphones.

    | Port | Carries |
    |---|---|
    | `edges` | From a `Metronome` |
    | `stop` | Stops the clocks of all microphones but the first. Only its odd samples are new |
    """

    def __init__(self, board: BoardParameters) -> None:
        super().__init__(board, edges=In(EDGES), stop=In(1))

    def elaborate(self, platform: object) -> Module:
        m, running, edges = Module(), Mux(self.stop, 1, -1), self.edges
        kind = ParallelDecimator if self._board.on_silicon else SerialDecimator
        with m.If(edges.rising | edges.falling):
            m.d.sync += self.sck.eq(Mux(edges.rising, running, 0))
        mics, heard = self._board.microphones, (self.sd & running)
        size = math.ceil(mics / math.ceil(mics / SHARERS))
        groups = {
            first: kind(self._board, min(size, mics - first)) for first in range(0, mics, size)
        }
        taking = self._taking(m, begins=edges.rising & groups[0].last, ends=edges.rising)
        for first, decimator in groups.items():
            m.submodules[f"decimator{first // size}"] = decimator
            m.d.comb += [
                decimator.take.eq(edges.rising),
                decimator.bits.eq(heard[first:]),
                decimator.resting.eq(self.stop),
            ]
            for mic, finished in enumerate(decimator.finished, first):
                with m.If(finished & taking):
                    m.d.sync += self.beats.payload.samples[mic].eq(decimator.sample)
        return m
