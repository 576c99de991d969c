"""Mutation testing: plant many faults in one build, and see which a check lets through."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

from stochloc.eda.cache import cached
from stochloc.eda.errors import CheckFailed, ToolError
from stochloc.eda.progress import log
from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import Verilog
from stochloc.sim.build import build
from stochloc.sim.case import Case
from stochloc.sim.session import Session, simulate

from .formal import Undecided, miter, prove

SELECT, _SELECT_BITS = "mutsel", 16
# The first steps of synthesis: fold constants, trim unused bits, and find the registers' enables
# and the memories' ports. A fault in what they remove would be no fault of the circuit.
_TIDY = (
    "opt -fine -mux_undef -nodffe -nosdff; opt -fine; memory_dff; "
    "opt -fine; wreduce; opt -fine; wreduce; opt_clean"
)
# With more memory than this, the prover reaches no verdict in any time worth waiting.
_PROVABLE_BITS = 4096
_PORT = re.compile(r"^  (input|output) (?:signed )?(?:\[(\d+):0\] )?(.+);", re.M)
_MODES = {"inv": "inverted", "const0": "stuck at 0", "const1": "stuck at 1"}


@dataclass(frozen=True)
class Mutant:
    """The fault that is live while the added input `mutsel` equals `number`."""

    number: int
    module: str
    fault: str


def plant(verilog: Verilog, count: int, seed: int = 1) -> tuple[Verilog, list[Mutant]]:
    """`verilog` with `count` faults, dealt out to its modules in turn. Clocks are left alone."""
    yosys = find_tool("yosys")
    read = f"read_verilog {' '.join(verilog.files)}; hierarchy -top {verilog.top}; proc; {_TIDY};"

    def build_mutants(folder: Path) -> None:
        def run(script: str) -> None:
            (folder / "script.ys").write_text(script.replace(";", "\n"))
            yosys.run(["-q", "script.ys"], log_file=folder / "yosys.log")

        verilog.write(folder)
        run(f"{read} write_json modules.json")
        design = json.loads((folder / "modules.json").read_text())["modules"]
        modules = sorted(design)
        lists = (
            f"mutate -list {count} -seed {seed} -o {n}.txt {m};" for n, m in enumerate(modules)
        )
        run(read + "".join(lists))
        offers = [_faults(folder / f"{n}.txt", design[m]) for n, m in enumerate(modules)]
        chosen = list(filter(None, chain(*zip_longest(*offers))))[:count]
        (folder / "faults.txt").write_text("\n".join(chosen))
        planted = (f"{c} -ctrl {SELECT} {_SELECT_BITS} {n};" for n, c in enumerate(chosen, 1))
        run(f"{read} {''.join(planted)} opt_clean; write_verilog -noattr -noparallelcase mutants.v")

    key = [yosys.version, verilog.text, f"{count} {seed}", Path(__file__).read_text()]
    folder = cached("mutants", key, build_mutants)
    mutated = replace(
        verilog,
        files={"mutants.v": (folder / "mutants.v").read_text()},
        inputs={**verilog.inputs, SELECT: _SELECT_BITS},
    )
    commands = (folder / "faults.txt").read_text().splitlines()
    return mutated, [_mutant(number, command) for number, command in enumerate(commands, 1)]


def _faults(listing: Path, module: dict[str, Any]) -> list[str]:
    commands = (re.sub(r" -src \S+", "", line) for line in listing.read_text().splitlines())
    no_logic = re.compile(r"-port \S*(?i:clk) ")
    logic = dict.fromkeys(command for command in commands if not no_logic.search(command))
    read = {bit for port in module["ports"].values() for bit in port["bits"]}
    for cell in module["cells"].values():
        inputs = (port for port, way in cell["port_directions"].items() if way == "input")
        read.update(*(cell["connections"][port] for port in inputs))
    return [command for command in logic if _is_fault(_options(command), module["cells"], read)]


def _is_fault(option: dict[str, str], cells: dict[str, Any], read: set[int | str]) -> bool:
    """False for a ROM's contents, a pin that feeds no net in `read`, or a change that is none."""
    cell, port, bit = cells[option["-cell"]], option["-port"], int(option["-portbit"])
    pins, mode = cell["connections"][port], option["-mode"]
    pin = pins[bit]
    fed = cell["connections"]["Y"][bit] if cell["type"] == "$mux" and port != "S" else pin
    if pin == "x" or fed not in read or cell["type"].startswith("$meminit"):
        return False
    if mode.startswith("cnot"):
        return bool(pins[int(option["-ctrlbit"])] != {"cnot0": "1", "cnot1": "0"}[mode])
    return mode != f"const{pin}"


