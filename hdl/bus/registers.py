"""The one register map, from which the RTL, the C header and the data sheet are all made."""

from __future__ import annotations

from dataclasses import dataclass

from stochloc.golden.errors import InputError
from stochloc.golden.stream.packets import HEADER, LEVEL, PICK, QUIET, Layout
from stochloc.golden.stream.parameters import StreamParameters

ADDRESS_BITS, DATA_BITS = 12, 32
WORD_BYTES = DATA_BITS // 8
#: "STL1", in ASCII. The digit is the version of this map.
IDENTITY = 0x53544C31

_EVENTS: Layout = {"result": 1, "missed": 1}


@dataclass(frozen=True)
class Register:
    """A word at the byte `offset`, or a row of `count` of them. `access` has "r", "w" or both."""

    offset: int
    access: str
    fields: Layout
    meaning: str
    count: int | None = None

    @property
    def offsets(self) -> range:
        return range(self.offset, self.offset + WORD_BYTES * (self.count or 1), WORD_BYTES)


def register_map(machine: StreamParameters) -> dict[str, Register]:
    """By name. The offsets are the same on every chip; only the rows' lengths differ."""
    if machine.bank:
        raise InputError("the registers hold no votes; leave out the setting bank, or the wrapper")
    talkers, microphones = machine.max_talkers, machine.microphones
    return {
        "id": Register(0x00, "r", {"id": 32}, f"Always 0x{IDENTITY:08X}"),
        "control": Register(
            0x04, "rw", {"talkers": 4}, "0 counts the talkers; any other value asks for that many"
        ),
        "restart": Register(
            0x08,
            "w",
            {"restart": 1},
            "1 resets the core, drops its results and ends any upload. The table stays",
        ),
        "events": Register(
            0x0C,
            "rw",
            _EVENTS,
            "`result`: a block has ended. `missed`: one ended while `result` was still set. "
            "Write 1 to clear a bit",
        ),
        "irq_enable": Register(0x10, "rw", _EVENTS, "The events that hold `irq` high"),
        "table_status": Register(0x14, "r", {"ready": 1}, "`TABLE` can take a byte"),
        "table": Register(
            0x18,
            "w",
            {"byte": 8, "last": 1},
            "The next byte of a geometry table. It is refused unless `ready`",
        ),
        "blocks": Register(0x1C, "r", {"blocks": 32}, "The results since a reset or a restart"),
        "result": Register(0x20, "r", HEADER, "The header of the latest result"),
        "line": Register(0x40, "r", {"line": PICK["line"]}, "Each pick's line", talkers),
        "score": Register(0x80, "r", {"score": PICK["score"]}, "Each pick's score", talkers),
        "quiet": Register(0xC0, "r", QUIET, "Each score's part from quiet frames", talkers),
        "level": Register(0x100, "r", LEVEL, "Each microphone's level", microphones),
    }
