"""Fits the memory terms of `Assumptions` to a PDK's macros, and shows how well they fit.

python -m bench.hardware.memory_fit --pdk DIR
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls
from scipy.stats import gmean

from bench.common import print_table
from stochloc.synth.library.assumptions import Assumptions
from stochloc.synth.library.loading import load_library
from stochloc.synth.library.macros import Macro

QUANTITIES = ("area_um2", "read_energy", "write_energy", "leakage", "access_seconds")


def terms(macros: Sequence[Macro], values: Sequence[float]) -> list[float]:
    """The fixed, per-column and per-bit parts that give the least relative error."""
    sizes = np.array([(1, macro.width, macro.width * macro.depth) for macro in macros])
    return list(nnls(sizes / np.array(values)[:, None], np.ones(len(macros)))[0])


def fit(macros: Sequence[Macro]) -> dict[str, float]:
    single = [macro for macro in macros if len(macro.ports) == 1]
    areas = terms(single, [macro.area_um2 for macro in single])
    energies = terms(single, [macro.read_energy * 1e12 for macro in single])
    fitted = dict(zip(("macro_um2", "column_um2", "bit_um2"), areas, strict=True))
    fitted |= zip(("macro_pj", "column_pj", "bit_pj"), energies, strict=True)
    model = Assumptions(**fitted)
    double = [macro for macro in macros if len(macro.ports) == 2]
    ratios = {
        "write_ratio": [m.write_energy / m.read_energy for m in single],
        "bit_leakage_pw": [m.leakage * 1e12 / (m.depth * m.width) for m in single],
        "two_port_ratio": [m.area_um2 / model.macro(m.depth, m.width, 1).area_um2 for m in double],
        "access_ns": [m.access_seconds * 1e9 for m in macros],
    }
    return fitted | {name: gmean(values) for name, values in ratios.items() if values}


def errors(model: Assumptions, macros: Sequence[Macro]) -> Iterator[list[str]]:
    pairs = [(model.macro(real.depth, real.width, len(real.ports)), real) for real in macros]
    for name in QUANTITIES:
        off = np.abs([getattr(ours, name) / getattr(real, name) - 1 for ours, real in pairs])
        yield [name, f"{np.median(off):.0%}", f"{off.max():.0%}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdk", required=True, metavar="DIR")
    library = load_library(pdk=parser.parse_args().pdk)
    if not any(len(macro.ports) == 1 for macro in library.macros):
        parser.error("this PDK has no macros of one port to fit")
    fitted, default = fit(library.macros), library.assumptions
    rows = ([name, f"{v:.3g}", f"{getattr(default, name):.3g}"] for name, v in fitted.items())
    print_table(f"Fitted to {len(library.macros)} macros", ["Term", "Fitted", "Default"], rows)
    model = replace(default, **fitted)
    print_table("Errors of the fit", ["", "Median", "Worst"], errors(model, library.macros))


if __name__ == "__main__":
    main()
