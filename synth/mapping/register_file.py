"""A memory in flip-flops, arranged so that an access stirs few of them."""

from __future__ import annotations

from amaranth.hdl import Cat, Module, Mux, Signal, Value

from stochloc.hdl.memories import PRESET

from .ram import Collision
from .wrapper import Wrapper


class RegisterFile(Wrapper):
    """A write's data reaches only its own bank of words, and a read selects its word alone.

    In a tree of multiplexers, half of the memory's bits would move with each new address.
    """

    def elaborate(self, platform: object) -> Module:
        m, ram = self._clocked(), self._ram
        words = [Signal(ram.width, attrs={PRESET: 1}) for _ in range(ram.depth)]
        low = ram.address_bits // 2
        size = 1 << low
        for first in range(0, ram.depth, size):
            chosen = self.write.any() & (self.write_address[low:] == first >> low)
            data = Signal(ram.width)
            m.d.comb += data.eq(_only_if(chosen, self.write_data))
            for address, word in list(enumerate(words))[first : first + size]:
                for lane, write in enumerate(self.write):
                    bits = [bit for bit, each in enumerate(ram.lanes) if each == lane]
                    with m.If(write & (self.write_address == address)):
                        m.d.sync += Cat(word[b] for b in bits).eq(Cat(data[b] for b in bits))
        for at, collision in enumerate(ram.collisions):
            read, address = getattr(self, f"read{at}"), getattr(self, f"read_address{at}")
            found = _any([_only_if(read & (address == n), word) for n, word in enumerate(words)])
            if collision is Collision.NEW:
                found = Mux(self.write & (self.write_address == address), self.write_data, found)
            with m.If(read):
                m.d.sync += getattr(self, f"read_data{at}").eq(found)
        return m


def _only_if(condition: Value, word: Value) -> Value:
    return word & condition.replicate(len(word))


def _any(words: list[Value]) -> Value:
    """Their OR, as a balanced tree."""
    half = len(words) // 2
    return _any(words[:half]) | _any(words[half:]) if half else words[0]
