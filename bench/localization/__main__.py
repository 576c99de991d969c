"""The `software` and `stream` designs beside their peers."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from bench.common import bench_parser
from stochloc.eda.progress import log

from . import accuracy, host, people, recordings
from .scenes import Scenes
from .speed import speed

_ON_SPEECH: dict[str, Callable[[Scenes], None]] = {
    "suites": accuracy.suites,
    "everyday": recordings.everyday,
    "spread": recordings.spread,
    "arrays": accuracy.arrays,
    "counting": accuracy.counting,
    "conditions": accuracy.conditions,
    "tracking": host.tracking,
    "uncertainty": host.uncertainty,
    "wiring": host.wiring,
    "speed": speed,
}
_ON_DATA: dict[str, Callable[[Scenes, Path], None]] = {
    "rooms/dechorate": accuracy.measured,
    "respeaker": lambda _, data: host.directions(data),
    "meetings": lambda _, data: people.meetings(data / "meetings"),
}


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*_ON_SPEECH, *_ON_DATA], help="some tables")
    args = parser.parse_args()
    log.disabled = True  # faults are planted here on purpose, and counted
    source = Scenes(args.speech)
    for name in args.only or [*_ON_SPEECH, *_ON_DATA]:
        if name in _ON_SPEECH:
            _ON_SPEECH[name](source)
        elif args.data and (args.data / name).is_dir():
            _ON_DATA[name](source, args.data)
        else:
            print(f"\nSkipped: --data gives no folder {name}.")


if __name__ == "__main__":
    main()
