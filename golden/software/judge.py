"""From a window's candidates to each block's fixes, by the networks' chances."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ..arrays import Floats
from ..results import Fix
from .candidates import Candidates
from .network import logistic, trained

# All are set by hand.
#: A sound this far under a window's loud speech is background, give or take the second.
_BACKGROUND_DB, _EDGE_DB = 18, 2
#: With this gain in a block, a talker is as likely unheard as heard.
_FAINT_GAIN = 0.6
#: A walker and a sitter within so many metres are one talker.
_STRIDE = 0.6
#: A sitter that a block puts so many metres away is someone else, or nobody.
_SEAT = 0.3
#: A walker is heard for so many seconds, while going at least so many metres a second.
_WALK_SECONDS, _SLOWEST = 0.6, 0.15
#: One who goes faster than this must be heard for longer, as a path between two seats goes fast.
_STROLL = 1.0


def fixes(found: Mapping[str, Candidates], seconds: float) -> list[list[tuple[float, Fix]]]:
    """Each block's candidates, with their gains. A block lasts so many `seconds`."""
    sitters, walkers = found["sitters"], found["walkers"]
    sits, walks = (_chances(kind, found[kind]) for kind in ("sitters", "walkers"))
    # A path can also hurry from one talker to the next, but then nobody is heard on the way.
    steps = np.linalg.norm(np.diff(walkers.points[..., :2], axis=0), axis=2) / seconds
    on_the_way = np.minimum(steps[:-1], steps[1:]) > _SLOWEST
    haste = np.max(steps / _STROLL, axis=0, initial=1) ** 2
    real = np.sum(walks[1:-1] * on_the_way, axis=0) * seconds > _WALK_SECONDS * haste
    # Where a walker passes, the mixture finds a sitter. They are one talker.
    gaps = (sitters.points[:, :, None] - walkers.points[:, None])[..., :2]
    near = np.linalg.norm(gaps, axis=3) < _STRIDE
    passed = np.max(near * sits[..., None], axis=1)
    walks = np.where(real, np.maximum(walks, passed), walks * ~near.any(axis=1))
    sits = sits * ~np.any(near & real, axis=2)
    blocks: list[list[tuple[float, Fix]]] = [[] for _ in sits]
    for each, chances in ((sitters, sits), (walkers, walks)):
        audible = logistic((_BACKGROUND_DB - each.faintness) / _EDGE_DB)
        # A knock or an echo may be sure in one block, but a talker is in two, and in one seat.
        there = np.linalg.norm((each.points[:, None] - each.points)[..., :2], axis=3) < _SEAT
        heard = (chances * audible)[:, None] * (there | (each is walkers))
        best = np.sort(heard, axis=0)[-(1 + (len(chances) * seconds > 2)) :]
        existences = best.prod(axis=0) ** (1 / len(best))
        # One who is surely a talker may speak softly.
        chances = chances * np.maximum(audible, existences**8)
        for at in np.ndindex(chances.shape):
            odds = float(existences[at]), float(chances[at])
            fix = Fix(each.points[at], each.clouds[at], *odds, walks=each is walkers)
            blocks[at[0]].append((float(each.gains[at]), fix))
    return blocks


def _chances(kind: str, found: Candidates) -> Floats:
    """That each is a talker who speaks in each block: shape (blocks, candidates)."""
    logits = trained(kind).logits(found.features.reshape(len(found.features), -1))
    # A network may guess that a talker goes on under another's voice; we say what we hear.
    heard = (found.gains + _FAINT_GAIN / 20) / (found.gains + _FAINT_GAIN)
    return np.asarray(logistic(logits).reshape(heard.shape) * heard)
