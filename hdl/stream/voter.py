"""The matrix, worked a line at a time: from a frame's evidences to its vote."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.wide_pairs import WIDE_EVIDENCE_BITS
from stochloc.golden.matrix.draws import Draws
from stochloc.golden.matrix.worth import WORTH_BITS, top_shift, worth_table
from stochloc.golden.sources import LFSR_WIDTH
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.golden.stream.products import strengths

from ..front.onsets import LEVEL_BITS
from ..parts import count, register, select, step, wire
from ..sources import Lfsr
from .gate import MARK
from .products import BitStreams, LogSum, Product
from .rows import Rows
from .table import table_port


def vote_layout(machine: StreamParameters) -> data.StructLayout:
    """A `line` and its `weight`; and the `level` of the frame's `band`, to tell if it is quiet."""
    sizes = {"line": range(machine.lines), "weight": range(machine.full_weight + 1)}
    return data.StructLayout({**sizes, "level": LEVEL_BITS, "band": bool(machine.close_pairs) * 1})


class Voter(wiring.Component):
    """Fills the rows, and takes each line's product of them. Matches `golden.stream.voter.Voter`.

        close, wide ─► Rows ─► Product ─► the leader so far ─► × worth ─► votes
                        ▲
                      table

    A count only falls with each column, so a line is dropped as soon as it is behind the leader.
    If its first column drops it, so is the run of lines that share that row. A scan goes round
    from the last winner, who is likely to set a high bar at once. None of that changes a vote.

    | Port | Carries |
    |---|---|
    | `marks` | A `MARK` for each frame |
    | `close` | Each live frame's pairs, and each pair's delays |
    | `wide` | Each segment's pairs, and each pair's lags |
    | `table` | Reads the geometry; `uploaded` says that it has changed |
    | `free`, `busy` | It may use the table and cast a vote; it does so now |
    | `voted`, `last` | A pulse for each frame; that frame ends a block |
    | `vote` | With `voted`. One that weighs 0 is no vote |
    """

    def __init__(self, machine: StreamParameters) -> None:
        self._machine = machine
        super().__init__(
            {
                "marks": In(stream.Signature(MARK)),
                "close": In(stream.Signature(machine.evidence_bits)),
                "wide": In(stream.Signature(WIDE_EVIDENCE_BITS)),
                "table": Out(table_port(machine)),
                "uploaded": In(1),
                "free": In(1),
                "busy": Out(1),
                "voted": Out(1),
                "vote": Out(vote_layout(machine)),
                "last": Out(1),
            }
        )

    @staticmethod
    def cycles(machine: StreamParameters) -> int:
        """For a frame, without the cycle that takes each evidence."""
        return machine.lines * (1 + Rows.line_cycles(machine)) + LFSR_WIDTH + 6

    def elaborate(self, platform: object) -> Module:
        m, machine, mark = Module(), self._machine, self.marks.payload
        close, columns = len(machine.close_pairs), len(machine.pairs)
        m.submodules.rows = rows = Rows(machine)
        m.submodules.product = product = (BitStreams if machine.stochastic else LogSum)(machine)
        # It takes its leap a step at a time, which needs a twentieth of the gates.
        m.submodules.seeder = seeder = Lfsr(bits=1, seed=Draws.of(machine.matrix).seeder_start)
        wiring.connect(m, wiring.flipped(self.close), rows.close)
        wiring.connect(m, wiring.flipped(self.wide), rows.wide)
        column, steps = Signal(range(columns), init=close % columns), Signal(range(LFSR_WIDTH))
        frame = Signal(range(machine.matrix.frames // machine.segments))
        segment = Signal(range(machine.segments))
        line = register(len(self.table.reached), "line")
        start = register(range(machine.lines), "start")
        leader, best = Signal(range(machine.lines)), Signal(len(product.count))
        wrapped = Signal()
        worth = self._worth(m, rows.top)
        strength = select(strengths(machine).tolist(), Mux(self.voted, best, 0))
        m.d.comb += [
            *(each.eq(column) for each in (rows.column, product.column, self.table.pair)),
            *(each.eq(line) for each in (self.table.addr, self.table.reached)),
            rows.delay.eq(self.table.delay),
            rows.span.eq(self.table.word.span),
            product.shortfall.eq(rows.shortfall),
            product.salt.eq(seeder.state),
            self.vote.eq(
                Cat(leader, Value.cast(0).replicate(len(self.vote.weight)), mark.level, frame)
            ),
            self.vote.weight.eq(strength * worth),
        ]
        with m.If(self.uploaded):
            m.d.sync += leader.eq(0)

        with m.FSM():
            if machine.wide_pairs:
                with m.State("FILL_WIDE"):
                    m.d.comb += rows.fill.eq(1)
                    with m.If(rows.filled), m.If(step(m, column, columns)):
                        m.next = "MARK"
            with m.State("MARK"), m.If(self.marks.valid):
                m.next = "WEIGH"
                if close:
                    with m.If(mark.grade != 0):
                        m.next = "FILL_CLOSE"
            if close:
                with m.State("FILL_CLOSE"):
                    m.d.comb += rows.fill.eq(1)
                    with m.If(rows.filled), m.If(step(m, column, close)):
                        m.next = "WEIGH"
            with m.State("WEIGH"), m.If(self.free):
                m.d.comb += self.busy.eq(1)
                m.d.sync += [line.eq(leader), start.eq(leader), best.eq(0), wrapped.eq(worth == 0)]
                m.next = "FETCH"
            with m.State("FETCH"):
                m.d.comb += self.busy.eq(1)
                with m.If(wire(m, wrapped & (line >= start), "scanned")):
                    m.next = "VOTE"
                with m.Elif(self.table.beyond):
                    m.d.sync += [line.eq(0), wrapped.eq(1)]
                with m.Else():
                    m.d.comb += self.table.en.eq(1)
                    m.next = "MULTIPLY"
            with m.State("MULTIPLY"):
                m.d.comb += [self.busy.eq(1), rows.ask.eq(1)]
                with m.If(rows.known):
                    self._judge(m, product, column, line, (leader, best))
            with m.State("VOTE"):
                m.d.comb += [self.busy.eq(1), self.voted.eq(1), self.marks.ready.eq(1)]
                loops = (
                    (frame, machine.matrix.frames // machine.segments),
                    (segment, machine.segments),
                )
                m.d.comb += self.last.eq(count(m, *loops))
                m.next = "DRAW"
            with m.State("DRAW"):
                m.d.comb += [seeder.advance.eq(1), seeder.restart.eq(Cat(frame, segment) == 0)]
                with m.If(step(m, steps, LFSR_WIDTH)):
                    m.next = "MARK"
                    if machine.wide_pairs:
                        with m.If(frame == 0):
                            m.d.sync += column.eq(close)
                            m.next = "FILL_WIDE"
        return m

    def _worth(self, m: Module, top: Value) -> Signal:
        machine, worth = self._machine, Signal(WORTH_BITS)
        table = np.asarray(worth_table(machine, machine.vote_rule), int).tolist()
        place = wire(m, top >> top_shift(machine, machine.vote_rule), "place")
        with m.If(self.busy & (self.marks.payload.grade != 0)):
            by_grade = Array(select(each, place) for each in [table[0], *table])
            m.d.comb += worth.eq(by_grade[self.marks.payload.grade])
        return worth

    def _judge(
        self,
        m: Module,
        product: Product,
        column: Signal,
        line: Signal,
        lead: tuple[Signal, Signal],
    ) -> None:
        """Go on to the line's next column, or to another line."""
        (leader, best), key = lead, product.salt[: len(self.table.addr)]
        behind = wire(m, (product.count < best) | (product.count == 0), "behind")
        own = wire(m, self.table.addr ^ key, "own_rank")
        theirs = wire(m, leader ^ key, "leaders_rank")
        loses_tie = (product.count == best) & (own > theirs)
        ahead = wire(m, ~behind & ~loses_tie, "ahead")
        with m.If(ahead & (column != len(self._machine.pairs) - 1)):
            m.d.comb += product.keep.eq(1)
            m.d.sync += column.eq(column + 1)
        with m.Else():
            run = Mux(behind & (column == 0), self.table.word.run, 0)
            m.d.sync += [column.eq(0), line.eq(Cat(1, line) + Cat(1, run) >> 1)]
            with m.If(ahead):
                m.d.sync += [leader.eq(line), best.eq(product.count)]
            m.next = "FETCH"
