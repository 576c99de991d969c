"""Runs nextpnr and its companions, which come as WebAssembly in a package for each family."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path

from stochloc.eda.tools import Tool


def run_yowasp(family: str, name: str, arguments: Sequence[str], folder: Path) -> None:
    """Run the program `name` in a process of its own, which an interrupt can stop."""
    code = f"import sys, yowasp_nextpnr_{family} as tools; sys.exit(tools.run_{name}(sys.argv[1:]))"
    python, log_file = Tool(Path(sys.executable), ""), folder / f"{name}.log"
    with python.started(["-c", code, *arguments], log_file=log_file) as process:
        if process.wait():
            raise Tool(Path(name), "").failure(log_file)
