"""Reads the board's bytes as they come: from a serial port, a file or a pipe."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from io import BufferedReader
from os import PathLike
from pathlib import Path
from typing import cast

import serial

from stochloc.eda.progress import log
from stochloc.golden.board.parameters import BAUD
from stochloc.golden.errors import InputError

#: A port that says nothing for this many seconds brings a warning.
PATIENCE = 5.0


def source_name(source: str | PathLike[str]) -> str:
    return "standard input" if str(source) == "-" else os.fspath(source)


def read_uart(source: str | PathLike[str]) -> Iterator[bytes]:
    """The bytes of `source`, each piece as soon as it is there. "-" is standard input."""
    if str(source) == "-":
        if sys.stdin.isatty():
            # A terminal's line discipline would change some bytes, and hold back the rest.
            raise InputError("standard input is a terminal; name the serial port, or pipe bytes in")
        yield from iter(cast(BufferedReader, sys.stdin.buffer).read1, b"")
    elif Path(source).is_char_device():
        yield from _read_port(os.fspath(source))
    else:
        with Path(source).open("rb") as file:
            yield from iter(file.read1, b"")


def _read_port(name: str) -> Iterator[bytes]:
    try:
        port = serial.Serial(name, BAUD, timeout=PATIENCE, exclusive=True)
    except serial.SerialException as error:
        raise InputError(f"cannot use {name} as a serial port: {error.strerror or error}") from None
    with port:
        warned = False
        while True:
            try:
                chunk = port.read(port.in_waiting or 1)
            except OSError:
                raise InputError(f"{name} was disconnected") from None
            if not (chunk or warned):
                log.warning("%s is silent; the UART is the second of the board's two ports", name)
            warned = not chunk
            yield chunk
