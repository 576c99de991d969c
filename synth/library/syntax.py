"""Liberty's syntax: nested groups of attributes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, cast

from lark import Lark, Transformer, UnexpectedInput

from stochloc.golden.errors import InputError

# Foundries leave out semicolons, so a simple attribute's value also ends with its line.
_GRAMMAR = r"""
?start: group ";"?
group: WORD "(" arguments ")" "{" (group | attribute | ";")* "}"
attribute: WORD ":" (STRING | BARE) | WORD "(" arguments ")"
arguments: (WORD | RANGE | STRING | ",")*

WORD: /[^\s(){}:;,"\\\/]+/
RANGE.2: /\w+\[\d+:\d+\]/
BARE: /(?:[^\s{};"\\\/]|\/(?![*\/]))(?:[^\n{};"\\\/]|\/(?![*\/]))*/
STRING: /"[^"]*"/
%ignore /(?:\s|\\)+/
%ignore /\/\*.*?\*\//s
%ignore /\/\/[^\n]*/
"""

_Attribute: TypeAlias = tuple[str, str]


@dataclass(frozen=True)
class Group:
    """`kind (names) { attributes and groups }`. An attribute's arguments are joined by commas."""

    kind: str
    names: Sequence[str]
    attributes: dict[str, str]
    groups: Sequence[Group]

    @property
    def name(self) -> str:
        return self.names[0] if self.names else ""

    def all(self, *kinds: str) -> list[Group]:
        return [group for group in self.groups if group.kind in kinds]

    def pins(self) -> dict[str, Group]:
        """A cell's pins and buses, by name."""
        return {name: pin for pin in self.all("pin", "bus") for name in pin.names}

    def has_plain_names(self) -> bool:
        """Whether a cell's names are safe to write into Verilog and into a tool's script."""
        names = (self.name, *self.pins())
        return all(name.isascii() and name.isidentifier() for name in names)

    def text(self, key: str, default: object = "") -> str:
        return self.attributes.get(key, str(default))

    def flag(self, key: str) -> bool:
        return self.text(key).lower() == "true"

    def numbers(self, key: str) -> list[float]:
        return [float(word) for word in re.findall(r"[^\s,\\]+", self.text(key))]


class _GroupBuilder(Transformer[str, Group]):
    def arguments(self, words: list[str]) -> list[str]:
        return [word.strip('"').strip() for word in words]

    def attribute(self, parts: tuple[str, str | list[str]]) -> _Attribute:
        key, value = parts
        return str(key), ",".join(self.arguments([value]) if isinstance(value, str) else value)

    def group(self, parts: list[Any]) -> Group:
        kind, names, *members = parts
        attributes = dict(member for member in members if not isinstance(member, Group))
        return Group(str(kind), names, attributes, [m for m in members if isinstance(m, Group)])


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_GroupBuilder())


def parse(text: str) -> Group:
    """The library that `text` holds."""
    try:
        return cast(Group, _parser().parse(text))
    except UnexpectedInput as error:
        raise InputError(f"not a Liberty file (bad syntax on line {error.line})") from None
