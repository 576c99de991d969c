"""What a team without Python needs: Verilog, a core file, a data sheet, a bench and vectors."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

import numpy as np

from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.hdl.rams import OWN
from stochloc.hdl.verilog import Verilog

_INITIAL_VALUE = re.compile(r"^(  reg .*?(\S+ ?)) = (\S+);$", re.M)
_NAME_WITH_INDEX = re.compile(r"\\\S*\[\S*")
_MODULE = re.compile(r"^module \\?([^\s(]+)", re.M)
#: A module's name where it is declared, instantiated, or left out for the user's own.
_MODULE_USE = re.compile(rf"^(module \\?|`ifndef {OWN}|  \\?(?=\S+ +\S+ +\($))([^\s(]+)", re.M)
_PREFIX = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")


class _Template(Template):
    delimiter = "@"  # Verilog has too many uses for the dollar


def deliver(folder: Path, verilog: Verilog, package: str, facts: Mapping[str, object]) -> None:
    """Add the design and its papers to `folder`, which holds the bench's `.hex` vectors.

    The bench and the data sheet are the templates in `package`, filled in with `facts`.
    """
    for name, text in verilog.files.items():
        # Only the reset sets a register, since silicon has no initial value to give.
        text = _INITIAL_VALUE.sub(r"\1;", text)
        # A tool that splits the wire `x` into bits may name one `x[0]`, as Amaranth has an element.
        text = _NAME_WITH_INDEX.sub(lambda use: use[0].replace("[", ".").replace("]", ""), text)
        (folder / name).write_text(text)
    vectors = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.hex"))
    facts = {
        **facts,
        "top": verilog.top,
        "version": version("stochloc"),
        "sources": ", ".join(verilog.files),
        "vectors": "\n".join(f"      - {v}: {{file_type: user, copyto: {v}}}" for v in vectors),
    }
    papers = {
        f"{verilog.top}_tb.v": [(package, "bench.v")],
        f"{verilog.top}.core": [(__package__, "fusesoc.core")],
        "datasheet.md": [(package, "datasheet.md"), (__package__, "running.md")],
    }
    for name, parts in papers.items():
        texts = (filled(home, part, facts) for home, part in parts)
        (folder / name).write_text("\n".join(texts), "utf-8")


def filled(package: str, template: str, facts: Mapping[str, object]) -> str:
    """One of `package`'s templates, with `facts` in its blanks."""
    return _Template((files(package) / "templates" / template).read_text("utf-8")).substitute(facts)


def rows(table: Iterable[Iterable[object]]) -> str:
    """The body of a Markdown table."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in table)


def keep_initial_values(text: str) -> str:
    """Verilog for an FPGA, with its registers' initial values in a form that `deliver` keeps."""
    return _INITIAL_VALUE.sub(r"\1;\n  initial \2 = \3;", text)


def write_hex(path: Path, words: Iterable[int], bits: int) -> None:
    """A file for `$readmemh`."""
    with path.open("w") as file:
        file.writelines(f"{word:0{-(-bits // 4)}x}\n" for word in words)


def write_lines(folder: Path, positions: Floats) -> None:
    """`lines.csv`, from the position that each line stands for: shape (lines, 3)."""
    table = np.column_stack([np.arange(len(positions)), positions])
    np.savetxt(folder / "lines.csv", table, "%g", ",", header="line,x,y,z", comments="")


def require_prefix(prefix: str) -> None:
    if not _PREFIX.fullmatch(prefix):
        raise InputError(
            f"the prefix {prefix!r} must be a letter, then up to 63 letters, digits or underscores"
        )


def add_prefix(folder: Path, prefix: str) -> None:
    """Put `prefix` before the name of every module and source file of the delivery in `folder`.

    Two deliveries with different prefixes can then be parts of one design.
    """
    require_prefix(prefix)
    prefix = prefix.removesuffix("_") + "_"
    [core], sheet = folder.glob("*.core"), folder / "datasheet.md"
    bench = folder / f"{core.stem}_tb.v"
    sources = {path: path.read_text() for path in folder.glob("*.v") if path != bench}
    modules = {name for text in sources.values() for name in _MODULE.findall(text)}
    texts = {
        path: _MODULE_USE.sub(lambda use: use[1] + prefix * (use[2] in modules) + use[2], text)
        for path, text in sources.items()
    }
    # The papers name the source files, and things that are named after the top module.
    named = re.compile(rf"{core.stem}|\b({'|'.join(path.stem for path in sources)})\.v\b")
    for path in (bench, core, sheet, *folder.glob("*.h")):
        text = named.sub(rf"{prefix}\g<0>", path.read_text("utf-8"))
        texts[path] = re.sub(rf"\b(?={core.stem.upper()})", prefix.upper(), text)

    for path in texts:
        path.unlink()
    for path, text in texts.items():
        path.with_name(prefix * (path != sheet) + path.name).write_text(text, "utf-8")
