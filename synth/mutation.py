"""Mutation testing: plant many faults in one build, and see which the bench lets through."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from pathlib import Path

from stochloc.eda.cache import cached
from stochloc.eda.errors import CheckFailed, ToolError
from stochloc.eda.progress import log
from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import Verilog
from stochloc.sim.build import build
from stochloc.sim.case import Case
from stochloc.sim.session import Session, simulate

from .formal import Undecided, miter, prove

_SELECT, _SELECT_BITS = "mutsel", 16
# Folds constants and trims unused bits, where a fault would be no fault, but brings in no X.
_FOLD = "opt -fine -keepdc -nodffe -nosdff"
_TIDY = f"{_FOLD}; wreduce -keepdc; opt_clean; wreduce -keepdc; {_FOLD}"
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
        modules = sorted(json.loads((folder / "modules.json").read_text())["modules"])
        lists = (
            f"mutate -list {count} -seed {seed} -o {n}.txt {m};" for n, m in enumerate(modules)
        )
        run(read + "".join(lists))
        offers = [_faults(folder / f"{n}.txt") for n in range(len(modules))]
        chosen = list(filter(None, chain(*zip_longest(*offers))))[:count]
        (folder / "faults.txt").write_text("\n".join(chosen))
        planted = (f"{c} -ctrl {_SELECT} {_SELECT_BITS} {n};" for n, c in enumerate(chosen, 1))
        run(f"{read} {''.join(planted)} opt_clean; write_verilog -noattr -noparallelcase mutants.v")

    key = [yosys.version, verilog.text, f"{count} {seed}", Path(__file__).read_text()]
    folder = cached("mutants", key, build_mutants)
    mutated = replace(
        verilog,
        files={"mutants.v": (folder / "mutants.v").read_text()},
        inputs={**verilog.inputs, _SELECT: _SELECT_BITS},
    )
    commands = (folder / "faults.txt").read_text().splitlines()
    return mutated, [_mutant(number, command) for number, command in enumerate(commands, 1)]


def _faults(listing: Path) -> list[str]:
    commands = (re.sub(r" -src \S+", "", line) for line in listing.read_text().splitlines())
    no_logic = re.compile(r"-port \S*(?i:clk) |-cell \$meminit")
    return list(dict.fromkeys(command for command in commands if not no_logic.search(command)))


def _mutant(number: int, command: str) -> Mutant:
    words = command.split()[1:]
    option = dict(zip(words[::2], words[1::2], strict=True))
    cell = re.sub(r"\$[^$]*\.v:.*", "", option["-cell"])
    wire = f" ({option['-wire']}[{option['-wirebit']}])" if "-wire" in option else ""
    mode = _MODES.get(option["-mode"]) or f"flipped by bit {option['-ctrlbit']}"
    fault = f"{cell} pin {option['-port']}[{option['-portbit']}]{wire} {mode}"
    return Mutant(number, option["-module"], fault)


def survivors(case: Case, mutated: Verilog, mutants: list[Mutant]) -> Iterator[Mutant]:
    """The mutants on which every job of `case` passes. With no fault live, they must pass."""
    program, waiting = build(mutated, "verilator"), mutants[::-1]
    with simulate(program, case.bench, case.setup) as session:
        case.play(session, {_SELECT: 0})
    while waiting:
        before = len(waiting)
        try:
            with simulate(program, case.bench, case.setup) as session:
                # What one mutant leaves behind must not be what fails the next.
                while waiting and _passes(replace(case, jobs=case.jobs[:1]), session, 0):
                    mutant = waiting.pop()
                    log.info("mutant %d of %d", mutant.number, len(mutants))
                    if _passes(case, session, mutant.number):
                        yield mutant
        except ToolError:
            # A fault that stops the bench outright has not got past it.
            log.info("starting the simulator again")
        if len(waiting) == before:
            raise ToolError("the bench fails with no fault live")


def _passes(case: Case, session: Session, number: int) -> bool:
    try:
        case.play(session, {_SELECT: number})
    except CheckFailed:
        return False
    return True


def explain(mutated: Verilog, mutant: Mutant, seconds: int = 20) -> str:
    """Why `mutant` survived: by a proof, either no bench could see it or this one has a gap."""
    try:
        cycle = prove(miter(mutated, _SELECT, 0, mutant.number), seconds=seconds)
    except Undecided:
        return f"open: the prover found no input that shows it in {seconds} s, nor a proof"
    if cycle is None:
        return "harmless: proven to change no output, for any inputs"
    return f"not seen: some input changes an output on cycle {cycle}"
