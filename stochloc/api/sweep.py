"""Tries every combination of some machine parameters, for its error and its cost."""

from __future__ import annotations

import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import joblib
import numpy as np
from numpy.typing import ArrayLike

from stochloc.designs import DEFAULT_DESIGN, make_design
from stochloc.designs.base import Run
from stochloc.designs.matrix import MatrixDesign
from stochloc.eda.errors import ToolError
from stochloc.eda.progress import log
from stochloc.files.example import clips_or_voices
from stochloc.files.output import staged_file
from stochloc.files.room_file import RoomLike, as_room
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError, require_known, require_range
from stochloc.golden.front.lines import is_compact
from stochloc.golden.matrix.parameters import FLIPS
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.golden.suites import SAMPLE_RATE, SUITES, Scene
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.report import Estimate
from stochloc.synth.library.cells import Library
from stochloc.synth.library.loading import Liberty, load_library

from .infer import Problem, make_problem
from .scoring import scene_block, scene_errors

MAX_POINTS = 4096
MAX_SCENES = 2000
_BYTES_PER_JOB = 3 << 30
_CONNECT_SECONDS = 10
#: Flipped bits change a point's error, and leave its hardware as it is.
_NO_FLIPS = dict.fromkeys(FLIPS, 0)

_Figures: TypeAlias = dict[str, Any]


def _in(unit: str, figure: Any) -> property:
    return property(lambda point: figure.fget(point) if point.unit == unit else None)


@dataclass(frozen=True, kw_only=True)
class Point:
    """One combination of the varied parameters, and how it did.

    In a room, `errors` holds each scene's mean error, in the `unit` "m" or, on an array that gives
    only bearings, "deg". On given evidences it holds a 1 for each frame whose vote disagrees with
    exact inference; `voted` is the share of the frames that cast a vote, and `energy_per_frame_j`
    leaves out leakage. The costs are on the cells of `library`, by stochloc `version`.
    """

    settings: Mapping[str, object]
    errors: Sequence[float]
    unit: str | None = None
    voted: float | None = None
    energy_per_frame_j: float | None = None
    energy_per_block_j: float
    power_w: float
    area_um2: float
    fmax_hz: float | None
    cycles_per_block: float
    library: str
    version: str

    @property
    def error(self) -> float:
        return float(np.mean(self.errors))

    @property
    def standard_error(self) -> float:
        """The doubt in `error`, and in `agreement`."""
        return float(np.std(self.errors) / math.sqrt(max(len(self.errors) - 1, 1)))

    #: The same two, named by their unit. In any other, they are None.
    error_m, standard_error_m = _in("m", error), _in("m", standard_error)
    error_deg, standard_error_deg = _in("deg", error), _in("deg", standard_error)

    @property
    def agreement(self) -> float:
        """On given evidences, the share of the frames that vote as exact inference does."""
        return 1 - self.error


@dataclass(frozen=True, kw_only=True)
class _RoomStudy:
    """What the points share, when they are scored on scenes. It travels to each worker."""

    design: str
    room: Room
    settings: Mapping[str, object]
    scenes: Sequence[Scene]
    blocks: int
    library: Library

    def trial(self, varied: Mapping[str, object]) -> tuple[_Figures, Estimate]:
        design = make_design(self.design, self.room, {**self.settings, **varied})
        errors = scene_errors(design, self.scenes).mean(axis=1)
        blocks = [scene_block(design, scene) for scene in self.scenes[: self.blocks]]
        if isinstance(design, MatrixDesign):
            design = make_design(self.design, self.room, {**design.settings, **_NO_FLIPS})
        scores = {"errors": errors.tolist(), "unit": "deg" if is_compact(self.room) else "m"}
        return scores, measure(design.hardware(blocks), self.library)


@dataclass(frozen=True)
class _EvidenceStudy:
    """The same, when they are scored on given evidences."""

    problem: Problem
    library: Library

    def trial(self, varied: Mapping[str, object]) -> tuple[_Figures, Estimate]:
        problem = self.problem.varied(varied)
        votes = problem.infer(Run()).arrays["votes"]
        report = measure(problem.varied(_NO_FLIPS).hardware(), self.library)
        scores = {
            "errors": np.where(problem.agrees(votes), 0, 1).tolist(),
            "voted": float(np.mean(votes >= 0)),
            "energy_per_frame_j": problem.frame_energy_j(report),
        }
        return scores, report


_Study: TypeAlias = _RoomStudy | _EvidenceStudy


