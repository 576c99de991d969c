from dataclasses import replace

import numpy as np

from stochloc.hdl.front.peaks import Sweeper
from tests.hdl.driver import SHAPES, band_words, decoded, drive, stalls


@stalls
def test_peaks_meet_once_within_reach_and_never_across_bands(stall):
    machine = replace(SHAPES["stressed"], segments=1)
    dut, reach, (first, second) = Sweeper(machine), machine.wide_reach, machine.wide_pairs[0]
    samples = np.zeros((machine.microphones, 2, machine.segment_frames * machine.frame_samples))
    samples[first, 0, [3, 4, 20]] = 31, -7, 11
    samples[second, 0, [4, 4 + reach]] = -15, 19
    samples[second, 1, 5] = 31
    sends, takes = [(dut.bands, band_words(samples))], [(dut.meetings, 4), (dut.ends, 1)]
    cycles = samples.size + dut.cycles(machine, 1)
    meetings, _ = drive(dut, sends, takes, stall=stall, cycles=cycles)
    found = [(each["lag"] - reach, *decoded([each["later"], each["earlier"]])) for each in meetings]
    assert sorted(found) == [(-reach, 4, -1), (-1, -3, 7), (0, -3, -1), (1, 2, 4)]
