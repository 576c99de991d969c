import numpy as np

from stochloc.sim.case import cases
from stochloc.sim.coverage import toggle_counts
from stochloc.sim.matrix.cases import SMALL


def test_nearly_every_bit_of_the_matrix_rises_and_falls():
    case = cases()["matrix"]()
    counts = toggle_counts(case)
    # Verilator skips wide signals unless told not to, so first see that they were counted.
    evidences = [point for point in counts if point.startswith("column.evidences[")]
    assert len(evidences) >= 2 * SMALL.lines * SMALL.evidence_bits
    assert sum(point.startswith("matrix.counts[") for point in counts) >= 2 * SMALL.lines * 5
    assert np.mean([count > 0 for count in counts.values()]) >= 0.95
