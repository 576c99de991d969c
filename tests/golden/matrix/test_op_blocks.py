from dataclasses import replace

import numpy as np
import pytest

from stochloc import InputError
from stochloc.golden.matrix.evidence import probabilities
from stochloc.golden.matrix.op_blocks import COMPARATOR, OP_BLOCKS
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.streams import line_streams


@pytest.mark.parametrize("bits", [2, 5, 8])
@pytest.mark.parametrize("name", OP_BLOCKS)
def test_a_block_fires_with_its_levels_probability_to_within_a_step(name, bits):
    logic, every = OP_BLOCKS[name], np.arange(1 << bits)
    rates = np.mean(logic.fires(every[:, None], logic.share(every, bits)) != 0, axis=1)
    assert np.abs(rates - probabilities(MatrixParameters(evidence_bits=bits))).max() <= 1 / (
        1 << bits
    )
    assert (rates[0], rates[-1]) == (0, 1)


def test_the_models_fast_comparator_equals_the_definition(monkeypatch):
    monkeypatch.setitem(OP_BLOCKS, "copy", replace(COMPARATOR))
    machine = MatrixParameters(lines=9, columns=3, evidence_bits=3, cycles=1100)
    levels = np.random.default_rng(0).integers(8, size=(2, 9, 3), dtype=np.uint8)
    fast, plain = (
        next(line_streams(replace(machine, op_block=name), levels))
        for name in ("comparator", "copy")
    )
    assert fast.any()
    assert np.array_equal(fast, plain)


def test_an_unknown_block_is_refused():
    with pytest.raises(InputError, match="did you mean 'weighted'"):
        MatrixParameters(op_block="weigthed")
