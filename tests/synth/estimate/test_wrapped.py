from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from stochloc.eda.errors import CheckFailed
from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.pdm import FEWEST_SCK_CYCLES, OVERLAP
from stochloc.sim.board.t5838 import bits_for
from stochloc.sim.stream.cases import SMALL, random_table, stress_samples
from stochloc.synth.estimate import wrapped
from stochloc.synth.estimate.flow import measure
from stochloc.synth.estimate.wrapped import bus_hardware, pin_hardware

CLOCK_HZ = 8000 * 64 * FEWEST_SCK_CYCLES
MACHINE = replace(SMALL, probe=False, clock_hz=CLOCK_HZ)
BOARD = BoardParameters(
    microphones=3,
    fingerprint=0x1234_5678,
    block_samples=MACHINE.block_samples,
    sck_cycles=FEWEST_SCK_CYCLES,
    baud_cycles=5 * FEWEST_SCK_CYCLES,
    start_frames=OVERLAP + 1,
)


def hardware(kind, uncounted=0):
    rng = np.random.default_rng(0)
    table, blocks = (
        random_table(MACHINE, rng),
        [stress_samples(MACHINE, "talkers", rng).astype(int)] * (1 + uncounted),
    )
    if kind == "axi-lite":
        return bus_hardware(MACHINE, table, blocks)
    return pin_hardware(
        replace(BOARD, pdm=kind == "pdm"),
        MACHINE,
        table,
        blocks,
        CLOCK_HZ,
        partial(bits_for, spl_db=None),
        uncounted=uncounted,
    )


@pytest.mark.parametrize(
    ("kind", "part"), [("axi-lite", "bus"), ("i2s", "sender"), ("pdm", "decimator0")]
)
def test_the_wrapper_is_costed_at_work_and_written_with_the_core(kind, part, osu018, tmp_path):
    report = measure(hardware(kind, uncounted=kind == "i2s"), osu018, folder=tmp_path)
    assert report.seconds == pytest.approx(MACHINE.block_samples / 8000)
    [own] = [cost for name, cost in report.modules.items() if name.endswith(f".{part}")]
    assert own.energy_by_kind_j["switching"] > 0
    assert report.modules["stochloc_stream.search"].energy_by_kind_j["switching"] > 0
    assert report.cycles_per_block == pytest.approx(CLOCK_HZ * 0.625, rel=0.01)
    netlist = (tmp_path / "netlist.v").read_text()
    assert ("s_axil_rdata" in netlist, "sck" in netlist) == (kind == "axi-lite", kind != "axi-lite")
    assert "probe" not in netlist


@pytest.mark.parametrize("kind", ["axi-lite", "i2s"])
def test_no_figure_comes_from_a_wrapped_chip_that_answers_wrongly(kind, osu018, monkeypatch):
    model = wrapped.Chip
    monkeypatch.setattr(
        wrapped,
        "Chip",
        lambda m, table: model(
            replace(m, max_talkers=1, vote_rule=replace(m.vote_rule, worth=5)), table
        ),
    )
    with pytest.raises(CheckFailed, match="differ from the model"):
        measure(hardware(kind), osu018)
