"""Pictures of results. Matplotlib is slow to import, so only a command that draws comes here."""

from __future__ import annotations

from pathlib import Path

from stochloc.golden.errors import InputError

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")


def require_picture(path: Path) -> None:
    """Refuse, before any work is done, a name that does not say what kind of picture to write."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"{path.name} must end in one of {', '.join(_SUFFIXES)}")
