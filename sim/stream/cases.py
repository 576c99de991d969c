"""Small stream chips, and blocks that reach their corners."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from stochloc.golden.arrays import Ints
from stochloc.golden.stream import timing
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import PRIOR_BITS, SAMPLE_BITS, StreamParameters

from ..case import Case
from .bench import Job, StreamBench
from .running import stream_verilog

SMALL = StreamParameters(
    microphones=3,
    close_pairs=((0, 2), (2, 1)),
    wide_pairs=((0, 1), (1, 2)),
    frames=11,
    lines=10,
    delay_steps=2,
    close_reach=3,
    wide_reach=10,
    wide_span=3,
    frame_samples=20,
    whitening=2,
    taps=4,
    trust=1,
    max_talkers=3,
    count_shift=4,
    steady_margin=2,
    floor_margin=7,
    lively_score=0.8,
)
KINDS = ("talkers", "loud", "fan", "steady", "quiet", "silent", "dead", "gated")


def random_table(machine: StreamParameters, rng: Generator, lines: int | None = None) -> Table:
    close, wide = (
        (len(p), lines or machine.lines) for p in (machine.close_pairs, machine.wide_pairs)
    )
    spans = rng.integers(machine.wide_span + 1, size=wide)
    return Table(
        delays=rng.integers(machine.delays, size=close),
        lows=rng.integers(machine.wide_lags - spans),
        spans=spans,
        priors=rng.integers(1 << PRIOR_BITS, size=close[1]),
    )


def stress_samples(machine: StreamParameters, kind: str, rng: Generator) -> Ints:
    """One block of one of `KINDS`: bursts of coloured noise, from sources a sample or so apart."""
    size, full = machine.block_samples, 1 << SAMPLE_BITS - 1
    audio = np.zeros((size, machine.microphones))
    swell = np.geomspace(1, 0.2, machine.frames)[:: rng.choice([-1, 1])]
    for source in range(3):
        sound = np.convolve(rng.standard_normal(size + 2), rng.standard_normal(3), "same")
        levels = 6.0 ** -rng.integers(3, size=machine.frames) * swell
        if kind == "steady" or (kind == "fan" and source == 0):
            levels = np.full(machine.frames, 0.3)
        envelope = np.repeat(levels, machine.frame_samples)
        for channel, delay in enumerate(rng.integers(2, size=machine.microphones)):
            audio[:, channel] += sound[delay : delay + size] * envelope
    audio *= {"loud": 4 * full, "quiet": 2, "silent": 0, "dead": full / 4}.get(
        kind, 2 ** rng.uniform(6, 12)
    )
    if kind == "dead":
        audio[:, rng.integers(machine.microphones)] /= rng.uniform(50, 150)
    if kind == "gated":
        audio[: rng.integers(size)] = 0
    return np.rint(audio + rng.integers(-9, 9)).clip(-full, full - 1).astype(int)


def stress_case(machine: StreamParameters, rounds: int = 2) -> Case:
    """Every kind of block; then stalls, a reset in mid-frame, new tables and real time."""
    rng = np.random.default_rng(0)
    table = random_table(machine, rng)
    listening = machine.frames * timing.frame_cycles(machine)

    def blocks(*kinds: str) -> Ints:
        return np.concatenate([stress_samples(machine, kind, rng) for kind in kinds])

    # A reset keeps the table, so upload it: an earlier run may have left another.
    jobs = [Job(blocks("talkers"), table=table, reset=True)]
    for seed in range(rounds):
        jobs += [Job(blocks(kind), talkers=int(rng.integers(5))) for kind in KINDS]
        shorter, whole = random_table(machine, rng, machine.lines - 3), random_table(machine, rng)
        jobs += [
            Job(blocks("talkers", "fan"), table=shorter, stall=0.5, seed=seed, gap=True),
            Job(blocks("loud"), abandon=int(rng.integers(1, listening))),
            Job(blocks("talkers"), talkers=2, table=whole),
            Job(blocks("gated", "talkers"), talkers=machine.max_talkers, real_time=True),
        ]
    traced = listening + timing.search_cycles(machine)
    return Case(stream_verilog(machine, table), StreamBench, (machine, table), jobs, traced)


CASES = {
    "stream": partial(stress_case, SMALL),
    "stream-stochastic": partial(stress_case, replace(SMALL, cycles=6, softness=0.5)),
}
