"""Runs a cocotb bench in a simulator, and hands it jobs one at a time.

One simulation serves a whole recording, so state carries from block to block, and neither side
holds more than a block. `sim.serving` is the other end.
"""

from __future__ import annotations

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from cocotb_tools import config
from cocotb_tools.check_results import get_results
from find_libpython import find_libpython

from stochloc.eda.cache import cache_root
from stochloc.eda.errors import CheckFailed, ToolError
from stochloc.eda.progress import log

from .build import Build
from .waves import save_waves

LINK = "STOCHLOC_LINK"
_LONG_SECONDS = 600

KEPT = ("results.xml", "sim.log", "coverage.dat")


class Session:
    """A running bench."""

    def __init__(self, link: Connection[Any, Any]) -> None:
        self._link = link
        self.failed = False

    def ask(self, job: object, *, pins: Mapping[str, int] | None = None) -> Any:
        """The bench's answer to `job`, after setting the inputs `pins`; or its `CheckFailed`."""
        self._link.send((job, pins or {}))
        answer = self._link.recv()
        if isinstance(answer, CheckFailed):
            self.failed = True
            raise answer
        return answer


@contextmanager
def simulate(
    build: Build,
    bench: type[Any],
    setup: object = None,
    *,
    keep: Path | None = None,
    waves: Path | None = None,
    from_cycle: int = 0,
) -> Iterator[Session]:
    """Start `bench(dut, setup)` on `build`; its `async run(job)` answers each `Session.ask`.

    `results.xml` and the log end up in `keep`, by default the cache's `last-run`. A build that
    traces starts to on `from_cycle`, and its trace ends up in `waves`.
    """
    keep = keep or cache_root() / "last-run"
    with tempfile.TemporaryDirectory(prefix="stochloc-") as name:
        folder = Path(name)
        try:
            with _running(build, folder, from_cycle) as link:
                link.send((bench, setup))
                session = Session(link)
                yield session
            # A failed cocotb test can exit 0, so the verdict is the one in results.xml.
            finished = session.failed or _passed(folder / "results.xml")
        except _Stopped:
            finished = False
        finally:
            # Without results.xml the simulator was cut short, and its trace is not whole.
            written = {file.name for file in folder.iterdir()}
            if waves and build.trace and {build.trace, "results.xml"} <= written:
                save_waves(folder / build.trace, waves, build.verilog)
            keep.mkdir(parents=True, exist_ok=True)
            for kept in KEPT:
                (keep / kept).unlink(missing_ok=True)
                if (folder / kept).exists():
                    shutil.move(folder / kept, keep / kept)
    if not finished:
        raise ToolError(f"the bench stopped with an error (see {keep / 'sim.log'})")


class _Stopped(Exception):
    """The simulator ended while it had a job."""


@contextmanager
def _running(build: Build, folder: Path, from_cycle: int) -> Iterator[Connection[Any, Any]]:
    ours, theirs = Pipe()
    env = _environment(build) | {LINK: str(theirs.fileno())}
    arguments = [*build.arguments, f"+from_cycle={from_cycle}"]
    with build.program.started(
        arguments, log_file=folder / "sim.log", env=env, pass_fds=[theirs.fileno()]
    ) as process:
        theirs.close()
        with ours:
            try:
                yield ours
            except (EOFError, ConnectionError):
                process.wait()
                raise _Stopped from None
            except CheckFailed:
                ours.close()
                process.wait()
                raise
        process.wait()


def _environment(build: Build) -> dict[str, str]:
    libpython = find_libpython()
    if libpython is None:
        raise ToolError("cocotb needs Python's shared library; install it (libpython3-dev)")
    libraries = filter(None, [str(config.libs_dir), os.environ.get("LD_LIBRARY_PATH")])
    return {
        "COCOTB_TEST_MODULES": f"{__package__}.serving",
        "COCOTB_TOPLEVEL": build.verilog.top,
        "COCOTB_RANDOM_SEED": "0",
        "COCOTB_RESULTS_FILE": "results.xml",
        "COCOTB_REWRITE_ASSERTION_FILES": "",
        "COCOTB_TRUST_INERTIAL_WRITES": "0" if build.program.path.name == "vvp" else "1",
        "GPI_USERS": f"{libpython};{config.pygpi_entry_point()}",
        "LD_LIBRARY_PATH": os.pathsep.join(libraries),
        "PYGPI_PYTHON_BIN": sys.executable,
        "PYTHONPATH": os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path),
        "TOPLEVEL_LANG": "verilog",
    }


def _passed(results: Path) -> bool:
    with suppress(RuntimeError):  # no file
        return get_results(results) == (1, 0)
    return False


def warn_of_long_run(seconds: float, simulator: str) -> None:
    if seconds > _LONG_SECONDS:
        span = f"{seconds / 3600:.1f} hours" if seconds > 3600 else f"{seconds / 60:.0f} minutes"
        log.warning(
            "this run will take about %s under %s; a smaller grid or recording is quicker",
            span,
            simulator,
        )
