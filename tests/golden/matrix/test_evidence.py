import numpy as np
import pytest

from stochloc.golden.matrix.evidence import probabilities, quantise
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.sharing import Sharing


def stood_for(machine, evidences):
    with np.errstate(divide="ignore"):
        return probabilities(machine)[quantise(machine, np.log(evidences))]


@pytest.mark.parametrize("bits", [2, 8, 16])
def test_quantising_keeps_both_ends_and_takes_the_nearest_level(bits):
    evidences = np.linspace(0, 1, 1001)
    held = stood_for(MatrixParameters(evidence_bits=bits), evidences)
    assert (held[0], held[-1]) == (0, 1)
    step = 2.0**-bits
    assert np.all(np.abs(held - evidences) <= np.where(evidences < 2 * step, 1, 0.501) * step)


def test_logarithms_are_even_over_their_octaves():
    machine = MatrixParameters(arithmetic="log", evidence_bits=6, log_octaves=8)
    octaves = np.linspace(-7.7, 0, 500)
    assert np.abs(np.log2(stood_for(machine, 2**octaves)) - octaves).max() <= 0.501 / 8
    assert stood_for(machine, np.array([0, 2**-9, 1])).tolist() == [0, 0, 1]


@pytest.mark.parametrize("arithmetic", ["stochastic", "log"])
def test_the_product_of_a_shared_rows_equal_evidences_is_finer_than_a_level(arithmetic):
    sizes = {"lines": 1, "columns": 30, "evidence_bits": 4, "log_octaves": 1}
    machine = MatrixParameters(sharing=Sharing(((0,),)), arithmetic=arithmetic, **sizes)
    products = np.linspace(0.1, 1, 50)
    held = stood_for(machine, np.repeat(products[:, None] ** (1 / 30), 30, axis=1))
    assert held.prod(axis=1) == pytest.approx(products, rel=0.15)
