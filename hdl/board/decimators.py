"""The PDM filter, in two forms that give the same samples: a small one, and a frugal one."""

from __future__ import annotations

import numpy as np
from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import OVERLAP, SUM_BITS, TAPS, empty_sum, taps
from stochloc.golden.front.parameters import SAMPLE_BITS

from ..memories import TwoPort
from ..parts import lowest, register, saturate, select, step, wire


class Decimator(wiring.Component):
    """Adds a tap to each running sum for each bit of 1. Matches `golden.board.pdm.decimate`.

    | Port | Carries |
    |---|---|
    | `take`, `bits` | A bit of each microphone, `FEWEST_SCK_CYCLES` or more after the last |
    | `resting` | With those: make only the first microphone's samples, and only odd ones |
    | `last` | The next bits to be taken finish a sample |
    | `finished`, `sample` | A bit for each microphone, which says that this sample is its |
    """

    def __init__(self, board: BoardParameters, microphones: int) -> None:
        self._board = board
        given = {"take": In(1), "bits": In(microphones), "resting": In(1), "last": Out(1)}
        made = {"finished": Out(microphones), "sample": Out(signed(SAMPLE_BITS))}
        super().__init__(given | made)


class SerialDecimator(Decimator):
    """One adder visits the sums in a memory, a cycle each, which suits an FPGA.

    The first tap is zero, so that visit is made whatever the bit: it hands the sum out, and starts
    it again.
    """

    def elaborate(self, platform: object) -> Module:
        m, mics, weights = Module(), len(self.bits), taps().tolist()
        m.submodules.taps = rom = Memory(shape=max(weights).bit_length(), depth=TAPS, init=weights)
        m.submodules.sums = sums = TwoPort(signed(SUM_BITS), OVERLAP * mics)
        clock, turn = Signal(range(TAPS), init=TAPS - 1), register(range(OVERLAP), "turn")
        bits, resting, left = register(mics, "bits"), register(1, "resting"), Signal(mics)
        place = clock[: (FRAME_CLOCKS - 1).bit_length()]
        tap = wire(m, Cat(place, clock[len(place) :] + turn)[: len(clock)], "tap")
        wanted = wire(m, Mux(place == 0, Mux(resting, 1, -1), bits)[:mics], "wanted")

        weight, mic, visited = rom.read_port(), lowest(m, left), sums.write_addr
        emptying, others = Signal(), wire(m, left & left - 1, "others")
        m.d.comb += [
            self.last.eq(place.all()),
            sums.read.eq(left.any()),
            sums.read_addr.eq(Cat(turn, mic)),
            weight.addr.eq(tap),
            weight.en.eq(left.any() & (left == wanted)),
            sums.write_data.eq(Mux(emptying, empty_sum(), sums.read_data + weight.data)),
            self.finished.eq(emptying << visited[len(turn) :]),
            self.sample.eq(
                saturate(m, sums.read_data, SAMPLE_BITS) & emptying.replicate(SAMPLE_BITS)
            ),
        ]
        m.d.sync += emptying.eq(sums.read & (tap == 0))
        m.d.sync += sums.write.eq(sums.read & ((tap == 0) | bits.bit_select(mic, 1)))
        with m.If(sums.read):
            following = wire(m, turn + Mux(resting, 2, 1), "following")
            m.d.sync += [visited.eq(sums.read_addr), left.eq(others)]
            with m.If(~others.any() & ~following[-1]):
                m.d.sync += [turn.eq(following), left.eq(wanted)]
        with m.If(self.take):
            running = Mux(self.resting, 1, -1)
            m.d.sync += [clock.eq(clock + 1), resting.eq(self.resting), bits.eq(self.bits)]
            m.d.sync += left.eq(running & Mux(self.last, -1, self.bits))
            # The receiver counts its samples from the end of `start_frames`.
            m.d.sync += turn.eq(self.resting & (self._board.start_frames + 1) % 2)
        return m


class ParallelDecimator(Decimator):
    """Each sum has its own adder. No word passes through a memory, which saves most of the energy.

        0 ─► sum ─► sum ─► sum ─► sum ─► sample
              ▲      ▲      ▲      ▲
        a quarter of the taps for each

    The first tap is zero, so a frame is taken to start a bit later. After it, each microphone's
    last sum is handed out in turn, and then all move up a place.
    """

    def elaborate(self, platform: object) -> Module:
        m, mics, quarters = Module(), len(self.bits), np.roll(taps(), -1).reshape(OVERLAP, -1)
        place = Signal(range(FRAME_CLOCKS), init=FRAME_CLOCKS - 1)
        # While it rests, every other sum is needed, from this one on.
        needed, handing = Signal(init=self._board.start_frames % 2), Signal(mics + 1)
        m.d.comb += self.last.eq(place.all())
        with m.If(self.take):
            with m.If(step(m, place, FRAME_CLOCKS)):
                m.d.sync += [needed.eq(~needed), handing.eq(1)]
        with m.Elif(handing.any()):
            m.d.sync += handing.eq(handing << 1)

        weights = [wire(m, select(each.tolist(), place), "weight") for each in quarters]
        stilled = [wire(m, Mux(self.resting, 0, each), "stilled") for each in weights]
        widths = [int(most).bit_length() for most in quarters.sum(axis=1).cumsum()]
        handed: Value = Const(0)
        for mic, bit in enumerate(self.bits):
            sums = [register(width, "sum") for width in widths]
            for quarter, (own, before) in enumerate(zip(sums, [0, *sums], strict=False)):
                with m.If(handing[-1]):
                    m.d.sync += own.eq(before)
                with m.Elif(self.take & bit & (~self.resting | (needed == quarter % 2))):
                    m.d.sync += own.eq(own + (stilled if mic else weights)[quarter])
            handed |= Mux(handing[mic], sums[-1], 0)
        centred = (handed + empty_sum())[:SUM_BITS].as_signed()
        m.d.comb += [
            self.finished.eq(handing & Mux(self.resting, ~needed, -1)),
            self.sample.eq(saturate(m, centred, SAMPLE_BITS)),
        ]
        return m
