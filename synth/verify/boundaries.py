"""A fault on the boundary of every comparison: `<` made `<=`, `>=` made `>`, and the reverse."""

from __future__ import annotations

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from stochloc.eda.errors import CheckFailed
from stochloc.eda.tools import find_tool
from stochloc.hdl.verilog import Verilog
from stochloc.sim.build import build
from stochloc.sim.case import Case
from stochloc.sim.session import simulate

from .mutation import SELECT, Mutant, passes, survivors

# Amaranth gives every operator a statement of its own.
_COMPARISON = re.compile(r"^  assign (?P<net>.+?) = (?P<a>.+) (?P<op>[<>]=?) (?P<b>.+);$", re.M)
_MODULE = re.compile(r"^module \\?([^\s(]+).*?^endmodule", re.M | re.S)
_TEMPORARY = re.compile(r"\\\$\d+ ")
_OTHER = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}

# Registers, memories and submodules become ports, which leaves two copies of plain logic.
_PROOF = """
read_verilog -defer {files}; hierarchy -top {module}; proc -norom -noopt
delete t:$meminit*; memory_collect; rename -top before; cd before; rename -enumerate
expose -evert t:* t:$* %d t:$dff t:$mem_v2; setundef -zero; cd; copy before after
cd before; connect -set flip 1'0; cd; cd after; connect -set flip 1'1; cd
miter -equiv -flatten before after miter; hierarchy -top miter; opt -fast
tee -o verdict.txt sat -prove trigger 0 -timeout 20
"""


@dataclass(frozen=True)
class Boundaries:
    """A design with every boundary fault planted, and those faults by their standing.

    No input can show those that are `proven` or `argued` harmless. A check must catch the `open`.
    """

    mutated: Verilog
    proven: Sequence[Mutant]
    argued: Mapping[Mutant, str]
    open: Sequence[Mutant]


def sort_boundaries(verilog: Verilog, arguments: Mapping[str, Mapping[str, str]]) -> Boundaries:
    """`arguments` says, by module and by fault, why some that defy the proof are harmless."""
    mutated, mutants = plant_boundaries(verilog)
    proven = [mutant for mutant in mutants if is_harmless(verilog, mutant)]
    reasons = {m: arguments.get(m.module, {}).get(m.fault) for m in mutants if m not in proven}
    argued = {mutant: reason for mutant, reason in reasons.items() if reason}
    return Boundaries(mutated, proven, argued, [m for m in reasons if m not in argued])


def unseen(boundaries: Boundaries, case: Case) -> list[Mutant]:
    """The open faults on which `case` passes. It must also pass on all those called harmless."""
    harmless = together([*boundaries.proven, *boundaries.argued])
    program = build(boundaries.mutated, "verilator", count_reads=True)
    with simulate(program, case.bench, case.setup) as session:
        if not passes(case, session, harmless) and passes(case, session, 0):
            raise CheckFailed("a boundary that is called harmless changes an output")
    return list(survivors(case, boundaries.mutated, boundaries.open))


def plant_boundaries(verilog: Verilog) -> tuple[Verilog, list[Mutant]]:
    """`verilog` with a fault at each comparison, live while its bit of `mutsel` is set.

    A mutant's `number` is that bit, so any of them can be live together.
    """
    mutants: list[Mutant] = []
    for module in _MODULE.finditer(verilog.text):
        twins: Counter[str] = Counter()
        for comparison in _COMPARISON.finditer(module[0]):
            a, b = (_spelt_out(comparison[side], module[0]) for side in "ab")
            fault = f"{a} {comparison['op']} {b} made {_OTHER[comparison['op']]}"
            twins[fault] += 1
            fault += f" (number {twins[fault]})" * (twins[fault] > 1)
            mutants.append(Mutant(1 << len(mutants), module[1], fault))
    width = max(len(mutants), 1)
    # Named by its path, the new port reaches every module with no change to their own ports.
    mutated = _rewritten(verilog, lambda n, found: _either(found, f"{verilog.top}.{SELECT}[{n}]"))
    top = re.compile(rf"^(module {verilog.top}\()([^;]*;)", re.M)
    port = rf"\1{SELECT}, \2\n  input [{width - 1}:0] {SELECT};"
    files = {name: top.sub(port, text) for name, text in mutated.files.items()}
    return replace(verilog, files=files, inputs={**verilog.inputs, SELECT: width}), mutants


def together(mutants: Iterable[Mutant]) -> int:
    """The value of `mutsel` that makes all of `mutants` live."""
    return sum(mutant.number for mutant in mutants)


def is_harmless(verilog: Verilog, mutant: Mutant) -> bool:
    """Whether it is proven to change no output and no next state of its module, in any state.

    So it is with the comparison in a maximum: of two equal numbers, either will do.
    """

    def switch(number: int, found: re.Match[str]) -> str:
        return f"wire flip; {_either(found, 'flip')}" if 1 << number == mutant.number else found[0]

    with tempfile.TemporaryDirectory(prefix="stochloc-") as name:
        folder = Path(name)
        files = " ".join(_rewritten(verilog, switch).write(folder))
        (folder / "proof.ys").write_text(_PROOF.format(files=files, module=mutant.module))
        find_tool("yosys").run(["-q", "proof.ys"], log_file=folder / "yosys.log")
        return "no model found: SUCCESS" in (folder / "verdict.txt").read_text()


def _rewritten(verilog: Verilog, rewrite: Callable[[int, re.Match[str]], str]) -> Verilog:
    """`verilog` with each comparison's statement replaced by `rewrite(its number, it)`."""
    numbers = count()
    files = {
        name: _COMPARISON.sub(lambda found: rewrite(next(numbers), found), text)
        for name, text in verilog.files.items()
    }
    return replace(verilog, files=files)


def _either(comparison: re.Match[str], switch: str) -> str:
    net, a, op, b = comparison.groups()
    return f"  assign {net} = {switch} ? {a} {_OTHER[op]} {b} : {a} {op} {b};"


def _spelt_out(operand: str, module: str) -> str:
    """`operand` without Amaranth's numbered names, which change with any edit nearby."""

    def definition(temporary: re.Match[str]) -> str:
        found = re.search(rf"^  assign {re.escape(temporary[0])} = (.+);$", module, re.M)
        return found[1] if found else "_"

    operand = _TEMPORARY.sub("_", _TEMPORARY.sub(definition, operand))
    operand = re.sub(r"\\|\$signed|\$\d+", "", operand)
    operand = re.sub(r"\{.*?\}", lambda parts: max(re.findall(r"\w+", parts[0]), key=len), operand)
    return " ".join(re.sub(r"[()]| (?=\[)", "", operand).split())
