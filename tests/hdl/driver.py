"""Drives a block's streams in Amaranth's simulator, with random idles and back-pressure."""

import random
from dataclasses import replace

import numpy as np
import pytest
from amaranth.hdl import Const
from amaranth.lib import data
from amaranth.sim import Simulator

from stochloc.golden.front.onsets import Onsets
from stochloc.golden.front.whitener import Whitener
from stochloc.sim.stream.cases import SMALL, STRESSED, stress_samples

_MOST_CYCLES = 100_000
_CYCLES_AFTER = 30
_ALWAYS = Const(1)

stalls = pytest.mark.parametrize("stall", [0, 0.5])

SHAPES = {
    "stressed": STRESSED,
    "least": replace(
        SMALL,
        microphones=2,
        close_pairs=((1, 0),),
        wide_pairs=((0, 1),),
        frames=2,
        segments=1,
        frame_samples=10,
        whitening=1,
        delay_steps=1,
        close_reach=1,
        wide_reach=1,
        wide_span=1,
        lines=2,
        max_talkers=1,
    ),
    "odd": replace(
        SMALL,
        microphones=5,
        close_pairs=((3, 1), (1, 4), (0, 2)),
        wide_pairs=((4, 0),),
        frames=4,
        frame_samples=10,
        evidence_bits=5,
        taps=6,
        delay_steps=4,
        close_reach=5,
        wide_reach=4,
    ),
}
shapes = pytest.mark.parametrize("machine", SHAPES.values(), ids=SHAPES)


def drive(dut, sends, takes, *, stall, cycles, beside=None, background=None):
    """Offer words on some ports of `dut`, and give those that come out of the others.

    `sends` has (port, words) or (port, words, the signal to wait for); `takes` has (port, count).
    Each port rests with probability `stall`. If that is 0, all must be over within `cycles`. An
    offer must hold until it is taken, and no further one may come.
    `beside` is a testbench that must end in that time too, and `background` one that need not.
    """
    rng, taken, unfinished = random.Random(0), [[] for _ in takes], [beside] * bool(beside)

    def sender(port, words, allowed=_ALWAYS):
        async def bench(ctx):
            for word in words:
                while not ctx.get(allowed) or rng.random() < stall:
                    await ctx.tick()
                ctx.set(port.payload, word)
                ctx.set(port.valid, 1)
                # `until` warns if the run ends while it waits.
                while not (await ctx.tick().sample(port.ready))[-1]:
                    pass
                ctx.set(port.valid, 0)

        return bench

    async def finisher(ctx):
        while unfinished:
            await beside(ctx)
            unfinished.clear()

    async def receiver(ctx):
        waiting, elapsed = [None] * len(takes), 0
        while unfinished or any(len(taken[n]) < count for n, (_, count) in enumerate(takes)):
            assert elapsed < (_MOST_CYCLES if stall else cycles), "it takes too many cycles"
            for number, (port, _) in enumerate(takes):
                ctx.set(port.ready, ready := rng.random() >= stall)
                word = plain(ctx.get(port.payload)) if ctx.get(port.valid) else None
                assert waiting[number] in (None, word), "an offer is withdrawn"
                waiting[number] = None if ready else word
                taken[number] += [word] * (ready and word is not None)
            elapsed += 1
            await ctx.tick()
        for _ in range(_CYCLES_AFTER):
            assert not any(ctx.get(port.valid) for port, _ in takes), "a word is left over"
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    for bench in [*(sender(*each) for each in sends), finisher, *filter(None, [background])]:
        simulator.add_testbench(bench, background=True)
    simulator.add_testbench(receiver)
    simulator.run()
    return taken


def simulate(dut, bench, clocked=True):
    """For a block that has no streams."""
    simulator = Simulator(dut)
    if clocked:
        simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def plain(word):
    """A payload as numbers, lists and dicts."""
    if not isinstance(word, data.Const):
        return word
    if isinstance(word.shape(), data.ArrayLayout):
        return [plain(word[index]) for index in range(word.shape().length)]
    return {name: plain(word[name]) for name, _ in word.shape()}


def in_turn(array, *axes):
    """The whole numbers of `array`, with `axes` running from the slowest to the fastest."""
    return np.transpose(array, axes or None).astype(int).ravel().tolist()


def sound(machine, *kinds):
    """A block of each kind, shape (microphones, samples)."""
    rng = np.random.default_rng(0)
    blocks = [stress_samples(machine, kind, rng) for kind in kinds]
    return np.ascontiguousarray(np.concatenate(blocks).T, np.float32)


def bands_of(machine, *kinds):
    return Onsets(machine).run(Whitener(machine).run(sound(machine, *kinds)))


def coded(numbers):
    """In sign and size."""
    return [{"size": abs(each), "negative": each < 0} for each in numbers]


def decoded(words):
    return [-word["size"] if word["negative"] else word["size"] for word in words]


def band_words(samples):
    return [{"sample": sample} for sample in coded(in_turn(samples, 2, 0, 1))]