def sweep(
    vary: Mapping[str, Sequence[object]],
    *,
    room: RoomLike = PAPER_ROOM,
    design: str | None = None,
    settings: Mapping[str, object] | None = None,
    suite: str = "centres",
    speech: Sequence[Floats] | None = None,
    scenes: int = 50,
    blocks: int = 1,
    evidences: ArrayLike | None = None,
    scale: bool = False,
    liberty: Liberty = None,
    pdk: str | PathLike[str] | None = None,
    voltage: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    resume: str | PathLike[str] | None = None,
) -> list[Point]:
    """Try each combination of the values in `vary`, as `stochloc sweep` does.

    The scenes are drawn from `speech`, mono clips at 8 kHz, or from the bundled clips. Error is
    measured on all of them, and energy on the first `blocks`. With `evidences`, as for `infer`,
    both are measured on those instead. Each finished point is kept in the folder `resume`, and is
    not run again unless something that it depends on has changed.
    """
    if jobs is not None:
        require_range("the number of jobs", jobs, 1, MAX_POINTS)
    combinations = _combinations(vary)
    study: _Study
    if evidences is not None:
        sound = {"speech": speech is not None, "room": room is not PAPER_ROOM}
        problem = make_problem(evidences, design, settings, scale=scale, **sound)
        for combination in combinations:
            problem.varied(combination)
        study = _EvidenceStudy(problem, load_library(liberty, pdk=pdk, voltage=voltage))
    else:
        require_known(suite, SUITES, "suite")
        require_range("the number of scenes", scenes, 1, MAX_SCENES)
        require_range("the number of blocks", blocks, 1, scenes)
        design, room = design or DEFAULT_DESIGN, as_room(room)
        for combination in combinations:
            make_design(design, room, {**(settings or {}), **combination})
        library, clips = (
            load_library(liberty, pdk=pdk, voltage=voltage),
            clips_or_voices(speech, SAMPLE_RATE),
        )
        log.info("simulating %d scenes", scenes)
        study = _RoomStudy(
            design=design,
            room=room,
            settings=settings or {},
            scenes=[SUITES[suite].scene(clips, seed, room=room) for seed in range(scenes)],
            blocks=blocks,
            library=library,
        )
    files = _checkpoints(Path(resume), study, combinations) if resume else {}
    figures = {at: json.loads(file.read_text()) for at, file in files.items() if file.exists()}
    waiting = {at: each for at, each in enumerate(combinations) if at not in figures}
    log.info("%d of %d points done", len(figures), len(combinations))
    results = _on_cluster(study, waiting, scheduler) if scheduler else _here(study, waiting, jobs)
    for at, result in results:
        figures[at] = result
        if files:
            with staged_file(files[at]) as file:
                file.write_text(json.dumps(figures[at]))
        log.info("%d of %d points done", len(figures), len(combinations))
    return [Point(settings=each, **figures[at]) for at, each in enumerate(combinations)]


def _combinations(vary: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    if not vary or any(isinstance(values, str) or not len(values) for values in vary.values()):
        raise InputError("name a parameter to vary, and list at least one value for it")
    choices = [list(dict.fromkeys(values)) for values in vary.values()]
    require_range("the number of combinations", math.prod(map(len, choices)), 1, MAX_POINTS)
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*choices)]


def _checkpoints(
    folder: Path, study: _Study, combinations: Sequence[Mapping[str, object]]
) -> dict[int, Path]:
    """A file for each point, named by all that its figures depend on, our own source included."""
    package = Path(__file__).parents[1]
    sources = [
        (Path(parent) / name).read_bytes()
        for parent, _, names in sorted(os.walk(package, followlinks=True))
        for name in sorted(names)
        if name.endswith(".py")
    ]
    shared = joblib.hash([study, sources])
    return {
        at: folder / f"{joblib.hash([shared, sorted((k, str(v)) for k, v in each.items())])}.json"
        for at, each in enumerate(combinations)
    }


def _evaluate(study: _Study, at: int, varied: Mapping[str, object]) -> tuple[int, _Figures]:
    scores, report = study.trial(varied)
    return at, scores | {
        "energy_per_block_j": report.energy_per_block_j,
        "power_w": report.power_w,
        "area_um2": report.area_um2,
        "fmax_hz": report.fmax_hz,
        "cycles_per_block": report.cycles_per_block,
        "library": report.library,
        "version": version("stochloc"),
    }


def _here(
    study: _Study, waiting: Mapping[int, Mapping[str, object]], jobs: int | None
) -> Iterator[tuple[int, _Figures]]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    jobs = min(len(waiting), jobs or min(joblib.cpu_count(), memory // _BYTES_PER_JOB))
    pool = joblib.Parallel(max(jobs, 1), return_as="generator_unordered", batch_size=1)
    yield from pool(joblib.delayed(_evaluate)(study, *point) for point in waiting.items())


def _on_cluster(
    study: _Study, waiting: Mapping[int, Mapping[str, object]], scheduler: str
) -> Iterator[tuple[int, _Figures]]:
    try:
        from distributed import Client, as_completed
        from distributed.comm import get_address_host_port
    except ModuleNotFoundError:
        raise ToolError("a cluster needs Dask: pip install '.[cluster]' in the checkout") from None
    try:
        get_address_host_port(scheduler)  # a client given a malformed address cannot be closed
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"no Dask scheduler answers at {scheduler}; give tcp://HOST:PORT"
        ) from None
    with client:
        shared = client.scatter(study, hash=False)
        futures = [client.submit(_evaluate, shared, *p, pure=False) for p in waiting.items()]
        for future in as_completed(futures, loop=client.loop):
            yield future.result()
