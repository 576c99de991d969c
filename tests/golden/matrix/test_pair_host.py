import numpy as np
import pytest

from stochloc import PAPER_ROOM, InputError
from stochloc.golden.matrix.evidence_models import EVIDENCE_MODELS
from stochloc.golden.matrix.pair_host import PairHost
from stochloc.golden.matrix.results import Bank
from tests.talking import COMPACT, SPREAD, talking

SPOT = (1.73, 4.86)


def logs(audio, room=PAPER_ROOM, **settings):
    """Shape (frames, lines, columns)."""
    host = PairHost(room, settings)
    [question] = host.questions([audio])
    return host.machine.sharing.spread(np.concatenate([*question.evidences]))


@pytest.mark.parametrize("room", [PAPER_ROOM, COMPACT, SPREAD], ids=["pairs", "compact", "spread"])
def test_the_matrix_keeps_the_papers_shape(room):
    host, edges = PairHost(room, {}), len(room.microphones) - 1
    assert (len(host.pairs), host.machine.columns) == (edges, 30 * edges)
    assert host.machine.lines == len(host.candidates)
    assert logs(talking(SPOT, room=room), room, frames=3).max() <= 0


def test_the_papers_room_loads_a_seventh_of_its_evidences_and_builds_fewer():
    machine = PairHost(PAPER_ROOM, {}).machine
    assert (machine.lines, machine.columns) == (1024, 90)
    assert 7 * machine.rows < 3 * machine.lines
    assert machine.op_lanes * machine.factor_columns < 521


def test_an_evidence_depends_on_its_own_pairs_samples_alone():
    audio = talking(SPOT)
    other = np.hstack([audio[:, :2], talking((5, 1), seed=1)[:, 2:]])
    first, second = logs(audio), logs(other)
    assert np.array_equal(first[..., :30], second[..., :30])
    assert not np.allclose(first[..., 30:60], second[..., 30:60])


def test_and_on_the_lines_delay_alone():
    distances = PAPER_ROOM.distances(PAPER_ROOM.cells)
    steps = np.rint((distances[:, 1] - distances[:, 0]) * 8000 / 343 * 16)
    evidences = logs(talking(SPOT), frames=5)[:, steps == 20, :30]
    assert evidences.shape[1] > 3
    assert np.all(evidences == evidences[:, :1])


@pytest.mark.parametrize("model", EVIDENCE_MODELS)
@pytest.mark.parametrize("level", [1, 1e-4])
def test_a_lone_talker_off_the_cell_centres_wins_most_frames_at_any_level(level, model):
    products = logs(level * talking(SPOT), evidence_model=model).sum(axis=2)
    tied = products == products.max(axis=1, keepdims=True)
    middles = tied @ PAPER_ROOM.cells[:, :2] / tied.sum(axis=1, keepdims=True)
    misses = np.linalg.norm(middles - SPOT, axis=1)
    assert np.median(misses) < 0.15
    assert np.median(np.exp(products.max(axis=1))) > 0.25  # or the counters would starve


def test_an_evidence_model_is_added_in_one_place_and_is_checked(monkeypatch):
    def absolute(pair):
        misfits = np.abs(pair.delayed - pair.first[:, None]) @ pair.runs
        return -misfits / (misfits.mean() + 1)

    monkeypatch.setitem(EVIDENCE_MODELS, "absolute", absolute)
    monkeypatch.setitem(EVIDENCE_MODELS, "over_1", lambda pair: -absolute(pair))
    best = logs(talking(SPOT), evidence_model="absolute").sum(axis=(0, 2)).argmax()
    assert np.linalg.norm(PAPER_ROOM.cells[best, :2] - SPOT) < 0.3
    with pytest.raises(InputError, match="'over_1' must give logarithms of at most 0"):
        logs(talking(SPOT), evidence_model="over_1")
    with pytest.raises(InputError, match="did you mean 'residual'"):
        PairHost(PAPER_ROOM, {"evidence_model": "residue"})


def test_the_picks_come_from_the_bank_alone():
    host, totals = PairHost(PAPER_ROOM, {}), np.zeros(1024)
    totals[[700, 701, 732, 210]] = 900, 300, 300, 800
    first, second = host.read(Bank(totals, totals * (np.arange(1024) == 210)), 2)
    assert (first.line, second.line) == (700, 210)
    assert first.quiet < 0.1 < 0.9 < second.quiet
    assert host.read(Bank(0 * totals, 0 * totals), 2) == ()


@pytest.mark.parametrize("hertz", [0, 1000])
def test_a_steady_sound_is_no_evidence(hertz):
    tone = np.cos(2 * np.pi * hertz * np.arange(15_000) / 8000)[:, None] * np.ones(4)
    *_, last = PairHost(PAPER_ROOM, {}).questions(np.split(tone, 3))
    assert np.all(np.concatenate([*last.evidences]) == -np.inf)
    assert not last.marks.worths.any()


def test_a_setting_that_is_gone_is_named_once_and_ignored(caplog):
    stored = {"floor_gate": 2, "Pre-Emphasis": 0.9, "cycles": 16}
    assert [PairHost(PAPER_ROOM, stored).machine.cycles for _ in range(2)] == [16, 16]
    assert caplog.messages == [
        "these settings no longer exist, and are ignored: floor_gate, pre_emphasis"
    ]
