"""The whole board, from pin to pin: as it locates, and as it records."""

from __future__ import annotations

from typing import Any

from amaranth.hdl import DomainRenamer, Module, ResetSignal, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from stochloc.golden.board.parameters import BoardParameters
from stochloc.golden.board.raw import INSTANTS

from ..parts import same_clock, step, taken
from ..stream.instance import beats
from .loader import Loader
from .locator import Locator, receiver_for
from .pdm import add_metronome
from .receiver import join_pins, microphone_pins
from .uart import Queue, Sender

TOP = "stochloc_board"

# The samples that come while a frame is sealed fit.
_QUEUE_BITS = 7
# A blink that the eye can follow.
_FRAMES_A_BLINK = 64


def _pins(board: BoardParameters) -> dict[str, Any]:
    uart = {"rx": In(1, init=1), "tx": Out(1, init=1)}
    return {**microphone_pins(board), **uart, "heartbeat": Out(1), "overrun": Out(1)}


class Board(wiring.Component):
    """Locates talkers. `heartbeat` flips with each block.

    sd ─► Locator ─► Sender ─► tx
             ▲         ▲
    rx ─► Loader ──────┘
    """

    def __init__(self, board: BoardParameters, core: str) -> None:
        self._board, self._core = board, core
        super().__init__(_pins(board))

    def elaborate(self, platform: object) -> Module:
        m, locator = Module(), Locator(self._board, self._core)
        add_metronome(m, self._board, locator)
        # As one module, all else is behind one clock gate.
        m.submodules.gated = self._around(locator)
        return m

    def _around(self, locator: Locator) -> Module:
        m, board, sender = Module(), self._board, Sender(self._board.baud_cycles)
        m.submodules.loader = loader = Loader(board)
        # A domain of its own, since that alone can reset an instance.
        run = same_clock(m, "run")
        for name, part in {"locator": locator, "sender": sender}.items():
            m.submodules[name] = DomainRenamer("run")(part)
        join_pins(m, board, self, locator)
        wiring.connect(m, loader.table, locator.table)
        with m.If(loader.busy):
            wiring.connect(m, loader.reply, sender.packets)
        with m.Else():
            wiring.connect(m, locator.packets, sender.packets)
        m.d.comb += [
            run.rst.eq(ResetSignal() | loader.restart),
            loader.rx.eq(self.rx),
            locator.paused.eq(loader.busy),
            sender.aside.eq(loader.busy),
            sender.fingerprint.eq(loader.fingerprint),
            self.tx.eq(sender.tx),
            self.overrun.eq(locator.overrun),
        ]
        with m.If(taken(locator.packets) & locator.packets.payload.last):
            m.d.sync += self.heartbeat.eq(~self.heartbeat)
        return m


class Recorder(wiring.Component):
    """sd ─► the receiver ─► Queue ─► Sender ─► tx, in the frames of `golden.board.raw`."""

    def __init__(self, board: BoardParameters) -> None:
        self._board = board
        super().__init__(_pins(board))

    def elaborate(self, platform: object) -> Module:
        m, board = Module(), self._board
        m.submodules.receiver = receiver = receiver_for(board)
        m.submodules.queue = queue = Queue(beats(board.microphones), _QUEUE_BITS)
        m.submodules.sender = sender = Sender(board.baud_cycles)
        add_metronome(m, board, receiver)
        join_pins(m, board, self, receiver)
        wiring.connect(m, receiver.beats, queue.words)
        samples, byte = queue.queued.payload.samples.as_value(), sender.packets.payload
        size = len(samples) // 8
        place, instant = Signal(range(size)), Signal(range(INSTANTS))
        frames = Signal(range(2 * _FRAMES_A_BLINK))
        m.d.comb += [
            byte.data.eq(samples.word_select(place, 8)),
            byte.last.eq((place == size - 1) & (instant == INSTANTS - 1)),
            sender.packets.valid.eq(queue.queued.valid),
            sender.fingerprint.eq(board.fingerprint),
            self.tx.eq(sender.tx),
            self.heartbeat.eq(frames[-1]),
        ]
        with m.If(taken(sender.packets)), m.If(step(m, place, size)):
            m.d.comb += queue.queued.ready.eq(1)
            with m.If(step(m, instant, INSTANTS)):
                m.d.sync += frames.eq(frames + 1)
        with m.If(receiver.beats.payload.lost):
            m.d.sync += self.overrun.eq(1)
        return m
