"""Separation against the paper, the blind peers and the clock.

Figures are mean BSS-Eval SDR in dB, as "against the dry source / against its image".
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from bench.common import TUNING_SEED, bench_parser, print_table, speech_clips
from stochloc.api.separate import separate
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError

from .intruders import Intruders
from .office import Office
from .peers import PEERS, pair, score
from .scenes import (
    ANGLES,
    FORGIVEN_TAPS,
    RATE,
    RT60S,
    Mixture,
    Stage,
    dechorate_stage,
    khan_stage,
    mix,
    surrey_stages,
    true_absorption,
    wall_stage,
)

Row = Sequence[object]

#: No setting was tuned on seeds from here to `TUNING_SEED`.
FIRST_SEED = 11_000

TABLE_I = {"Mandel": (5.53, 3.73, 1.81, 0.52), "Khan": (7.36, 4.98, 2.82, 1.22)}
BASELINES: dict[str, dict[str, str]] = {
    "`messl`": {"method": "messl"},
    "`khan`, once": {"method": "khan", "covariance": "once"},
    "`khan`, from-second": {"method": "khan", "covariance": "from-second"},
    "`khan`, always": {"method": "khan", "covariance": "always"},
}
FORMS = {"00": "Θ00", "omega": "ΘΩΩ"}
RT60_HEADS = [f"{1000 * rt60:.0f} ms" for rt60 in RT60S]


def ours(mixture: Mixture, positions: Floats | None = None, **options: Any) -> Floats:
    stage = mixture.stage
    given = stage.positions if positions is None else positions
    return separate(mixture.audio, RATE, given, room=stage.room, **options).voices


def scores(mixtures: Sequence[Mixture], **options: Any) -> Floats:
    """Shape (mixtures, 2)."""
    return np.array([score(mixture, ours(mixture, **options)) for mixture in mixtures])


def misplaced(mixture: Mixture, seed: int) -> Floats:
    """The score with each position 10 cm off, in a direction of its own in the floor plan."""
    angles = np.random.default_rng(seed).uniform(0, 2 * np.pi, len(mixture.dry))
    errors = 0.1 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    return score(mixture, ours(mixture, mixture.stage.positions + errors))


def self_located(mixture: Mixture, talkers: int | None) -> Floats:
    """The score with no positions given. A refusal scores as the mixture itself does."""
    try:
        voices = separate(mixture.audio, RATE, room=mixture.stage.room, talkers=talkers).voices
    except InputError:
        voices = mixture.audio.T[[0] * len(mixture.dry)]
    return score(mixture, voices, permute=True)


def ideal(mixture: Mixture) -> Floats:
    """The score of perfect separation, with the reverberation that suits both references alike."""
    pairs = zip(mixture.dry, mixture.stage.responses, strict=True)
    early = np.stack([np.convolve(dry, taps[:FORGIVEN_TAPS, 0])[: len(dry)] for dry, taps in pairs])
    return score(mixture, early + 0.4 * (mixture.image - early))


def fastest(job: Callable[[], object]) -> float:
    """Processor seconds, the least of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


