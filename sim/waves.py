"""Saves a trace beside signal layouts for GTKWave and Surfer."""

from __future__ import annotations

import shutil
from pathlib import Path

from vcd.gtkw import GTKWSave

from stochloc.hdl.verilog import Verilog

_WIDEST_SHOWN = 1024
_LINE = "line"


def layout_files(trace: Path) -> tuple[Path, Path]:
    """Where the layouts of `trace` go: GTKWave's, and Surfer's command file."""
    return trace.with_suffix(".gtkw"), trace.with_suffix(".sucl")


def save_waves(scratch: Path, trace: Path, verilog: Verilog) -> None:
    """Move the file `scratch` to `trace`, and lay out the top's ports, grouped by stream.

    A watched `line` comes first, with its numbers in decimal.
    """
    trace.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(scratch, trace)
    groups: dict[str, dict[str, int]] = {_LINE: {}, "control": {"clk": 1}}
    for port, width in {**verilog.inputs, **verilog.outputs}.items():
        stream, _, member = port.partition("__")
        if width <= _WIDEST_SHOWN:
            groups.setdefault(stream if member else "control", {})[port] = width
    gtkwave, surfer = layout_files(trace)
    with gtkwave.open("w") as file, surfer.open("w") as commands:
        save = GTKWSave(file)
        save.dumpfile(trace.name, abspath=False)
        for title, ports in ((title, ports) for title, ports in groups.items() if ports):
            commands.write(f"divider_add {title}\n")
            with save.group(title):
                for port, width in ports.items():
                    name, is_number = f"{verilog.top}.{port}", title == _LINE and width > 1
                    span = f"[{width - 1}:0]" * (width > 1)
                    save.trace(name + span, datafmt="dec" if is_number else "hex")
                    commands.write(f"variable_add {name}\n")
