"""The logic that makes SRAM macros behave as the RTL's memory does."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from amaranth.hdl import Cat, ClockDomain, ClockSignal, Const, Instance, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from ..library.macros import ADDRESS, CLK, DATA_IN, DATA_OUT, MASK, READ, SELECT, WRITE, Macro
from .ram import Collision, Ram
from .tiling import Tiling


class _Access(NamedTuple):
    """What a port is asked to do. `mask` has a bit for each of `data`'s."""

    address: Any
    read: Any = 0
    write: Any = 0
    data: Any = 0
    mask: Any = 0


class Wrapper(wiring.Component):
    """The ports of `ram`. A read's data comes one cycle later, and holds until the next."""

    def __init__(self, ram: Ram) -> None:
        self._ram = ram
        address, reads = In(ram.address_bits), range(len(ram.collisions))
        ports = {"clk": In(1), "write": In(max(ram.lanes) + 1)}
        ports |= {"write_address": address, "write_data": In(ram.width)}
        each = {"read": In(1), "read_address": address, "read_data": Out(ram.width)}
        super().__init__(ports | {f"{name}{at}": each[name] for at in reads for name in each})

    def _clocked(self) -> Module:
        m = Module()
        m.domains.sync = ClockDomain(reset_less=True)
        m.d.comb += ClockSignal().eq(self.clk)
        return m


class MacroWrapper(Wrapper):
    """`ram`, built of `tiling`.

    An access selects only the bank that holds its word. A macro gives nothing reliable for a word
    that its other port is writing, so where that matters the word is forwarded around it.
    """

    def __init__(self, ram: Ram, tiling: Tiling) -> None:
        self._tiling = tiling
        super().__init__(ram)

    def elaborate(self, platform: object) -> Module:
        m, ram = self._clocked(), self._ram
        mask = Cat(self.write[lane] for lane in ram.lanes) if any(ram.lanes) else -1
        asked = _Access(self.write_address, 0, self.write.any(), self.write_data, mask)
        # To give the old word, write a cycle late.
        stored = _delayed(m, asked) if Collision.OLD in ram.collisions else asked
        reads = [
            _Access(getattr(self, f"read_address{at}"), getattr(self, f"read{at}"))
            for at in range(len(ram.collisions))
        ]
        words: dict[int | None, Any] = {}
        for copy in range(self._tiling.copies):
            apart, shares = ram.apart[copy : copy + 1], copy == 0 and ram.sharer is not None
            first = stored._replace(read=reads[ram.sharer or 0].read & ~stored.write & shares)
            found = self._copy(m, copy, [first, *(reads[at] for at in apart)])
            words |= dict(zip([ram.sharer if shares else None, *apart], found, strict=True))
        for at, (read, collision) in enumerate(zip(reads, ram.collisions, strict=True)):
            unseen = [stored] * (stored is not asked) + [asked] * (collision is Collision.NEW)
            m.d.comb += getattr(self, f"read_data{at}").eq(_forwarded(m, read, words[at], unseen))
        return m

    def _copy(self, m: Module, copy: int, ports: Sequence[_Access]) -> list[Any]:
        """One whole copy of the memory; gives the word that each of `ports` last read."""
        fold, width = self._tiling.fold, self._ram.width
        low, start = ceil_log2(fold), 0
        rows = [Const(0) for _ in ports]
        for number, bank in enumerate(self._tiling.banks):
            bits, asked = ceil_log2(bank.rows), []
            hits = [port.address[low + bits :] == start >> bits for port in ports]
            for port, hit in zip(ports, hits, strict=True):
                mask = _sized(port.mask, width)
                masks = Cat(Mux(port.address[:low] == word, mask, 0) for word in range(fold))
                data = _sized(port.data, width).replicate(fold)
                row = port.address[low : low + bits]
                asked.append(_Access(row, port.read & hit, port.write & hit, data, masks))
            found = _side_by_side(m, f"copy{copy}_bank{number}", bank.macros, asked)
            # After a reset no bank is chosen, since a macro's output is unknown until it is read.
            rows = [
                others | Mux(_held(m, port.read, hit), row, 0)
                for port, hit, row, others in zip(ports, hits, found, rows, strict=True)
            ]
            start += bank.rows
        return [
            row.word_select(_held(m, port.read, port.address[:low]), width)
            for port, row in zip(ports, rows, strict=True)
        ]


def _side_by_side(
    m: Module, name: str, macros: Sequence[Macro], ports: Sequence[_Access]
) -> list[Any]:
    """Instantiate a bank's macros; gives the row that each of `ports` last read."""
    rows, first = [], 0
    for number, macro in enumerate(macros):
        inputs: dict[str, Any] = dict.fromkeys(macro.pins, 0) | dict(macro.tied)
        outputs = {prefix + DATA_OUT: Signal(macro.width) for prefix in macro.ports}
        for prefix, port in zip(macro.ports, ports, strict=False):
            roles = {CLK: ClockSignal(), SELECT: port.read | port.write, ADDRESS: port.address}
            roles |= {READ: port.read, WRITE: port.write}
            roles |= {DATA_IN: port.data[first:], MASK: port.mask[first:]}
            inputs |= {prefix + role: value for role, value in roles.items()}
        m.submodules[f"{name}_macro{number}"] = Instance(
            macro.name,
            *(
                ("o", pin, outputs[pin])
                if pin in outputs
                else ("i", pin, _sized(inputs[pin], p.width))
                for pin, p in macro.pins.items()
            ),
        )
        rows.append(list(outputs.values()))
        first += macro.width
    return [Cat(row[at] for row in rows) for at in range(len(ports))]


def _sized(value: Any, width: int) -> Any:
    if isinstance(value, int):
        return Const(value % (1 << width), width)
    return Cat(value, Const(0, width))[:width]


def _held(m: Module, enable: Any, value: Any) -> Any:
    register = Signal.like(value)
    with m.If(enable):
        m.d.sync += register.eq(value)
    return register


def _delayed(m: Module, access: _Access) -> _Access:
    address, data = (_held(m, access.write, each) for each in (access.address, access.data))
    return access._replace(address=address, data=data, write=_held(m, 1, access.write))


def _forwarded(m: Module, read: _Access, word: Any, writes: Sequence[_Access]) -> Any:
    """`word`, unless the read met one of `writes` at its address: then what that wrote."""
    for write in writes:
        meets = write.write & (write.address == read.address)
        word = Mux(_held(m, read.read, meets), _held(m, read.read & meets, write.data), word)
    return word
