"""A shared and folded matrix equals `plain.py`, for any evidences, random numbers and stalls."""

from dataclasses import replace

import pytest
from amaranth.hdl import Array, Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.matrix.parameters import MatrixParameters
from stochloc.golden.matrix.sharing import Sharing
from stochloc.hdl.matrix.plain import PlainGrid
from stochloc.hdl.matrix.voter import Voter
from stochloc.synth.verify.formal import prove

FOLDED = MatrixParameters(lines=3, columns=2, frames=1, evidence_bits=2, cycles=2, lanes=2)
SHARED = replace(FOLDED, sharing=Sharing(((0, 1, 0), (0, 0, 1))), row_lanes=1)
WIDE_ROWS = replace(FOLDED, sharing=Sharing(((2, 0, 1),)), row_lanes=2, lanes=1)
EARLY = {"early_end": True, "first_check": 1, "clear_count": 1}


class Miter(wiring.Component):
    """Holds any one frame, and runs it first on a plain grid of `reference` and then on a voter.

    Each of the voter's bits and counts must be the plain grid's, and its vote that of eq. 4. After
    the vote, another frame is taken. With logarithms the counts are held to plain sums.
    """

    def __init__(self, machine, reference):
        self._machine, self._reference, bits = machine, reference, machine.evidence_bits
        frame = {
            "levels": data.ArrayLayout(
                data.ArrayLayout(bits, machine.factor_columns), machine.rows
            ),
            "numbers": data.ArrayLayout(bits * machine.columns, machine.cycles),
            "key": range(machine.lines),
        }
        super().__init__({"frame": In(data.StructLayout(frame)), "go": In(2), "ok": Out(1)})

    def elaborate(self, platform):
        m, machine, reference = Module(), self._machine, self._reference
        m.submodules.voter = voter = Voter(machine)
        frame, now = Signal.like(self.frame), Signal(range(machine.columns + machine.cycles + 2))
        done = now == machine.columns + machine.cycles + 1
        m.d.sync += now.eq(Mux(voter.votes.valid & voter.votes.ready, 0, now + ~done))
        with m.If(now == 0):
            m.d.sync += frame.eq(self.frame)
        rows = reference.sharing.rows.T.tolist() if reference.sharing else [[n] for n in range(3)]
        lines = [[level for row in own for level in frame.levels[row]] for own in rows]
        if machine.is_log:
            streams = [sum(line[1:], line[0]) for line in lines]
            counts = {machine.stream_bits: streams}
        else:
            streams = self._plain(m, frame, lines, now)
            counts = {n: [sum(each[:n]) for each in streams] for n in machine.checks}
        self._feed(m, voter, frame, done)
        m.d.comb += self.ok.eq(Cat(self._claims(m, voter, frame, streams, counts)).all())
        return m

    def _plain(self, m, frame, lines, now):
        """Each line's stream, as `PlainGrid` gives it."""
        machine = replace(self._machine, sharing=None, lanes=0)
        m.submodules.plain = plain = PlainGrid(machine)
        streams = [Signal(machine.cycles) for _ in lines]
        for column in range(machine.columns):
            with m.If(now == 1 + column):
                m.d.comb += [plain.steps.load.eq(1), plain.steps.column.eq(column)]
                m.d.comb += plain.levels.eq(self._planes([line[column] for line in lines], 3))
        for cycle in range(machine.cycles):
            with m.If(now == 1 + machine.columns + cycle):
                m.d.comb += [plain.steps.run.eq(1), plain.numbers.eq(frame.numbers[cycle])]
                m.d.sync += Cat(each[cycle] for each in streams).eq(plain.bits)
        return streams

    def _planes(self, levels, lanes):
        """Spare lanes hold ones, which must not win."""
        bits = range(self._machine.evidence_bits)
        return Cat(Cat((each[k] for each in levels), [1] * (lanes - len(levels))) for k in bits)

    def _feed(self, m, voter, frame, done):
        machine, words = self._machine, []
        for _, rows in machine.row_batches:
            columns = [
                self._planes([frame.levels[row][n] for row in rows], machine.op_lanes)
                for n in range(machine.factor_columns)
            ]
            words += [Cat(columns)] if machine.sharing else columns
        sent, drawn = Signal(range(len(words) + 1)), Signal(range(machine.cycles + 1))
        m.d.comb += [
            voter.fresh.eq(1),
            voter.evidences.valid.eq(done & self.go[0]),
            voter.evidences.payload.eq(Array(words)[sent]),
            voter.votes.ready.eq(self.go[1]),
            voter.draws.numbers.eq(frame.numbers[drawn]),
            voter.draws.key.eq(frame.key),
        ]
        m.d.sync += sent.eq(Mux(done, sent + (voter.evidences.valid & voter.evidences.ready), 0))
        m.d.sync += drawn.eq(Mux(voter.draws.rewind, 0, drawn + voter.draws.advance))

    def _claims(self, m, voter, frame, streams, counts):
        machine, steps, vote = self._machine, voter.steps, voter.votes.payload
        for line, stream in enumerate(streams):
            batch, lane = divmod(line, machine.line_lanes)
            own = steps.batch == batch
            yield ~(own & steps.run) | (voter.bits[lane] == stream.bit_select(steps.cycle, 1))
            for length, due in counts.items():
                ended = own & ~steps.run & ~steps.make & (steps.cycle == length)
                yield ~ended | (Cat(plane[lane] for plane in voter.counts) == due[line])
        going = voter.votes.valid
        for length, due in counts.items():
            best = Array(due)[vote.line]
            ends = (
                Cat(each == 0 for each in due).all()
                | Cat(
                    Cat(each > other for other in due if other is not each).all() for each in due
                ).any()
            )
            ends |= length == machine.stream_bits
            yield ~going | (ends == (steps.cycle == length))
            for line, count in enumerate(due):
                ahead = (best == 0) | ((vote.line ^ frame.key) <= (line ^ frame.key))
                yield ~(going & ends) | (best > count) | (best == count) & ahead
            if not machine.is_log:
                yield ~(going & ends) | (vote.weight == best * (machine.cycles // length))
            going &= ~ends


@pytest.mark.parametrize(
    "settings", [{}, EARLY, {"arithmetic": "log"}], ids=["plain", "early", "log"]
)
@pytest.mark.parametrize("machine", [FOLDED, SHARED, WIDE_ROWS], ids=["folded", "shared", "wide"])
def test_every_bit_count_and_vote_is_the_plain_machines(machine, settings):
    machine = replace(machine, **settings)
    assert prove(Miter(machine, machine)) is None


def test_a_line_that_takes_the_wrong_row_is_refuted():
    assert (
        prove(Miter(replace(SHARED, sharing=Sharing(((0, 1, 1), (0, 0, 1)))), SHARED)) is not None
    )


def test_a_frame_that_ends_at_the_wrong_check_is_refuted():
    machine = replace(SHARED, **EARLY | {"clear_count": 2})
    assert prove(Miter(machine, machine)) is not None