class Bench:
    """Short clips in which everyone speaks at once."""

    def __init__(
        self, clips: Sequence[Floats], repeats: int, seed: int, rooms: Path | None
    ) -> None:
        self.clips, self.repeats, self.seed, self.rooms = clips, repeats, seed, rooms
        cells = [(rt60, (0, angle)) for rt60 in RT60S for angle in ANGLES] * repeats
        stages = [khan_stage(*cell, self.seed + number) for number, cell in enumerate(cells)]
        self.short, self.long = self.mixed(stages), self.mixed(stages[:8], 10)

    def mixed(self, stages: Sequence[Stage], seconds: float = 2.5) -> list[Mixture]:
        return [mix(stage, self.clips, seconds, self.seed + n) for n, stage in enumerate(stages)]

    def paper_rows(self, angle: float, forms: Sequence[str], count: int) -> Iterator[Row]:
        """As in the paper, there is no noise, each room has its RT60, and the source is dry."""

        def mixture(rt60: float, seed: int) -> Mixture:
            stage = khan_stage(rt60, (0, angle), seed, absorption=true_absorption(rt60))
            return mix(stage, self.clips, 2.5, seed, snr_db=None)

        rooms = [[mixture(rt60, self.seed + n) for n in range(count)] for rt60 in RT60S]
        for form in forms:
            for name, options in BASELINES.items():
                cells = (f"{scores(each, form=form, **options)[:, 0].mean():.1f}" for each in rooms)
                yield f"{name}, {FORMS[form]}", *cells

    def paper(self) -> None:
        published = [(f"{name}, as published", *row) for name, row in TABLE_I.items()]
        title = "Table I: interferer at 15°"
        rows = [*published, *self.paper_rows(15, ["00"], 10 * self.repeats)]
        print_table(title, ["Method", *RT60_HEADS], rows)
        figure = self.paper_rows(75, list(FORMS), self.repeats)
        print_table("Fig. 2: interferer at 75°", ["Method", *RT60_HEADS], figure)

    def cells(self) -> None:
        default = scores(self.short)
        by_cell = default.reshape(-1, len(RT60S), len(ANGLES), 2)
        rows: list[Row] = [
            (f"{angle}°", *(pair(by_cell[:, n, row]) for n in range(len(RT60S))))
            for row, angle in enumerate(ANGLES)
        ]
        print_table("Two microphones, in each cell", ["Interferer", *RT60_HEADS], rows)

        khans = {name: scores(self.short, method="khan", form=form) for form, name in FORMS.items()}
        best = np.max([each.mean(axis=0) for each in khans.values()], axis=0)
        off = np.array([misplaced(mixture, seed) for seed, mixture in enumerate(self.short)])
        rows = [
            ("`guided`", pair(default)),
            *((f"`khan`, always, {name}", pair(each)) for name, each in khans.items()),
            ("Lead over `khan` at its best", pair(default - best, "+")),
            ("Loss with positions 10 cm off", pair(default - off)),
            ("`--reverberation 0`", pair(scores(self.short, reverberation=0))),
            ("`--reverberation 1`", pair(scores(self.short, reverberation=1))),
        ]
        print_table("Two microphones, mean of the eight cells", ["What", "SDR"], rows)

    def arrays(self) -> None:
        seeds = range(self.seed, self.seed + 4 * self.repeats)
        walls = self.mixed([wall_stage(0.3, seed) for seed in seeds])

        def rows() -> Iterator[Row]:
            yield "6.4 m room, 4 microphones, true positions", pair(scores(walls))
            for how, talkers in {"told there are two": 2, "counting the talkers": None}.items():
                found = np.array([self_located(mixture, talkers) for mixture in walls])
                yield f"The same with its own positions, {how}", pair(found)
            yield (
                "The true voices, with 40% of their late sound",
                pair(np.array([ideal(each) for each in walls])),
            )
            for count in (2, 4, 8):
                ring = partial(khan_stage, 0.3, (-50, 0, 60), microphones=count)
                three = self.mixed([ring(seed) for seed in seeds[: self.repeats]])
                yield f"Three talkers, {count} microphones on a 20 cm ring", pair(scores(three))

        print_table("Other arrays, RT60 0.3 s", ["What", "SDR"], rows())

    def peers(self) -> None:
        sets = {"Eight cells, 2.5 s": self.short, "Eight cells, 10 s": self.long}
        if rooms := self.rooms:
            sets["Surrey"] = self.mixed(2 * list(surrey_stages(rooms / "surrey")))
            pairs = list(combinations(range(6), 2))
            rng = np.random.default_rng(self.seed)
            groups = [rng.permutation(6)[:size].tolist() for size in 3 * (3, 4, 5, 6)]
            for name, chosen in {"pairs": 2 * pairs, "groups": groups}.items():
                spread = [dechorate_stage(rooms / "dechorate", channels) for channels in chosen]
                sets[f"dEchorate, {name}"] = self.mixed(spread, 5)
        theirs = np.array([[peer.mean_score(each) for each in sets.values()] for peer in PEERS])
        default = np.array([scores(each).mean(axis=0) for each in sets.values()])
        rows: list[Row] = [
            *((peer, *map(pair, row)) for peer, row in zip(PEERS, theirs, strict=True)),
            ("`guided`", *map(pair, default)),
            ("Lead over the best", *(pair(lead, "+") for lead in default - theirs.max(axis=0))),
        ]
        print_table("Against blind separation, given its best permutation", ["Method", *sets], rows)

    def speed(self) -> None:
        def rows() -> Iterator[Row]:
            for mixtures in (self.short, self.long):
                mixture = mixtures[4]
                seconds, own = len(mixture.audio) / RATE, fastest(partial(ours, mixture))
                what = f"{seconds:g} s"
                yield f"{what}, `guided`", f"{own:.2f}", f"{seconds / own:.0f}x real time"
                for peer in PEERS[:2]:
                    theirs = fastest(partial(peer, mixture))
                    yield f"{what}, {peer}", f"{theirs:.2f}", f"{theirs / own:.1f}x ours"

        print_table("Speed with two microphones", ["What", "Seconds", ""], rows())


def main() -> None:
    short, long = ("paper", "cells", "arrays", "peers", "speed"), Office.PARTS
    parser = bench_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=4, help="mixtures in each cell")
    parser.add_argument("--tuning", action="store_true", help="use the tuning speakers and seeds")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="the first one")
    every = short + long + Intruders.PARTS
    usual = [part for part in every if part != "words"]
    parser.add_argument("--only", nargs="+", choices=every, default=usual)
    args = parser.parse_args()
    clips, seed = speech_clips(args.speech, RATE, tuning=args.tuning), TUNING_SEED * args.tuning
    rooms = args.data / "rooms" if args.data and (args.data / "rooms").is_dir() else None
    if not rooms:
        print("The measured rooms are skipped: they need --data.")
    for kind, parts in ((Bench, short), (Office, long), (Intruders, Intruders.PARTS)):
        if chosen := [part for part in parts if part in args.only]:
            bench = kind(clips, args.repeats, seed + args.seed, rooms)
            for part in chosen:
                getattr(bench, part)()


if __name__ == "__main__":
    main()
