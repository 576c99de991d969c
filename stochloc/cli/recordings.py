"""The arguments of every command that takes a recording, and the recordings that they name."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.designs import DEFAULT_DESIGN
from stochloc.golden.errors import InputError

if TYPE_CHECKING:
    from stochloc.files.audio import Recording
    from stochloc.files.pcm import Pcm
    from stochloc.golden.arrays import Floats
    from stochloc.golden.room import Room


@dataclass(frozen=True)
class Source:
    """One recording: the `paths` that hold its channels, or with none `design`'s example."""

    paths: tuple[str, ...]
    raw: Pcm | None = None
    design: str = DEFAULT_DESIGN

    @property
    def name(self) -> str:
        """What outputs call it: the first path, as given."""
        return self.paths[0] if self.paths else "example"

    @property
    def files(self) -> list[Path]:
        """What no output may replace."""
        return list(map(Path, self.paths))

    @contextmanager
    def open(
        self, room: Room, *, every_channel: bool = False, cancel: bool = True
    ) -> Iterator[Recording]:
        from stochloc.files.audio import open_recording
        from stochloc.files.example import example_recording

        if self.paths:
            array = None if every_channel else room
            with open_recording(self.paths, array, self.raw, cancel=cancel) as recording:
                yield recording
        else:
            yield example_recording(room, self.design)

    def truth(self, room: Room) -> Floats | None:
        """The true positions, if it is a simulated recording; shape (talkers, 3)."""
        from stochloc.files.example import example_positions
        from stochloc.files.truth import read_truth

        return read_truth(Path(self.name)) if self.paths else example_positions(room, self.design)


def add_recording(parser: argparse.ArgumentParser, help: str, *, required: bool = False) -> None:
    """Add `REC...`, `--merge` and `--raw`."""
    add = parser.add_argument
    add("recording", nargs="+" if required else "*", metavar="REC", help=help)
    add("--merge", action="store_true", help="the files are one recording's channels, in order")
    add("--raw", metavar="FORMAT,RATE,CHANNELS", help="samples with no header: S16_LE,16000,4")


def sources_from(args: argparse.Namespace) -> list[Source]:
    """A recording for each file, or one of them all with `--merge`."""
    from stochloc.files.pcm import Pcm

    paths, raw = tuple(args.recording), None if args.raw is None else Pcm.parse(args.raw)
    if not paths and (args.merge or raw):
        raise InputError("--merge and --raw need a recording: its files, or - for a pipe")
    if paths.count("-") > 1:
        raise InputError("the pipe, `-`, can be read only once")
    groups = [paths] if args.merge or not paths else [(path,) for path in paths]
    return [Source(group, raw, getattr(args, "design", DEFAULT_DESIGN)) for group in groups]


def source_from(args: argparse.Namespace) -> Source:
    """The recording of a command that takes only one."""
    source, *others = sources_from(args)
    if others:
        raise InputError("give one recording, or add --merge if these files are its channels")
    return source
