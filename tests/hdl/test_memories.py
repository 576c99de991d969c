import numpy as np
import pytest
from amaranth.hdl import signed

from stochloc.hdl.memories import Folded, SinglePort, TwoPort
from tests.hdl.driver import simulate

DEPTH = 11


@pytest.mark.parametrize(("kind", "bits"), [(SinglePort, 7), (TwoPort, 35)])
def test_a_read_gives_the_last_word_written_and_holds_it(kind, bits):
    dut, rng, kept = kind(signed(bits), DEPTH), np.random.default_rng(0), {}
    addresses = [dut.read_addr, dut.write_addr] if kind is TwoPort else [dut.addr]

    async def bench(ctx):
        address, expected = 0, None
        for _ in range(400):
            address = int(address + rng.choice([0, 1, 1, 5])) % DEPTH
            action = rng.choice(["read", "read", "write", "rest"]) if address in kept else "write"
            word = int(rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1)))
            for port in addresses:
                ctx.set(port, address)
            ctx.set(dut.read, action == "read")
            ctx.set(dut.write, action == "write")
            ctx.set(dut.write_data, word)
            await ctx.tick()
            if action == "write":
                kept[address], expected = word, None
            elif action == "read":
                expected = kept[address]
            assert expected in (None, ctx.get(dut.read_data))

    simulate(dut, bench)


@pytest.mark.parametrize(("bits", "readers"), [(3, 1), (9, 1), (6, 2)])
def test_each_reader_of_a_folded_memory_gets_its_word_within_two_tries(bits, readers):
    dut, rng = Folded(bits, DEPTH, readers), np.random.default_rng(0)

    async def bench(ctx):
        addresses, waits = np.zeros(readers, int), 0
        for words in rng.integers(1 << bits, size=(3, DEPTH)):
            ctx.set(dut.write, 1)
            for address, word in enumerate(words.tolist()):
                ctx.set(dut.write_addr, address)
                ctx.set(dut.write_data, word)
                await ctx.tick()
            ctx.set(dut.write, 0)
            for _ in range(60):
                for reader, address in zip(dut.readers, addresses.tolist(), strict=True):
                    ctx.set(reader.addr, address)
                    ctx.set(reader.read, 1)
                if not ctx.get(dut.ready):
                    waits += 1
                    await ctx.tick()
                assert ctx.get(dut.ready)
                await ctx.tick()
                for reader in dut.readers:
                    ctx.set(reader.read, 0)
                await ctx.tick().repeat(int(rng.integers(1, 3)))
                assert [ctx.get(reader.data) for reader in dut.readers] == words[addresses].tolist()
                addresses = (addresses + rng.choice([0, 1, 1, 5], readers)) % DEPTH
        assert bool(waits) == (readers > 1)

    simulate(dut, bench)
