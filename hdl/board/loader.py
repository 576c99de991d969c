"""The way in: bits on a wire become packets, and packets become a table."""

from __future__ import annotations

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.crc.catalog import CRC16_GENIBUS
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.framing import END, ESCAPE, ESCAPED
from stochloc.golden.board.loading import KEY, ROOM_BITS
from stochloc.golden.board.parameters import BoardParameters

from ..memories import PRESET
from ..parts import register, select, step, taken
from ..stream.packets import BYTES


class UartReceiver(wiring.Component):
    """Read each bit in its middle. `arrived` is high for a cycle, while `byte` holds a new one."""

    def __init__(self, baud_cycles: int) -> None:
        self._baud_cycles = baud_cycles
        super().__init__({"rx": In(1, init=1), "byte": Out(8), "arrived": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, level, busy = Module(), Signal(init=1), Signal()
        m.submodules.synchronizer = FFSynchronizer(self.rx, level, init=1)
        # All ones at first, so the byte is whole when its start bit reaches the bottom.
        phase, bits = register(range(self._baud_cycles), "phase"), register(9, "bits")
        m.d.comb += self.byte.eq(bits[1:])
        with m.If(~busy & ~level):
            m.d.sync += [busy.eq(1), phase.eq(self._baud_cycles // 2), bits.eq(-1)]
        with m.Elif(busy), m.If(step(m, phase, self._baud_cycles)):
            m.d.sync += bits.eq(Cat(bits[1:], level))
            m.d.comb += self.arrived.eq(~bits[0] & level)
            with m.If(~bits[0] | bits.all() & level):
                m.d.sync += busy.eq(0)
        return m


class SlipDecoder(wiring.Component):
    """Undoes `golden.board.framing.delimited`. A byte comes out as the next arrives.

    The UART cannot be made to wait, so each is offered for one cycle only.
    """

    def __init__(self) -> None:
        super().__init__({"byte": In(8), "arrived": In(1), "packets": Out(BYTES)})

    def elaborate(self, platform: object) -> Module:
        m, byte, held = Module(), self.byte, self.packets.payload
        holding, escaping = Signal(), Signal()
        m.d.comb += held.last.eq(byte == END)
        with m.If(self.arrived):
            m.d.sync += escaping.eq(byte == ESCAPE)
            with m.If(byte != ESCAPE):
                m.d.comb += self.packets.valid.eq(holding)
                stands_for = Mux(byte[0] == ESCAPED[END] % 2, END, ESCAPE)
                m.d.sync += [holding.eq(~held.last), held.data.eq(Mux(escaping, stands_for, byte))]
        return m


class Loader(wiring.Component):
    """The board's side of `golden.board.loading`.

    | Port | Carries |
    |---|---|
    | `rx` | The UART's line |
    | `restart` | High for a cycle after the key, which ends any search and any frame |
    | `busy` | High from then to the end of the reply |
    | `table` | The table's bytes, each for one cycle |
    | `reply` | The board's description |
    | `fingerprint` | Names the table in the core. Like that, it outlasts a reset |
    """

    def __init__(self, board: BoardParameters) -> None:
        self._board = board
        flags = {"restart": Out(1), "busy": Out(1), "fingerprint": Out(32)}
        super().__init__({"rx": In(1, init=1), "table": Out(BYTES), "reply": Out(BYTES), **flags})

    def elaborate(self, platform: object) -> Module:
        m, board = Module(), self._board
        m.submodules.uart = uart = UartReceiver(board.baud_cycles)
        m.submodules.slip = slip = SlipDecoder()
        m.submodules.crc = crc = CRC16_GENIBUS(data_width=8).create()
        byte, arrived, summed = slip.packets.payload, slip.packets.valid, Signal()
        built = Const(board.fingerprint, len(self.fingerprint))
        room = Signal(ROOM_BITS, init=built[:ROOM_BITS], reset_less=True, attrs={PRESET: 1})
        place = Signal(range(max(len(KEY), len(board.description))))
        m.d.comb += [
            uart.rx.eq(self.rx),
            slip.byte.eq(uart.byte),
            slip.arrived.eq(uart.arrived),
            crc.data.eq(byte.data),
            self.table.payload.eq(byte),
            self.reply.payload.data.eq(select(board.description, place)),
            self.reply.payload.last.eq(place == len(board.description) - 1),
            self.fingerprint.eq(Cat(room, built[ROOM_BITS:])),
        ]
        m.d.sync += [self.restart.eq(0), summed.eq(crc.start | crc.valid)]
        with m.If(summed):
            m.d.sync += room.eq(crc.crc)
        with m.FSM():
            with m.State("key"), m.If(arrived):
                index = place[: (len(KEY) - 1).bit_length()]
                cut_short = byte.last & (index != len(KEY) - 1)
                with m.If((byte.data != select(KEY, index)) | cut_short):
                    m.d.sync += place.eq(0)
                with m.Else(), m.If(step(m, place, len(KEY))):
                    m.d.sync += [self.restart.eq(1), self.busy.eq(1)]
                    m.next = "reply"
                    with m.If(~byte.last):
                        m.d.comb += crc.start.eq(1)
                        m.next = "table"
            with m.State("table"):
                m.d.comb += [self.table.valid.eq(arrived), crc.valid.eq(arrived)]
                with m.If(arrived & byte.last):
                    m.next = "tag"
            with m.State("tag"):
                m.d.comb += crc.valid.eq(arrived)
                with m.If(arrived & byte.last):
                    m.next = "reply"
            with m.State("reply"):
                m.d.comb += self.reply.valid.eq(~self.restart)
                with m.If(taken(self.reply)), m.If(step(m, place, len(board.description))):
                    m.d.sync += self.busy.eq(0)
                    m.next = "key"
        return m
