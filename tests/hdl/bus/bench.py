"""Drives the AXI4-Lite peripheral with cocotbext-axi. A job names one of the bench's methods."""

import ctypes
import logging
import random
from itertools import count

import numpy as np
from cocotb.task import bridge, resume
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import (
    AxiLiteBus,
    AxiLiteMaster,
    AxiResp,
    AxiStreamBus,
    AxiStreamFrame,
    AxiStreamSource,
)

from stochloc.golden.stream.packets import sample_words
from stochloc.hdl.stream import timing
from stochloc.sim.pins import PERIOD_NS, Pins

READ = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_uint32)
WRITE = ctypes.CFUNCTYPE(None, ctypes.c_uint32, ctypes.c_uint32)


class BusBench:
    def __init__(self, dut, machine):
        self._dut, self._machine, self._pins = dut, machine, Pins(dut)
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
        bus = AxiLiteBus.from_prefix(dut, "s_axil", case_insensitive=False)
        samples = AxiStreamBus.from_prefix(dut, "s_axis", case_insensitive=False)
        self._bus = AxiLiteMaster(bus, dut.clk, dut.rst)
        self._samples = AxiStreamSource(samples, dut.clk, dut.rst, byte_lanes=1)
        writes, reads = self._bus.write_if, self._bus.read_if
        channels = writes.aw_channel, writes.w_channel, writes.b_channel
        for seed, channel in enumerate((*channels, reads.ar_channel, reads.r_channel)):
            channel.set_pause_generator(_pauses(seed))

    async def run(self, job):
        name, *arguments = job
        limit = 4 * timing.block_cycles(self._machine) * PERIOD_NS
        return await with_timeout(getattr(self, name)(*arguments), limit, "ns")

    async def reset(self):
        await self._pins.reset()

    async def read(self, offset, size=4):
        """The bytes as a number, or None for an error."""
        answer = await self._bus.read(offset, size)
        return int.from_bytes(answer.data, "little") if answer.resp == AxiResp.OKAY else None

    async def write(self, offset, value, size=4):
        answer = await self._bus.write(offset, value.to_bytes(size, "little"))
        return answer.resp == AxiResp.OKAY

    async def send(self, samples, lost=False):
        await self._samples.send(AxiStreamFrame(sample_words(samples), tuser=[int(lost), 0]))
        await self._samples.wait()

    async def wait(self, cycles):
        await ClockCycles(self._dut.clk, cycles)

    async def irq(self):
        await self.wait(2)
        return self._pins["irq"]

    async def interrupted(self):
        if not self._pins["irq"]:
            await RisingEdge(self._dut.irq)

    async def searching(self):
        await RisingEdge(self._dut.core.bank.full)

    async def call(self, library, function, meanwhile=None):
        """The words that a function in C gives, with its reads and writes on this bus.

        `meanwhile` is an offset and samples: a read of that offset first waits out their block.
        """
        pending = dict([meanwhile] if meanwhile else [])

        async def read(offset):
            if offset in pending:
                await self.send(pending.pop(offset))
                await self.wait(timing.block_cycles(self._machine))
            return await self.read(offset)

        refused = []

        async def write(offset, value):
            refused.extend([offset] * (not await self.write(offset, value)))

        words, program = np.zeros(64, np.uint32), ctypes.CDLL(str(library))[function]
        hooks = READ(resume(read)), WRITE(resume(write))
        size = await bridge(lambda: program(*hooks, ctypes.c_void_p(words.ctypes.data)))()
        assert not refused
        return words[:size].tolist()


def _pauses(seed):
    generator = random.Random(seed)
    return (generator.random() < 0.4 for _ in count())
