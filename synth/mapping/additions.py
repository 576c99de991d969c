"""What the flow adds to a module between lowering and mapping: clock gates, and a reset's wires."""

from __future__ import annotations

from dataclasses import dataclass

from stochloc.hdl.verilog import CLOCK, RESET

from .clearing import CLEAR, add_clearing
from .clock_tree import WANTED, add_clock_tree
from .editing import Editor, Json


@dataclass(frozen=True, kw_only=True)
class Additions:
    """For the module `name`. Of it and its children, `askers` gain `WANTED`, and `cleared` `CLEAR`.

    With `drives_clear` it is the top, and makes `CLEAR` of its own reset.
    """

    name: str
    clock_gating: bool
    askers: tuple[str, ...]
    cleared: tuple[str, ...]
    drives_clear: bool

    def apply(self, modules: Json) -> None:
        """Change `modules`, in which all but `name` are empty shells."""
        editors = {name: Editor(modules[name]) for name in (self.name, *self.askers, *self.cleared)}
        module = editors[self.name]
        initial = module.take_initial_values()
        for name in self.cleared:
            editors[name].add_port(CLEAR, "input", editors[name].net())
        if self.clock_gating and CLOCK in module.ports:
            wanted = add_clock_tree(module, self.askers, initial)
            for name in self.askers:
                net = wanted if name == self.name else editors[name].net()
                editors[name].add_port(WANTED, "output", net)
        if self.drives_clear:
            clear = module.add_cell("$_NOT_", A=module.ports[RESET]["bits"][0])
            add_clearing(module, clear, initial, self.cleared)
        elif self.name in self.cleared:
            add_clearing(module, module.ports[CLEAR]["bits"][0], initial, self.cleared)
