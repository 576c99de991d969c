"""Run the benchmarks, each in a process of its own and with one thread for its libraries."""

from __future__ import annotations

import os
import subprocess
import sys

from .common import bench_parser

TOPICS = ("matrix", "localization", "hardware", "board", "separation", "heads")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def main() -> int:
    parser = bench_parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=TOPICS, default=TOPICS)
    args = parser.parse_args()
    for path in filter(None, (args.speech, args.data)):
        if not path.exists():
            parser.error(f"{path}: no such folder")
    options = ["--speech", str(args.speech), *(["--data", str(args.data)] if args.data else [])]
    failed = False
    for topic in args.only:
        print(f"\n## {topic}, on the speech in {args.speech}", flush=True)
        command = [sys.executable, "-m", f"{__package__}.{topic}", *options]
        failed |= subprocess.run(command, env=os.environ | _ONE_THREAD).returncode != 0
    return failed


if __name__ == "__main__":
    raise SystemExit(main())
