"""The library as the tools want it: ABC's gate list, and Yosys's mapping rules."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..library.cells import ALWAYS, AND, BUFFER, Cell, Kind, Library

_TYPICAL_FANOUT = 3

#: What Yosys's `clockgate` pass inserts, and `mapping_rules` replaces.
CLOCK_GATE = "stochloc_clock_gate"

#: A ripple carry is slower than Yosys's default tree, but has fewer gates to toggle.
RIPPLE_CARRY = r"""
(* techmap_celltype = "$lcu" *)
module _50_ripple #(parameter WIDTH = 1) (input [WIDTH-1:0] P, G, input CI, output [WIDTH-1:0] CO);
  wire [WIDTH:0] carry = {CO, CI};
  genvar i;
  for (i = 0; i < WIDTH; i = i + 1) assign CO[i] = G[i] | P[i] & carry[i];
endmodule
"""


def gate_list(library: Library) -> str:
    """The logic cells in genlib format, for ABC, which minimises the sum of their costs.

    A cell's cost is not its area but its energy, in fJ, when each of its pins toggles once.
    """
    lines = ["GATE _const0_ 0 Y=CONST0;", "GATE _const1_ 0 Y=CONST1;"]
    wire = library.assumptions.wire_farads()
    load = _TYPICAL_FANOUT * (library.inverter.inputs[0].capacitance + wire)
    for cell in library.find(Kind.LOGIC):
        energies = [
            cell.output_energy(at, library.ideal_slew, load) for at in range(len(cell.inputs))
        ]
        energy = max(sum(energies) / len(energies), 0)
        energy += sum(pin.capacitance + wire for pin in cell.inputs) * library.voltage**2 / 2
        function = cell.function.translate(str.maketrans("&|~", "*+!", " "))
        delay = np.mean([arc.delay.values[0, 0] for arc in cell.arcs]) * 1e9
        lines.append(f"GATE {cell.name} {energy * 1e15:f} {cell.output}={function};")
        lines += [f"  PIN {pin.name} UNKNOWN 1 999 {delay:f} 0 {delay:f} 0" for pin in cell.inputs]
    return "\n".join(lines) + "\n"


def _flip_flops(library: Library) -> dict[str, Cell]:
    """The library's flip-flops, by Yosys's name for each kind."""
    kinds = {"$_DFF_P_": library.flip_flop}
    if (cell := library.clearable) and cell.clear:
        kinds[f"$_DFF_P{'NP'[cell.clear.active]}{cell.clear.output}_"] = cell
    return kinds


def legalising(library: Library) -> str:
    """Yosys's command that leaves only the kinds of flip-flop that the library has."""
    return "dfflegalize" + "".join(f" -cell {kind} x" for kind in _flip_flops(library))


def mapping_rules(library: Library, *, clock_gating: bool) -> str:
    """Techmap rules for flip-flops and, if they are wanted, clock gates."""
    rules = ""
    for kind, cell in _flip_flops(library).items():
        clear = None if kind == "$_DFF_P_" else "R"
        ports = f"input C, D, {'R, ' * bool(clear)}output Q"
        rules += (
            f"module \\{kind} ({ports});\n  {_storage(cell, 'D', 'C', 'Q', clear)}\nendmodule\n"
        )
    if not clock_gating:
        return rules
    if gates := library.find(Kind.CLOCK_GATE):
        body = _instance(gates[0], ["enable", "clk"], "gated")
    else:
        latch = library.smallest("clock gate or latch", Kind.LATCH)
        gate = library.smallest("two-input AND", Kind.LOGIC, AND)
        hold = _storage(latch, "enable", "clk" if latch.opens_low else "~clk", "held")
        body = f"wire held; {hold} {_instance(gate, ['held', 'clk'], 'gated')}"
    header = f"module {CLOCK_GATE}(input enable, clk, output gated);"
    return f"{rules}{header}\n  {body}\nendmodule\n"


def tie_command(library: Library) -> str:
    """Yosys's command that drives constants from the library's tie cells, if it has any."""
    ties = (
        (option, library.find(Kind.TIE, truth)) for option, truth in (("hi", ALWAYS), ("lo", 0))
    )
    options = [
        f"-{option}cell {cells[0].name} {cells[0].output}" for option, cells in ties if cells
    ]
    return f"hilomap -singleton {' '.join(options)}" if options else ""


def _storage(cell: Cell, data: str, trigger: str, output: str, clear: str | None = None) -> str:
    inputs = [data if cell.truth == BUFFER else f"~{data}", trigger]
    if cell.clear:
        inputs.append(clear or f"1'b{1 - cell.clear.active}")
    return _instance(cell, inputs, output)


def _instance(cell: Cell, inputs: Sequence[str], output: str) -> str:
    pins = "".join(f".{pin.name}({net}), " for pin, net in zip(cell.inputs, inputs, strict=True))
    pins += "".join(f".{pin}(1'b{level}), " for pin, level in cell.tied.items())
    return f"{cell.name} {output}_cell({pins}.{cell.output}({output}));"
