import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from bench.separation.meetings import ring, walk
from bench.separation.peers import score
from bench.separation.scenes import mix, wall_stage
from stochloc.api.candidates import roster_places, typed_places
from stochloc.api.locate import locate
from stochloc.api.pieces import Separator
from stochloc.api.separate import separate
from stochloc.files.audio import Recording, array_recording
from stochloc.golden.errors import InputError
from stochloc.golden.room import PAPER_ROOM, Room
from stochloc.separation import METHODS, Separated
from stochloc.separation.geometry import confusable
from stochloc.separation.guided import Guided
from stochloc.tracking.roster import Roster
from stochloc.tracking.settling import Place, Sighting
from stochloc.tracking.turns import joined
from tests.mixing import RATE, clips, decibels, mixture, office

SPOTS = [(2, 2), (4.5, 3)]
PLACES = typed_places(SPOTS, PAPER_ROOM, None)


def noise(samples):
    return 0.1 * np.random.default_rng(0).standard_normal((samples, 4))


def separate_pieces(recording, room, places, voices):
    def method(audio, *_):
        return Separated(voices(audio), [[(1, 2)], []])

    method.piece_seconds = 15
    return Separator(recording, room, places, method).voices()


def first_two(audio):
    return audio[:2]


def whole(mixed, audio=None):
    audio, stage = mixed.audio if audio is None else audio, mixed.stage
    return separate(audio, RATE, stage.positions, room=stage.room, reverberation=1)


@pytest.mark.parametrize("samples", [3000, 60_000, 60_001, 120_000, 200_123])
def test_pieces_join_up_exactly(samples):
    audio = noise(samples)
    pieces = separate_pieces(
        array_recording(audio, 4000, PAPER_ROOM), PAPER_ROOM, PLACES, first_two
    )
    np.testing.assert_allclose(np.concatenate(list(pieces)), audio[:, :2], atol=3e-3)


def test_pieces_fade_into_each_other():
    levels = iter(range(10))

    def steps(audio, *_):
        return np.full((2, audio.shape[1]), next(levels))

    recording = array_recording(np.sign(noise(180_000)), 4000, PAPER_ROOM)
    joined = np.concatenate(list(separate_pieces(recording, PAPER_ROOM, PLACES, steps)))
    assert np.ptp(joined) == pytest.approx(2, abs=0.05)
    assert np.abs(np.diff(joined, axis=0)).max() < 1e-3


def test_places_can_be_given_back():
    first = separate(noise(4000), RATE, SPOTS)
    np.testing.assert_array_equal(separate(noise(4000), RATE, first.places).voices, first.voices)


def test_talkers_who_take_turns_are_both_located(caplog):
    stage = wall_stage(0.2, 1)
    alone = (
        replace(stage, positions=stage.positions[[k]], responses=[stage.responses[k]])
        for k in (0, 1)
    )
    turns = [mix(each, [clip], 3, 0).audio for each, clip in zip(alone, clips(), strict=False)]
    places = separate(np.concatenate(turns), RATE, talkers=2).places
    errors = [place.point(PAPER_ROOM) for place in places] - stage.positions
    assert np.all(np.linalg.norm(errors, axis=1) < 0.5)
    assert "moves" not in caplog.text


def test_no_piece_swaps_the_talkers(monkeypatch):
    monkeypatch.setattr(Guided, "piece_seconds", 2.5)
    mixed = mixture(seconds=9)
    voices, images = (each.reshape(2, 6, -1) for each in (whole(mixed).voices, mixed.image))
    assert np.all(decibels(voices, images) > 8)


def test_an_hour_takes_no_more_memory_than_a_minute():
    def peak(seconds):
        recording = Recording("long", 4000, iter([noise(4000)] * seconds))
        tracemalloc.start()
        total = sum(map(len, separate_pieces(recording, PAPER_ROOM, PLACES, first_two)))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert total == 4000 * seconds
        return most

    assert peak(3600) < 1.05 * peak(60)


