import numpy as np
import pytest

from stochloc.designs import make_design
from stochloc.files.example import example_positions, example_recording
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.stream.chip import Chip
from stochloc.sim.stream.datasheet import FAINTEST_DBFS, SPEECH_LEVELS


@pytest.mark.parametrize(
    ("dbfs", "offset", "level"), [(FAINTEST_DBFS, 9000, SPEECH_LEVELS[0]), (0, 0, SPEECH_LEVELS[1])]
)
def test_speech_is_located_at_both_ends_of_the_stated_input_level(dbfs, offset, level):
    design = make_design("stream", PAPER_ROOM, {})
    audio = np.vstack([*example_recording(PAPER_ROOM, "stream").resampled(design.sample_rate)])
    audio = audio[: design.block_samples]
    samples = np.rint(audio / np.abs(audio).max() * 32767 * 10 ** (dbfs / 20)) + offset
    report = Chip(design.machine, design.table).run(samples, 2)
    found = design.candidates[design.table.places[[each.line for each in report.found]]]
    for talker in example_positions(PAPER_ROOM, "stream"):
        assert np.linalg.norm(found - talker, axis=1).min() < 0.4
    assert max(report.levels) == pytest.approx(level, abs=8)
