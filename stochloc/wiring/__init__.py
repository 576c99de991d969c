"""Whether the channels are the microphones that the room file says they are.

`monitor` watches any recording blind; `spot` uses one talker at a known position.
"""

from .spot import WiringReport, check_wiring

__all__ = ["WiringReport", "check_wiring"]
