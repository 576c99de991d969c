"""From the microphones' pins to packets: all that a chip needs, without the UART."""

from __future__ import annotations

from amaranth.hdl import Const, Module, ResetInserter
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.sleep import ASLEEP

from ..stream.instance import core_instance
from ..stream.packets import BYTES
from .i2s import I2sReceiver
from .pdm import EDGES, PdmReceiver
from .receiver import Receiver, join_pins, microphone_pins
from .sleep import Sleeper


def receiver_for(board: BoardParameters) -> Receiver:
    return PdmReceiver(board) if board.pdm else I2sReceiver(board)


class Locator(wiring.Component):
    """sd ─► the receiver ─► Sleeper, on PDM ─► the core ─► packets, one for every block.

    The core is an instance of the module called `core`. It counts the talkers.

    | Port | Carries |
    |---|---|
    | `edges` | On PDM, from a `Metronome` |
    | `table` | Another geometry table |
    | `paused` | Holds the receiver in reset, so that no block ends while a table loads |
    | `overrun` | Stays high once a sample has been dropped |
    """

    def __init__(self, board: BoardParameters, core: str) -> None:
        self._board, self._core = board, core
        streams = {"table": In(BYTES), "packets": Out(BYTES)}
        streams |= {"edges": In(EDGES)} if board.pdm else {}
        super().__init__({**microphone_pins(board), **streams, "paused": In(1), "overrun": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, board, receiver = Module(), self._board, receiver_for(self._board)
        m.submodules.receiver = ResetInserter(self.paused)(receiver)
        join_pins(m, board, self, receiver)
        beats, results = receiver.beats, BYTES.create()
        wiring.connect(m, results, wiring.flipped(self.packets))
        if board.pdm:
            wiring.connect(m, wiring.flipped(self.edges), receiver.edges)
            m.submodules.sleeper = sleeper = Sleeper(board)
            wiring.connect(m, beats, sleeper.beats)
            m.d.comb += receiver.stop.eq(sleeper.stop)
            beats, byte = sleeper.heard, self.packets.payload
            # The core's last packet left a block ago, so the two never meet.
            with m.If(sleeper.slept.valid):
                m.d.comb += [self.packets.valid.eq(1), byte.data.eq(ASLEEP[0]), byte.last.eq(1)]
            m.d.comb += sleeper.slept.ready.eq(self.packets.ready)
        m.submodules.core = core_instance(self._core, beats, self.table, results, Const(0, 4))
        with m.If(beats.payload.lost):
            m.d.sync += self.overrun.eq(1)
        return m
