"""Fusion of the frames' votes (Frisch et al., section II-B)."""

from __future__ import annotations

import numpy as np

from .results import Bank, Marks, Votes


def tally(votes: Votes, marks: Marks) -> Bank:
    lines, sums = votes.counts.shape[1], (votes.weights, votes.weights * marks.quiet)
    return Bank(*(np.bincount(votes.lines, weights, lines).astype(float) for weights in sums))
