"""Generated Verilog, kept until the parameters or the generator change."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from amaranth.back.verilog import YosysError

from stochloc import golden, hdl
from stochloc.eda.cache import cached
from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.hdl.verilog import Verilog, convert


def generate(component: Callable[..., Any], name: str, *parameters: object) -> Verilog:
    """`component(*parameters)` as module `name`. The `repr` of a parameter must say all of it."""

    def build(folder: Path) -> None:
        log.info("generating the Verilog of %s", name)
        try:
            verilog = convert(component(*parameters), name)
        except YosysError as error:
            lines = str(error).strip().splitlines() or ["it gave no cause"]
            raise ToolError(f"Amaranth's Yosys failed on {name}: {lines[-1]}") from None
        (folder / "verilog.json").write_text(json.dumps(dataclasses.asdict(verilog)))

    family = component.__module__.split(".")[2:3]
    roots = [Path(package.__path__[0]) for package in (golden, hdl)]
    folders = [*roots, *(root.joinpath(*family) for root in roots)]
    code = [file.read_bytes() for folder in folders for file in sorted(folder.glob("*.py"))]
    key = [component.__module__, component.__qualname__, name, repr(parameters)]
    kept = cached("verilog", [*key, version("amaranth"), *code], build)
    return Verilog(**json.loads((kept / "verilog.json").read_text()))
