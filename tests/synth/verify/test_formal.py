"""Proofs for all inputs and all time. Each harness also meets a fault that it must find."""

from dataclasses import replace

import pytest
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.op_blocks import OP_BLOCKS
from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.hdl.matrix.fusion import FusionBank
from stochloc.hdl.matrix.grid import Grid
from stochloc.hdl.matrix.machine import Matrix
from stochloc.hdl.matrix.plain import PlainGrid
from stochloc.hdl.sliced import Argmax, Comparators, SerialAdders
from stochloc.synth.verify.formal import prove

TINY = MatrixParameters(
    lines=2,
    columns=2,
    frames=2,
    evidence_bits=2,
    cycles=4,
    early_end=True,
    first_check=2,
    clear_count=2,
)


class Harness(wiring.Component):
    """Feeds the same free inputs to each of `parts`; `claims(m, *parts)` must all hold."""

    def __init__(self, claims, *parts):
        self._claims, self._parts = claims, parts
        width = sum(len(port) for port in self._inputs(parts[0]))
        super().__init__({"free": In(width), "ok": Out(1)})

    @staticmethod
    def _inputs(part):
        return [
            Cat(value) for _, member, value in part.signature.flatten(part) if member.flow == In
        ]

    def elaborate(self, platform):
        m = Module()
        m.submodules += self._parts
        m.d.comb += [Cat(self._inputs(part)).eq(self.free) for part in self._parts]
        m.d.sync += Signal().eq(0)  # a combinational part brings no clock
        m.d.comb += self.ok.eq(Cat(self._claims(m, *self._parts)).all())
        return m


def lanes(planes):
    return [Cat(plane[lane] for plane in planes) for lane in range(len(planes[0]))]


def past(m, value):
    before = Signal.like(Cat(value))
    m.d.sync += before.eq(value)
    return before


def implies(condition, claim):
    return ~condition | claim


@pytest.mark.parametrize("bits", [2, 8, 16])
def test_comparator(bits):
    def claims(m, dut):
        return [
            dut.fires[n] == (level >= dut.threshold) for n, level in enumerate(lanes(dut.levels))
        ]

    assert prove(Harness(claims, Comparators(bits=bits, lanes=3))) is None


def test_a_claim_that_is_plainly_false_is_refuted():
    assert prove(Harness(lambda m, dut: [0], Comparators(bits=2, lanes=1))) == 0


def test_a_strict_comparator_is_refuted():
    def claims(m, dut):
        return [dut.fires[0] == (lanes(dut.levels)[0] > dut.threshold)]

    assert prove(Harness(claims, Comparators(bits=8, lanes=1))) == 0


def argmax_claims(keyed):
    def claims(m, dut):
        counts = lanes(dut.counts)
        yield dut.lane < len(counts)
        yield dut.alone == (sum(count == dut.best for count in counts) == 1)
        for lane, count in enumerate(counts):
            yield count <= dut.best
            yield implies(dut.lane == lane, count == dut.best)
            yield implies((lane ^ dut.key * keyed) < (dut.lane ^ dut.key * keyed), count < dut.best)

    return claims


@pytest.mark.parametrize("count", [1, 2, 5, 8, 13])
def test_argmax_finds_the_highest_and_settles_a_tie_by_its_key(count):
    assert prove(Harness(argmax_claims(True), Argmax(bits=6, lanes=count))) is None


def test_the_other_tie_rule_is_refuted():
    assert prove(Harness(argmax_claims(False), Argmax(bits=3, lanes=4))) == 0


@pytest.mark.parametrize("terms", [1, 2, 3, 4, 6, 9])
def test_serial_adders_carry_the_whole_sum(terms):
    def claims(m, dut):
        carry = Signal(5)
        total = sum(dut.terms, carry)
        with m.If(dut.enable):
            m.d.sync += carry.eq(total >> 1)
        return [dut.digits == total[0]]

    assert prove(Harness(claims, SerialAdders(terms=terms, lanes=1))) is None


