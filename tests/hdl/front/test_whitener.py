import numpy as np

from stochloc.golden.front import whitener as model
from stochloc.golden.front.arithmetic import nearest
from stochloc.hdl.front.whitener import Butterfly, Whitener
from tests.hdl.driver import drive, in_turn, shapes, simulate, sound, stalls


def test_the_butterfly_rounds_as_the_model_does():
    dut, rng = Butterfly(), np.random.default_rng(0)
    drawn = rng.integers(-(2**15), 2**15, (200, 2)) >> rng.integers(15, size=(200, 1))

    async def bench(ctx):
        for errors in np.vstack([[[-(2**15), 2**15 - 1], [-(2**15)] * 2, [1, 0]], drawn]):
            for k in (-31, -16, 0, 7, 32):
                ctx.set(dut.errors, {"forward": int(errors[0]), "backward": int(errors[1])})
                ctx.set(dut.gain, -k)
                expected = errors - nearest(errors[::-1] * k / 32, False)
                results = ctx.get(dut.results)
                assert [results.forward, results.backward] == expected.tolist()

    simulate(dut, bench, clocked=False)


@shapes
@stalls
def test_white_samples_are_the_models(machine, stall):
    dut, samples = Whitener(machine), sound(machine, "tones", "loud")
    sends, takes = [(dut.samples, in_turn(samples))], [(dut.white, samples.size)]
    [white] = drive(dut, sends, takes, stall=stall, cycles=2 * machine.frames * dut.cycles(machine))
    assert white == in_turn(model.Whitener(machine).run(samples))