def test_loud_voices_are_turned_down_together():
    quiet, loud = whole(mixture()), whole(mixture(), 10 * mixture().audio)
    assert quiet.gain == 1 > loud.gain
    assert np.abs(loud.voices).max() < 1
    np.testing.assert_allclose(loud.voices, quiet.voices * 10 * loud.gain, atol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "audio",
    [noise(1), noise(700), np.zeros((5000, 4)), np.pad(noise(300), ((9000, 9000), (0, 0)))],
    ids=["sample", "scrap", "silence", "click"],
)
@pytest.mark.parametrize("rate", [8000, 48_000])
def test_odd_recordings_give_finite_voices_of_their_length(method, audio, rate):
    voices = separate(audio, rate, SPOTS, method=method).voices
    assert voices.shape == (2, len(audio))
    assert np.abs(voices).max() <= 2 * np.abs(audio).max()


@st.composite
def recordings(draw):
    """Sounds that strain single precision, on any array, at any rate, level and length."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    count, width = (
        draw(st.sampled_from([2, 3, 4, 8, 12, 16])),
        draw(st.sampled_from([0.05, 0.3, 2.5])),
    )
    array = (3, 3, 1.5) + rng.uniform(-0.5, 0.5, (count, 3)) * width
    room = Room(size=(6, 6, 3), microphones=array)
    spots = rng.uniform(0.2, 2.8, (draw(st.integers(1, 4)), 3)) * (2, 2, 1)
    assume(not confusable(room, spots))
    rate = draw(st.sampled_from([4000, 8000, 11_025, 16_000, 22_050, 48_000, 96_000]))
    samples = draw(st.integers(1, min(4 * rate, 300_000 // count)))
    source = {
        "speech": np.resize(clips()[0], samples),
        "tone": np.sin(np.arange(samples) * rng.uniform(0, 3)),
        "clicks": 1.0 * (np.arange(samples) % 2500 == 0),
    }[draw(st.sampled_from(["speech", "tone", "clicks"]))]
    audio = np.stack([np.roll(source, round(d * rate / 343)) for d in room.distances(spots[0])], 1)
    audio += draw(st.sampled_from([1e-9, 1e-4, 0.1])) * rng.standard_normal(audio.shape)
    return audio * 10.0 ** draw(st.integers(-30, 30)), rate, spots, room


@settings(max_examples=40)
@given(recordings())
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_voices_are_finite_for_any_recording(recording):
    audio, rate, spots, room = recording
    result = separate(audio, rate, spots, room=room)
    assert result.voices.shape == (len(spots), len(audio))
    assert np.abs(result.voices).max() <= 10 * result.gain * np.abs(audio).max()


@pytest.mark.parametrize("seconds", [2.8, 3, 3.16])
def test_a_window_with_a_bin_on_the_top_harmonic(seconds):
    assert np.isfinite(separate(noise(round(seconds * RATE)), RATE, SPOTS).voices).all()


@pytest.mark.parametrize(("dead", "spoilt"), [([2], 0), ([0, 1], 1), ([0, 1, 2], 1)])
def test_a_dropout_costs_only_its_own_stretch(dead, spoilt, caplog):
    mixed = mixture(microphones=4, seconds=5)
    audio = mixed.audio.copy()
    audio[2 * RATE : 3 * RATE, dead] = 0
    voices = whole(mixed, audio).voices
    rest = np.r_[: round(1.9 * RATE), round(3.1 * RATE) : 5 * RATE] if spoilt else slice(None)
    assert np.all(decibels(voices[:, rest], mixed.image[:, rest]) > 12)
    assert voices[:, 2 * RATE : 3 * RATE].any() == (len(dead) < 3)
    assert "from 2.0 to 3.0 s, channel" in caplog.text


def test_a_slate_costs_only_its_own_stretch():
    mixed = mixture(microphones=4, seconds=5)
    audio = mixed.audio.copy()
    audio[:RATE] = (0.9 * np.sin(np.arange(RATE) * np.pi / 8) * (np.arange(RATE) < 6400))[:, None]
    assert np.all(decibels(whole(mixed, audio).voices[:, RATE:], mixed.image[:, RATE:]) > 12)


def test_turns_run_across_pieces(monkeypatch):
    scene = office()
    monkeypatch.setattr(Guided, "piece_seconds", 8)
    turns = separate(scene.audio, RATE, scene.stage.positions, room=scene.stage.room).turns
    for found, true in zip(turns, scene.turns, strict=True):
        np.testing.assert_allclose(found, joined(true), atol=0.4)


def test_a_talker_who_walks_is_followed():
    scene = walk(ring(4, 0.1), clips(), 1, seconds=5)
    room, usual = scene.stage.room, scene.stage.positions
    places = [Place.at(usual[0], room, 1, scene.path), Place.at(usual[1], room, 2)]
    followed, median = (
        score(scene, separate(scene.audio, RATE, each, room=room).voices)
        for each in (places, usual)
    )
    assert np.all(followed > median + 1.5)


def test_a_place_where_nobody_speaks_gets_silence_and_a_word(caplog):
    scene = office(2)
    empty = (2.8, 3.6, 1.2)
    result = separate(scene.audio, RATE, [*scene.stage.positions, empty], room=scene.stage.room)
    assert (result.turns[2], result.voices[2].any()) == ((), False)
    assert "talker3, at (" in caplog.text


def test_a_stray_id_is_no_talker_unless_asked_for():
    seen = [(1, 2, 2, range(40)), (2, 4.5, 3, range(40, 80)), (3, 1, 5, [90])]
    sightings = [
        Sighting(id=id, start=n / 2, end=n / 2 + 0.5, x=x, y=y) for id, x, y, ns in seen for n in ns
    ]
    assert len(roster_places(Roster(PAPER_ROOM, sightings), None)) == 2
    with pytest.raises(InputError, match="4 talkers were asked for, but 3 found"):
        roster_places(Roster(PAPER_ROOM, sightings), 4)


def test_a_dead_microphone_is_left_out(caplog):
    mixed = mixture(microphones=4)
    voices = whole(mixed, mixed.audio * (1, 1, 0, 1) + 0.2).voices
    assert "channel 3 is dead" in caplog.text
    assert np.all(decibels(voices, mixed.image) > 12)


def test_locates_the_talkers_itself_or_takes_them_from_locate():
    mixed = mix(wall_stage(0, 1), clips()[:2], 2.5, 0)
    own = separate(mixed.audio, RATE)
    found = np.array([place.point(PAPER_ROOM) for place in own.places])
    order = np.linalg.norm(found[:, None] - mixed.stage.positions, axis=-1).argmin(axis=1)
    assert sorted(order) == [0, 1]
    assert np.all(decibels(own.voices, mixed.image[order]) > 12)
    blocks = locate(mixed.audio, RATE, design="stream", talkers=2)
    given = separate(mixed.audio, RATE, blocks, talkers=2)
    assert np.all(decibels(given.voices, mixed.image[order]) > 12)


@pytest.mark.parametrize(
    ("audio", "positions", "options", "cause"),
    [
        (noise(99), SPOTS[:1], {"method": "khan"}, "for one, use the method guided"),
        (noise(99), [], {}, "between 1 and 16"),
        (noise(99), [(2, 2), (2, 2.002)], {}, "cannot tell talkers 1 and 2 apart"),
        (noise(99), [(2, 2), (7, 2)], {}, "talker 2 at .* is outside"),
        (noise(99), SPOTS, {"talkers": 3}, "3 talkers were asked for"),
        (noise(99), SPOTS, {"form": "00"}, "guided has no option 'form'"),
        (noise(99), SPOTS, {"method": "kahn"}, "did you mean 'khan'"),
        (noise(99), SPOTS, {"reverberation": 2}, "between 0 and 1"),
        (noise(99) * (1, 0, 0, 0), SPOTS, {}, "too few microphones"),
        (noise(99)[:, [0] * 4], SPOTS, {}, "all carry one signal"),
        (np.zeros((20_000, 4)), None, {}, "no talker was found"),
    ],
)
def test_refusals(audio, positions, options, cause):
    with pytest.raises(InputError, match=cause):
        separate(audio, RATE, positions, **options)


def test_a_pair_cannot_tell_front_from_back():
    stage = mixture(0.3, (20, 160)).stage
    with pytest.raises(InputError, match="cannot tell"):
        separate(noise(99)[:, :2], RATE, stage.positions, room=stage.room)
