"""The whole chip, behind AXI4-Stream ports."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.front.wide_pairs import WIDE_EVIDENCE_BITS
from stochloc.golden.stream.geometry import Table
from stochloc.golden.stream.parameters import StreamParameters

from ..front.correlator import Correlator
from ..front.interpolator import Interpolator
from ..front.levels import Levels, verdict_layout
from ..front.onsets import Onsets
from ..front.whitener import Whitener
from ..front.wide_pairs import Coincidences, Contrast
from ..parts import register, taken
from .buffer import Buffer
from .packets import Encoder
from .scanner import Scanner, found_layout
from .search import Search
from .support import Support
from .table import GeometryTable
from .timing import buffer_instants, frames_ahead
from .totals import Totals

#: Shows the chip's working to the bench. Each flag says that its field is valid, or that a tick
#: has been heard. A `word` is a close pair's evidence, or the score of `line`.
PROBE = data.StructLayout(
    {
        "word": 25,
        "line": 16,
        "wide": WIDE_EVIDENCE_BITS,
        "is_close": 1,
        "is_wide": 1,
        "is_score": 1,
        "ticked": 1,
    }
)


def _axi(prefix: str, **payload: int) -> dict[str, Any]:
    """Flat AXI4-Stream ports. Those whose names start with `s` receive."""
    forward, back = (In, Out) if prefix.startswith("s") else (Out, In)
    ports = {f"{prefix}_{name}": forward(bits) for name, bits in {**payload, "tvalid": 1}.items()}
    return {**ports, f"{prefix}_tready": back(1)}


class StreamCore(wiring.Component):
    """Samples in, a packet of lines and scores out for each block. Matches `golden.stream.chip`.

        s_axis ─► Buffer ─► Whitener ─► Onsets ─┬► Correlator ───► Interpolator ─┬► Totals
                                                ├► Coincidences ─► Contrast ─────┘   ▲  │
                                                └► Levels ────────────► Support ◄────┼──┘
        s_table ─► GeometryTable ─────────────────────────────────────► Scanner ─────┘
        m_axis ◄─ Encoder ◄─ Search ◄──────────────────────────────────────┘

    While a block is searched, the front end goes on for up to a segment, and only then does the
    buffer fill. `timing` bounds the cycles; docs/integration.md gives ports and packets.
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
        m.submodules.totals = totals = Totals(machine)
        onsets = self._listen(m, levels, totals)
        scanner = self._search(m, levels, totals)
        if machine.probe:
            self._show(m, onsets, totals, scanner)
        return m

    def _show(self, m: Module, onsets: Onsets, totals: Totals, scanner: Scanner) -> None:
        probe = PROBE(self.probe)
        with m.If(taken(totals.close)):
            m.d.comb += [probe.is_close.eq(1), probe.word.eq(totals.close.payload)]
        with m.If(scanner.scored):
            m.d.comb += [probe.is_score.eq(1), probe.word.eq(scanner.score)]
            m.d.comb += probe.line.eq(scanner.line)
        with m.If(taken(totals.wide)):
            m.d.comb += [probe.is_wide.eq(1), probe.wide.eq(totals.wide.payload)]
        m.d.comb += probe.ticked.eq(onsets.ticked)
        m.d.comb += self.probe_valid.eq(
            probe.is_close | probe.is_score | probe.is_wide | probe.ticked
        )

    def _listen(self, m: Module, levels: Levels, totals: Totals) -> Onsets:
        machine, mics = self._machine, self._machine.microphones
        m.submodules.buffer = buffer = Buffer(mics, mics * buffer_instants(machine))
        m.submodules.whitener = whitener = Whitener(machine)
        m.submodules.onsets = onsets = Onsets(machine)
        wiring.connect(m, buffer.samples, whitener.samples)
        wiring.connect(m, whitener.white, onsets.white)
        m.d.comb += [
            buffer.instants.payload.eq(self.s_axis_tdata),
            buffer.instants.valid.eq(self.s_axis_tvalid),
            self.s_axis_tready.eq(buffer.instants.ready),
        ]
        listeners = [levels.bands]
        if machine.close_pairs:
            m.submodules.correlator = correlator = Correlator(machine)
            # The last frame that is heard during a search waits in the correlator.
            held = max(frames_ahead(machine) - 1, 1)
            m.submodules.interpolator = interpolator = Interpolator(machine, held)
            wiring.connect(m, correlator.coherences, interpolator.coherences)
            wiring.connect(m, interpolator.evidence, totals.close)
            listeners.append(correlator.bands)
        if machine.wide_pairs:
            m.submodules.coincidences = coincidences = Coincidences(machine)
            m.submodules.contrast = contrast = Contrast(machine)
            wiring.connect(m, coincidences.counts, contrast.counts)
            wiring.connect(m, contrast.evidence, totals.wide)
            listeners.append(coincidences.bands)
        # None of these waits for `valid` to be `ready`, so all can take a sample in one cycle.
        m.d.comb += onsets.bands.ready.eq(Cat(each.ready for each in listeners).all())
        for each in listeners:
            m.d.comb += [each.payload.eq(onsets.bands.payload), each.valid.eq(taken(onsets.bands))]
        return onsets

    def _search(self, m: Module, levels: Levels, totals: Totals) -> Scanner:
        machine = self._machine
        m.submodules.table = table = GeometryTable(machine, self._table)
        m.submodules.support = support = Support(machine)
        m.submodules.scanner = scanner = Scanner(machine)
        m.submodules.search = search = Search(machine)
        layouts = found_layout(machine), verdict_layout(machine)
        m.submodules.encoder = encoder = Encoder(machine.max_talkers, *layouts)
        for sender, receiver in (
            (search.others, scanner.others),
            (search.places, encoder.places),
            (scanner.found, search.found),
            (scanner.table, table.lines),
            (scanner.lines, totals.lines),
            (totals.totals, support.totals),
            (levels.worth, support.worth),
            (support.sums, scanner.sums),
        ):
            wiring.connect(m, sender, receiver)

        requests, report = search.requests, encoder.reports.payload
        asked, lost, gap = register(4, "asked"), register(1, "lost"), Signal()
        starting = levels.full & totals.full & ~table.loading & ~requests.valid
        marked = self.s_axis_tvalid & self.s_axis_tready & self.s_axis_tuser
        m.d.sync += gap.eq(marked | gap & ~starting)
        with m.If(starting):
            m.d.sync += [requests.valid.eq(1), asked.eq(self.talkers), lost.eq(gap)]
        with m.Elif(requests.ready):
            m.d.sync += requests.valid.eq(0)
        most = Mux((asked == 0) | (asked > machine.max_talkers), machine.max_talkers, asked)
        m.d.comb += [
            requests.payload.most.eq(Mux(levels.verdict.steady, 0, most)),
            requests.payload.guess.eq(asked != 0),
            # The evidence goes as the search ends, so that the packet can wait for a whole block.
            levels.release.eq(search.counts.valid & levels.full),
            totals.release.eq(levels.release),
            levels.reporting.eq(requests.valid),
            table.locked.eq(starting | requests.valid),
            table.upload.payload.eq(Cat(self.s_table_tdata, self.s_table_tlast)),
            table.upload.valid.eq(self.s_table_tvalid),
            self.s_table_tready.eq(table.upload.ready),
            report.count.eq(search.counts.payload),
            report.verdict.eq(levels.verdict),
            report.lost.eq(lost),
            encoder.reports.valid.eq(search.counts.valid),
            search.counts.ready.eq(encoder.reports.ready),
            Cat(self.m_axis_tdata, self.m_axis_tlast).eq(encoder.packets.payload),
            self.m_axis_tvalid.eq(encoder.packets.valid),
            encoder.packets.ready.eq(self.m_axis_tready),
        ]
        return scanner