def _options(command: str) -> dict[str, str]:
    words = command.split()[1:]
    return dict(zip(words[::2], words[1::2], strict=True))


def _mutant(number: int, command: str) -> Mutant:
    option = _options(command)
    cell = re.sub(r"\$[^$]*\.v:.*", "", option["-cell"])
    wire = f" ({option['-wire']}[{option['-wirebit']}])" if "-wire" in option else ""
    mode = _MODES.get(option["-mode"]) or f"flipped by bit {option['-ctrlbit']}"
    fault = f"{cell} pin {option['-port']}[{option['-portbit']}]{wire} {mode}"
    return Mutant(number, option["-module"], fault)


def survivors(case: Case, mutated: Verilog, mutants: Sequence[Mutant]) -> Iterator[Mutant]:
    """The mutants on which every job of `case` passes. With no fault live, they must pass."""
    program, waiting = build(mutated, "verilator", count_reads=True), list(reversed(mutants))
    with simulate(program, case.bench, case.setup) as session:
        case.play(session, {SELECT: 0})
    while waiting:
        before = len(waiting)
        try:
            with simulate(program, case.bench, case.setup) as session:
                # What one mutant leaves behind must not be what fails the next.
                while waiting and passes(replace(case, jobs=case.jobs[:1]), session, 0):
                    mutant = waiting.pop()
                    log.info("mutant %d of %d", len(mutants) - len(waiting), len(mutants))
                    if passes(case, session, mutant.number):
                        yield mutant
        except ToolError:
            # A fault that stops the bench outright has not got past it.
            log.info("starting the simulator again")
        if len(waiting) == before:
            raise ToolError("the check fails with no fault live")


def passes(case: Case, session: Session, number: int) -> bool:
    """Whether every job of `case` passes with `mutsel` at `number`."""
    try:
        case.play(session, {SELECT: number})
    except CheckFailed:
        return False
    return True


def explain(mutated: Verilog, mutant: Mutant, seconds: int = 5) -> str:
    """Why `mutant` survived: by a proof, either no bench could see it or this one has a gap.

    A design too large for the prover is tried on the mutant's module alone, briefly.
    """
    whole = _memory_bits(mutated.text) <= _PROVABLE_BITS
    part = mutated if whole else _alone(mutated, mutant.module)
    if _memory_bits(part.text) > _PROVABLE_BITS:
        return "open: its module holds too much memory for the prover"
    seconds = seconds if whole else 2
    try:
        cycle = prove(miter(part, SELECT, 0, mutant.number), seconds=seconds)
    except Undecided:
        return f"open: the prover found no input that shows it in {seconds} s, nor a proof"
    if cycle is None:
        return "harmless: proven to change no output, for any inputs"
    if whole:
        return f"not seen: some input changes an output on cycle {cycle}"
    return "open: its module alone can show it, given inputs that the design may never produce"


def _memory_bits(text: str) -> int:
    shapes = re.findall(r"^ *reg (?:\[(\d+):0\] )?\S+ +\[(\d+):0\];", text, re.M)
    return sum((int(top or 0) + 1) * (int(last) + 1) for top, last in shapes)


def _alone(mutated: Verilog, module: str) -> Verilog:
    """`module` and those under it, behind a clocked top whose ports have plain names."""
    texts = re.findall(r"^(module \\?([^\s(]+).*?^endmodule)", mutated.text, re.M | re.S)
    bodies = {name: text for text, name in texts}
    kept = [module]
    for parent in kept:
        used = re.findall(r"^  \\?(\S+) +\S+ +\($", bodies[parent], re.M)
        kept += [name for name in dict.fromkeys(used) if name in bodies and name not in kept]
    widths: dict[str, dict[str, int]] = {"input": {}, "output": {}}
    declared, joined = ["input clk"], []
    ports = _PORT.findall(bodies[module])
    for number, (direction, top, port) in enumerate(ports):
        name = port if port in ("clk", SELECT) else f"port{number}"
        joined.append(f".{port}({name})")
        if name != "clk":
            widths[direction][name] = int(top or 0) + 1
            declared.append(f"{direction} [{top or 0}:0] {name}")
    shell = f"module alone({', '.join(declared)}); \\{module} part({', '.join(joined)}); endmodule"
    text = "\n".join([shell, *(bodies[name] for name in kept)])
    return Verilog("alone", {"alone.v": text}, widths["input"], widths["output"])
