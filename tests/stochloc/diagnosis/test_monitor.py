import dataclasses
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stochloc.diagnosis.faults import FaultKind, Verdict
from stochloc.diagnosis.hearing import Hearing
from stochloc.diagnosis.misfit import Judgement, Misfit
from stochloc.diagnosis.monitor import Monitor
from stochloc.golden.room import PAPER_ROOM, Room
from tests.talking import BLOCK, COMPACT, LINE, RATE, SPREAD, talking

TWO = (1.7, 4.9), (4.6, 2.1)
HISS = np.random.default_rng(0).standard_normal(BLOCK)


def inspect(block, room=PAPER_ROOM):
    return Monitor(room, RATE).inspect(block)


@pytest.mark.parametrize("room", [PAPER_ROOM, SPREAD, LINE, COMPACT])
@pytest.mark.parametrize(("snr_db", "rt60"), [(None, 0), (15, 0), (30, 0.25)])
def test_sound_wiring_raises_no_alarm(room, snr_db, rt60):
    monitor = Monitor(room, RATE)
    audio = talking(*TWO, room=room, blocks=4, snr_db=snr_db, rt60=rt60)
    audio[:, 1] *= 0.5
    assert [monitor.inspect(block).faults for block in np.split(audio, 4)] == [()] * 4


@pytest.mark.parametrize("seed", range(4))
def test_short_blocks_raise_no_alarm_in_hiss_and_still_show_a_fault(seed):
    hiss = 1e-3 * np.random.default_rng(seed).standard_normal((3 * BLOCK, 4))
    audio = np.vstack([hiss, talking(TWO[0], blocks=3, rt60=0.2, seed=seed)])

    def faults(sound):
        monitor = Monitor(PAPER_ROOM, RATE)
        return [monitor.inspect(block).faults for block in np.split(sound, 30)]

    assert not any(faults(audio))
    assert faults(audio * (1, -1, 1, 1))[-1] == ("channel 2 is inverted",)


@pytest.mark.parametrize("block", [0 * HISS, HISS, 1 + 0 * HISS], ids=["silence", "hiss", "DC"])
def test_a_block_with_no_talker_raises_no_alarm(block):
    assert not inspect(np.column_stack([np.roll(block, 7 * n) for n in range(4)])).faults


@pytest.mark.parametrize("spot", [(3.2, 1.5), (2.5, 2.5), (3.1, 0.15)])
def test_symmetry_and_a_talker_at_a_microphone_are_no_faults(spot):
    assert not inspect(talking(spot, snr_db=None)).faults


@pytest.mark.parametrize("room", [PAPER_ROOM, SPREAD])
@pytest.mark.parametrize("level", [0, 1e-3, 2e-2])
def test_a_dead_channel_is_named_and_left_out(room, level):
    audio = talking(TWO[0], room=room)
    audio[:, 1] = level * HISS
    repair = inspect(audio, room)
    assert repair.faults == ("channel 2 is dead",)
    np.testing.assert_array_equal(repair.apply(audio), np.delete(audio, 1, axis=1))


def test_a_fault_is_named_by_the_recordings_channel():
    room = dataclasses.replace(PAPER_ROOM, channels=(8, 7, 6, 5))
    (fault,) = inspect(talking(*TWO) * [1, 0, 1, 1], room).faults
    assert (fault, fault.kind, fault.channels) == ("channel 7 is dead", "dead", (7,))


def test_a_microphone_with_far_more_gain_does_not_kill_its_neighbour():
    assert not inspect(talking(*TWO) * [1, 1000, 1, 1]).faults


def test_a_microphone_that_comes_back_is_used_again():
    monitor, audio = Monitor(PAPER_ROOM, RATE), talking(*TWO)
    kept = [len(monitor.inspect(b).kept) for b in [audio, audio * [1, 1, 0, 1], audio]]
    assert kept == [4, 3, 4]


