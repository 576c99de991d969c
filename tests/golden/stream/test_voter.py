from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.front.front_end import FrontEnd, digitised
from stochloc.golden.matrix.draws import tie_keys
from stochloc.golden.matrix.model import run_block, winners
from stochloc.golden.matrix.results import Load, Marks
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream import products
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import make_table, parameters_for
from tests.talking import COMPACT, SPREAD, talking

ROOMS = {"pairs": PAPER_ROOM, "compact": COMPACT, "spread": SPREAD}


def block(room, exact=False, **settings):
    machine = parameters_for(room, settings)
    [samples] = digitised([talking((1.7, 4.9), (4.6, 2.1), room=room, rt60=0.2)])
    chip = Chip(machine, make_table(room, machine), exact=exact)
    return chip, chip.fuse(FrontEnd(machine).hear(samples))


def test_a_shortfall_is_a_pairs_highest_evidence_less_that_at_the_lines_delay():
    chip, (heard, *_) = block(PAPER_ROOM)
    machine, short = chip.machine, chip.voter.shortfalls(heard)
    delays = chip.table.delays(machine)
    for frame, line in np.random.default_rng(0).integers([100, 1024], size=(50, 2)):
        close, wide = heard.close[..., frame], heard.wide[frame // 10]
        rows = delays.close(machine.close_pairs)[:, line] + machine.close_reach
        lags = delays.wide(machine.wide_pairs)[:, line] + machine.wide_reach
        near = np.abs(np.arange(machine.wide_lags) - lags[:, None]) <= delays.spans[line]
        due = np.r_[close.max(1) - close[[0, 1], rows], wide.max(1) - (wide * near).max(1)]
        assert short[frame, line].tolist() == due.tolist()


@pytest.mark.parametrize("arithmetic", ["log", "stochastic"])
@pytest.mark.parametrize("name", ROOMS)
def test_the_compiled_votes_are_the_winners_of_the_plain_counts(name, arithmetic):
    chip, working = block(ROOMS[name], arithmetic=arithmetic)
    counts, cast = chip.voter.counts(working.heard), working.cast
    assert len(cast.frames) > len(counts) / 4
    assert (
        cast.lines.tolist() == winners(counts, tie_keys(chip.machine.matrix))[cast.frames].tolist()
    )
    worths = cast.weights / products.strengths(chip.machine)[counts.max(axis=1)[cast.frames]]
    assert set(worths) <= set(range(1, 16))


def test_the_stochastic_chip_is_the_papers_matrix_with_a_column_for_each_pair():
    chip, working = block(PAPER_ROOM, arithmetic="stochastic", seed=3)
    machine, short = chip.machine, chip.voter.shortfalls(working.heard).astype(int)
    levels = products.levels(machine)[np.arange(len(machine.pairs)), short].astype(np.uint16)
    votes = run_block(machine.matrix, Load(levels, Marks.even(len(levels))))
    assert np.array_equal(votes.counts, chip.voter.counts(working.heard))
    assert np.array_equal(votes.lines[working.cast.frames], working.cast.lines)


def test_longer_bit_streams_come_closer_to_the_exact_product():
    def counts(cycles, exact):
        chip, working = block(PAPER_ROOM, exact, arithmetic="stochastic", cycles=cycles)
        return chip.voter.counts(working.heard) / cycles

    short, long = (np.abs(counts(n, False) - counts(n, True)).mean() for n in (8, 64))
    assert long < short / 2


@pytest.mark.parametrize("duty", [0.25, 0.5])
def test_no_more_than_about_the_duty_of_the_frames_are_live(duty):
    _, working = block(PAPER_ROOM, duty=duty)
    peaks, live = working.heard.levels.peaks, working.marks.live
    assert live.mean() == pytest.approx(duty, abs=0.1)
    assert peaks[live].mean() > 1.5 * peaks[~live].mean()


def test_a_full_bank_drops_the_later_votes():
    chip, working = block(PAPER_ROOM)
    chip.machine = replace(chip.machine, duty=0.1)
    fused = chip.fuse(working.heard)
    assert len(fused.cast.frames) > len(fused.kept.frames) == chip.machine.most_votes
    assert fused.bank.totals.sum() == fused.cast.weights[: chip.machine.most_votes].sum()
