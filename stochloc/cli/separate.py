"""`stochloc separate`: write one audio file for each talker."""

from __future__ import annotations

import argparse
import json
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.eda.progress import log
from stochloc.golden.errors import InputError
from stochloc.separation import COVARIANCE_USES, DEFAULT_METHOD, FORMS, METHODS

from .options import add_room, position, room_files, room_from
from .recordings import add_recording, source_from
from .terminal import show

if TYPE_CHECKING:
    from stochloc.files.audio import Recording
    from stochloc.files.voices import Spool
    from stochloc.golden.room import Room
    from stochloc.tracking.settling import Place

_INDEX = "talkers.json"
_TURNS = "talkers.rttm"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_recording(parser, "audio, or - for a pipe", required=True)
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the folder for the voices")
    where = parser.add_mutually_exclusive_group().add_argument
    where("--at", type=position, action="append", metavar="X,Y,Z", help="once for each talker")
    where("--positions", type=Path, metavar="F", help="JSON from `locate` or `heads`, or -")
    add("--talkers", type=int, metavar="K", help="how many to find (default: count them)")
    add_room(parser)
    add(
        "--method",
        type=str.lower,
        choices=METHODS,
        default=DEFAULT_METHOD,
        help="default: %(default)s",
    )
    add(
        "--reverberation",
        type=float,
        metavar="SHARE",
        help="guided: how much late reverberation to keep, from 0 to 1 (default: 0.1 or more)",
    )
    add("--form", type=str.lower, choices=FORMS, help="messl, khan: Θ00, or ΘΩΩ (the default)")
    add(
        "--covariance",
        type=str.lower,
        choices=COVARIANCE_USES,
        help="khan: use that term in iteration 2 alone, from then on, or always (the default)",
    )
    add("--rttm-id", metavar="ID", help="the recording's name in the RTTM (default: its file's)")
    add("--plot", type=Path, metavar="F", help="draw the spectrograms and masks of the first 10 s")


def run(args: argparse.Namespace) -> None:
    from stochloc.api.pieces import Separator
    from stochloc.api.separate import choose_method, locate_places, safe_gain
    from stochloc.files.output import refuse_overwrite, refuse_sharing, staged_file, staged_folder
    from stochloc.files.rttm import file_id, rttm
    from stochloc.files.voices import spooled, stale_voices, voice_name, write_voices

    source = source_from(args)
    if "-" in source.paths and str(args.positions) == "-":
        raise InputError("the recording and the positions cannot both come from the pipe")
    room = room_from(args)
    options = {name: getattr(args, name) for name in ("reverberation", "form", "covariance")}
    method = choose_method(args.method, room, **options)
    inputs = [*source.files, *room_files(args), *filter(None, [args.positions])]
    id, stopped = file_id(source.name, args.rttm_id), False
    refuse_sharing([args.plot, args.output / _INDEX])
    with ExitStack() as stack:
        recording = stack.enter_context(source.open(room, cancel=False))
        plot = None
        if args.plot:
            from stochloc.plots.voices import VoicePlot

            plot = VoicePlot(stack.enter_context(staged_file(args.plot, inputs)), recording.rate)
        folder = stack.enter_context(staged_folder(args.output, inputs))
        places = _given_places(args, room)
        if not recording.seconds:
            columns = len(room.microphones) + recording.playback
            recording, stopped = _kept(recording, stack.enter_context(spooled(folder, columns)))
        recording = recording.cancelled()
        if not places:
            copy = stack.enter_context(spooled(folder, len(room.microphones) + recording.playback))
            read = partial(copy.replay, _kept(recording, copy)[0])
            places, recording = locate_places(read, room, args.talkers), read()
        names = [voice_name(number) for number in range(1, len(places) + 1)]
        refuse_overwrite((args.output / name for name in (*names, _INDEX, _TURNS)), inputs)
        if plot:
            recording = replace(recording, chunks=map(plot.add_mixture, recording.chunks))
        voices = stack.enter_context(spooled(folder, len(places)))
        separator = Separator(recording, room, places, method)
        for chunk in separator.voices():
            voices.add(chunk)

        gain, rate = safe_gain(voices.peak), round(recording.rate)
        write_voices(folder, (chunk * gain for chunk in voices), len(places), rate, voices.samples)
        index = {
            "file": source.name,
            "method": args.method,
            "gain": gain,
            "start": 0.0,
            "end": voices.samples / rate,
            "talkers": list(map(_entry, places, names)),
        }
        (folder / _INDEX).write_text(json.dumps(index) + "\n")
        (folder / _TURNS).write_text(rttm(source.name, separator.participants(), id=id), "utf-8")
        if plot:
            plot.save(voices, [place.describe() for place in places])
    for name, place in zip(names, places, strict=True):
        show(f"{args.output / name}  {place.describe()}")
    for stale in stale_voices(args.output, len(places)):
        log.warning("%s is from an earlier run, which had more talkers", stale)
    if stopped:
        raise KeyboardInterrupt


def _given_places(args: argparse.Namespace, room: Room) -> list[Place] | None:
    from stochloc.api.separate import roster_places, typed_places
    from stochloc.files.positions import read_sightings
    from stochloc.tracking.roster import Roster

    if args.at:
        return typed_places(args.at, room, args.talkers)
    if args.positions:
        sightings = read_sightings(args.positions, source_from(args).name)
        return roster_places(Roster(room, sightings), args.talkers)
    return None


def _kept(recording: Recording, copy: Spool) -> tuple[Recording, bool]:
    """`recording` once it is all in `copy`, and whether Ctrl-C ended it.

    That is how a live recording ends, so what was heard until then counts.
    """
    try:
        for chunk in recording.chunks:
            copy.add(chunk)
    except KeyboardInterrupt:
        if recording.seconds or not copy.samples:
            raise
        log.warning("separating the %.1f s so far", copy.samples / recording.rate)
        return copy.replay(recording), True
    return copy.replay(recording), False


def _entry(place: Place, audio: str) -> dict[str, object]:
    numbers = {key: getattr(place, key) for key in ("id", "x", "y", "z", "azimuth")}
    return {"audio": audio} | {key: value and round(value, 3) for key, value in numbers.items()}