@pytest.mark.parametrize("room", [PAPER_ROOM, SPREAD, LINE, COMPACT])
def test_an_inverted_channel_is_named_and_flipped_back(room):
    audio = talking(*TWO, room=room)
    faulty = audio.copy()
    faulty[:, 2] *= -1
    repair = inspect(faulty, room)
    assert repair.faults == ("channel 3 is inverted",)
    np.testing.assert_array_equal(repair.apply(faulty), audio)


def test_both_copies_of_a_channel_are_left_out():
    audio = talking(TWO[0], room=SPREAD)[:, [0, 1, 2, 0, 4]]
    repair = inspect(audio, SPREAD)
    assert repair.kept == (1, 2, 4)
    assert "channels 1 and 4 are duplicated" in repair.faults[0]


@pytest.mark.parametrize("order", [[0, 0, 2, 3], [0, 0, 0, 0]])
def test_too_few_channels_left_keeps_none(order):
    repair = inspect(talking(TWO[0])[:, order])
    assert not repair.kept
    assert re.match(r"channels 1.* are duplicated.*too few", " ".join(repair.faults))


def test_stereo_copied_into_four_channels_is_doubted():
    repair = inspect(talking(TWO[0])[:, [0, 1, 0, 1]])
    assert repair.doubtful
    assert "channels 1 and 3 may be duplicated" in repair.faults


@pytest.mark.parametrize(
    ("room", "order", "named"),
    [(PAPER_ROOM, [0, 2, 1, 3], "2 and 3"), (SPREAD, [3, 1, 2, 0, 4], "1 and 4")],
)
def test_swapped_channels_are_named_and_none_is_kept(room, order, named):
    repair = inspect(talking(TWO[0], room=room)[:, order], room)
    assert not repair.kept
    assert re.search(f"channels {named}.*swapped.*stochloc check", repair.faults[0])
    assert repair.faults[0].kind is FaultKind.SWAPPED
    assert {int(named[0]), int(named[-1])} <= set(repair.faults[0].channels)


def test_a_pair_that_has_come_loose_together_is_doubted():
    audio = talking(*TWO)
    audio[:, 2:] = 0.01 * np.column_stack([HISS, HISS[::-1]])
    repair = inspect(audio)
    assert (repair.faults, repair.doubtful) == (("channels 3 and 4 may be dead",), True)


def test_speech_that_starts_out_of_digital_silence_is_no_fault():
    audio = np.pad(talking((3.6, 0.5), snr_db=None), ((BLOCK, 0), (0, 0)))
    audio[BLOCK : BLOCK + 80, 2:] = 0  # the far pair hears it late
    assert not any(inspect(audio[at : at + BLOCK]).faults for at in range(0, 1200, 20))


def test_a_swap_between_pairs_that_are_equally_far_from_the_talker_is_found():
    repair = inspect(talking((4.0, 4.3))[:, [2, 1, 0, 3]])
    assert not repair.kept
    assert "channels 1 and 3" in repair.faults[0]


def test_a_doubt_is_named_only_if_it_lasts(monkeypatch):
    suspicion = Judgement(Verdict.DOUBTFUL, (Misfit(FaultKind.SWAPPED, 1, (0, 2)),))
    monkeypatch.setattr("stochloc.diagnosis.misfit.judge", lambda *_: suspicion)
    repairs = watch(np.tile(talking(TWO[0]), (9, 1)), PAPER_ROOM)
    assert all(repair.doubtful and repair.kept for repair in repairs)
    assert [each.faults for each in repairs] == [()] * 7 + [
        ("channels 1 and 3 may be swapped",)
    ] * 2


def ring(count, radius, x=3.0):
    angles = 2 * np.pi * np.arange(count) / count
    return [(x + radius * np.cos(angle), 3 + radius * np.sin(angle), 1.4) for angle in angles]


def office(microphones):
    return Room(size=(6, 6, 3), microphones=microphones)


