"""Chooses the macros that hold a memory, or flip-flops if those take less area."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..library.cells import Kind, Library
from ..library.macros import Macro
from .ram import Ram

_FOLDS = (1, 2, 4, 8, 16, 32, 64)
#: Folding can save a little area for much energy. This trades 1% of area for 2% of a read's energy,
#: or for 1% in a busy memory.
_ENERGY_WEIGHT, _BUSY_WEIGHT = 0.5, 1


@dataclass(frozen=True)
class Bank:
    """`rows` rows of a memory, across `macros` side by side."""

    rows: int
    macros: tuple[Macro, ...]

    @property
    def area_um2(self) -> float:
        return sum(macro.area_um2 for macro in self.macros)


@dataclass(frozen=True)
class Tiling:
    """A row holds `fold` words. The banks follow each other, deepest first, in each of `copies`."""

    fold: int
    banks: tuple[Bank, ...]
    copies: int

    @property
    def macros(self) -> list[Macro]:
        return [macro for bank in self.banks for macro in bank.macros] * self.copies

    @property
    def read_energy(self) -> float:
        """The mean over its rows: only one bank is read."""
        total = sum(bank.rows * macro.read_energy for bank in self.banks for macro in bank.macros)
        return total / sum(bank.rows for bank in self.banks)


def choose_tiling(ram: Ram, library: Library) -> Tiling | None:
    """The smallest tiling, with some weight on its energy; None if flip-flops are smaller."""
    fill, reads = library.assumptions.fill, len(ram.collisions)
    logic = (cell for cell in library.find(Kind.LOGIC) if len(cell.inputs) > 1)
    # To choose a bit takes about four inputs of gates: two of an AND, and two in a tree of ORs.
    choice = 4 * min(cell.area_um2 / len(cell.inputs) for cell in logic) / fill
    flip_flop = library.flip_flop.area_um2 / fill

    def area(tiling: Tiling) -> float:
        choices = reads * ram.width * (tiling.fold * len(tiling.banks) - 1)
        return sum(macro.area_um2 for macro in tiling.macros) + choices * choice

    tilings = next(filter(None, ([*_tilings(ram, some)] for some in _offers(ram, library))))
    weight = _BUSY_WEIGHT if ram.is_busy else _ENERGY_WEIGHT
    best = min(tilings, key=lambda tiling: area(tiling) * tiling.read_energy**weight)
    # Each word has a clock gate, and each read port a register. Each port decodes each word.
    flip_flops = (ram.depth + reads) * ram.width + ram.depth
    gates = ram.depth * (reads * ram.width + 2 * (1 + reads)) + math.isqrt(ram.depth) * ram.width
    return best if area(best) < flip_flops * flip_flop + gates * choice else None


def _offers(ram: Ram, library: Library) -> Iterator[Sequence[Macro]]:
    """The macros to try, from the most real: the library's own, stand-ins for those whose pins are
    not known, either with a second port, and last one of just the right size.
    """
    yield [macro for macro in library.macros if not macro.assumed]
    yield library.macros
    yield [library.assumptions.with_two_ports(macro) for macro in library.macros]
    yield [library.assumptions.macro(ram.depth, ram.width, 1 + bool(ram.apart))]


def _tilings(ram: Ram, macros: Sequence[Macro]) -> Iterator[Tiling]:
    # Two ports could meet in one row of a folded memory, though at different words.
    for fold in _FOLDS[:1] if ram.apart else _FOLDS:
        masked = fold > 1 or any(ram.lanes)
        able = [m for m in macros if len(m.ports) > bool(ram.apart) and m.has_mask >= masked]
        banks = [_bank(rows, ram.width * fold, able) for rows in {macro.depth for macro in able}]
        # Shallower macros take more area, and less energy.
        for most in sorted({bank.rows for bank in banks}):
            some = [bank for bank in banks if bank.rows <= most]
            chosen = _cover(math.ceil(ram.depth / fold), [(b.rows, b.area_um2) for b in some])
            deepest = sorted((some[at] for at in chosen), key=lambda bank: -bank.rows)
            yield Tiling(fold, tuple(deepest), max(len(ram.apart), 1))


def _bank(rows: int, width: int, macros: Sequence[Macro]) -> Bank:
    deep = [macro for macro in macros if macro.depth >= rows]
    return Bank(
        rows, tuple(deep[at] for at in _cover(width, [(m.width, m.area_um2) for m in deep]))
    )


def _cover(length: int, pieces: Sequence[tuple[int, float]]) -> list[int]:
    """The places of the pieces, each a size and a cost, that cover `length` most cheaply."""
    step = math.gcd(*(size for size, _ in pieces))
    best: list[tuple[float, list[int]]] = [(0, [])]
    for covered in range(1, math.ceil(length / step) + 1):
        rests = (best[max(covered - size // step, 0)] for size, _ in pieces)
        best.append(
            min((cost + pieces[at][1], [*rest, at]) for at, (cost, rest) in enumerate(rests))
        )
    return best[-1][1]
