"""Finds the peaks that meet across a wide pair."""

from __future__ import annotations

import math

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.front.onsets import PEAK_BITS
from stochloc.golden.front.parameters import BANDS, FrontParameters
from stochloc.golden.front.wide_pairs import most_peaks

from ..memories import RAM_BITS, SinglePort
from ..parts import count, lowest, register, select, shift_in, sign_and_size, taken, wire
from .onsets import BAND_SAMPLES, peak_size

_PEAK = sign_and_size(PEAK_BITS)
#: So many instants of a microphone's band share a row of the history.
_LANES = RAM_BITS // (PEAK_BITS + 1)
_ROW = data.ArrayLayout(_PEAK, _LANES)
_SIDES = 2
#: An empty row has no use for its signs. Those after the first count the empty rows before it.
_GAP_BITS = _LANES - 1


def _swept_rows(front: FrontParameters) -> int:
    return 1 + math.ceil(front.wide_reach / _LANES)


class Sweeper(wiring.Component):
    """Sweeps each peak, as it comes, back over the history of each microphone that it pairs with.

    It takes no samples meanwhile, and reads a row of the history as soon as it is done with one.
    Most rows are empty, and one read passes a whole run of those.

    | Port | Carries |
    |---|---|
    | `bands` | `BAND_SAMPLES` |
    | `meetings` | Two peaks, the `later` and the `earlier`, with their `pair` and `lag` |
    | `ends` | An empty word after each segment's last meeting |
    """

    def __init__(self, front: FrontParameters) -> None:
        self._front = front
        place = {"pair": range(len(front.wide_pairs)), "lag": range(front.wide_lags)}
        meetings = stream.Signature(data.StructLayout({"later": _PEAK, "earlier": _PEAK, **place}))
        super().__init__(
            {"bands": In(BAND_SAMPLES), "meetings": Out(meetings), "ends": Out(stream.Signature(0))}
        )

    @staticmethod
    def cycles(front: FrontParameters, meeting_cycles: int) -> int:
        """If each meeting takes `meeting_cycles`. Without the cycle that takes each sample."""
        peaks, (frames, rest) = most_peaks(front), divmod(front.wide_reach, front.frame_samples)
        runs, before = len(front.wide_pairs) * BANDS * peaks, frames * peaks + min(rest, peaks)
        # A frame's peaks meet each other, and each side's meet the other's from `before`.
        meetings = runs * (peaks + _SIDES * before)
        # A row with a meeting in it takes no cycle of its own.
        rows = runs * _SIDES * (front.microphones + _swept_rows(front)) - meetings // _LANES
        starts = bool(front.wide_pairs) * math.ceil(front.frame_samples / _LANES)
        return rows + meetings * meeting_cycles + starts * front.microphones * BANDS

    def elaborate(self, platform: object) -> Module:
        m, front, meeting = Module(), self._front, self.meetings.payload
        owners = [each for pair in front.wide_pairs for each in pair]
        partners = [each for pair in front.wide_pairs for each in pair[::-1]]
        places, mics = sorted(set(owners)), range(front.microphones)
        band, mic, side = Signal(range(BANDS)), Signal(mics), Signal(range(_SIDES))
        index, frame = Signal(range(front.frame_samples)), Signal(range(front.segment_frames))
        lane, back = Signal(range(_LANES)), Signal(range(_swept_rows(front)))
        newest, wrapped, turn = Signal(len(back)), Signal(), Cat(side, meeting.pair)
        rows = len(places) * BANDS << len(newest)
        m.submodules.history = history = SinglePort(_ROW, rows, masked=True)

        # A row's first instant clears its other lanes, so that only a peak need be written there.
        peak, starts_row = self._peak(m, index), lane == 0
        place = select([places.index(each) if each in places else 0 for each in mics], mic)
        is_paired = wire(m, select([each in places for each in mics], mic), "is_paired")
        m.d.comb += history.addr.eq(Cat(newest, band, place))
        empty = wire(m, ~Cat(each.size for each in history.read_data).any(), "empty")
        gap = Cat(each.negative for each in history.read_data)[1:]
        longer = Mux(empty & (wrapped | newest.any()), gap + ~gap.all(), 0)[:_GAP_BITS]
        blank = Cat(Cat(Const(0, PEAK_BITS), bit) for bit in wire(m, longer, "longer"))
        others = Mux(starts_row, blank, peak.as_value().replicate(_LANES - 1))
        m.d.comb += history.write_data.eq(Cat(peak, others))

        # `left` marks the lanes of the row in hand that are within reach, and not yet offered.
        left, ago = register(_LANES, "left"), register(len(lane) + len(back), "ago")
        found = wire(m, left & Cat(each.size.any() for each in history.read_data), "found")
        chosen = lowest(m, found)
        apart = wire(m, ago - chosen, "apart")
        m.d.comb += meeting.lag.eq(front.wide_reach + Mux(side, -apart, apart))
        m.d.comb += meeting.earlier.eq(history.read_data[chosen])

        busy, sweeping, primed = Signal(), Signal(), Signal()
        priming = wire(m, ~busy & starts_row & is_paired & ~primed, "priming")
        m.d.comb += self.bands.ready.eq(~busy & ~self.ends.valid & ~priming)
        m.d.comb += self.meetings.valid.eq(sweeping & found.any())
        with m.If(taken(self.meetings)):
            m.d.sync += left.bit_select(chosen, 1).eq(0)
        with m.If(self.ends.ready):
            m.d.sync += self.ends.valid.eq(0)

        done, more, is_owner = Signal(), (found & found - 1).any(), select(owners, turn) == mic
        moving = wire(m, busy & (~self.meetings.valid | self.meetings.ready & ~more), "moving")
        passed = Mux(empty & left.any(), gap, 0)
        further = wire(m, Cat(1, ago[len(lane) :]) + Cat(1, passed) >> 1, "further")
        m.d.comb += back.eq(Mux(sweeping, further, priming))
        row = wire(m, newest - back, "row")
        with m.If(priming):  # the gap of a new row comes from the row before
            m.d.comb += [history.read.eq(1), history.addr.eq(Cat(row[:-1], band, place))]
            m.d.sync += primed.eq(1)
        with m.Elif(taken(self.bands)):
            m.d.sync += primed.eq(0)
            with m.If(is_paired):
                m.d.comb += history.write.eq(Mux(starts_row, -1, peak.size.any() << lane))
            with m.If(peak.size.any()):
                m.d.sync += [meeting.later.eq(peak), busy.eq(1)]
            with m.Else():
                m.d.comb += done.eq(1)
        with m.Elif(moving & Mux(sweeping, further < _swept_rows(front), is_owner)):
            first = Cat(lane, back)
            partner = select([places.index(each) for each in partners], turn)
            m.d.comb += [history.read.eq(1), history.addr.eq(Cat(row[:-1], band, partner))]
            # A partner that is yet to come in this instant has not cleared a row that starts now.
            is_behind = select([a < b for a, b in zip(owners, partners, strict=True)], turn)
            unwritten = (first == 0) & is_behind | row[-1] & ~wrapped
            within = Cat(first <= front.wide_reach + each for each in range(_LANES))
            m.d.sync += [left.eq(Mux(unwritten, 0, within)), ago.eq(first), sweeping.eq(1)]
        with m.Elif(moving):
            m.d.sync += sweeping.eq(0)
            with m.If(count(m, (side, _SIDES), (meeting.pair, len(front.wide_pairs)))):
                m.d.sync += busy.eq(0)
                m.d.comb += done.eq(1)
        with m.If(done), m.If(count(m, (band, BANDS), (mic, len(mics)))):
            with m.If(count(m, (lane, _LANES), (newest, 1 << len(newest)))):
                m.d.sync += wrapped.eq(1)
            with m.If(count(m, (index, front.frame_samples), (frame, front.segment_frames))):
                m.d.sync += self.ends.valid.eq(1)
        return m

    def _peak(self, m: Module, index: Value) -> data.View:
        """That of the sample on offer, or 0 if its band has had its fill in this frame."""
        front, sample, peak = self._front, self.bands.payload.sample, Signal(_PEAK)
        # The list turns, so that its first is that of the band in hand.
        most, channels = most_peaks(front), range(front.microphones * BANDS)
        counted = [Signal(range(most + 1), name="counted") for _ in channels]
        with m.If(counted[0] != most):
            m.d.comb += peak.eq(
                Cat(peak_size(m, sample.size, front.rule.peak_above), sample.negative)
            )
        with m.If(taken(self.bands)):
            so_far = Mux(index == front.frame_samples - 1, 0, counted[0] + peak.size.any())
            m.d.sync += shift_in(counted, so_far)
        return peak
