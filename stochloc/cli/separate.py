"""`stochloc separate`: write one audio file for each talker."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from contextlib import ExitStack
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
    from stochloc.api.sorting import Source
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
    from stochloc.api.separate import choose_method
    from stochloc.api.sorting import sort_out
    from stochloc.files.output import refuse_overwrite, refuse_sharing, staged_file, staged_folder
    from stochloc.files.rttm import file_id, rttm
    from stochloc.files.voices import OTHERS, spooled, stale_voices, voice_name, write_voices

    source = source_from(args)
    if "-" in source.paths and str(args.positions) == "-":
        raise InputError("the recording and the positions cannot both come from the pipe")
    room = room_from(args)
    options = {name: getattr(args, name) for name in ("reverberation", "form", "covariance")}
    method = choose_method(args.method, room, **options)
    inputs = [*source.files, *room_files(args), *filter(None, [args.positions])]
    id = file_id(source.name, args.rttm_id)
    refuse_sharing([args.plot, args.output / _INDEX])
    with ExitStack() as stack:
        recording = stack.enter_context(source.open(room, cancel=False))
        plot = None
        if args.plot:
            from stochloc.plots.voices import VoicePlot

            plot = VoicePlot(stack.enter_context(staged_file(args.plot, inputs)), recording.rate)
        folder = stack.enter_context(staged_folder(args.output, inputs))
        places = _given_places(args, room)
        talkers = len(args.at) if args.at else args.talkers
        # Of the voices, so many are known to be written. The rest are checked as they are.
        known = map(voice_name, range(1, 1 + (talkers or 1)))
        refuse_overwrite((args.output / name for name in (*known, _INDEX, _TURNS)), inputs)

        def spool(channels: int) -> Spool:
            return stack.enter_context(spooled(folder, channels))

        read, stopped = _kept(recording, lambda more: spool(len(room.microphones) + more))
        result = sort_out(read, room, method, spool, places=places, talkers=talkers)
        names = [voice_name(number) for number in range(1, len(result.talkers) + 1)]
        files = names + [OTHERS] * bool(result.strangers)
        gain, rate, samples = result.gain(), round(recording.rate), result.spool.samples
        voices = (gain * chunk for chunk in result.voices())
        write_voices([folder / name for name in files], voices, rate, samples)
        index = {
            "file": source.name,
            "method": args.method,
            "gain": gain,
            "start": 0.0,
            "end": samples / rate,
            "talkers": [
                {"audio": name} | _entry(s) for name, s in zip(names, result.talkers, strict=True)
            ],
            "others": [{"audio": OTHERS} | _entry(each, timed=True) for each in result.strangers],
            "sounds": [_entry(each, timed=True) for each in result.sounds],
        }
        (folder / _INDEX).write_text(json.dumps(index) + "\n")
        (folder / _TURNS).write_text(rttm(source.name, result.participants, id=id), "utf-8")
        wheres = [each.place.describe() for each in result.talkers]
        if plot:
            plot.save(read().chunks, (chunk[:, : len(names)] for chunk in result.voices()), wheres)
    for name, where in zip(files, [*wheres, "speech that fits no talker"], strict=False):
        show(f"{args.output / name}  {where}")
    for stale in stale_voices(args.output, files):
        log.warning("%s is from an earlier run, which had more talkers", stale)
    if stopped:
        raise KeyboardInterrupt


def _given_places(args: argparse.Namespace, room: Room) -> list[Place] | None:
    from stochloc.api.candidates import roster_places, typed_places
    from stochloc.files.positions import read_sightings
    from stochloc.tracking.roster import Roster

    if args.at:
        return typed_places(args.at, room, args.talkers)
    if args.positions:
        sightings = read_sightings(args.positions, source_from(args).name)
        return roster_places(Roster(room, sightings), args.talkers)
    return None


def _kept(
    recording: Recording, spool: Callable[[int], Spool]
) -> tuple[Callable[[], Recording], bool]:
    """A way to read `recording` again and again, `cancelled`; and whether Ctrl-C ended it.

    That is how a live recording ends, so what was heard until then counts. `spool` gives room for
    the microphones and so many more channels.
    """
    stopped = False
    if not recording.seconds:
        copy = spool(recording.playback)
        try:
            copy.extend(recording.chunks)
        except KeyboardInterrupt:
            if not copy.samples:
                raise
            log.warning("separating the %.1f s so far", copy.samples / recording.rate)
            stopped = True
        if not recording.playback:
            return partial(copy.replay, recording), stopped
        recording = copy.replay(recording)
    recording = recording.cancelled()
    (copy := spool(recording.playback)).extend(recording.chunks)
    return partial(copy.replay, recording), stopped


def _entry(source: Source, *, timed: bool = False) -> dict[str, object]:
    numbers = {key: getattr(source.place, key) for key in ("id", "x", "y", "z", "azimuth")}
    numbers["speech"] = source.speech
    turns = {"turns": [[round(at, 3) for at in turn] for turn in source.turns]} if timed else {}
    return {key: value and round(value, 3) for key, value in numbers.items()} | turns
