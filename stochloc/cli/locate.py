"""`stochloc locate`."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.designs import DEFAULT_DESIGN, LOCATORS, SOFTWARE, default_locator
from stochloc.golden.errors import InputError

from .blocks import add_map, showing
from .options import add_room, add_settings, design_from, room_files
from .recordings import Source, add_recording, sources_from
from .run_options import add_run, run_from
from .terminal import show

if TYPE_CHECKING:
    from stochloc.api.locate import Block
    from stochloc.designs.base import Design, Run
    from stochloc.golden.arrays import Floats
    from stochloc.tracking.roster import Participant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_recording(parser, "audio, or - for a pipe (default: an example)")
    add("--talkers", type=int, metavar="K", help="how many to find (default: count them)")
    add_room(parser)
    default = f"default: {SOFTWARE}, or {DEFAULT_DESIGN} with --on, --set, --dump or --waves"
    add("--design", type=str.lower, choices=LOCATORS, help=default)
    add_settings(parser)
    add_run(parser)
    parser.set_defaults(on=None)
    add_map(parser)
    add("--rttm", type=Path, metavar="F", help="write who spoke when, as RTTM")
    add("--rttm-id", action="append", metavar="ID", help="its name there; once for each recording")
    add("--plot", type=Path, metavar="F", help="draw the maps; past 5 s, the tracks and a timeline")
    add("--trust-wiring", action="store_true", help="skip the checks for faulty channels")


def run(args: argparse.Namespace) -> None:
    from stochloc.files.dump import writing_dump
    from stochloc.files.output import staged_file
    from stochloc.files.rttm import rttm

    of_a_chip = args.on or args.set or args.dump or args.waves or args.keep
    args.design = args.design or default_locator(asks_for_a_chip=bool(of_a_chip))
    args.on, sources = args.on or "model", sources_from(args)
    if len(sources) > 1 and (args.plot or args.dump or args.waves):
        raise InputError("--plot, --dump and --waves take one recording at a time")
    design = design_from(args)
    inputs = [*map(Path, args.recording), *room_files(args)]
    job, ids = run_from(args, inputs, args.rttm, args.plot), _rttm_ids(args, sources)
    job = replace(job, talkers=args.talkers, detail=bool(args.dump or args.plot))
    workings: list[Callable[[Block], None]] = []
    takers: list[Callable[[Block], None]] = []
    with ExitStack() as stack:
        if args.rttm:
            _require_rttm(args.rttm)
            turns = stack.enter_context(staged_file(args.rttm, inputs))
        if args.dump:
            dump = stack.enter_context(writing_dump(args.dump, inputs))
            workings.append(lambda block: dump.add(block.arrays))
        if args.plot:
            from stochloc.plots.located import LocatedPlot

            plot = LocatedPlot(design, stack.enter_context(staged_file(args.plot, inputs)))
            workings.append(plot.add_working)
            takers.append(plot.add)
        texts, stopped = [], False
        for source, id in zip(sources, ids, strict=True):
            people, stopped = _locate(args, source, design, job, workings, takers)
            texts.append(rttm(source.name, people, id=id))
            if args.plot:
                plot.save(people, source.truth(design.room))
            if stopped:
                break
        if args.rttm:
            turns.write_text("".join(texts), encoding="utf-8")
    if args.plot and not args.json:
        show(f"picture: {args.plot}")
    if stopped:
        raise KeyboardInterrupt


def _rttm_ids(args: argparse.Namespace, sources: Sequence[Source]) -> list[str]:
    from stochloc.files.rttm import file_id

    if args.rttm_id and not (args.rttm and len(args.rttm_id) == len(sources)):
        raise InputError("--rttm-id goes with --rttm, once for each recording")
    given = args.rttm_id or [None] * len(sources)
    ids = [file_id(source.name, id) for source, id in zip(sources, given, strict=True)]
    if args.rttm and len(set(ids)) < len(ids):
        raise InputError(
            "RTTM tells recordings apart by name, and two of these share one; set --rttm-id"
        )
    return ids


def _require_rttm(path: Path) -> None:
    # Or `--rttm a.wav b.wav`, with the output's name forgotten, would replace a recording.
    if path.is_file() and path.suffix.lower() != ".rttm":
        with path.open("rb") as file:
            if not b"SPEAKER ".startswith(file.read(8)):
                raise InputError(f"{path} exists and is not RTTM; choose another output")


def _locate(
    args: argparse.Namespace,
    source: Source,
    design: Design,
    job: Run,
    workings: Sequence[Callable[[Block], None]],
    takers: Sequence[Callable[[Block], None]],
) -> tuple[list[Participant], bool]:
    """Show one recording, and give each block to the `workings` and, once final, the `takers`.

    Gives who spoke, and whether Ctrl-C ended it. That is how a live recording ends, so what was
    heard until then counts.
    """
    from stochloc.api.locate import locate_blocks, people_in
    from stochloc.golden.results import BLOCK_SECONDS
    from stochloc.tracking.roster import Roster

    roster, end, cycles, stopped = Roster(design.room), 0.0, 0, False

    def until_stopped(chunks: Iterator[Floats]) -> Iterator[Floats]:
        """So that what the resampler holds back is heard too."""
        nonlocal stopped
        try:
            yield from chunks
        except KeyboardInterrupt:
            if not end:
                raise
            stopped = True

    def working(block: Block) -> None:
        for take in workings:
            take(block)

    with showing(args, source.name, design.room) as display, source.open(design.room) as recording:
        samples = (recording.seconds or 0) * design.sample_rate
        job = replace(job, blocks=round(samples / design.block_samples) or None)
        if not recording.seconds:
            recording = replace(recording, chunks=until_stopped(recording.chunks))
        trust = args.trust_wiring
        blocks = locate_blocks(recording, design, job, trust_wiring=trust, working=working)
        while True:
            try:
                block = next(blocks)
            except StopIteration:
                break
            except KeyboardInterrupt:
                if recording.seconds or not end:
                    raise
                stopped = True
                break
            if not (args.json or end):
                show(_heading(source.name, design.name, source.truth(design.room)))
            for take in (display, roster.add, *takers):
                take(block)
            end, cycles = block.end, cycles + (block.cycles or 0)
    people = people_in(roster, args.talkers)
    if not args.json and end > 2 * BLOCK_SECONDS:
        show(_summary(people, end))
    if not args.json and (sounds := roster.sounds(args.talkers)):
        heard = (f"{each.seconds:.1f} s {each.place.describe()}" for each in sounds)
        show(f"Also heard, and no voice: {', '.join(heard)}")
    if not args.json and cycles:
        show(f"PASS: the RTL equals the model on all {cycles:,} cycles checked ({args.on})")
    return people, stopped


def _heading(name: str, design: str, truth: Floats | None) -> str:
    places = "" if truth is None else ", ".join(f"({x:.2f}, {y:.2f})" for x, y, _ in truth)
    return f"{name}, on the {design} design" + (f"\ntrue positions: {places}" if places else "")


def _summary(people: Sequence[Participant], seconds: float) -> str:
    lines = [f"\nWho spoke in {seconds:.1f} s:" + " nobody" * (not people)]
    for number, each in enumerate(people, 1):
        turns = f"{len(each.turns)} turn{'s' * (len(each.turns) != 1)}"
        alias = f" (talker {each.place.id} above)" * (each.place.id != number)
        time = f"{each.seconds:6.1f} s {each.seconds / seconds:4.0%}  {turns:>9}"
        lines.append(f"  {each.name} {time}  {each.place.describe()}{alias}")
    return "\n".join(lines)