def watch(audio, room):
    monitor = Monitor(room, RATE)
    return [monitor.inspect(block) for block in np.split(audio, len(audio) // BLOCK)]


@pytest.mark.parametrize("samples", [8, -8, 160])
def test_a_late_group_of_channels_is_doubted_at_once_and_named(samples):
    room = office(ring(4, 0.1, 2.6) + ring(4, 0.1, 3.4))
    audio = talking((3.5, 4.2), room=room, blocks=3, rt60=0.2)
    assert not any(repair.doubtful for repair in watch(audio, room))
    audio[:, 4:] = np.roll(audio[:, 4:], samples, axis=0)
    repairs = watch(audio, room)
    assert all(repair.doubtful and repair.kept for repair in repairs)
    late = "5, 6, 7 and 8" if samples > 0 else "1, 2, 3 and 4"
    assert repairs[-1].faults[0].startswith(f"channels {late} seem to be late")
    assert repairs[-1].faults[0].channels == ((5, 6, 7, 8) if samples > 0 else (1, 2, 3, 4))


def test_an_array_that_is_wider_than_stated_is_doubted_and_named():
    audio = talking((4.2, 3.7), room=office(ring(3, 0.125)), blocks=3)
    assert not any(repair.doubtful for repair in watch(audio, office(ring(3, 0.125))))
    repairs = watch(audio, office(ring(3, 0.104)))
    assert all(repair.doubtful for repair in repairs)
    assert "sound farther apart" in repairs[-1].faults[0]


def test_channels_in_no_order_fit_no_place():
    room = office(ring(8, 0.15))
    repair = watch(talking((4.2, 3.7), room=room, blocks=3)[:, [3, 0, 5, 7, 1, 4, 2, 6]], room)[-1]
    assert repair.doubtful
    assert "fits no place" in repair.faults[0]


def test_a_tone_that_echoes_cancel_at_one_microphone_kills_no_channel():
    time = np.arange(BLOCK) / RATE
    tone = 0.1 * np.sin(2 * np.pi * 700 * time[:, None] + np.arange(4)) * (time[:, None] < 0.3)
    hiss = np.random.default_rng(0).normal(0, 1e-3, tone.shape)
    assert not inspect(tone * [1, 0.01, 1, 1] + hiss).faults


@pytest.mark.parametrize("gains", [[1, 0, 1, 1], [1, 0.001, 1, 1], [50] * 4])
def test_a_fault_is_seen_in_its_own_block_while_the_checks_rest(gains):
    blocks = np.split(talking(TWO[0], blocks=6), 6)
    blocks[3] = np.clip(blocks[3] * gains, -1, 1)
    faulty = [bool(repair.faults) for repair in watch(np.concatenate(blocks), PAPER_ROOM)]
    assert faulty == [False, False, False, True, False, False]


def test_confirmed_wiring_is_seldom_heard_again_but_a_later_swap_is_found(monkeypatch):
    heard, add = [], Hearing.add
    monkeypatch.setattr(Hearing, "add", lambda self, block: heard.append(add(self, block)))
    audio = np.tile(talking(TWO[0], blocks=2), (45, 1))
    assert not any(repair.faults for repair in watch(audio, PAPER_ROOM))
    assert len(heard) == 2
    audio[BLOCK:] = audio[BLOCK:, [0, 2, 1, 3]]
    assert not watch(audio, PAPER_ROOM)[-1].kept


@given(
    st.integers(0, 1000),
    st.sampled_from([0.3, 6, 100]),
    st.integers(2, 6),
    st.sampled_from([4000, 8000, 48_000]),
    st.sampled_from([1e-30, 1e-3, 1, 2**31]),
)
@pytest.mark.filterwarnings("error")
def test_any_room_rate_and_level_is_judged(seed, side, count, rate, level):
    rng = np.random.default_rng(seed)
    size, samples = np.array([side, side, min(side, 3)]), round(0.625 * rate)
    room = Room(size=size, microphones=rng.random((count, 3)) * size, cell=side / 4, height=0.1)
    monitor = Monitor(room, rate)
    for length in (samples, samples, samples // 2):
        bursts = rng.standard_normal(length) * np.sin(np.linspace(0, 9, length)).clip(0) * level
        block = np.column_stack([np.roll(bursts, lag) for lag in rng.integers(40, size=count)])
        repair = monitor.inspect(block * rng.choice([0, 1, 1, 1, 1, -1], count))
        assert repair.faults or len(repair.kept) == count
