"""The compiled front end, block by block, against its equations on the whole recording."""

from dataclasses import replace

import numpy as np
import pytest

from stochloc.golden.front.correlator import Correlator
from stochloc.golden.front.front_end import FrontEnd
from stochloc.golden.front.interpolator import Interpolator
from stochloc.golden.front.levels import levels
from stochloc.golden.front.onsets import Onsets
from stochloc.golden.front.specification import Specification
from stochloc.golden.front.whitener import Whitener
from stochloc.golden.front.wide_pairs import Coincidences, contrast
from stochloc.sim.stream.cases import STRESSED, stress_samples
from tests.golden.front.signals import FRONT
from tests.talking import talking


def recording(front, kinds):
    """Shape (microphones, samples)."""
    if front is FRONT:
        audio = talking((1.7, 4.9), (4.6, 2.1), blocks=2, rt60=0.2)
        return np.rint(audio.T / np.abs(audio).max() * 9000)
    rng = np.random.default_rng(0)
    return np.concatenate([stress_samples(front, kind, rng) for kind in kinds]).T.astype(float)


def in_turn(values):
    """From (..., bands, frames) to the model's (..., band-frames)."""
    return values.swapaxes(-1, -2).reshape(*values.shape[:-2], -1)


CASES = {
    "speech": (FRONT, None),
    "extremes": (STRESSED, ("loud", "talkers", "fan", "gated", "alike", "loud")),
    "long frames": (replace(STRESSED, frame_samples=130), ("gated", "loud", "talkers")),
}


@pytest.mark.parametrize("name", CASES)
def test_bit_true_every_evidence_and_level_is_the_specifications(name):
    front, samples = CASES[name][0], recording(*CASES[name])
    spec, front_end = Specification(front), FrontEnd(front)
    bands = spec.split(spec.whitened(samples))
    envelopes = spec.envelopes(bands)
    onsets = spec.onsets(bands, envelopes)
    peaks = spec.peaks(onsets)
    close = [spec.close_evidences(spec.coherences(*onsets[[*pair]])) for pair in front.close_pairs]
    wide = [spec.wide_evidences(spec.coincidences(*peaks[[*pair]])) for pair in front.wide_pairs]

    blocks = samples.shape[1] // front.block_samples
    heard = [front_end.hear(block.T) for block in np.split(samples, blocks, axis=1)]
    assert np.array_equal(np.concatenate([each.bands for each in heard], axis=-1), onsets)
    assert np.array_equal(
        np.concatenate([each.close for each in heard], -1), in_turn(np.array(close))
    )
    assert np.array_equal(np.concatenate([each.wide for each in heard]), np.moveaxis(wide, -1, 0))
    assert np.ptp(close) > 5 and np.ptp(wide) > 2
    due = None
    for each, *block in zip(
        heard, *(np.split(x, blocks, -1) for x in (peaks, envelopes)), strict=True
    ):
        np.testing.assert_equal(each.levels, due := spec.levels(*block, due))


def test_with_no_rounding_each_step_is_the_specifications_to_single_precision():
    """Each step gets the same input, since a sign near 0 or a peak's step could go either way."""
    spec, samples = Specification(FRONT, exact=True), recording(FRONT, None)[:, :5000]

    def alike(ours, theirs, tolerance=1e-3):
        assert np.mean(np.abs(ours - theirs) <= tolerance * np.abs(theirs).max()) > 0.999

    white = Whitener(FRONT, True).run(np.ascontiguousarray(samples, np.float32))
    alike(white, spec.whitened(samples))
    bands, split = Onsets(FRONT, True).run(white), spec.split(white.astype(float))
    alike(bands.envelopes, spec.envelopes(split))
    alike(bands.samples, spec.onsets(split, spec.envelopes(split)))
    onsets = bands.samples.astype(float)
    close = Interpolator(FRONT, True).run(Correlator(FRONT, True).run(bands.samples))
    alike(
        close[0], in_turn(spec.close_evidences(spec.coherences(*onsets[[*FRONT.close_pairs[0]]])))
    )
    peaks, wide = spec.peaks(onsets), contrast(FRONT, Coincidences(FRONT).run(bands.samples), True)
    alike(wide[:, 0].T, spec.wide_evidences(spec.coincidences(*peaks[[*FRONT.wide_pairs[0]]])))
    for ours, theirs in zip(
        levels(FRONT, bands, None, True), spec.levels(peaks, bands.envelopes, None), strict=True
    ):
        alike(ours * 1.0, theirs * 1.0)
