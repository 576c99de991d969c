"""Division, a bit a cycle."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ..parts import register, sign_and_size, taken, wire


class Divider(wiring.Component):
    """Matches `golden.front.arithmetic.fraction`. The denominator is `width` bits wide, and not 0.

    It needs the `size` only in the first cycle of an offer, and the rest only after that.

    | Port | Carries |
    |---|---|
    | `operands` | A `size`, `negative` or not, and a `denominator`; taken with the quotient |
    | `quotients` | In `sign_and_size` |
    """

    def __init__(self, width: int, bits: int) -> None:
        self._bits = bits
        operands = data.StructLayout({"size": width, "negative": 1, "denominator": width})
        super().__init__(
            {
                "operands": In(stream.Signature(operands)),
                "quotients": Out(stream.Signature(sign_and_size(bits))),
            }
        )

    @staticmethod
    def cycles(bits: int) -> int:
        """One for each bit, and one each to load, test for overflow, round and offer."""
        return bits + 4

    def elaborate(self, platform: object) -> Module:
        m, bits, operands = Module(), self._bits, self.operands.payload
        remainder = register(len(operands.size) + 1, "remainder")
        digits = register(bits + 2, "digits")
        elapsed = Signal(range(self.cycles(bits)))
        reduced = wire(m, remainder - operands.denominator, "reduced")
        m.d.comb += self.quotients.valid.eq(elapsed == self.cycles(bits) - 1)
        m.d.comb += self.operands.ready.eq(taken(self.quotients))
        with m.If(self.operands.ready):
            m.d.sync += elapsed.eq(0)
        with m.Elif(self.operands.valid & ~self.quotients.valid):
            left = Mux(reduced[-1], remainder, reduced) << 1
            m.d.sync += remainder.eq(Mux(elapsed == 0, operands.size, left))
            m.d.sync += [digits.eq(Cat(~reduced[-1], digits)), elapsed.eq(elapsed + 1)]
        with m.If(self.quotients.valid):  # and 0 meanwhile, so that what follows rests
            whole = digits[1:-1]
            rounded = Mux(digits[-1] | whole.all(), (1 << bits) - 1, whole + digits[0])
            m.d.comb += self.quotients.payload.eq(Cat(rounded[:bits], operands.negative))
        return m
