import numpy as np

from stochloc.golden.front.parameters import BANDS
from stochloc.golden.front.wide_pairs import highest
from stochloc.hdl.stream.stores import CloseStore, WideStore, wide_lanes
from stochloc.sim.stream.cases import random_table
from tests.hdl.driver import drive, in_turn, shapes, stalls
from tests.hdl.stream.blocks import close_words, random_block, table_words


@shapes
@stalls
def test_the_close_store_answers_with_each_frame_at_each_pairs_delay(machine, stall):
    dut, rng, pairs = CloseStore(machine), np.random.default_rng(0), len(machine.close_pairs)
    heard, lines = random_block(machine, rng), rng.integers(machine.delays, size=(12, pairs))
    words, answers = close_words(machine, heard), len(lines) * machine.frames
    cycles = len(words) + answers + len(lines) * dut.line_cycles(machine)
    sends = [(dut.evidence, words), (dut.lines, lines.tolist(), dut.full)]
    [found] = drive(dut, sends, [(dut.answers, answers)], stall=stall, cycles=cycles)
    expected = heard.close[np.arange(pairs), lines].reshape(len(lines), pairs, -1, BANDS)
    assert np.ravel(found).tolist() == in_turn(expected, 0, 2, 1, 3)


@shapes
@stalls
def test_the_wide_store_answers_with_the_highest_evidence_in_each_span(machine, stall):
    dut, rng = WideStore(machine), np.random.default_rng(0)
    wide, table = random_block(machine, rng).wide, random_table(machine, rng)
    answers = len(table) * machine.segments // wide_lanes(machine)
    cycles = machine.segments * dut.segment_cycles(machine) + answers * dut.part_cycles(machine)
    sends = [(dut.evidence, in_turn(wide, 0, 1, 2)), (dut.lines, table_words(table), dut.full)]
    [found] = drive(dut, sends, [(dut.answers, answers)], stall=stall, cycles=cycles)
    lags = table.delays(machine).wide(machine.wide_pairs) + machine.wide_reach
    expected = sum(highest(wide[:, pair], each, table.spans) for pair, each in enumerate(lags))
    assert np.ravel(found).tolist() == in_turn(expected, 0, 1)
