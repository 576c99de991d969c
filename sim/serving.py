"""The one cocotb test: inside the simulator, it runs the jobs that a session sends."""

from __future__ import annotations

import os
from multiprocessing.connection import Connection
from typing import Any

import cocotb
from cocotb.clock import Clock

from stochloc.eda.errors import CheckFailed

from .pins import PERIOD_NS
from .session import LINK


@cocotb.test()
async def rtl_matches_model(dut: Any) -> None:
    link: Connection[Any, Any] = Connection(int(os.environ[LINK]))
    kind, setup = link.recv()
    bench = kind(dut, setup)
    Clock(dut.clk, PERIOD_NS, "ns", impl="gpi").start(start_high=False)
    failures = []
    while True:
        try:
            job, pins = link.recv()
        except EOFError:
            break
        for name, value in pins.items():
            dut[name].value = value
        try:
            link.send(await bench.run(job))
        except CheckFailed as failure:
            failures.append(str(failure))
            link.send(failure)
    assert not failures, failures[0]
