"""Writes who spoke when as RTTM, the NIST format that diarization scorers read."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import PurePath
from urllib.parse import quote

from stochloc.golden.errors import InputError
from stochloc.tracking.roster import Participant


def rttm(recording: str, participants: Iterable[Participant], *, id: str | None = None) -> str:
    """A line for each turn, in order of time. Texts of several recordings may be joined.

    `id` is what the lines call the recording; by default, its name without folder and suffix.
    """
    id = file_id(recording, id)
    turns = sorted((*turn, each.name) for each in participants for turn in each.turns)
    return "".join(
        f"SPEAKER {id} 1 {start:.3f} {end - start:.3f} <NA> <NA> {name} <NA> <NA>\n"
        for start, end, name in turns
    )


def file_id(recording: str, given: str | None = None) -> str:
    """Fields part at white space, so a name's is written as in a URL. No two names then agree."""
    if given is not None:
        if not (given and all(map(_fits, given))):
            raise InputError(f"an RTTM id is one word, which {given!r} is not")
        return given
    stem = "stdin" if recording == "-" else PurePath(recording).stem
    return "".join(c if _fits(c) and c != "%" else quote(c, errors="surrogateescape") for c in stem)


def _fits(character: str) -> bool:
    return character.isprintable() and not character.isspace()
