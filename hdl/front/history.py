"""The recent past of some microphones' bands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2

from stochloc.golden.front.parameters import BANDS

from ..memories import Folded
from ..parts import count, register, select, wire


class History(wiring.Component):
    """Rings of the last `length` instants, which read as zeros from before the reset.

    There is a ring for each of `choices`, which lists the microphones that it can be asked for.
    Rings that have a microphone in common share a memory, so that it is kept only once.

    | Port | Carries |
    |---|---|
    | `write`, `sample` | The next sample, which is an instant's `last` or not |
    | `choice`, `band` | Which sample each ring is to give |
    | `rings` | Each has a `read` of so many instants `ago`; the last whole one is 0 ago |
    | | That sample is `recalled` from the next cycle to the next access |
    | `ready` | Low if the rings must be asked the same again, which is never twice in a row |
    """

    def __init__(self, shape: Any, microphones: int, length: int, *choices: Sequence[int]) -> None:
        self._microphones, self._length, self._choices = microphones, length, choices
        ring = wiring.Signature({"read": Out(1), "ago": Out(range(length)), "recalled": In(shape)})
        super().__init__(
            {
                "write": In(1),
                "sample": In(shape),
                "last": Out(1),
                "choice": In(range(len(choices[0]))),
                "band": In(range(BANDS)),
                "ready": Out(1),
                "rings": In(ring).array(len(choices)),
            }
        )

    @staticmethod
    def shares(*choices: Sequence[int]) -> bool:
        return len(set().union(*choices)) < sum(len(set(each)) for each in choices)

    def elaborate(self, platform: object) -> Module:
        m, bits, mics = Module(), ceil_log2(self._length), range(self._microphones)
        band, mic = Signal(range(BANDS)), Signal(mics)
        now, wrapped = Signal(bits), Signal()
        m.d.comb += self.last.eq((band == BANDS - 1) & (mic == mics[-1]))
        with m.If(self.write), m.If(count(m, (band, BANDS), (mic, len(mics)), (now, 1 << bits))):
            m.d.sync += wrapped.eq(1)

        rings = [*zip(self.rings, self._choices, strict=True)]
        groups = [rings] if self.shares(*self._choices) else [[each] for each in rings]
        for number, group in enumerate(groups):
            held = sorted({each for _, choices in group for each in choices})
            store = Folded(self.sample.shape(), len(held) * BANDS << bits, len(group))
            m.submodules[f"ring{number}"] = store
            place = select([held.index(each) if each in held else 0 for each in mics], mic)
            m.d.comb += [
                store.write_addr.eq(Cat(now, band, place)),
                store.write.eq(self.write & select([each in held for each in mics], mic)),
                store.write_data.eq(self.sample),
                self.ready.eq(store.ready),
            ]
            for reader, (port, choices) in zip(store.readers, group, strict=True):
                chosen = select([held.index(each) for each in choices], self.choice)
                then = wire(m, now + ~port.ago, "then")  # its carry says that it is not before 0
                known = register(1, "known")
                m.d.comb += [
                    reader.addr.eq(Cat(then[:bits], self.band, chosen)),
                    reader.read.eq(port.read),
                    port.recalled.eq(Mux(known, reader.data, 0)),
                ]
                with m.If(port.read):
                    m.d.sync += known.eq(wrapped | then[bits])
        return m
