"""Scenes with something that is not a person, or is not the one wanted; and what comes of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyroomacoustics as pra
from scipy import signal

from bench.common import print_table
from stochloc.api.locate import locate, who_spoke
from stochloc.api.separate import Separation, separate
from stochloc.golden.arrays import Floats
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.separation.geometry import subarray
from stochloc.tracking.turns import Turn

from .meetings import (
    SPEAKER,
    TABLE,
    Meeting,
    apart,
    heard,
    meeting,
    readers,
    recorded,
    responses_at,
    seats,
    within,
)
from .office import diarization_error
from .peers import score
from .scenes import FORGIVEN_TAPS, RATE, Stage

Clips = Sequence[Floats]
_ONE_TURN = [[Turn(6, 10)]]


def keystrokes(seconds: float, rng: np.random.Generator) -> Floats:
    """Words of two to nine strokes. A key rings at its own pitch as it goes down and comes up."""
    sound, start, time = np.zeros(round(seconds * RATE) + RATE * 2), 0.2, np.arange(480) / RATE
    while start < seconds:
        for _ in range(rng.integers(2, 10)):
            hertz, start = rng.uniform(900, 5000), start + rng.uniform(0.07, 0.18)
            for at, size in ((start, 1), (start + 0.06, 0.4)):
                ring = np.sin(2 * np.pi * hertz * time) + rng.normal(size=len(time))
                sound[round(at * RATE) :][: len(time)] += size * ring * np.exp(-time / 0.004)
        start += rng.uniform(0.1, 1.2)
    return np.asarray(sound[: round(seconds * RATE)] / sound.std())


def laughter(seconds: float, rng: np.random.Generator) -> Floats:
    """Bouts of four to eight calls, five a second: a breath, and a vowel of falling pitch."""
    parts: list[Floats] = []
    pitch = rng.uniform(150, 420)
    while sum(map(len, parts)) < seconds * RATE:
        for call in range(rng.integers(4, 9)):
            through = np.linspace(0, 1, round(rng.uniform(0.07, 0.12) * RATE))
            hertz = pitch * (1 - 0.03 * call) * (1.1 - 0.25 * through)
            pulses = signal.sawtooth(2 * np.pi * np.cumsum(hertz) / RATE) * np.sin(np.pi * through)
            voiced = np.pad(0.92**call * pulses, (RATE // 20, 0))
            parts += [voiced + 0.03 * rng.normal(size=len(voiced)), np.zeros(RATE // 18)]
        parts.append(np.zeros(round(rng.uniform(0.3, 0.6) * RATE)))
    sound = np.concatenate(parts)[: round(seconds * RATE)]
    sound = np.sum(
        [signal.lfilter(*signal.iirpeak(f, 6, RATE), sound) for f in (800, 1300, 2700)], 0
    )
    return np.asarray(sound / sound.std())


def _some(stage: Stage, count: int) -> Stage:
    return Stage(stage.room, stage.positions[:count], stage.responses[:count])


def typing(clips: Clips, seed: int, room: Room = TABLE, seconds: float = 26) -> Meeting:
    """Two take turns, and a keyboard at the third seat is 15 dB under them."""
    rng = np.random.default_rng(seed)
    stage = apart(room, 3, rng) if room == PAPER_ROOM else seats(room, 3, rng)
    scene = meeting(_some(stage, 2), clips, seed, seconds)
    keys = heard(keystrokes(seconds, rng), stage.responses[2])
    return replace(scene, audio=scene.audio + keys * scene.audio.std() * 10 ** (-15 / 20))


def only_typing(_: Clips, seed: int) -> Meeting:
    rng = np.random.default_rng(seed)
    stage, keys = seats(SPEAKER, 1, rng), keystrokes(10, rng)
    return recorded(
        _some(stage, 0), np.zeros((0, len(keys))), [heard(keys, stage.responses[0])], [], rng
    )


def laughing(clips: Clips, seed: int) -> Meeting:
    """One speaks, and then another only laughs."""
    rng = np.random.default_rng(seed)
    stage, turns = seats(SPEAKER, 2, rng), [[Turn(0, 5)], [Turn(5, 9)]]
    dry = np.vstack([readers(clips, 1, 9, rng), laughter(9, rng)]) * within(turns, 9 * RATE)
    images = [heard(*each) for each in zip(dry, stage.responses, strict=True)]
    return recorded(stage, dry, images, turns, rng)


def own_speaker(clips: Clips, seed: int) -> Meeting:
    """The device plays speech 15 dB over the person, up to 200 ms late and with its peaks bent."""
    rng = np.random.default_rng(seed)
    stage, (person, played) = seats(SPEAKER, 1, rng), readers(clips, 2, 15, rng)
    turns = [[Turn(2, 5.5), Turn(9, 12)]]
    dry = person * within(turns, len(person))
    sent = np.pad(8 * np.tanh(played / 8), (int(rng.integers(RATE // 5)), 0))[: len(played)]
    echo = heard(
        sent * 10 ** (15 / 20),
        responses_at(SPEAKER, np.add(SPEAKER.centre, (0.05, 0.02, -0.06)), 0.4),
    )
    stage = replace(stage, room=replace(SPEAKER, playback=(5,)))
    scene = recorded(stage, dry, [heard(dry[0], stage.responses[0]), echo], turns, rng)
    return replace(scene, audio=np.column_stack([scene.audio, 0.05 * played]))


def television(clips: Clips, seed: int, seconds: float = 16) -> Meeting:
    """The second source never pauses, and is as loud as the first, who has one turn."""
    rng = np.random.default_rng(seed)
    stage, dry = seats(SPEAKER, 3, rng), readers(clips, 2, seconds, rng)
    dry[:1] *= within(_ONE_TURN, dry.shape[1])
    images = [heard(*each) for each in zip(dry, stage.responses, strict=False)]
    return recorded(_some(stage, 1), dry, images, _ONE_TURN, rng)


def by_the_wall(clips: Clips, seed: int) -> Meeting:
    """One talker, and an array 0.3 m from a wall that absorbs next to nothing."""
    rng = np.random.default_rng(seed)
    room = replace(SPEAKER, microphones=np.subtract(SPEAKER.microphones, (0, 2, 0)))  # type: ignore[arg-type]
    angle = rng.uniform(np.pi / 6, 5 * np.pi / 6)
    mouth = np.add(room.centre, (2 * np.cos(angle), 2 * np.sin(angle), 0.5))
    walls = dict.fromkeys(("east", "west", "north", "floor", "ceiling"), 0.3) | {"south": 0.02}
    box = pra.ShoeBox(room.size, fs=RATE, materials=pra.make_materials(**walls), max_order=30)
    box.add_source(mouth)
    box.add_microphone_array(np.transpose(room.microphones))
    box.compute_rir()
    taps = np.stack([rirs[0][: RATE // 3] for rirs in box.rir], axis=1)
    dry = readers(clips, 1, 10, rng)
    return recorded(
        Stage(room, mouth[None], [taps]), dry, [heard(dry[0], taps)], [[Turn(0, 10)]], rng
    )


def hissing(clips: Clips, seed: int) -> Meeting:
    """Two take turns. After 5 s, channel `seed` % 4 holds only noise, 10 dB over the speech."""
    rng = np.random.default_rng(seed)
    scene = meeting(seats(SPEAKER, 2, rng), clips, seed, 20)
    scene.audio[5 * RATE :, seed % 4] = 0.1 * rng.normal(size=15 * RATE)
    return scene


def below_the_person(scene: Meeting, voice: Floats) -> float:
    """How far the second source lies under the first in `voice`, in dB, during the first's turn.

    Each one's part is what a filter of BSS-Eval's length makes of its dry source.
    """
    own = within(scene.turns, len(voice))[0] > 0
    delayed = [
        np.lib.stride_tricks.sliding_window_view(
            np.pad(dry, (2 * FORGIVEN_TAPS - 1, 0)), 2 * FORGIVEN_TAPS
        )[own].astype(np.float32)
        for dry in scene.dry
    ]
    both = np.hstack(delayed)
    moments = (both.T @ both).astype(float)
    filters = np.linalg.solve(moments + 1e-6 * np.diag(moments.diagonal()), both.T @ voice[own])
    person, other = (past @ taps for past, taps in zip(delayed, np.split(filters, 2), strict=True))
    return float(20 * np.log10(person.std() / other.std()))


def _separated(scene: Meeting, positions: Floats | None = None) -> Separation | None:
    try:
        return separate(scene.audio, RATE, positions, room=scene.stage.room)
    except InputError:
        return None


def _is_right(scene: Meeting, result: Separation | None) -> bool:
    """Whether each person has a file, and nothing else does."""
    true = scene.stage.room.azimuths(scene.stage.positions[:, :2])
    found = np.array([place.azimuth for place in result.places] if result else [])
    near = np.abs((true[:, None] - found + 180) % 360 - 180) < 15
    return len(found) == len(true) and bool(near.any(axis=1).all())


def _sdr(scene: Meeting, result: Separation | None) -> float:
    """Against the dry sources. A refusal scores as microphone 1 does."""
    voices = result.voices if result else scene.audio.T[:1]
    voices = np.resize(voices, (max(len(voices), len(scene.dry)), voices.shape[1]))
    return float(score(scene, voices, permute=True)[0])


class Intruders:
    PARTS = ("intruders",)

    def __init__(self, clips: Clips, repeats: int, seed: int, _: object) -> None:
        self.clips, self.seeds = clips, range(seed, seed + 3 * repeats)

    def intruders(self) -> None:
        print_table("Sounds that are not people", ["Scene", "Right", "Figure"], self._rows())

    def _rows(self) -> Iterator[Sequence[object]]:
        def der(scene: Meeting, result: Separation | None, _: int) -> Sequence[float]:
            room = scene.stage.room
            people = who_spoke(locate(scene.audio, RATE, room=room), room=room)
            turns = result.turns if result else (), [each.turns for each in people]
            return [diarization_error(scene, each) for each in turns]

        def loss(scene: Meeting, result: Separation | None, seed: int) -> Sequence[float]:
            others = [mic for mic in range(4) if mic != seed % 4]
            stage = replace(scene.stage, room=subarray(SPEAKER, others))
            without = replace(scene, audio=scene.audio[:, others], stage=stage)
            return [_sdr(scene, result), _sdr(without, _separated(without))]

        errors = "DER {:.1f}%; `locate --rttm` {:.1f}%"
        yield self._row("Two people and a keyboard, on the 20 cm ring", typing, errors, der)
        yield self._row("The same between two pairs", partial(typing, room=PAPER_ROOM), errors, der)
        yield self._row("A keyboard alone", only_typing)
        yield self._row("One who speaks and one who only laughs", laughing)
        yield self._row(
            "The device's own loudspeaker",
            own_speaker,
            "SDR {:.1f} dB against the dry source",
            lambda s, r, _: [_sdr(s, r)],
        )
        yield self._row(
            "A television, with `--at`",
            television,
            "It is {:.0f} dB under the person in their turn",
            lambda s, r, _: [below_the_person(s, r.voices[0]) if r else 0],
        )
        yield self._row(
            "A hissing channel", hissing, "SDR {:.1f} dB; {:.1f} with that channel left out", loss
        )
        yield self._row("One person by a bare wall", by_the_wall)

    def _row(
        self,
        name: str,
        make: Callable[[Clips, int], Meeting],
        form: str = "",
        measure: Callable[[Meeting, Separation | None, int], Sequence[float]] = lambda *_: (),
    ) -> Sequence[object]:
        right, figures = 0, []
        for seed in self.seeds:
            scene = make(self.clips, seed)
            result = _separated(scene, scene.stage.positions if make is television else None)
            others = bool(result and result.others is not None)
            right += _is_right(scene, result) and others == (make is television)
            figures.append(measure(scene, result, seed))
        return name, f"{right} of {len(self.seeds)}", form.format(*np.mean(figures, axis=0))
