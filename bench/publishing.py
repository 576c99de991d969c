"""Copies the tables that a benchmark printed into the docs.

A page marks a table's place with `<!-- bench TITLE -->` and `<!-- /bench -->`, where TITLE is the
table's own. `python -m bench.publishing < LOG` does the same for a run that was saved.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
_ROW = re.compile(r"^\|.*\n", re.MULTILINE)
_MARKED = re.compile(r"^(<!-- bench (.+) -->\n)(?s:.*?)(?=^<!-- /bench -->)", re.MULTILINE)


def publish(printed: str, commit: str, docs: Path = ROOT / "docs") -> None:
    """A table that no page asks for is left out, and one that was not printed stays as it is."""
    tables = {}
    for section in f"\n{printed}".split("\n### ")[1:]:
        # A saved run may have a tool's messages among the rows, or end after a header.
        if len(rows := _ROW.findall(f"{section}\n")) > 2:
            tables[section.partition("\n")[0]] = "".join(rows)

    def filled(place: re.Match[str]) -> str:
        if place[2] not in tables:
            return place[0]
        return f"{place[1]}\n{tables[place[2]]}\n<sub>Measured at commit {commit}.</sub>\n"

    for page in docs.glob("*.md"):
        before = page.read_text(encoding="utf-8")
        if (after := _MARKED.sub(filled, before)) != before:
            page.write_text(after, encoding="utf-8")


def current_commit() -> str:
    """Says so if any code differs from it."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", *words], cwd=ROOT, text=True).strip()

    changed = git("status", "--porcelain", "--", "*.py", "*.json")
    return git("rev-parse", "--short", "HEAD") + (", with changes" if changed else "")


if __name__ == "__main__":
    publish(sys.stdin.read(), current_commit())
