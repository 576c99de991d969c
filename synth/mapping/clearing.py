"""Gives each flip-flop its initial value on the chip's reset, through its asynchronous pin.

Silicon starts at random, which a four-state simulator shows as X. A synchronous reset does not
reliably end that X: mapping folds the reset into other logic, and the gate that would let the
clock in depends on the flip-flop itself. Data registers have no reset at all.
"""

from __future__ import annotations

from collections.abc import Container, Mapping

from stochloc.hdl.verilog import RESET

from .editing import Bit, Editor

#: The input by which the top module's reset reaches the modules below it. It is active low.
CLEAR = f"{RESET}_async_n"


def add_clearing(
    module: Editor, clear: Bit, initial: Mapping[Bit, str], children: Container[str]
) -> None:
    """Connect the net `clear` to the flip-flops with an `initial` value, and to the `children`."""
    for cell in module.cells.values():
        pins = cell["connections"]
        if cell["type"] in children:
            pins[CLEAR] = [clear]
        elif cell["type"] in ("$_DFF_P_", "$_DFFE_PP_") and (value := initial.get(pins["Q"][0])):
            cell["type"] = f"$_DFFE_PN{value}P_" if "E" in pins else f"$_DFF_PN{value}_"
            pins["R"] = [clear]
