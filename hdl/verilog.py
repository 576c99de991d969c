"""Turns components into Verilog, converting a repeated one only once."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from amaranth.back import verilog
from amaranth.hdl import ClockSignal, Instance, ResetSignal, Value
from amaranth.lib import wiring

#: The names that Amaranth gives to every module's clock and reset.
CLOCK, RESET = "clk", "rst"

# Amaranth sizes every intermediate result exactly, and leaves unreachable states without a case.
_LINT_WAIVERS = "".join(
    f"/* verilator lint_off {warning} */\n" for warning in ("WIDTH", "CASEINCOMPLETE", "INITIALDLY")
)
# Every `always @*` reads this register, which holds no state, so that it runs once at time 0.
# SystemVerilog gives a declaration's value no event. A nonblocking assignment is one in either
# language, and comes only when every block is waiting for it.
_STARTER = re.compile(r"^  reg (\\\$auto\S+ ) = 0;$", re.M)
#: A field of no bits gets a wire that nothing uses, with a range that linters warn of.
_EMPTY_FIELD = re.compile(r"^  wire \[-1:0\] .*\n", re.M)


@dataclass(frozen=True)
class Verilog:
    """A design as text by file name, with the widths of its top's ports. `clk` is left out."""

    top: str
    files: Mapping[str, str]
    inputs: Mapping[str, int]
    outputs: Mapping[str, int]

    @property
    def text(self) -> str:
        return "\n".join(self.files.values())

    def write(self, folder: Path) -> list[str]:
        """Write the files into `folder`, and give their names."""
        for name, text in self.files.items():
            (folder / name).write_text(text)
        return list(self.files)


class _Replicas:
    """The platform under which `Replica`s become instances of one module."""

    def __init__(self) -> None:
        self.originals: dict[str, wiring.Component] = {}


class Replica(wiring.Component):
    """One of many copies of the clocked component `original`, as instances of module `name`.

    In Amaranth's own simulator, which cannot run an instance, it is `original` itself. Otherwise
    only the first `original` is elaborated, so the file that makes them turns that warning off.
    """

    def __init__(self, original: wiring.Component, name: str) -> None:
        self._original, self._name = original, name
        super().__init__({})

    def elaborate(self, platform: Any) -> Any:
        if not isinstance(platform, _Replicas):
            return self._original
        platform.originals.setdefault(self._name, self._original)
        ports = _ports(self._original)
        return Instance(self._name, *ports, i_clk=ClockSignal(), i_rst=ResetSignal())


def convert(top: wiring.Component, name: str) -> Verilog:
    """The clocked component `top` as module `name`, with a file for each replicated module."""
    replicas = _Replicas()
    modules = {name: _module(top, name, replicas)}
    while waiting := sorted(replicas.originals.keys() - modules.keys()):
        modules[waiting[0]] = _module(replicas.originals[waiting[0]], waiting[0], replicas)
    inputs, outputs = (
        {port: len(value) for direction, port, value in _ports(top) if direction == wanted}
        for wanted in "io"
    )
    files = {f"{module}.v": text for module, text in modules.items()}
    return Verilog(name, files, {"rst": 1, **inputs}, outputs)


def _ports(component: wiring.Component) -> Iterator[tuple[str, str, Value]]:
    for path, member, value in component.signature.flatten(component):
        yield "i" if member.flow == wiring.In else "o", "__".join(map(str, path)), Value.cast(value)


def _module(component: wiring.Component, name: str, replicas: _Replicas) -> str:
    text: str = verilog.convert(
        component, name=name, platform=replicas, emit_src=False, strip_internal_attrs=True
    )
    text = _EMPTY_FIELD.sub("", text)
    text = _STARTER.sub(r"  reg \1;\n  initial \1 <= 0;", text)
    return _LINT_WAIVERS + text.partition("\n")[2]  # less the banner, which names a build machine
