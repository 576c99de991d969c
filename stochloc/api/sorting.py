"""Separates every source, and then lets the sound say which of them are people."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from stochloc.diagnosis.speech import SpeechMeter
from stochloc.eda.progress import log
from stochloc.files.audio import Recording
from stochloc.files.voices import Spool
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import Room
from stochloc.separation import Method
from stochloc.separation.ownership import Ownership
from stochloc.tracking.roster import Participant
from stochloc.tracking.settling import Place
from stochloc.tracking.turns import Turn, joined, talker_name

from .candidates import claim, distinct, located
from .pieces import Separator

# All are set by hand.
#: A false source harms the true ones while it sounds, and for a second besides. The work is done
#: again without it if that is this share of the recording.
_HARMFUL = 0.03
#: Someone whom the tracker doubts is a talker after all with this much speech.
_TALKER_SECONDS = 2.0
#: The voice detector is given so much at a time, and no more once it is sure.
_HEARD_SECONDS = 1.0
_HIGHEST_PEAK = 0.999
_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Source:
    """One channel of the separated sound. Unless `independent`, it is an echo or a piece."""

    channel: int
    place: Place
    turns: tuple[Turn, ...]
    speech: float | None
    energy: float
    independent: bool

    @property
    def is_real(self) -> bool:
        return bool(self.turns) and self.independent

    @property
    def is_person(self) -> bool:
        return self.is_real and (self.speech is None or self.speech >= 0.5)

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in self.turns)


@dataclass(frozen=True, kw_only=True)
class Sorted:
    """The `talkers` get a voice each, and the `strangers` share one. The `sounds` get none."""

    talkers: Sequence[Source]
    strangers: Sequence[Source]
    sounds: Sequence[Source]
    spool: Spool

    @property
    def participants(self) -> list[Participant]:
        return [
            Participant(name=talker_name(number), place=each.place, turns=each.turns)
            for number, each in enumerate(self.talkers, 1)
        ]

    @property
    def other_turns(self) -> tuple[Turn, ...]:
        return joined(sorted(turn for each in self.strangers for turn in each.turns))

    def voices(self) -> Iterator[Floats]:
        """In chunks, with a channel for each talker, and a last one for any strangers."""
        own, shared = ([each.channel for each in some] for some in (self.talkers, self.strangers))
        for chunk in self.spool:
            yield np.column_stack([chunk[:, own], *[chunk[:, shared].sum(axis=1)] * bool(shared)])

    def gain(self) -> float:
        """The gain, shared by the voices, that keeps them all from clipping."""
        peak = max(float(np.abs(chunk).max()) for chunk in self.voices())
        return _HIGHEST_PEAK / max(peak, _HIGHEST_PEAK)


def sort_out(
    read: Callable[[], Recording],
    room: Room,
    method: Method,
    spool: Callable[[int], Spool],
    *,
    places: Sequence[Place] | None,
    talkers: int | None,
) -> Sorted:
    """Separate the recording that `read` starts, into a `spool` of so many channels.

    The talkers are among `places`, or else are located. There are `talkers` of them, whatever they
    sound like, or with None as many as turn out to be people.
    """
    named, extra = _aims(read, room, places, talkers, others=method.sorts_sources)
    if not method.sorts_sources:
        talkers = talkers or len(named)
        named = named[:talkers]
    first = True
    while True:
        aims = [*named, *extra]
        separator, voices = Separator(read(), room, aims, method), spool(len(aims))
        # The detector takes a while to load, and a voice that was asked for needs no judging.
        judged = range(len(named) if talkers == len(named) else 0, len(aims))
        sources = _separated(separator, voices, judged, len(named), read().rate)
        if first:
            separator.report()
        chosen, first = _chosen(sources[: len(named)], talkers), False
        false = _false([each for each in sources if each not in chosen])
        harm = sum(1 + each.seconds for each in false) * read().rate / voices.samples
        if harm < _HARMFUL or len(false) == len(aims):
            break
        gone = {each.channel for each in false}
        extra = [place for n, place in enumerate(extra, len(named)) if n not in gone]
        named = [place for n, place in enumerate(named) if n not in gone]
    rest = [each for each in sources if each not in chosen and each.is_real]
    strangers = [each for each in rest if each.is_person]
    sounds = [each for each in rest if not each.is_person]
    if places is None and talkers is None:
        chosen += [each for each in strangers if each.seconds >= _TALKER_SECONDS or not chosen]
        strangers = [each for each in strangers if each not in chosen]
    result = Sorted(talkers=chosen, strangers=strangers, sounds=sounds, spool=voices)
    _announce(result, read().name)
    return result


def _aims(
    read: Callable[[], Recording],
    room: Room,
    places: Sequence[Place] | None,
    talkers: int | None,
    *,
    others: bool,
) -> tuple[list[Place], list[Place]]:
    """The places that may be talkers, and those of whatever else is heard."""
    if places is None:
        sure, doubted = located(read, room, talkers)
        if not (sure or (doubted and others)):
            raise InputError(
                f"no talker was found in {read().name}; say how many there are, or where"
            )
        return sure, distinct(sure, doubted if others else [], room)
    if others:
        # A recording that is too short or too faulty to locate in can still be separated.
        with suppress(InputError):
            sure, doubted = located(read, room, None)
            return claim(places, sure + doubted, room)
    return list(places), []


def _separated(
    separator: Separator, voices: Spool, judged: range, named: int, rate: float
) -> list[Source]:
    meters = [SpeechMeter() for _ in range(voices.channels)]
    ownership, step = Ownership(voices.channels, rate), round(_HEARD_SECONDS * rate)
    for chunk in separator.voices():
        voices.add(chunk)
        if judged:
            ownership.add(chunk.T)
        for channel in judged:
            meter, sound = meters[channel], chunk[chunk[:, channel] != 0, channel]
            for start in range(0, len(sound), step):
                if not meter.is_sure_voice:
                    meter.hear(sound[start : start + step], rate)
    independent = ownership.independent(named)
    return [
        Source(
            channel=n,
            place=each.place,
            turns=each.turns,
            speech=meters[n].speech,
            energy=ownership.energies[n],
            independent=independent[n],
        )
        for n, each in enumerate(separator.participants())
    ]


def _chosen(sources: Sequence[Source], talkers: int | None) -> list[Source]:
    if talkers is None:
        return [each for each in sources if each.is_person]
    ranked = sorted(sources, key=lambda s: (s.is_person, s.is_real, s.seconds), reverse=True)
    return sorted(ranked[:talkers], key=lambda each: each.channel)


def _false(rest: Sequence[Source]) -> list[Source]:
    """Those to do without. All of a voice's pieces may seem false, so one stays."""
    false = sorted((each for each in rest if not each.is_real), key=lambda each: each.energy)
    return false[:-1] if len(false) > 1 and false[-2].turns else false


def _announce(result: Sorted, name: str) -> None:
    sounds = ", ".join(f"{s.seconds:.1f} s {s.place.describe()}" for s in result.sounds)
    if not result.talkers:
        heard = f", only sound that is no voice: {sounds}" if sounds else ""
        raise InputError(f"no talker was found in {name}{heard}; say how many there are, or where")
    for each in result.participants:
        if not each.turns:
            log.warning("%s, %s, is never heard to speak", each.name, each.place.describe())
    if sounds:
        log.warning("also heard, and no voice: %s", sounds)
    if turns := result.other_turns:
        times = ", ".join(f"{start:.1f}-{end:.1f}" for start, end in turns[:_MOST_NAMED])
        more = f" and {len(turns) - _MOST_NAMED} more times" * (len(turns) > _MOST_NAMED)
        where = "; ".join(each.place.describe() for each in result.strangers)
        log.warning("speech that fits no talker is kept apart: %s s%s (%s)", times, more, where)
