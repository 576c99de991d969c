from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.stream import gate as model
from stochloc.hdl.stream.gate import Gate
from stochloc.sim.stream.cases import STRESSED
from tests.hdl.driver import drive, stalls
from tests.hdl.stream.blocks import random_block


@stalls
@pytest.mark.parametrize("changes", [{"duty": 1.0}, {"duty": 0.3}, {"close_pairs": ()}], ids=str)
def test_marks_are_the_models(changes, stall):
    machine = replace(STRESSED, frames=60, segments=20, **changes)
    dut, levels = Gate(machine), random_block(machine, np.random.default_rng(0)).levels
    due = model.Gate(machine).run(levels)
    heard = np.int_([levels.peaks, levels.loudness]).T.tolist()
    sends = [(dut.levels, [{"peaks": peaks, "level": level} for peaks, level in heard])]
    takes = [(dut.marks, len(due.live)), (dut.wanted, len(due.live) * bool(machine.close_pairs))]
    marks, wanted = drive(dut, sends, takes, stall=stall, cycles=len(heard) * dut.CYCLES)
    assert [mark["grade"] for mark in marks] == ((due.grades + 1) * due.live).tolist()
    highest = levels.loudness.reshape(len(marks), -1).max(axis=1)
    assert [mark["level"] for mark in marks] == highest.tolist()
    assert wanted == due.live.tolist()[: len(wanted)]
