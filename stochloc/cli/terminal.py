"""Shows the library's progress on a terminal, and its warnings anywhere."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from stochloc.eda.progress import log

_CLEAR_LINE = "\r\x1b[K"


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _clear_progress()
        if record.levelno >= logging.WARNING:
            print(f"stochloc: {record.getMessage()}", file=sys.stderr)
        elif sys.stderr.isatty():
            print(record.getMessage()[:79], end="", file=sys.stderr, flush=True)


def _clear_progress() -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Print a result at once, clear of any progress line."""
    _clear_progress()
    print(text, flush=True)


@contextmanager
def showing_progress() -> Iterator[None]:
    handler = _Handler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        _clear_progress()
