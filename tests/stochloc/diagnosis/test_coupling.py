import numpy as np
import pytest

from stochloc.diagnosis.coupling import Coupling
from tests.talking import BLOCK, RATE


@pytest.mark.parametrize(("coupled_from_hz", "found"), [(1500, True), (RATE, False), (0, False)])
def test_only_a_treble_that_alone_is_in_phase_is_a_codecs(coupled_from_hz, found):
    left, right = np.fft.rfft(np.random.default_rng(0).normal(size=(2, BLOCK)))
    right = np.where(np.fft.rfftfreq(BLOCK, 1 / RATE) >= coupled_from_hz, 0.7 * left, right)
    coupling = Coupling(RATE)
    coupling.listen(np.fft.irfft([left, right]).T)
    assert coupling.found == found
