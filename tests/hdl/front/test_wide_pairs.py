from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.front import wide_pairs as model
from stochloc.hdl.front.wide_pairs import Coincidences, Contrast
from tests.hdl.driver import band_words, bands_of, drive, in_turn, shapes, stalls


def twice(counts):
    return in_turn(np.stack([counts, counts]), 1, 2, 0, 3)


def check(machine, samples, stall):
    dut, counts = Coincidences(machine), model.Coincidences(machine).run(samples)
    frames, clearing = samples.shape[2] // machine.frame_samples, counts[0].size
    cycles = frames * dut.cycles(machine) + len(counts) * dut.segment_cycles(machine)
    sends, takes = [(dut.bands, band_words(samples))], [(dut.counts, 2 * counts.size)]
    [words] = drive(dut, sends, takes, stall=stall, cycles=clearing + samples.size + cycles)
    assert words == twice(counts)
    assert counts.any()


@shapes
@stalls
def test_counts_are_the_models(machine, stall):
    check(machine, bands_of(machine, "alike", "talkers").samples, stall)


@shapes
@pytest.mark.parametrize("reach", [None, 23])
@pytest.mark.parametrize("late", [0, 1])
def test_the_greatest_peaks_neither_overflow_nor_run_late(machine, reach, late):
    """They fill each frame, or with `late` only its end."""
    machine = replace(machine, wide_reach=reach or machine.wide_reach)
    shape = machine.microphones, 2, machine.frames, machine.frame_samples
    samples = np.full(shape, 31, np.float32)
    samples[1] *= -1
    samples[..., : -late * model.most_peaks(machine)] = 0
    check(machine, samples.reshape(*shape[:2], -1), 0)


@shapes
@stalls
def test_contrast_is_the_models(machine, stall):
    dut, rng = Contrast(machine), np.random.default_rng(0)
    shape, most = (6, len(machine.wide_pairs), machine.wide_lags), machine.segment_frames * 98
    counts = rng.integers(-most // 4, most, shape) >> rng.integers(9, size=shape)
    counts[0], counts[1] = most, 0
    sends, takes = [(dut.counts, twice(counts))], [(dut.evidence, counts.size)]
    [evidence] = drive(dut, sends, takes, stall=stall, cycles=6 * dut.segment_cycles(machine))
    assert evidence == in_turn(model.contrast(machine, counts.astype(np.float32)), 0, 1, 2)
