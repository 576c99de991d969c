"""What the UART adds to the core's bounds on time."""

from __future__ import annotations

from dataclasses import replace

from stochloc.golden.board.framing import longest_frame
from stochloc.golden.board.parameters import CHARACTER_BITS, CLOCK_HZ, BoardParameters
from stochloc.golden.stream.packets import longest_packet
from stochloc.golden.stream.parameters import StreamParameters

from ..stream.timing import block_cycles, latency_cycles, wait_cycles


def uart_cycles(board: BoardParameters, machine: StreamParameters) -> int:
    """To send the longest frame."""
    longest = longest_frame(longest_packet(machine))
    return longest * CHARACTER_BITS * board.baud_cycles


def result_delay(board: BoardParameters, machine: StreamParameters) -> float:
    """Seconds from a block's last sample to the last bit of its result, at most."""
    return (board.sample_cycles + latency_cycles(machine) + uart_cycles(board, machine)) / CLOCK_HZ


def core_parameters(board: BoardParameters, machine: StreamParameters) -> StreamParameters:
    """`machine`, with its buffer sized for the board's clock."""
    return replace(machine, clock_hz=CLOCK_HZ)


def keeps_up(board: BoardParameters, machine: StreamParameters) -> bool:
    """Whether the core takes every sample in time, however many talkers there are."""
    busiest = max(block_cycles(machine), latency_cycles(machine) + uart_cycles(board, machine))
    in_time = busiest < machine.block_samples * board.sample_cycles
    return in_time and wait_cycles(machine) <= board.holding_cycles
