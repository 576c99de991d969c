from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.stream import totals as model
from stochloc.hdl.stream.stores import WideStore
from stochloc.hdl.stream.totals import Step, Totals
from stochloc.sim.stream.cases import random_table
from tests.hdl.driver import drive, in_turn, shapes, stalls
from tests.hdl.stream.blocks import close_words, random_block, table_words


@shapes
@stalls
@pytest.mark.parametrize("changes", [{}, {"cycles": 3}, {"close_pairs": ()}, {"wide_pairs": ()}])
def test_totals_are_the_models_and_keep_their_tags(machine, changes, stall):
    machine, rng = replace(machine, **changes), np.random.default_rng(0)
    dut, heard, table = Totals(machine), random_block(machine, rng), random_table(machine, rng)
    lines = [
        {"line": n, "word": word, "step": Step(n % 5)} for n, word in enumerate(table_words(table))
    ]
    close = close_words(machine, heard)
    storing = max(len(close), machine.segments * WideStore.segment_cycles(machine))
    sends = [(dut.close, close), (dut.wide, in_turn(heard.wide, 0, 1, 2))]
    [frames] = drive(
        dut,
        [*sends, (dut.lines, lines, dut.full)],
        [(dut.totals, len(lines) * machine.frames)],
        stall=stall,
        cycles=storing + dut.delay_cycles(machine) + len(lines) * dut.line_cycles(machine, 0) + 1,
    )
    expected = model.Totals(machine, table.delays(machine)).run(heard)
    assert np.ravel([frame["bands"] for frame in frames]).tolist() == expected.ravel().tolist()
    assert [(frame["step"], frame["tag"]) for frame in frames] == [
        (line["step"], {"line": line["line"], **{k: line["word"][k] for k in ("discount", "last")}})
        for line in lines
        for _ in range(machine.frames)
    ]
