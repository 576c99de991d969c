from dataclasses import replace

import numpy as np
import pytest
from amaranth.hdl import Module

from stochloc.golden.board.parameters import FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import FEWEST_SCK_CYCLES, OVERLAP, decimate
from stochloc.hdl.board.pdm import Metronome, PdmReceiver, add_metronome
from tests.hdl.driver import plain, simulate

BOARD = BoardParameters(microphones=4, fingerprint=0, pdm=True, sck_cycles=FEWEST_SCK_CYCLES)
SAMPLES = 6


def received(board, bits, stop):
    """The samples for `bits`, and which microphones were clocked."""
    dut, samples, clocked = PdmReceiver(board), [], set()
    waiting = (board.start_frames - OVERLAP) * FRAME_CLOCKS
    planes = (np.pad(bits, ((waiting, 3), (0, 0))) << range(board.microphones)).sum(axis=1)

    async def bench(ctx):
        ctx.set(dut.stop, stop)
        for plane in planes.tolist():
            ctx.set(dut.sd, plane)
            ctx.set(dut.beats.ready, ready := ctx.get(dut.beats.valid))
            samples.extend([plain(ctx.get(dut.beats.payload.samples))] * ready)
            await ctx.tick().repeat(board.sck_cycles)
            clocked.add(ctx.get(dut.sck))

    m = Module()
    m.submodules.receiver = dut
    add_metronome(m, board, dut)
    simulate(m, bench)
    return np.array(samples), clocked


@pytest.mark.parametrize("cycles", [17, 22, 23])
def test_the_metronome_has_its_period_and_is_high_for_half_of_it(cycles):
    dut, edges = Metronome(cycles), []

    async def bench(ctx):
        for _ in range(2 * cycles):
            edges.append((ctx.get(dut.edges.rising), ctx.get(dut.edges.falling)))
            await ctx.tick()

    simulate(dut, bench)
    rising, falling = (np.flatnonzero(each).tolist() for each in np.transpose(edges))
    assert rising == [cycles - 1, 2 * cycles - 1]
    assert falling == [cycles // 2 - 1, cycles + cycles // 2 - 1]


@pytest.mark.parametrize(("microphones", "on_silicon"), [(3, 0), (4, 0), (4, 1), (5, 1), (8, 0)])
def test_samples_are_the_models_from_all_zeros_to_all_ones(microphones, on_silicon):
    board = replace(BOARD, microphones=microphones, start_frames=OVERLAP, on_silicon=on_silicon)
    shape = (SAMPLES + OVERLAP - 1) * FRAME_CLOCKS, microphones
    bits = (
        np.random.default_rng(0).random(shape)
        < [0.5, 1, 0.03, 0.55, 0, 0.4, 0.6, 0.5][:microphones]
    )
    samples, clocked = received(board, bits.astype(int), stop=0)
    assert samples.tolist() == decimate(bits.astype(int)).tolist()
    assert clocked == {(1 << microphones) - 1}


@pytest.mark.parametrize("start_frames", [OVERLAP, OVERLAP + 1])
@pytest.mark.parametrize("on_silicon", [False, True])
def test_stopped_it_clocks_one_microphone_and_makes_its_odd_samples(start_frames, on_silicon):
    board = replace(BOARD, start_frames=start_frames, on_silicon=on_silicon)
    bits = np.random.default_rng(0).integers(2, size=((SAMPLES + OVERLAP - 1) * FRAME_CLOCKS, 4))
    samples, clocked = received(board, bits, stop=1)
    assert samples[1::2, 0].tolist() == decimate(bits)[1::2, 0].tolist()
    assert samples[2::2, 0].tolist() == samples[1:-1:2, 0].tolist()
    assert clocked == {1}
