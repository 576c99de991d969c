"""Zero-delay Verilog models of cells and macros, which Verilator and Icarus both run.

A model gives X unless its spare pins are tied off as they should be.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..library.cells import DATA, TRIGGER, Cell, Kind
from ..library.macros import ADDRESS, CLK, DATA_IN, DATA_OUT, MASK, READ, SELECT, WRITE, Macro


def models(cells: Iterable[Cell], macros: Iterable[Macro]) -> str:
    uses = defaultdict(list)
    for cell in cells:
        uses[cell.name].append(cell)
    return "".join([*map(_cell, uses.values()), *map(_macro, macros)])


def _at_power_up(statement: str) -> str:
    """Storage starts at random, as on silicon.

    An X would outlast a reset that clears both 0 and 1, wherever mapping has folded that reset
    into the logic around it.
    """
    return f"\n`ifdef __ICARUS__\n  initial {statement}\n`endif\n"


def _if_tied(tied: Mapping[str, int], value: str) -> str:
    checks = " && ".join(f"{pin} == {level}" for pin, level in tied.items())
    return f"{checks} ? {value} : 'bx" if tied else value


def _cell(uses: Sequence[Cell]) -> str:
    cell, *ties = uses
    names = [pin.name for pin in cell.inputs]
    if cell.kind in (Kind.LOGIC, Kind.TIE):
        body, value = "", cell.function
    elif cell.kind is Kind.CLOCK_GATE:
        body = f"reg held; always @* if (!{names[TRIGGER]}) held = {names[DATA]};"
        value = f"held & {names[TRIGGER]}"
    else:
        take = (
            f"@(posedge {names[TRIGGER]}) held <="
            if cell.kind is Kind.FLIP_FLOP
            else f"@* if ({'!' * cell.opens_low}{names[TRIGGER]}) held ="
        )
        body = f"reg held;{_at_power_up('held = $random;')}  always {take} {cell.function};"
        value = "held"
    ports = "".join(f"input {name}, " for name in (*names, *cell.tied))
    drive = f"assign {cell.output} = {_if_tied(cell.tied, value)};"
    ports += "".join(f"output {tie.output}, " for tie in ties)
    drive += "".join(f" assign {tie.output} = {tie.function};" for tie in ties)
    return f"module {cell.name}({ports}output {cell.output});\n  {body} {drive}\nendmodule\n"


def _macro(macro: Macro) -> str:
    """A read of a word that is being written gives its inverse, so that relying on one shows."""
    word, noise = f"[{macro.width - 1}:0]", f"{{{macro.width // 32 + 1}{{$random}}}}"
    ports = ", ".join(
        f"{'output' if name.endswith(DATA_OUT) else 'input'} [{pin.width - 1}:0] {name}"
        for name, pin in macro.pins.items()
    )
    fill = f"for (at = 0; at < {macro.depth}; at = at + 1) words[at] = {noise};"
    body = f"reg {word} words [0:{macro.depth - 1}]; integer at;{_at_power_up(fill)}"
    for port in macro.ports:
        held, stored = f"{port}held", f"words[{port}{ADDRESS}]"
        mask = port + MASK if macro.has_mask else f"~{macro.width}'b0"
        met = " || ".join(
            f"{other}{SELECT} && {other}{WRITE} && {other}{ADDRESS} == {port}{ADDRESS}"
            for other in macro.ports
        )
        body += f"""  reg {word} {held};{_at_power_up(f"{held} = {noise};")}\
  always @(posedge {port}{CLK}) if ({port}{SELECT}) begin
    if ({port}{WRITE}) {stored} <= {stored} & ~({mask}) | {port}{DATA_IN} & {mask};
    if ({port}{READ}) {held} <= {met} ? ~{stored} : {stored};
  end
  assign {port}{DATA_OUT} = {_if_tied(macro.tied, held)};
"""
    return f"module {macro.name}({ports});\n  {body}endmodule\n"
