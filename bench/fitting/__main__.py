"""Fit the constants and train the networks: all of them in order, or those that are named.

Each starts from a fixed point with a fixed seed, and writes its own JSON file beside its model.
"""

from __future__ import annotations

from bench.common import bench_parser
from bench.localization.scenes import Scenes
from stochloc.files.example import DATA

from . import gain, sources, tracker, votes

_FITS = {"votes": votes.fit, "gain": gain.fit, "sources": sources.fit, "tracker": tracker.fit}


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=_FITS, default=list(_FITS))
    args = parser.parse_args()
    if args.speech.resolve() == DATA.resolve():
        parser.error("two synthetic voices are too few to fit to; give real speech with --speech")
    source = Scenes(args.speech, tuning=True)
    for name in filter(args.only.__contains__, _FITS):
        print(_FITS[name](source), flush=True)


if __name__ == "__main__":
    main()
