"""The whole chip, behind AXI4-Stream ports."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import BANDS, SAMPLE_BITS
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters

from ..front.correlator import Correlator
from ..front.interpolator import Interpolator
from ..front.levels import Levels, verdict_layout
from ..front.onsets import Onsets
from ..front.whitener import Whitener
from ..front.wide_pairs import Coincidences, Contrast
from ..parts import register, taken
from .bank import FusionBank, kept_vote
from .buffer import Buffer
from .gate import MARK, Gate
from .packets import Encoder
from .reader import Reader
from .search import Search
from .stress import Stress, pick_layout
from .table import GeometryTable
from .timing import buffer_instants, frames_held
from .voter import Voter

#: Shows the chip's working to the bench. Each flag says that its fields are valid, or that a tick
#: has been heard. A `word` is the weight of a frame's vote for `line`, or that line's score.
PROBE = data.StructLayout(
    {
        "word": 20,
        "line": 16,
        "evidence": 8,
        **dict.fromkeys(("is_close", "is_wide", "is_vote", "is_score", "ticked"), 1),
    }
)


def _axi(prefix: str, **payload: int) -> dict[str, Any]:
    """Flat AXI4-Stream ports. Those whose names start with `s` receive."""
    forward, back = (In, Out) if prefix.startswith("s") else (Out, In)
    ports = {f"{prefix}_{name}": forward(bits) for name, bits in {**payload, "tvalid": 1}.items()}
    return {**ports, f"{prefix}_tready": back(1)}


class StreamCore(wiring.Component):
    """Samples in, a packet of lines and scores out for each block. Matches `golden.stream.chip`.

        s_axis ─► Buffer ─► Whitener ─► Onsets ─┬► Correlator ─► Buffer ─► Interpolator ─┐
                                                ├► Levels ─► Gate ─► Buffer ─────────────┤
                                                └► Coincidences ─► Contrast ─────────────┤
        s_table ─► GeometryTable ───────────────────┬─────────────────────────► Voter ◄──┘
                                                    ▼                             ▼
        m_axis ◄─ Encoder ◄─ Stress ◄─ Search ◄─ Reader ◄──────────────────── FusionBank

    A segment's frames wait for its wide evidences, and vote while the next is heard. `timing`
    bounds the cycles; docs/integration.md gives ports and packets.
    """

    def __init__(self, machine: StreamParameters, table: Table) -> None:
        self._machine, self._table = machine, table
        probe = {"probe": Out(PROBE.size), "probe_valid": Out(1)}
        super().__init__(
            {
                **_axi("s_axis", tdata=SAMPLE_BITS * machine.microphones, tuser=1),
                **_axi("s_table", tdata=8, tlast=1),
                **_axi("m_axis", tdata=8, tlast=1),
                "talkers": In(4),
                **(probe if machine.probe else {}),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, machine = Module(), self._machine
        m.submodules.levels = levels = Levels(machine)
        m.submodules.voter = voter = Voter(machine)
        m.submodules.reader = reader = Reader(machine)
        onsets = self._listen(m, levels, voter)
        bank = self._fuse(m, levels, voter, reader)
        self._report(m, levels, bank, reader)
        if machine.probe:
            self._show(m, onsets, voter, reader)
        return m

    def _listen(self, m: Module, levels: Levels, voter: Voter) -> Onsets:
        machine, mics = self._machine, self._machine.microphones
        m.submodules.buffer = buffer = Buffer(
            signed(SAMPLE_BITS), mics * buffer_instants(machine), mics
        )
        m.submodules.whitener = whitener = Whitener(machine)
        m.submodules.onsets = onsets = Onsets(machine)
        m.submodules.gate = gate = Gate(machine)
        waiting = -(-frames_held(machine) * BANDS // machine.pooled)
        m.submodules.marks = marks = Buffer(MARK, waiting, bulk=True)
        m.d.comb += [
            buffer.given.payload.eq(self.s_axis_tdata),
            buffer.given.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(buffer.given.ready),
        ]
        links = [(buffer.held, whitener.samples), (whitener.white, onsets.white)]
        links += [
            (levels.frames, gate.levels),
            (gate.marks, marks.given),
            (marks.held, voter.marks),
        ]
        listeners = [levels.bands]
        if machine.close_pairs:
            m.submodules.correlator = correlator = Correlator(machine)
            m.submodules.lags = lags = Buffer(
                correlator.coherences.payload.shape(),
                waiting * len(machine.close_pairs) * machine.lags,
                bulk=True,
            )
            m.submodules.interpolator = interpolator = Interpolator(machine)
            links += [
                (gate.wanted, correlator.wanted),
                (correlator.coherences, lags.given),
                (lags.held, interpolator.coherences),
                (interpolator.evidence, voter.close),
            ]
            listeners.append(correlator.bands)
        if machine.wide_pairs:
            m.submodules.coincidences = coincidences = Coincidences(machine)
            m.submodules.contrast = contrast = Contrast(machine)
            links += [(coincidences.counts, contrast.counts), (contrast.evidence, voter.wide)]
            listeners.append(coincidences.bands)
        for link in links:
            wiring.connect(m, *link)
        # None of these waits for `valid` to be `ready`, so all can take a sample in one cycle.
        m.d.comb += onsets.bands.ready.eq(Cat(each.ready for each in listeners).all())
        for each in listeners:
            m.d.comb += [each.payload.eq(onsets.bands.payload), each.valid.eq(taken(onsets.bands))]
        return onsets

    def _fuse(self, m: Module, levels: Levels, voter: Voter, reader: Reader) -> FusionBank:
        """The table is the reader's while the bank is full, and otherwise the voter's."""
        m.submodules.table = table = GeometryTable(self._machine, self._table)
        m.submodules.bank = bank = FusionBank(self._machine)
        wiring.connect(m, reader.bank, bank.port)
        for name, member in table.lines.signature.flip().members.items():
            shared, users = getattr(table.lines, name), (reader.table, voter.table)
            if member.flow == Out:
                m.d.comb += shared.eq(Mux(bank.full, *(getattr(each, name) for each in users)))
            else:
                m.d.comb += [getattr(each, name).eq(shared) for each in users]
        m.d.comb += [
            bank.voted.eq(voter.voted),
            bank.vote.eq(voter.vote),
            bank.last.eq(voter.last),
            bank.bars.eq(levels.bars),
            voter.free.eq(~bank.full & ~table.loading),
            table.locked.eq(voter.busy | bank.full),
            table.upload.payload.eq(Cat(self.s_table_tdata, self.s_table_tlast)),
            table.upload.valid.eq(self.s_table_tvalid),
            self.s_table_tready.eq(table.upload.ready),
            # The votes so far were for the lines of another table.
            *(each.eq(taken(table.upload)) for each in (bank.clear, voter.uploaded)),
        ]
        return bank

    def _report(self, m: Module, levels: Levels, bank: FusionBank, reader: Reader) -> None:
        machine = self._machine
        m.submodules.search = search = Search(machine)
        m.submodules.stress = stress = Stress(machine)
        layouts = pick_layout(machine), verdict_layout(machine)
        vote = kept_vote(machine) if machine.bank else None
        m.submodules.encoder = encoder = Encoder(machine.max_talkers, *layouts, vote)
        wiring.connect(m, search.others, reader.others)
        wiring.connect(m, reader.found, search.found)
        wiring.connect(m, search.places, stress.places)
        wiring.connect(m, stress.picks, encoder.picks)
        if machine.bank:
            wiring.connect(m, bank.sent, encoder.votes)

        requests, report, verdict = search.requests, encoder.reports.payload, levels.verdicts
        asked, lost = register(4, "asked"), register(1, "lost")
        gap, answered = Signal(), Signal()
        starting = bank.full & verdict.valid & ~requests.valid
        marked = self.s_axis_tvalid & self.s_axis_tready & self.s_axis_tuser
        m.d.sync += [gap.eq(marked | gap & ~starting), answered.eq(search.counts.valid)]
        with m.If(starting):
            m.d.sync += [requests.valid.eq(1), asked.eq(self.talkers), lost.eq(gap)]
        with m.Elif(requests.ready):
            m.d.sync += requests.valid.eq(0)
        most = Mux((asked == 0) | (asked > machine.max_talkers), machine.max_talkers, asked)
        m.d.comb += [
            requests.payload.most.eq(Mux(verdict.payload.steady, 0, most)),
            requests.payload.guess.eq(asked != 0),
            # The votes go as the search ends, so that the packet can wait for a whole block.
            bank.release.eq(search.counts.valid & ~answered),
            verdict.ready.eq(requests.ready),
            report.count.eq(search.counts.payload),
            report.verdict.eq(verdict.payload),
            report.lost.eq(lost),
            encoder.reports.valid.eq(search.counts.valid),
            search.counts.ready.eq(encoder.reports.ready),
            Cat(self.m_axis_tdata, self.m_axis_tlast).eq(encoder.packets.payload),
            self.m_axis_tvalid.eq(encoder.packets.valid),
            encoder.packets.ready.eq(self.m_axis_tready),
        ]

    def _show(self, m: Module, onsets: Onsets, voter: Voter, reader: Reader) -> None:
        probe = PROBE(self.probe)
        for flag, evidence in ((probe.is_close, voter.close), (probe.is_wide, voter.wide)):
            with m.If(taken(evidence)):
                m.d.comb += [flag.eq(1), probe.evidence.eq(evidence.payload)]
        with m.If(voter.voted):
            m.d.comb += [probe.is_vote.eq(1), probe.word.eq(voter.vote.weight)]
            m.d.comb += probe.line.eq(Mux(voter.vote.weight.any(), voter.vote.line, 0))
        with m.If(reader.scored):
            m.d.comb += [probe.is_score.eq(1), probe.word.eq(reader.score)]
            m.d.comb += probe.line.eq(reader.line)
        m.d.comb += probe.ticked.eq(onsets.ticked)
        m.d.comb += self.probe_valid.eq(self.probe[PROBE["is_close"].offset :].any())
