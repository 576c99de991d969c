"""The emitted Verilog against the model, under cocotb."""

import re
from dataclasses import replace

import numpy as np
import pytest

from stochloc.eda.errors import CheckFailed
from stochloc.golden.stream.chip import Chip
from stochloc.hdl.generate import stream_verilog
from stochloc.hdl.stream import timing
from stochloc.sim.build import build
from stochloc.sim.session import simulate
from stochloc.sim.stream.bench import Job, StreamBench
from stochloc.sim.stream.cases import CASES, SMALL, random_table, stress_samples


@pytest.mark.parametrize("name", CASES)
def test_the_rtl_matches_the_model_under_stress(name, tmp_path):
    case = CASES[name]()
    case.check(build(case.verilog, "verilator"), keep=tmp_path)


def test_the_stress_blocks_reach_every_kind_of_report():
    case = CASES["stream"]()
    chip, size = Chip(*case.setup), case.setup[0].block_samples
    reports = []
    for job in case.jobs:
        chip = Chip(*case.setup) if job.reset else chip
        reports += [chip.run(block, job.talkers) for block in job.samples.reshape(-1, size, 4)]
    assert {len(report.found) for report in reports} == {0, 1, 2, 3}
    assert any(report.dead for report in reports)
    assert any(report.steady for report in reports)


@pytest.mark.parametrize(
    "changes",
    [
        {"close_pairs": ((2, 1),), "wide_pairs": (), "delay_steps": 1, "max_talkers": 1},
        {"close_pairs": (), "wide_pairs": ((0, 2),), "wide_reach": 2, "whitening": 1},
        {
            "microphones": 2,
            "close_pairs": ((0, 1),),
            "wide_pairs": (),
            "segments": 1,
            "arithmetic": "stochastic",
            "cycles": 4,
        },
        {"microphones": 16, "wide_pairs": ((15, 1), (7, 2)), "lines": 2},
    ],
    ids=["one close pair", "one wide pair", "2 microphones", "16 microphones"],
)
def test_other_shapes_match_under_icarus(changes, tmp_path):
    machine, rng = replace(SMALL, frame_samples=10, **changes), np.random.default_rng(1)
    table = random_table(machine, rng)
    samples = np.concatenate([stress_samples(machine, kind, rng) for kind in ("talkers", "loud")])
    program = build(stream_verilog(machine, table), "icarus")
    with simulate(program, StreamBench, (machine, table), keep=tmp_path) as session:
        outcome = session.ask(Job(samples, talkers=2))
    assert outcome.reports[0].found


def test_no_sample_is_refused_though_each_search_outlasts_a_segment(tmp_path):
    machine, rng = replace(SMALL, frames=20, segments=10, least_score=0), np.random.default_rng(1)
    machine = replace(machine, clock_hz=int(timing.least_clock_hz(machine)) + 1)
    table = random_table(machine, rng)
    samples = np.concatenate([stress_samples(machine, "talkers", rng) for _ in range(3)])
    program = build(stream_verilog(machine, table), "verilator")
    with simulate(program, StreamBench, (machine, table), keep=tmp_path) as session:
        outcome = session.ask(Job(samples, real_time=True))
    searching = timing.search_cycles(machine) / timing.clock_hz(machine)
    assert searching * machine.sample_rate > machine.block_samples / machine.segments
    assert max(len(report.found) for report in outcome.reports) == machine.max_talkers


def test_nothing_depends_on_how_the_chip_powers_up(tmp_path):
    """Registers start at random, and Icarus starts the scratch memories at X."""
    case, rng = CASES["stream"](), np.random.default_rng(0)
    text, count = re.subn(
        r"(?m)^(  reg .* = \d+'h)\w+;$",
        lambda found: f"{found[1]}{rng.integers(2**62):x};",
        case.verilog.text,
    )
    assert count > 100
    program = build(replace(case.verilog, files={"random.v": text}), "icarus")
    replace(case, jobs=case.jobs[:1]).check(program, keep=tmp_path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"damping": 3.0}, r"in frame \d+, line \d+, cycle \d+: close pair \d's evidence"),
        ({"wide_gain": 3.0}, r"in segment \d+, cycle \d+: wide pair \d's evidence for lag \d+"),
        ({"worth": 10}, r"in frame \d+, line \d+, cycle \d+: the vote's line with its weight"),
        ({"chance": 0.3}, r"after the last frame, line \d+, cycle \d+: .* score in scan 0"),
        ({"slack": 0.0}, r"line \d+, cycle \d+: the line with its score in scan 1"),
    ],
)
def test_a_mismatch_names_the_frame_the_line_and_the_cycle(changes, message, tmp_path):
    case = CASES["stream"]()
    machine, table = case.setup
    rule = "rule" if hasattr(machine.rule, *changes) else "vote_rule"
    other = replace(machine, **{rule: replace(getattr(machine, rule), **changes)})
    wrong = replace(case, setup=(other, table), jobs=case.jobs[:3])
    with pytest.raises(CheckFailed, match=message):
        wrong.check(build(case.verilog, "verilator"), keep=tmp_path)
