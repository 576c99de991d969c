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
    slow, fast = (replace(PAPER, lines=4096, clock_hz=hz) for hz in (9_000_000, 50_000_000))
    assert timing.buffer_instants(fast) < PAPER.frame_samples < timing.buffer_instants(slow)
    assert timing.frames_ahead(fast) < timing.frames_ahead(slow)


def test_a_clock_that_cannot_keep_up_is_refused():
    with pytest.raises(InputError, match="MHz to keep up"):
        timing.clock_hz(replace(PAPER, clock_hz=1_000_000))
