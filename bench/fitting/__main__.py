"""Fit one set of constants, or train one network. Do so in this order.

`rule` (golden/front/rule.py), `votes` (golden/matrix/rule.py) and, last of all, `tracker`
(stochloc/tracking/parameters.py) start from the source, and print the result. `gain` and `sources`
start from a fixed seed, and write their networks to golden/software.
"""

from __future__ import annotations

from bench.common import bench_parser
from bench.localization.scenes import Scenes

from . import gain, rule, sources, tracker, votes

_FITS = {
    "rule": rule.fit,
    "votes": votes.fit,
    "gain": gain.fit,
    "sources": sources.fit,
    "tracker": tracker.fit,
}


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("constants", choices=_FITS)
    args = parser.parse_args()
    print(_FITS[args.constants](Scenes(args.speech, tuning=True)))


if __name__ == "__main__":
    main()
