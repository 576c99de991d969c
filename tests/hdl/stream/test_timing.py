from dataclasses import replace

import pytest

from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.geometry import parameters_for
from stochloc.hdl.stream import timing

PAPER = parameters_for(PAPER_ROOM, {})


def test_the_default_clock_hides_the_search_so_the_buffer_fits_one_ram():
    assert timing.frames_ahead(PAPER) <= PAPER.segment_frames
    assert timing.buffer_instants(PAPER) * PAPER.microphones <= 256


def test_a_search_that_outlasts_a_segment_needs_more_buffer_and_a_faster_clock_less():
    slow, fast = (replace(PAPER, lines=2048, clock_hz=hz) for hz in (10_000_000, 50_000_000))
    assert timing.buffer_instants(fast) < PAPER.frame_samples < timing.buffer_instants(slow)
    assert timing.frames_ahead(fast) < timing.frames_ahead(slow)


@pytest.mark.parametrize("arithmetic", ["log", "stochastic"])
def test_short_blocks_need_no_more_memory_or_clock(arithmetic):
    short = parameters_for(PAPER_ROOM, {"block_seconds": 0.125, "arithmetic": arithmetic})
    assert short.block_samples == 1000
    assert timing.buffer_instants(short) * short.microphones <= 256
    assert timing.clock_hz(short) <= timing.clock_hz(PAPER)


def test_a_clock_that_cannot_keep_up_is_refused():
    with pytest.raises(InputError, match="MHz to keep up"):
        timing.clock_hz(replace(PAPER, clock_hz=1_000_000))
