from itertools import pairwise, product

import numpy as np
import pytest

from stochloc.golden.software.walks import best_path


@pytest.mark.parametrize("seed", range(5))
def test_the_path_is_the_best_of_all(seed):
    rng, offsets = np.random.default_rng(seed), np.array([-1, 1, 2])
    scores, costs = rng.normal(size=(4, 5)).astype("f4"), rng.random((3, 5)).astype("f4")
    starts = np.arange(5) + offsets[:, None]
    costs[(starts < 0) | (starts > 4)] = np.inf

    def total(path):
        moves = [
            (costs[offsets == a - b, b].tolist() or [np.inf])[0]
            for a, b in pairwise(path)
            if a != b
        ]
        return scores[range(4), path].sum() - sum(moves)

    assert tuple(best_path(scores.copy(), offsets, costs)) == max(
        product(range(5), repeat=4), key=total
    )
