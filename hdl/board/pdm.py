"""The PDM receiver."""

from __future__ import annotations

import math

from amaranth.hdl import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import FRAME_CLOCKS, BoardParameters
from stochloc.golden.board.pdm import OVERLAP, SHARERS, SUM_BITS, TAPS, empty_sum, taps
from stochloc.golden.front.parameters import SAMPLE_BITS

from ..memories import TwoPort
from ..parts import lowest, register, saturate, step, wire
from .receiver import Receiver


class Metronome(wiring.Component):
    """Marks the cycles after which a clock of so many `cycles` is `rising` and `falling`.

    It alone changes in every cycle, so as a module of its own it lets the rest be gated.
    """

    def __init__(self, cycles: int) -> None:
        self._cycles = cycles
        super().__init__({"rising": Out(1), "falling": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m, phase = Module(), Signal(range(self._cycles))
        m.d.comb += self.rising.eq(step(m, phase, self._cycles))
        m.d.comb += self.falling.eq(phase == self._cycles // 2 - 1)
        return m


class Decimator(wiring.Component):
    """Matches `golden.board.pdm.decimate`. Takes a cycle for each running sum of each bit of 1.

    One adder visits those sums, and adds a tap to each. The first tap is zero, so that visit is
    made whatever the bit: it hands the sum out, and starts it again.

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


class PdmReceiver(Receiver):
    """`sd` is read as `sck` rises. It has a `Decimator` for every `SHARERS` microphones.

    | Port | Carries |
    |---|---|
    | `stop` | Stops the clocks of all microphones but the first. Only its odd samples are new |
    """

    def __init__(self, board: BoardParameters) -> None:
        super().__init__(board, stop=In(1))

    def elaborate(self, platform: object) -> Module:
        m, running = Module(), Mux(self.stop, 1, -1)
        m.submodules.metronome = metronome = Metronome(self._board.sck_cycles)
        with m.If(metronome.rising | metronome.falling):
            m.d.sync += self.sck.eq(Mux(metronome.rising, running, 0))
        mics, heard = self._board.microphones, (self.sd & running)
        size = math.ceil(mics / math.ceil(mics / SHARERS))
        groups = {
            first: Decimator(self._board, min(size, mics - first)) for first in range(0, mics, size)
        }
        taking = self._taking(m, begins=metronome.rising & groups[0].last, ends=metronome.rising)
        for first, decimator in groups.items():
            m.submodules[f"decimator{first // size}"] = decimator
            m.d.comb += [
                decimator.take.eq(metronome.rising),
                decimator.bits.eq(heard[first:]),
                decimator.resting.eq(self.stop),
            ]
            for mic, finished in enumerate(decimator.finished, first):
                with m.If(finished & taking):
                    m.d.sync += self.beats.payload.samples[mic].eq(decimator.sample)
        return m
