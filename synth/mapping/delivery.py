"""The mapped chip as files for a layout flow, and for a simulator."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from stochloc.hdl.verilog import CLOCK

from ..library.cells import TRIGGER, Kind, Library
from .models import models
from .netlist import NO_CELL
from .yosys import Mapped, map_design

_CONSTRAINTS = """\
# Times are in the library's unit. Inputs and outputs are timed at the clock's edge, as in the
# estimate: give them the delays and the loads of your own pads.
create_clock -name {clock} -period {period:.6g} [get_ports {clock}]
set_clock_transition {slew:.6g} [get_clocks {clock}]
set_input_delay 0 -clock {clock} [get_ports {{{inputs}}}]
set_input_transition {slew:.6g} [get_ports {{{inputs}}}]
set_output_delay 0 -clock {clock} [all_outputs]
"""
# With no delays at all, a flip-flop's new value can overtake a gated copy of the same clock edge.
_SDF = '(DELAYFILE (SDFVERSION "3.0") (DIVIDER /) (TIMESCALE 1ns)\n{cells})\n'
_DELAY = (
    '(CELL (CELLTYPE "{cell}") (INSTANCE {path})'
    " (DELAY (ABSOLUTE (IOPATH (posedge {clock}) {output} (0.1)))))\n"
)
_ANNOTATION = """\
// For simulation on the foundry's models. Define CHIP as the netlist's instance in your bench.
`ifndef SDF
`define SDF "delays.sdf"
`endif
module stochloc_delays;
  initial $sdf_annotate(`SDF, `CHIP);
endmodule
"""


def netlist_verilog(verilog: str, top: str, library: Library, *, clock_gating: bool = True) -> str:
    """The mapped netlist and models of its cells, which stand in for `verilog` in a simulator."""
    mapped = map_design(verilog, top, library, clock_gating=clock_gating)
    return "".join(_verilog_files(mapped, library).values())


def write_netlist(folder: Path, mapped: Mapped, library: Library, clock_hz: float) -> None:
    """Write the netlist, its memories' wrappers, its constraints, and what simulators need."""
    constraints = _CONSTRAINTS.format(
        clock=CLOCK,
        period=1 / clock_hz / library.time_unit,
        slew=(library.slow or library).ideal_slew / library.time_unit,
        inputs=" ".join(port for port in mapped.modules[mapped.top].inputs if port != CLOCK),
    )
    delays = {"delays.sdf": _delays(mapped, library), "delays.sv": _ANNOTATION}
    files = {**_verilog_files(mapped, library), **delays, "constraints.sdc": constraints}
    for name, text in files.items():
        (folder / name).write_text(text)


def _delays(mapped: Mapped, library: Library) -> str:
    """A delay from each flip-flop's clock to its output, in SDF. Icarus takes no wildcards."""
    flip_flops = {cell.name: cell for cell in library.find(Kind.FLIP_FLOP)}

    @cache
    def instances(module: str) -> list[tuple[str, str]]:
        netlist = json.loads(mapped.files[module].with_suffix(".json").read_bytes())
        # The first letter is escaped too, since a name such as `divider` is a keyword.
        return [
            (re.sub(r"^.|\W", r"\\\g<0>", name), each["type"])
            for name, each in netlist["modules"][module]["cells"].items()
            if each["type"] in flip_flops or each["type"] in mapped.modules
        ]

    def entries(module: str, above: str) -> Iterator[str]:
        for name, kind in instances(module):
            if cell := flip_flops.get(kind):
                clock = cell.inputs[TRIGGER].name
                yield _DELAY.format(cell=kind, path=above + name, clock=clock, output=cell.output)
            else:
                yield from entries(kind, f"{above}{name}/")

    return _SDF.format(cells="".join(entries(mapped.top, "")))


def _structural(text: str) -> str:
    """Less Yosys's banner, which names a build machine, and `signed`, which timers misread."""
    return re.sub(r"(?m)^(  (?:input|output|wire)) signed", r"\1", text.partition("\n")[2])


def _verilog_files(mapped: Mapped, library: Library) -> dict[str, str]:
    texts = {name: _structural(file.read_text()) for name, file in mapped.files.items()}
    memories = "".join(
        f"// {each.depth} words of {each.width} bits, in {each.built_of}\n{texts.pop(each.name)}"
        for each in mapped.memories
    )
    used = np.unique(np.concatenate([module.driver for module in mapped.modules.values()]))
    cells = [library.cells[place] for place in used if place != NO_CELL]
    return {
        "netlist.v": "".join(texts.values()),
        "memories.v": memories,
        "models.v": models(cells, mapped.macros.values()),
    }
