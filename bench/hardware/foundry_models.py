"""Runs a case's bench on its netlist and the process's own Verilog models, under Icarus.

python -m bench.hardware.foundry_models --pdk DIR stream matrix-shared
"""

from __future__ import annotations

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from stochloc.eda.tools import find_tool
from stochloc.sim.build import build
from stochloc.sim.case import Case, cases
from stochloc.synth.library.loading import load_library
from stochloc.synth.mapping.delivery import write_netlist
from stochloc.synth.mapping.yosys import map_design

# The delivered constraints need a clock; the bench has its own.
_CLOCK_HZ = 1e6


def check(case: Case, pdk: Path, folder: Path) -> None:
    """Raises `CheckFailed` at the first X on a port, or the first difference from the model."""
    library, top = load_library(pdk=pdk), case.verilog.top
    write_netlist(folder, map_design(case.verilog.text, top, library), library, _CLOCK_HZ)
    options = ["-gspecify", "-DFUNCTIONAL", f"-DCHIP={top}", f'-DSDF="{folder}/delays.sdf"']
    models = sorted(map(str, pdk.glob("libs.ref/*/verilog/*.v")))
    sources = ["netlist.v", "memories.v", "delays.sv", *models]
    arguments = [*options, "-s", top, "-s", "stochloc_delays", "-o", "sim.vvp", *sources]
    find_tool("iverilog").run(arguments, log_file=folder / "icarus.log")
    rtl = build(case.verilog, "icarus")
    case.check(replace(rtl, arguments=(*rtl.arguments[:-1], str(folder / "sim.vvp"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=cases(), metavar="CASE")
    parser.add_argument("--pdk", type=Path, required=True)
    parser.add_argument("--jobs", type=int, help="run only so many of each case's jobs")
    args = parser.parse_args()
    for name in args.cases:
        case = cases()[name]()
        jobs = case.jobs[: args.jobs]
        with tempfile.TemporaryDirectory() as folder:
            check(replace(case, jobs=jobs), args.pdk.absolute(), Path(folder))
        print(f"{name}: {len(jobs)} of {len(case.jobs)} jobs pass", flush=True)


if __name__ == "__main__":
    main()
