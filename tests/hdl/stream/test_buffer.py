import numpy as np
import pytest
from amaranth.hdl import signed

from stochloc.hdl.stream.buffer import Buffer
from tests.hdl.driver import drive, stalls


@stalls
@pytest.mark.parametrize(("microphones", "depth"), [(2, 2), (3, 9), (16, 32)])
def test_samples_come_out_in_order_though_the_queue_fills(microphones, depth, stall):
    dut = Buffer(signed(16), depth, microphones)
    instants = np.random.default_rng(0).integers(-(2**15), 2**15, (20, microphones))
    sends, takes = [(dut.given, instants.tolist())], [(dut.held, instants.size)]
    [samples] = drive(dut, sends, takes, stall=stall, cycles=dut.cycles(instants.size))
    assert samples == instants.ravel().tolist()
