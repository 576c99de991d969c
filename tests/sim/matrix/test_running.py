"""Whole runs on the RTL: at full size, and with a trace."""

from collections import defaultdict
from dataclasses import replace
from io import BytesIO

import numpy as np
import pytest
from vcd.reader import TokenKind, tokenize

import stochloc
from stochloc import CheckFailed, InputError
from stochloc.golden.matrix.model import run_block
from stochloc.golden.matrix.results import DEFAULT_WATCH, Watch
from stochloc.golden.matrix.streams import line_streams, stream_bits
from stochloc.sim.matrix import running as runs
from stochloc.sim.matrix.cases import SHARED, SMALL, stress_load
from stochloc.sim.matrix.running import running
from tests.talking import RATE, talking


@pytest.mark.parametrize(
    ("design", "settings"),
    [("matrix", {}), ("paper", {"lanes": 64, "frames": 3, "cycles": 64})],
    ids=["shared", "folded"],
)
def test_the_full_size_says_what_its_model_says(design, settings):
    audio, options = talking((1.7, 4.9), (4.9, 1.7)), {"design": design, "detail": True}
    [rtl] = stochloc.locate(audio, RATE, on="verilator", settings=settings, **options)
    [model] = stochloc.locate(audio, RATE, settings={**settings, "lanes": 0}, **options)
    assert rtl.arrays["evidences"].shape[1:] == (1024, 90)
    assert rtl.cycles > 1024 and rtl.arrays["fused"].any()
    assert rtl.talkers == model.talkers
    assert np.array_equal(rtl.arrays["votes"], model.arrays["votes"])


def trace(machine, loads, simulator, file, watch=DEFAULT_WATCH):
    with running(machine, simulator, waves=file, watch=watch, keep=file.parent) as check:
        for load in loads:
            check(load, run_block(machine, load))


def cycles_of(file):
    """Every signal's name, and the top's values just before each rising edge."""
    names, scope, now, rows, everything = defaultdict(list), [], {}, [], []
    with BytesIO(file.read_bytes().replace(b"$rootio", b"ports")) as text:
        for kind, _, item in tokenize(text):
            if kind is TokenKind.SCOPE:
                scope.append(item.ident)
            elif kind is TokenKind.UPSCOPE:
                scope.pop()
            elif kind is TokenKind.VAR:
                everything.append(item.reference)
                names[item.id_code] += [item.reference] * (scope[-1] == "matrix")
            elif kind is TokenKind.CHANGE_TIME and now.get("clk") == "0":
                rows.append(dict(now))
            elif kind in (TokenKind.CHANGE_SCALAR, TokenKind.CHANGE_VECTOR):
                now |= dict.fromkeys(names[item.id_code], item.value)
    return everything, rows


@pytest.mark.parametrize(
    ("machine", "simulator"),
    [(SHARED, "verilator"), (SHARED, "icarus"), (replace(SMALL, lanes=2), "icarus")],
    ids=["verilator", "icarus", "unshared"],
)
def test_a_trace_shows_the_chosen_line_in_the_chosen_frames(machine, simulator, tmp_path):
    machine, rng = replace(machine, early_end=False), np.random.default_rng(3)
    loads, line = [stress_load(machine, rng) for _ in range(2)], 5
    trace(machine, loads, simulator, tmp_path / "t.vcd", Watch(range(9, 11), line))
    names, cycles = cycles_of(tmp_path / "t.vcd")
    assert not [name for name in names if name.lstrip("\\").startswith(("$", "port$"))]
    levels = loads[1].levels
    bits = stream_bits(np.concatenate([*line_streams(machine, levels)]), machine.cycles)[:, line]
    evidences = (machine.sharing.spread(levels) if machine.sharing else levels)[:, line]
    assert bits[2:4].any()
    shown = [each for each in cycles if each["line__running"] == "1"]
    assert [int(each["line__bit"]) for each in shown] == bits[2:4].ravel().tolist()
    for frame, vote in zip((2, 3), (c for c in cycles if c["votes__valid"] == "1"), strict=True):
        assert (vote["line__frame"], vote["line__count"]) == (frame, bits[frame].sum())
        assert [vote[f"line__evidence{c}"] for c in range(machine.columns)] == [*evidences[frame]]
    layout = (tmp_path / "t.gtkw").read_text()
    assert "@24\nmatrix.line__count[4:0]\nmatrix.line__evidence0[3:0]" in layout  # 24 is decimal


@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_default_trace_is_a_few_frames_that_vote_in_fst(simulator, tmp_path, caplog):
    load = stress_load(SHARED, np.random.default_rng(3))
    silent = load._replace(levels=0 * load.levels)
    trace(SHARED, [silent, load, load], simulator, tmp_path / "t.fst")
    first = 7 + np.flatnonzero(run_block(SHARED, load).weights)[0]
    assert caplog.messages[-1].endswith(f"in frames {first}-{first + 2}")
    assert (tmp_path / "t.fst").read_bytes()[:9] == bytes(7) + (329).to_bytes(2)  # FST's header


def test_after_a_mismatch_the_trace_is_of_the_frame_that_failed(tmp_path, monkeypatch):
    other = runs.matrix_verilog
    monkeypatch.setattr(runs, "matrix_verilog", lambda m, **more: other(replace(m, seed=1), **more))
    load = stress_load(SHARED, np.random.default_rng(3))
    load.levels[:4], load.levels[4] = 0, 12
    with pytest.raises(CheckFailed, match="block 0: mismatch in frame 4"):
        trace(SHARED, [load], "icarus", tmp_path / "t.vcd")
    assert {each["line__frame"] for each in cycles_of(tmp_path / "t.vcd")[1]} == {4}


@pytest.mark.parametrize(
    ("watch", "cause"),
    [
        (Watch(line=7), "between 0 and 6"),
        (Watch(range(5, 9)), "in one block of 7"),
        (Watch(range(7, 8)), "only 7 frames"),
    ],
)
def test_what_cannot_be_traced_is_refused(watch, cause, tmp_path):
    load = stress_load(SHARED, np.random.default_rng(0))
    with pytest.raises(InputError, match=cause):
        trace(SHARED, [load], "icarus", tmp_path / "t.fst", watch)
    assert not (tmp_path / "t.fst").exists()
