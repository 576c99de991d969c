"""Zero-delay Verilog models of cells and macros, which Verilator and Icarus both run.

In Icarus, storage starts at X, and becomes X if its clock does. A model also gives X unless its
spare pins are tied off as they should be.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from ..library.cells import CLEAR, DATA, TRIGGER, Cell, Kind
from ..library.macros import ADDRESS, CLK, DATA_IN, DATA_OUT, MASK, READ, SELECT, WRITE, Macro


def models(cells: Iterable[Cell], macros: Iterable[Macro]) -> str:
    uses = defaultdict(list)
    for cell in cells:
        uses[cell.name].append(cell)
    return "".join([*map(_cell, uses.values()), *map(_macro, macros)])


def _if_tied(tied: Mapping[str, int], value: str) -> str:
    checks = " && ".join(f"{pin} == {level}" for pin, level in tied.items())
    return f"{checks} ? {value} : 'bx" if tied else value


def _latch(is_open: str, data: str) -> str:
    return f"always @* if ({is_open}) held = {data}; else if (({is_open}) !== 1'b0) held = 1'bx;"


def _flip_flop(cell: Cell) -> str:
    clock = cell.inputs[TRIGGER].name
    take = f"held <= {clock} === 1'b1 ? {cell.function} : 1'bx;"
    if not cell.clear:
        return f"always @(posedge {clock}) {take}"
    pin, (active, output) = cell.inputs[CLEAR].name, cell.clear
    events = f"posedge {clock}, {'posedge' if active else 'negedge'} {pin}"
    return f"always @({events}) if ({'' if active else '!'}{pin}) held <= {output}; else {take}"


def _cell(uses: Sequence[Cell]) -> str:
    cell, *ties = uses
    names = [pin.name for pin in cell.inputs]
    if cell.kind in (Kind.LOGIC, Kind.TIE):
        body, value = "", cell.function
    elif cell.kind is Kind.CLOCK_GATE:
        body = f"reg held; {_latch(f'!{names[TRIGGER]}', names[DATA])}"
        value = f"held & {names[TRIGGER]}"
    elif cell.kind is Kind.LATCH:
        body = f"reg held; {_latch('!' * cell.opens_low + names[TRIGGER], cell.function)}"
        value = "held"
    else:
        body, value = f"reg held; {_flip_flop(cell)}", "held"
    ports = "".join(f"input {name}, " for name in (*names, *cell.tied))
    drive = f"assign {cell.output} = {_if_tied(cell.tied, value)};"
    ports += "".join(f"output {tie.output}, " for tie in ties)
    drive += "".join(f" assign {tie.output} = {tie.function};" for tie in ties)
    return f"module {cell.name}({ports}output {cell.output});\n  {body} {drive}\nendmodule\n"


def _macro(macro: Macro) -> str:
    """A read of a word that is being written gives its inverse, so that relying on one shows."""
    word = f"[{macro.width - 1}:0]"
    ports = ", ".join(
        f"{'output' if name.endswith(DATA_OUT) else 'input'} [{pin.width - 1}:0] {name}"
        for name, pin in macro.pins.items()
    )
    body = f"reg {word} words [0:{macro.depth - 1}];\n"
    for port in macro.ports:
        held, stored = f"{port}held", f"words[{port}{ADDRESS}]"
        mask = port + MASK if macro.has_mask else f"~{macro.width}'b0"
        met = " || ".join(
            f"{other}{SELECT} && {other}{WRITE} && {other}{ADDRESS} == {port}{ADDRESS}"
            for other in macro.ports
        )
        controls = ", ".join(port + role for role in (CLK, SELECT, READ, WRITE))
        body += f"""  reg {word} {held};
  always @(posedge {port}{CLK}) if ({port}{SELECT} !== 1'b0) begin
    if ({port}{WRITE}) {stored} <= {stored} & ~({mask}) | {port}{DATA_IN} & {mask};
    if ({port}{READ}) {held} <= {met} ? ~{stored} : {stored};
    if (^{{{controls}}} === 1'bx) {{{held}, {stored}}} <= 'bx;
  end
  assign {port}{DATA_OUT} = {_if_tied(macro.tied, held)};
"""
    return f"module {macro.name}({ports});\n  {body}endmodule\n"
