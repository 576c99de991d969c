"""Works out what a Liberty cell does, and which of its pins the flow connects."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

from .cells import MAX_INPUTS, Clear, Kind
from .logic import Function, read_function
from .syntax import Group

_CLOCK_GATES = ("latch_posedge", "latch_posedge_precontrol", "latch_posedge_postcontrol")


@dataclass(frozen=True)
class Role:
    """The fields are those of `Cell`. `derived` gives each pin that is no part of the state."""

    kind: Kind
    inputs: Sequence[str]
    output: str
    function: Function
    derived: Mapping[str, Function]
    tied: Mapping[str, int] = field(default_factory=dict)
    opens_low: bool = False
    clear: Clear | None = None

    def states(self, condition: Function) -> int:
        """The states in which `condition` holds, as a bit for each."""
        pins = [*self.inputs, self.output, *[""] * MAX_INPUTS][:MAX_INPUTS]
        return condition.given({**self.derived, **_levels(self.tied)}).truth(pins)


def roles_of(cell: Group) -> list[Role]:
    """What the flow can use the cell as. Only a tie has two uses, one for each output."""
    pins = cell.pins()
    inputs = sorted(name for name, pin in pins.items() if pin.text("direction") == "input")
    outputs = {name: pin for name, pin in pins.items() if pin.text("direction") == "output"}
    if not outputs or cell.all("bus") or any(pin.text("three_state") for pin in outputs.values()):
        return []
    if style := cell.text("clock_gating_integrated_cell"):
        return [_clock_gate(pins, inputs, next(iter(outputs)))] if style in _CLOCK_GATES else []
    if states := cell.all("ff", "latch"):
        return [role] if (role := _storage(states[0], inputs, outputs)) else []
    if (inputs and len(outputs) > 1) or len(inputs) > MAX_INPUTS:
        return []
    texts = {name: text for name, pin in outputs.items() if (text := pin.text("function"))}
    return [
        Role(Kind.LOGIC if inputs else Kind.TIE, inputs, output, function, {output: function})
        for output, text in texts.items()
        if (function := read_function(text)).pins == inputs
    ]


def _clock_gate(pins: Mapping[str, Group], inputs: Sequence[str], output: str) -> Role:
    enable, clock, *tests = (
        name
        for role in ("enable", "clock", "test")
        for name in inputs
        if pins[name].flag(f"clock_gate_{role}_pin")
    )
    function, tied = Function(enable) & Function(clock), dict.fromkeys(tests, 0)
    return Role(Kind.CLOCK_GATE, [enable, clock], output, function, {output: function}, tied)


def _storage(state: Group, inputs: Sequence[str], outputs: Mapping[str, Group]) -> Role | None:
    """A flip-flop or latch with data, a trigger, and at most a reset and a set.

    A flip-flop's reset, or else its set, becomes its third input. The rest are tied off.
    """
    kind = Kind.FLIP_FLOP if state.kind == "ff" else Kind.LATCH
    keys = ("next_state", "clocked_on") if kind is Kind.FLIP_FLOP else ("data_in", "enable")
    data, trigger, clear, preset = (
        read_function(state.text(key)) for key in (*keys, "clear", "preset")
    )
    used, forced = data.pins + trigger.pins, clear | preset
    if len(used) != 2 or sorted(used + forced.pins) != inputs:
        return None
    if kind is Kind.FLIP_FLOP and trigger.operands:
        return None
    levels = product((0, 1), repeat=len(forced.pins))
    ties = (dict(zip(forced.pins, each, strict=True)) for each in levels)
    tied = next(each for each in ties if not forced.given(_levels(each)).truth([]))

    def shown(held: Function) -> dict[str, Function]:
        names = dict(zip(state.names, (held, ~held), strict=False))
        return {name: read_function(p.text("function")).given(names) for name, p in outputs.items()}

    taken = shown(data)
    output = max(taken, key=lambda name: not taken[name].operands)
    derived = shown(Function(output) if taken[output] == data else ~Function(output))
    role = Role(kind, used, output, taken[output], derived, tied, bool(trigger.operands))
    if kind is Kind.LATCH or not forced.pins:
        return role
    pin = (clear.pins or preset.pins)[0]
    level = shown(Function("0" if clear.pins else "1"))[output].truth([])
    others = {name: each for name, each in tied.items() if name != pin}
    return replace(role, inputs=[*used, pin], tied=others, clear=Clear(1 - tied[pin], level))


def _levels(tied: Mapping[str, int]) -> dict[str, Function]:
    return {name: Function(str(level)) for name, level in tied.items()}
