"""The command line: the only part that prints.

Each command is a module here with `add_arguments(parser)` and `run(args)`. Only the module of the
command in hand is imported, and it imports the heavy libraries inside `run`.
"""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import NoReturn

from stochloc.eda.errors import CheckFailed, ToolError
from stochloc.golden.errors import InputError

from .terminal import showing_progress

COMMANDS = {
    "locate": "say where the talkers are in a recording",
    "infer": "run your own evidences through the matrix",
    "scene": "simulate a recording of talkers in a room",
    "check": "say how well an array can locate, and whether it is wired right",
    "rtl": "write the Verilog",
    "synth": "report area, speed and power, or build a bitstream",
    "listen": "say where the talkers are, from the board's UART",
    "sweep": "vary machine parameters, and plot error against energy",
    "heads": "find heads in 3D from calibrated cameras",
    "separate": "write one audio file for each talker",
}
#: Before Python 3.14, argparse takes `-90,0,0` for an option, unless it starts with a space.
_NEGATIVE_LIST = re.compile(r"-[\d.]+(,[-+\d.]+)+")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    name, *arguments = argv or [""]
    if name not in COMMANDS:
        _overview(argv)
    module = import_module(f"{__name__}.{name}")
    parser = _Parser(prog=f"stochloc {name}", description=COMMANDS[name])
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)
    # Files may stand on both sides of an option, but that way of parsing loses a `--`.
    parse = parser.parse_args if "--" in arguments else parser.parse_intermixed_args
    return parse([f" {word}" if _NEGATIVE_LIST.fullmatch(word) else word for word in arguments])


def _overview(argv: Sequence[str]) -> NoReturn:
    """Answer a line that names no command: with the help, the version or an error."""
    from importlib.metadata import version

    parser = _Parser(prog="stochloc", description="Locate talkers with a stochastic machine.")
    parser.add_argument("--version", action="version", version=f"stochloc {version('stochloc')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    parser.parse_args(argv)
    parser.error("the command comes first")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and give its exit status."""
    if argv is None:
        # NumPy, SciPy and Numba make half a million objects that live to the end. To search them
        # for garbage, while they load and again on exit, takes a third of a short run's time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)

    def command() -> None:
        args = _parse(sys.argv[1:] if argv is None else argv)
        args.run(args)

    return guarded(command)


def guarded(command: Callable[[], None]) -> int:
    """Run `command` with progress shown. Bad input gives 2; a failed check or tool gives 1."""
    # As an exception, a kill unwinds like Ctrl-C: tools stop and half-written outputs go.
    for kill in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(kill) != signal.SIG_IGN:  # as under nohup
            signal.signal(kill, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with showing_progress():
            command()
    except InputError as error:
        return _fail(error, 2)
    except (ToolError, CheckFailed) as error:
        return _fail(error, 1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        from stochloc.files.output import NO_ROOM

        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
        return _fail(cause, 1 if error.errno in NO_ROOM else 2)
    except MemoryError:
        return _fail("out of memory", 1)
    except KeyboardInterrupt:
        warnings.simplefilter("ignore")  # Amaranth warns of each component left half built
        return _fail("interrupted", 130)
    return 0


def _fail(cause: object, status: int) -> int:
    print("stochloc:", *str(cause).splitlines(), file=sys.stderr)
    return status
