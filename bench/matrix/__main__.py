"""The matrix: its accuracy beside the paper's, what its parts are worth, its cost and its speed."""

from __future__ import annotations

from bench.common import bench_parser

from . import ablation, accuracy, costs, speed

_PARTS = ("accuracy", "ablation", "costs", "speed")


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    args = parser.parse_args()
    if "accuracy" in args.parts:
        accuracy.report(args.speech)
    if "ablation" in args.parts:
        ablation.report(args.speech)
    if "costs" in args.parts:
        costs.report(args.speech, args.data and next(args.data.glob("pdk/ihp-sg13g2"), None))
    if "speed" in args.parts:
        speed.report(args.speech)


if __name__ == "__main__":
    main()
