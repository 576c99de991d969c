"""The matrix: its accuracy beside the paper's, what its parts are worth, its cost and its speed.

python -m bench.matrix --speech DIR [--pdk DIR] [--only PART ...]
"""

from __future__ import annotations

from pathlib import Path

from bench.common import bench_parser

from . import ablation, accuracy, costs, speed

_PARTS = ("accuracy", "ablation", "costs", "fpga", "speed")


def main() -> None:
    parser = bench_parser(__doc__)
    parser.add_argument("--pdk", type=Path, help="default: pdk/ihp-sg13g2 under --data, or osu018")
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    args = parser.parse_args()
    if "accuracy" in args.only:
        accuracy.report(args.speech)
    if "ablation" in args.only:
        ablation.report(args.speech)
    if "costs" in args.only:
        found = args.data.glob("pdk/ihp-sg13g2") if args.data else iter(())
        costs.report(args.speech, args.pdk or next(found, None))
    if "fpga" in args.only:
        costs.report_fpga()
    if "speed" in args.only:
        speed.report(args.speech)


if __name__ == "__main__":
    main()
