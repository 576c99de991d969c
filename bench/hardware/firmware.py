"""The delivered C driver's rule for talkers, compiled and called from Python."""

from __future__ import annotations

import ctypes
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stochloc.api.wrappers import talker_rule
from stochloc.designs.stream import StreamDesign
from stochloc.golden.arrays import Ints
from stochloc.sim.stream.driver import c_driver

_PROGRAM = """
#include <string.h>
#include "driver.h"
static struct stochloc_stream_memory memory;
void forget(void) { memset(&memory, 0, sizeof memory); }
int talkers(const uint32_t *picks, uint32_t count, uint32_t dead,
            struct stochloc_stream_talker *out) {
    struct stochloc_stream_result result = {0};
    result.count = count, result.dead = dead;
    memcpy(result.picks, picks, count * sizeof *result.picks);
    return (int)stochloc_stream_talkers(&memory, &result, out);
}
"""
_STRICT = "-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"


class Firmware:
    """Builds in `folder`. It remembers the places of earlier blocks until told to `forget`."""

    def __init__(self, design: StreamDesign, folder: Path) -> None:
        header = c_driver(design.room, design.machine, design.table, "", talker_rule())
        (folder / "driver.h").write_text(header)
        (folder / "main.c").write_text(_PROGRAM)
        command = ["cc", *_STRICT, "-shared", "-fPIC", "-o", "main.so", "main.c"]
        subprocess.run(command, cwd=folder, check=True)
        self._library, self._most = ctypes.CDLL(str(folder / "main.so")), design.machine.max_talkers

    def forget(self) -> None:
        self._library.forget()

    def talkers(self, found: Sequence[Sequence[float]], dead: int = 0) -> Ints:
        """From a block's picks, a row for each talker: x, y and z in mm, azimuth and score."""
        picks, out = np.array(found, np.uint32), np.zeros((self._most, 5), np.int32)
        return out[: self._library.talkers(picks.ctypes, len(picks), dead, out.ctypes)]
