"""The geometry table, which starts from the room file and can be reloaded."""

from __future__ import annotations

from amaranth.hdl import Array, Cat, Const, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.stream.geometry import RUN_BITS, Table
from stochloc.golden.stream.packets import line_layout, size, table_packet
from stochloc.golden.stream.parameters import StreamParameters

from ..memories import PRESET, SinglePort
from ..parts import register, select, step, taken, wire
from .packets import BYTES


def line_word(machine: StreamParameters) -> data.StructLayout:
    return data.StructLayout(line_layout(machine))


def delay_shape(machine: StreamParameters) -> Shape:
    """Of a close pair's delay in steps, or a wide pair's in lags."""
    kinds = (machine.close_pairs, machine.close_reach), (machine.wide_pairs, machine.wide_reach)
    reach = max(reach for pairs, reach in kinds if pairs)
    return Shape.cast(range(-reach, reach + 1))


def table_port(machine: StreamParameters) -> wiring.Signature:
    """Seen by the reader. A line's `word` comes a cycle after `en`, and holds.

    `delay` is that word's for any `pair`, at once. `beyond` says that `reached` is no line.
    """
    lines = range(machine.lines)
    asked = {"en": Out(1), "addr": Out(lines), "pair": Out(range(len(machine.pairs)))}
    asked["reached"] = Out(range(machine.lines + (1 << RUN_BITS)))
    told = {"word": In(line_word(machine)), "delay": In(delay_shape(machine)), "beyond": In(1)}
    return wiring.Signature(asked | told)


def is_wide(m: Module, machine: StreamParameters, pair: Value) -> Value:
    """The wide pairs come after the close ones."""
    if not (machine.close_pairs and machine.wide_pairs):
        return Const(bool(machine.wide_pairs))
    return wire(
        m, select([0] * len(machine.close_pairs) + [1] * len(machine.wide_pairs), pair), "is_wide"
    )


def _arrival(m: Module, machine: StreamParameters, word: data.View, mic: int, since: int) -> Value:
    """The steps by which a line's sound reaches `mic` after `since`. Matches `Delays.close`."""

    def time(each: int) -> Value | int:
        return word[f"time{each}"].as_signed() if each else 0

    (first, own), (other_first, other) = (
        (machine.leaders[each], 0 if machine.leaders[each] == each else time(each))
        for each in (mic, since)
    )
    shift = machine.delay_steps.bit_length() - 1
    apart = 0 if first == other_first else time(first) - time(other_first) << shift
    return wire(m, apart + own - other, "arrival")


class GeometryTable(wiring.Component):
    """A word for each line. A reset leaves it as it is. Takes a byte a cycle.

    | Port | Carries |
    |---|---|
    | `upload` | A new table, which may be shorter. Words past the end are dropped |
    | `loading` | High from a packet's first byte to its last |
    | `locked` | No byte is taken while this is high, and only then may `lines` be read |
    | `lines` | A `table_port` |
    """

    def __init__(self, machine: StreamParameters, table: Table) -> None:
        self._machine, self._table = machine, table
        ports = {"upload": In(BYTES), "loading": Out(1), "locked": In(1)}
        super().__init__({**ports, "lines": In(table_port(machine))})

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        bits, length = line_word(machine).size, size(line_layout(machine))
        packet = table_packet(machine, self._table)
        init = [
            int.from_bytes(packet[at:][:length], "little") for at in range(0, len(packet), length)
        ]
        m.submodules.words = words = SinglePort(bits, machine.lines, init)
        final = Signal(range(machine.lines), init=len(init) - 1, reset_less=True, attrs={PRESET: 1})
        steps, held = machine.delay_steps, self.lines.word
        delays = [_arrival(m, machine, held, *pair) for pair in machine.close_pairs] + [
            _arrival(m, machine, held, *pair) + steps // 2 >> steps.bit_length() - 1
            for pair in machine.wide_pairs
        ]

        byte, line = self.upload.payload, Signal(range(machine.lines + 1))
        earlier, place = register(8 * (length - 1), "earlier"), Signal(range(length))
        word = Cat(earlier, byte.data)
        m.d.comb += [
            self.upload.ready.eq(~self.locked),
            words.addr.eq(Mux(words.write, line, self.lines.addr)),
            words.write_data.eq(word),
            words.read.eq(self.lines.en),
            held.eq(words.read_data),
            self.lines.delay.eq(Array(delays)[self.lines.pair]),
            self.lines.beyond.eq(self.lines.reached > final),
        ]
        with m.If(taken(self.upload)):
            m.d.sync += [earlier.eq(word[8:]), self.loading.eq(~byte.last)]
            with m.If((step(m, place, length) | byte.last) & (line != machine.lines)):
                m.d.comb += words.write.eq(1)
                m.d.sync += [line.eq(line + 1), final.eq(line)]
            with m.If(byte.last):
                m.d.sync += [place.eq(0), line.eq(0)]
        return m