def agree(m, fast, plain):
    return [fast.bits == plain.bits, Cat(fast.counts) == Cat(plain.counts)]


@pytest.mark.parametrize(("lines", "columns", "bits"), [(3, 5, 3), (1, 1, 2), (2, 4, 8)])
@pytest.mark.parametrize("op_block", OP_BLOCKS)
def test_the_sliced_grid_is_the_papers_figure(op_block, lines, columns, bits):
    machine = replace(TINY, lines=lines, columns=columns, evidence_bits=bits, op_block=op_block)
    assert prove(Harness(agree, Grid(machine), PlainGrid(machine))) is None


class NarrowCounters(MatrixParameters):
    count_bits = 2


def test_a_grid_with_narrower_counters_is_refuted():
    assert prove(Harness(agree, Grid(TINY), PlainGrid(NarrowCounters(**vars(TINY))))) is not None


def line_counters_only_rise(m, dut):
    voted = past(m, dut.votes.valid & dut.votes.ready)
    return [voted | (count >= past(m, count)) for count in lanes(dut.counts)]


def totals_are_the_true_sums(m, dut):
    """Against a sum that is a bit wider than the bank's, so a wrap would show."""
    line, total = dut.totals.payload.line, dut.totals.payload.total
    wide = Signal(len(total) + 1)
    with m.If(dut.votes.valid & dut.votes.ready & (dut.votes.payload.line == 1)):
        m.d.sync += wide.eq(wide + dut.votes.payload.weight)
    with m.If(dut.totals.valid & dut.totals.ready & (line == 1)):
        m.d.sync += wide.eq(0)
    too_heavy = Signal()
    with m.If(dut.votes.valid & (dut.votes.payload.weight > TINY.full_weight)):
        m.d.sync += too_heavy.eq(1)
    return [implies(dut.totals.valid & (line == 1) & ~too_heavy, total == wide)]


def offers_hold_until_taken(m, dut):
    for port in (dut.votes, dut.totals):
        waiting = past(m, port.valid & ~port.ready)
        yield implies(waiting, port.valid & (Cat(port.payload) == past(m, port.payload)))


def one_phase_at_a_time(m, dut):
    return [dut.evidences.ready + dut.run + dut.votes.valid + dut.totals.valid <= 1]


def a_vote_for_every_frame_loaded(m, dut):
    loaded = Signal(range(TINY.columns + 2))
    with m.If(dut.evidences.valid & dut.evidences.ready):
        m.d.sync += loaded.eq(loaded + 1)
    with m.If(dut.votes.valid & dut.votes.ready):
        m.d.sync += loaded.eq(0)
    return [loaded <= TINY.columns, implies(dut.votes.valid, loaded == TINY.columns)]


def never_stuck(m, dut):
    """Some port is always offered within the longer of a frame's run and the bank's clearing."""
    quiet = Signal(4)
    m.d.sync += quiet.eq(quiet + 1)
    with m.If(dut.evidences.ready | dut.votes.valid | dut.totals.valid):
        m.d.sync += quiet.eq(0)
    return [quiet <= max(TINY.cycles + len(TINY.checks), TINY.lines + 1)]


MACHINE_CLAIMS = [
    line_counters_only_rise,
    offers_hold_until_taken,
    one_phase_at_a_time,
    a_vote_for_every_frame_loaded,
    never_stuck,
]


@pytest.mark.parametrize("claims", MACHINE_CLAIMS)
def test_the_machine(claims):
    assert prove(Harness(claims, Matrix(TINY))) is None


def test_the_bank_holds_the_true_sums_of_any_votes():
    assert prove(Harness(totals_are_the_true_sums, FusionBank(TINY))) is None


class NarrowTotals(MatrixParameters):
    full_total = 7


def test_a_bank_that_wraps_is_refuted():
    assert (
        prove(Harness(totals_are_the_true_sums, FusionBank(NarrowTotals(**vars(TINY))))) is not None
    )
