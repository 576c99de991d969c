"""Reads the JSON lines that `locate --json` and `heads --json` print."""

from __future__ import annotations

import json
import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from pathlib import Path, PureWindowsPath
from typing import Any

from stochloc.golden.errors import InputError
from stochloc.golden.results import BLOCK_SECONDS
from stochloc.tracking.settling import Sighting

# Some ten hours of three heads at 30 frames a second.
_MAX_BYTES = 1 << 29
_NUMBERS = ("id", "x", "y", "z", "azimuth", "sigma", "score", "existence", "speech")
_CONTENT = re.compile(r"\S")
_EXPECTED = "give the output of `locate --json` or `heads --json`"


def read_sightings(path: Path, recording: str = "") -> list[Sighting]:
    """Every talker on every line. Of a file that covers several recordings, `recording`'s."""
    by_file: dict[str, list[Sighting]] = defaultdict(list)
    try:
        for number, record in enumerate(_records(_text(path))):
            fields = _fields(record)
            by_file[str(fields.get("file"))] += sightings_in(fields, number)
        if not any(by_file.values()):
            raise InputError(f"it holds no talkers; {_EXPECTED}")
        return by_file[_choose(list(by_file), recording)]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno} is not JSON; {_EXPECTED}") from None
    except (InputError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def sightings_in(record: Mapping[str, Any], number: int) -> Iterator[Sighting]:
    """The talkers of block or frame `number`, counted from 0."""
    where = f"record {number + 1}"
    if not isinstance(record.get("talkers"), list):
        raise InputError(f'{where} has no list of "talkers"; {_EXPECTED}')
    start, end = (_number(record, key, where) for key in ("start", "end"))
    if start is None or end is None or end <= start:
        start, end = number * BLOCK_SECONDS, (number + 1) * BLOCK_SECONDS
    for talker in map(_fields, record["talkers"]):
        numbers = (_number(talker, key, where) for key in _NUMBERS)
        id, x, y, z, azimuth, sigma, score, existence, speech = numbers
        if id is None or not id.is_integer():
            raise InputError(f'{where}: each talker needs a whole number as its "id"')
        if (x is None) != (y is None) or (x is None and azimuth is None):
            raise InputError(f'{where}: talker {id:g} needs "x" and "y", or else "azimuth"')
        yield Sighting(
            id=int(id),
            start=start,
            end=end,
            x=x,
            y=y,
            z=z,
            azimuth=azimuth,
            sigma=sigma,
            score=1.0 if score is None else score,
            existence=existence,
            speech=speech,
            predicted=talker.get("predicted") is True,
        )


def _text(path: Path) -> str:
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    if len(data) > _MAX_BYTES:
        raise InputError(f"over {_MAX_BYTES >> 20} MB, too large to be positions")
    return data.decode(json.detect_encoding(data), "replace")


def _records(text: str) -> Iterator[object]:
    """One object after another, however they are laid out, or the items of a list of them."""
    decoder, end = json.JSONDecoder(parse_int=float), 0
    while found := _CONTENT.search(text, end):
        value, end = decoder.raw_decode(text, found.start())
        yield from value if isinstance(value, list) else [value]


def _fields(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{value!r:.30} is not a JSON object; {_EXPECTED}")
    return {key.strip().lower(): item for key, item in value.items()}


def _number(fields: Mapping[str, Any], key: str, where: str) -> float | None:
    value = fields.get(key)
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
        raise InputError(f'{where}: "{key}" must be a number, not {value!r:.30}')
    return float(value)


def _choose(files: list[str], recording: str) -> str:
    if recording in files:
        return recording
    # A Windows path parts at either kind of slash.
    named = [file for file in files if PureWindowsPath(file).name == Path(recording).name]
    if len(files) > 1 and len(named) != 1:
        raise InputError(f"it covers {len(files)} recordings, and {recording} is not one of them")
    return (named or files)[0]
