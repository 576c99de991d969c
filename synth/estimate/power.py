"""Turns what the simulation counted into energy, with the library's tables."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stochloc.golden.arrays import Floats

from ..library.cells import MAX_INPUTS, STATES, Cell, Kind, toggle_energy
from ..mapping.netlist import Module, by_cell, of_kind
from .circuit import Circuit, macro_pins
from .timing import Buffer, PartTiming


@dataclass(frozen=True)
class PowerModel:
    """One module of `circuit`. `duty`, shape (nets,), is the share of the time that each is high.

    A cell's states are weighted by its pins' duties, as if the pins were independent.
    """

    circuit: Circuit
    module: Module
    timing: PartTiming
    buffer: Buffer
    duty: Floats

    def leakage(self) -> float:
        """Of one instance's cells and buffers, in watts."""
        cells = by_cell(self.module, self.circuit.library)
        own = sum((self._chances(cell, nets) @ cell.leakage).sum() for cell, nets in cells)
        return float(own + self.timing.buffers.sum() * self.buffer.cell.leakage.mean())

    def dynamic_energy(self, toggles: Floats) -> dict[str, float]:
        """The joules that `toggles`, shape (nets,), cost.

        `switching` charges pins and `wires` charges wires, ½CV² a toggle, and `internal` is spent
        inside cells. `clock` is all three for clocks and their gates, which are not counted again.
        """
        library = self.circuit.library
        per_farad = toggles * library.voltage**2 / 2
        by_kind = {
            "switching": per_farad * self.timing.pins,
            "wires": per_farad * self.timing.wires,
            "internal": self._internal(toggles),
        }
        is_clock = self.module.is_clock | of_kind(self.module.driver, library, Kind.LATCH)
        clock = sum(float(joules[is_clock].sum()) for joules in by_kind.values())
        data = {kind: float(joules[~is_clock].sum()) for kind, joules in by_kind.items()}
        return data | {"clock": clock}

    def _internal(self, toggles: Floats) -> Floats:
        timing = self.timing
        internal = toggles * timing.buffers * self.buffer.energy
        for macro, name, nets in macro_pins(self.module, self.circuit.macros):
            np.add.at(internal, nets, toggles[nets] * macro.pins[name].energy)
        for cell, outputs in by_cell(self.module, self.circuit.library):
            chances, load = self._chances(cell, outputs), timing.load[outputs]
            # Which input moved the output is not recorded. Each takes a share of the output's
            # toggles: its own toggles, times the chance that the other inputs let one through.
            causes, costs = np.zeros((2, len(outputs)))
            for at, pin in enumerate(cell.inputs):
                nets = self.module.fanin[outputs, at]
                own = toggle_energy(pin.own_energy, chances, timing.slew[nets], load)
                np.add.at(internal, nets, toggles[nets] * own)
                passing = chances * cell.passes(at) * toggles[nets, None]
                causes += passing.sum(axis=1)
                costs += toggle_energy(pin.output_energy, passing, timing.slew[nets], load)
            internal[outputs] += toggles[outputs] * costs / np.where(causes > 0, causes, 1)
        return internal

    def _chances(self, cell: Cell, outputs: NDArray[np.intp]) -> Floats:
        """Of each state, for the cells that drive `outputs`, shape (cells, states)."""
        nets = self.module.fanin[outputs]
        if cell.kind in (Kind.FLIP_FLOP, Kind.LATCH):
            nets[:, len(cell.inputs)] = outputs
        chances = np.ones((len(outputs), len(STATES)))
        for at in range(MAX_INPUTS):
            duty = self.duty[nets[:, at], None]
            chances *= np.where(STATES >> at & 1, duty, 1 - duty)
        return chances
