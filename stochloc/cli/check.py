"""`stochloc check`: how well an array can locate, and whether it is wired right."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from stochloc.eda.errors import CheckFailed
from stochloc.golden.errors import InputError

from .options import add_design, design_from, position, room_files
from .recordings import add_recording, source_from
from .terminal import show

if TYPE_CHECKING:
    from stochloc.diagnosis.accuracy import ExpectedError
    from stochloc.diagnosis.spot import WiringReport

_MOST_LISTED = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_recording(parser, "one talker, standing still")
    parser.add_argument("--at", type=position, metavar="X,Y", help="where that talker stood")
    parser.add_argument("--plot", type=Path, metavar="F", help="draw the expected error")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=0.005,
        metavar="M",
        help="how far each microphone may be off, in metres (default: %(default)s)",
    )
    add_design(parser)


def run(args: argparse.Namespace) -> None:
    from stochloc.diagnosis.accuracy import estimate_error
    from stochloc.diagnosis.spot import best_spot, check_recording
    from stochloc.files.products import is_measured
    from stochloc.plots import require_picture

    if bool(args.recording) != bool(args.at):
        raise InputError("to check the wiring, give both a recording and --at X,Y of its talker")
    if args.plot:
        require_picture(args.plot)
    design, report = design_from(args), None
    if args.at and not is_measured(design.room):
        raise InputError("--at needs a room file that places the array")
    if args.recording:
        with source_from(args).open(design.room, every_channel=True) as recording:
            report = check_recording(recording, args.at, design.room)
    error = estimate_error(design, args.tolerance)
    if args.plot:
        _plot(error, args)
    _show_error(error)
    if report is None and is_measured(design.room):
        spot = "{:g},{:g}".format(*best_spot(design.room))
        show(f"To check the wiring, record one talker at {spot} and add: REC --at {spot}")
    if report:
        _judge(report)


def _plot(error: ExpectedError, args: argparse.Namespace) -> None:
    from stochloc.files.output import staged_file
    from stochloc.plots.accuracy import plot_accuracy

    inputs = room_files(args) + source_from(args).files
    with staged_file(args.plot, inputs) as path:
        plot_accuracy(error, path)


def _show_error(error: ExpectedError) -> None:
    import numpy as np

    amount = "{:.1f}°" if error.directions else "{:.2f} m"
    echo = f"RT60 {error.room.rt60:g} s" if error.room.rt60 else "no echo"
    if error.directions:
        show("This array is too compact to tell range: it gives directions only.")
    show(f"Estimated error for one talker, with {echo}:")
    for name, errors in (
        ("microphones as stated", error.exact),
        (f"each {1000 * error.tolerance:g} mm off", error.mismeasured),
    ):
        mean, most = amount.format(errors.mean()), amount.format(np.percentile(errors, 90))
        show(f"  {name:<22} mean {mean}; under {most} in 90% of the room")
    if error.mirrored:
        show(f"In plan the array is a line: {error.mirrored:.0%} of the room has a mirror image.")


def _judge(report: WiringReport) -> None:
    if report.confirmed:
        show("The wiring is confirmed.")
        return
    findings: list[str] = list(report.faults)
    if report.mirrored:
        findings.append(
            "the array seems to be mirrored: upside down, numbered the other way round, or with an"
            " axis reversed; a wrong spot can sound the same, so check from a second one"
        )
    if report.channels is None and not findings:
        findings.append("no order of the channels fits; check the spot and the room file")
    if report.channels and report.reordered:
        show(f"Put this under [microphones] in the room file:\nchannels = {list(report.channels)}")
        findings.append("the channels are not in the order that the room file gives")
    if report.channels and report.better_spot:
        pairs = ", ".join(f"{a} and {b}" for a, b in report.unsure[:_MOST_LISTED])
        more = " (and more)" * (len(report.unsure) > _MOST_LISTED)
        findings.append(
            f"microphones {pairs}{more} sound alike from this spot, so could be swapped unseen;"
            " to tell, record again at {:g},{:g}".format(*report.better_spot)
        )
        if len(findings) == 1:
            show("The wiring fits, as far as this spot can tell.")
    raise CheckFailed("; ".join(findings))
