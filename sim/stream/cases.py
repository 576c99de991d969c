"""Small stream chips, and blocks that reach their corners."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from stochloc.golden.arrays import Ints
from stochloc.golden.front.front_end import FrontEnd
from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.front.rule import Rule
from stochloc.golden.front.sizing import Delays
from stochloc.golden.matrix.rule import VoteRule
from stochloc.golden.search import search
from stochloc.golden.stream.chip import Chip
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.generate import stream_verilog
from stochloc.hdl.stream import timing

from ..case import Case
from .bench import Job, StreamBench

#: Every setting of the chip is given, so that a new default leaves the reference traces alone.
SMALL = StreamParameters(
    microphones=3,
    close_pairs=((0, 2),),
    wide_pairs=((0, 1), (1, 2)),
    frames=6,
    segments=2,
    evidence_bits=4,
    rule=Rule(
        attack=2,
        release=3,
        peak_above=6,
        damping=1.0,
        softness=0.05,
        least_coherence=-0.5,
        wide_damping=0.3,
        wide_knee=5.0,
        wide_gain=4.0,
        floor_margin=5,
        floor_depth=3,
        opening_frames=1,
        busy=0.15,
        faint=0.05,
    ),
    vote_rule=VoteRule(
        worth=14,
        spread_worth=12,
        onset_power=0.6,
        clarity_power=1.5,
        sharpness=9,
        dullness=20,
        close_width=1.4,
        wide_width=0.6,
        spread_width=0.7,
        taper=1.5,
        wide_part=0.6,
        chance=0.1,
        claim=1.6,
        slack=0.2,
        excess_power=1.3,
        close_half=0.06,
        spread_half=0.06,
        matrix_half=0.06,
    ),
    sample_rate=8000,
    frame_samples=20,
    whitening=2,
    taps=4,
    delay_steps=2,
    close_reach=3,
    wide_reach=7,
    lines=10,
    wide_span=2,
    max_talkers=3,
    least_score=0.2,
    duty=1.0,
    arithmetic="log",
    cycles=16,
    seed=0,
    bank=False,
    probe=True,
    clock_hz=0,
)
#: Has two groups of microphones, and sizes that leave its memories few spare words.
STRESSED = replace(
    SMALL,
    microphones=4,
    close_pairs=((0, 2), (3, 2)),
    wide_pairs=((0, 1), (1, 3)),
    segments=3,
    lines=15,
    wide_reach=15,
    wide_span=4,
    whitening=3,
    duty=0.7,
)
KINDS = ("talkers", "tones", "loud", "fan", "dead", "gated", "quiet", "steady", "alike", "silent")
_TRIED_TABLES = 60
_TRIES_A_LINE = 100


def random_table(machine: StreamParameters, rng: Generator, lines: int | None = None) -> Table:
    """Any lines whose delays the chip can hold. Most are in order of their first row."""
    lines = lines or machine.lines
    reaches = np.array([0, *machine.time_reaches[1:]])[:, None]
    times = rng.integers(-reaches, reaches + 1, (len(reaches), _TRIES_A_LINE * lines))
    spans = rng.integers(1, machine.wide_span + 1, size=_TRIES_A_LINE * lines)
    delays = Delays(times, spans, machine.leaders, machine.delay_steps)
    held = np.all(np.abs(delays.close(machine.close_pairs)) <= machine.close_reach, axis=0)
    held &= np.all(np.abs(delays.wide(machine.wide_pairs)) + spans <= machine.wide_reach, axis=0)
    kept = np.flatnonzero(held)[:lines]
    firsts = delays.close(machine.close_pairs[:1]).sum(axis=0)[kept]
    kept = kept[np.argsort(firsts + 2 * (rng.random(lines) < 0.1), kind="stable")]
    return Table(times[:, kept], spans[kept], rng.integers(4, size=lines), np.arange(lines))


def aimed_table(machine: StreamParameters, rng: Generator) -> Table:
    """A table with one line that is equally far from every microphone, for the highest scores."""
    table, line = random_table(machine, rng), rng.integers(machine.lines)
    table.times[:, line] = table.discounts[line] = 0
    return table


def stress_samples(machine: StreamParameters, kind: str, rng: Generator) -> Ints:
    """One block of one of `KINDS`: bursts of coloured noise, from sources a sample or so apart."""
    size, full = machine.block_samples, 1 << SAMPLE_BITS - 1
    audio = np.zeros((size, machine.microphones))
    swell = np.geomspace(1, 0.2, machine.frames)[:: rng.choice([-1, 1])]
    pitches = np.repeat(rng.choice([0.1, 0.5, 2.6, 3.1], size // 50 + 2), 50)
    for source in range(3):
        sound = np.convolve(rng.standard_normal(size + 2), rng.standard_normal(3), "same")
        levels = 6.0 ** -rng.integers(3, size=machine.frames) * swell
        if kind == "steady" or (kind == "fan" and source == 0):
            levels = np.full(machine.frames, 0.3)
        if kind == "alike":  # outruns the envelopes, so that nearly every sample is a peak
            levels = 4.0 ** (np.arange(machine.frames) % 7 - 5)
        if kind == "tones":
            sound = 0.01 * sound + np.sin(np.cumsum(pitches[: size + 2]))
        envelope = np.repeat(levels, machine.frame_samples)
        for channel, delay in enumerate(rng.integers(2, size=machine.microphones)):
            delay *= kind != "alike"
            audio[:, channel] += sound[delay : delay + size] * envelope
    gains = {"loud": 4 * full, "quiet": 2, "silent": 0, "dead": full / 16, "alike": full / 4}
    audio *= gains.get(kind, 2 ** rng.uniform(2, 14))
    if kind == "dead":
        weak = rng.permutation(machine.microphones)[1:]
        audio[:, weak] /= rng.uniform(40, 150, len(weak))
    if kind == "gated":
        audio[: rng.integers(size)] = 0
    return np.rint(audio + rng.integers(-9, 9)).clip(-full, full - 1).astype(int)


def edge_table(machine: StreamParameters, samples: Ints, score: int, rng: Generator) -> Table:
    """Of several tables, the one with a pick nearest to `score` on `samples` from a reset.

    Chance alone would need many more blocks to land a score on a threshold.
    """

    def miss(table: Table) -> float:
        chip = Chip(machine, table)
        best = chip.reader.open(chip.fuse(heard).bank).best
        found = search(best, machine.least_chip_score, machine.max_talkers, guess=True)
        return min((abs(each.score - score) for each in found), default=score)

    heard = FrontEnd(machine).hear(samples)
    return min((random_table(machine, rng) for _ in range(_TRIED_TABLES)), key=miss)


def _draw(machine: StreamParameters, rng: Generator) -> Job:
    """A block of any kind. Half the time, its best score is aimed at the threshold."""
    samples = stress_samples(machine, rng.choice(KINDS), rng)
    if rng.random() < 0.5:
        table = random_table(machine, rng)
    else:
        table = edge_table(machine, samples, machine.least_chip_score, rng)
    return Job(samples, int(rng.choice([0, machine.max_talkers])), table, reset=True)


def stress_case(machine: StreamParameters, rounds: int = 2) -> Case:
    """Every kind of block; then stalls, resets at work, tables at awkward times, and real time."""
    rng = np.random.default_rng(0)
    table = random_table(machine, rng)
    # A frame usually takes about half of its bound.
    frame = timing.frame_cycles(machine) // 2
    listening = machine.frames * frame

    def blocks(*kinds: str) -> Ints:
        return np.concatenate([stress_samples(machine, kind, rng) for kind in kinds])

    def new_table(lines: int | None = None) -> Table:
        return random_table(machine, rng, lines)

    # A reset keeps the table, so upload it: an earlier run may have left another.
    most = machine.max_talkers
    jobs = [Job(blocks("talkers"), talkers=most, table=table, reset=True)]
    for seed in range(rounds):
        # Each pick shows a line's score, so most blocks ask for all that the chip can give.
        for kind in KINDS:
            talkers = int(rng.choice([0, 1, most, most + 1, 8]) if seed % 2 else most)
            # A block is too short for the envelopes to forget a loud one before it.
            afresh = kind in ("dead", "steady", "alike")
            jobs.append(Job(blocks(kind), talkers=talkers, table=new_table(), reset=afresh))
        shorter = new_table(machine.lines - 3)
        jobs += [
            Job(blocks("talkers", "fan"), table=shorter, stall=0.5, seed=seed, gap=True),
            Job(blocks("loud"), abandon=int(rng.integers(1, listening))),
            Job(blocks("loud"), talkers=most, late_table=new_table(machine.lines + 3)),
            Job(blocks("tones"), talkers=most, abandon=listening + int(rng.integers(frame // 4))),
            Job(
                blocks("alike"), table=aimed_table(machine, rng), next_table=new_table(), reset=True
            ),
            Job(blocks("loud", "fan", "loud"), talkers=most, hold=2 * listening),
            # With one line, a second talker has no score at all.
            Job(blocks("talkers"), talkers=most, table=new_table(1)),
            Job(blocks("talkers"), stall=0.1, abandon=int(rng.integers(frame, 2 * frame))),
            Job(blocks("gated", "talkers"), real_time=True),
        ]
    jobs.append(Job(blocks("alike"), talkers=most, table=new_table(), slow_table=True, reset=True))
    verilog = stream_verilog(machine, table)
    return Case(verilog, StreamBench, (machine, table), jobs, partial(_draw, machine))


CASES = {
    "stream": partial(stress_case, STRESSED),
    # Its close pairs have a microphone on either side, so the correlator's rings share a memory.
    "stream-stochastic": partial(
        stress_case,
        replace(STRESSED, close_pairs=((0, 2), (2, 3)), arithmetic="stochastic", bank=True),
    ),
}
