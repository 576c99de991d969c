"""From scores to talkers: take the best line, explain it away, and repeat."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from .results import Pick

#: The faintest pick that is reported by default, as users see it.
LEAST_SCORE = 0.1


class Found(NamedTuple):
    """A line, its score beyond the other talkers, and the part of that from quiet frames."""

    line: int
    score: float
    quiet: float = 0


#: Gives the best line, given those of the other talkers.
Best: TypeAlias = Callable[[Sequence[int]], Found]


def search(best: Best, least: float, most: int, *, guess: bool) -> list[Found]:
    """Up to `most` lines that score over `least` or, with `guess`, at all.

    The first is found with nobody explained away, so it can fall between two talkers. Once a
    second has scored over `least`, it is found again.
    """
    found: list[Found] = []
    bar = 0 if guess else least
    while len(found) < most and (new := best([each.line for each in found])).score > bar:
        found.append(new)
        if len(found) == 2 and new.score > least:
            found[0] = best([new.line])
    return found


def picks(found: Sequence[Found], half_score: float) -> tuple[Pick, ...]:
    """The lines that have a score, strongest first, with `half_score` shown as 0.5."""
    by_line: dict[int, Pick] = {}
    for line, score, quiet in sorted(found, key=lambda each: -each.score):
        if score > 0:
            shares = score / (score + half_score), min(quiet / score, 1)
            by_line.setdefault(line, Pick(line, *shares))
    return tuple(by_line.values())
