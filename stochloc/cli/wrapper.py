"""The options that put a wrapper round the stream chip, for `rtl` and `synth`."""

from __future__ import annotations

import argparse


def add_wrapper(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--wrapper",
        metavar="KIND",
        help="for the stream chip: axi-lite for a processor; i2s or pdm for microphones and a UART",
    )
    parser.add_argument(
        "--clock",
        type=float,
        metavar="MHZ",
        help="with i2s or pdm (default: the least multiple of 12 that keeps up)",
    )


def wrapper_from(args: argparse.Namespace) -> tuple[str | None, float | None]:
    """The wrapper's kind, and its clock in hertz."""
    return args.wrapper, None if args.clock is None else 1e6 * args.clock
