from itertools import product

from stochloc.golden.front.arithmetic import fraction
from stochloc.hdl.front.divider import Divider
from tests.hdl.driver import decoded, drive, stalls


@stalls
def test_every_quotient_is_the_models(stall):
    dut, cases = Divider(4, 3), list(product(range(-15, 16), range(1, 16)))
    operands = [{"size": abs(n), "negative": n < 0, "denominator": d} for n, d in cases]
    sends, takes = [(dut.operands, operands)], [(dut.quotients, len(cases))]
    [quotients] = drive(dut, sends, takes, stall=stall, cycles=len(cases) * Divider.cycles(3))
    assert decoded(quotients) == [fraction(float(n), float(d), 3, False) for n, d in cases]
