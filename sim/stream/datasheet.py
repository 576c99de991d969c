"""The facts for the stream chip's data sheet, each taken from where the design holds it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from stochloc.golden.front.levels import DEAD_MARGIN
from stochloc.golden.front.lines import is_compact
from stochloc.golden.front.parameters import SAMPLE_BITS
from stochloc.golden.room import Room
from stochloc.golden.stream import packets
from stochloc.golden.stream.parameters import StreamParameters
from stochloc.hdl.rams import NO_INITIAL, OWN, Ram
from stochloc.hdl.stream import timing
from stochloc.hdl.stream.core import PROBE

from ..delivery import filled, rows

#: Speech whose peaks are this far under full scale is still located as well as any.
FAINTEST_DBFS = -54
#: About the `level` that speech shows when its peaks are there, and when they are at full scale.
SPEECH_LEVELS = 60, 135

_LEVEL_DB = 0.75
_PROBE_MEANINGS = {
    "word": "A vote's weight, or a line's score before it is squared",
    "line": "The line that is voted for or scored",
    "evidence": "A pair's evidence",
    "is_close": "`evidence` is a close pair's",
    "is_wide": "`evidence` is a wide pair's",
    "is_vote": "A frame has voted; a `word` of 0 is no vote",
    "is_score": "`word` is a score",
    "ticked": "The envelopes have moved on by a tick",
}


def core_facts(room: Room, machine: StreamParameters, rams: Sequence[Ram]) -> dict[str, object]:
    clock, sample_bits = timing.clock_hz(machine), SAMPLE_BITS * machine.microphones
    streams = f"{machine.cycles}-bit stochastic streams"
    places = (", ".join(f"{value:g}" for value in position) for position in room.microphones)
    widths = {name: field.width for name, field in PROBE}
    probe = {"probe_bits": PROBE.size, "probe_rows": rows(_field_rows(widths, _PROBE_MEANINGS))}
    first_vote = machine.segment_frames if machine.wide_pairs else 1
    return {
        "description": f"Locates talkers from {machine.microphones} microphones",
        "room": " × ".join(f"{side:g}" for side in room.size),
        "arithmetic": streams if machine.stochastic else "sums of logarithms",
        "microphones": machine.microphones,
        "microphone_rows": rows(enumerate(places, 1)),
        "max_talkers": machine.max_talkers,
        "lines": machine.lines,
        "word_bytes": packets.size(packets.line_layout(machine)),
        "sample_rate": machine.sample_rate,
        "sample_bits": sample_bits,
        "sample_top": sample_bits - 1,
        "faintest_dbfs": FAINTEST_DBFS,
        "faintest_counts": round(2 ** (SAMPLE_BITS - 1) * 10 ** (FAINTEST_DBFS / 20)),
        "speech_levels": " to ".join(map(str, SPEECH_LEVELS)),
        "block_samples": machine.block_samples,
        "block_ms": f"{1e3 * machine.block_samples / machine.sample_rate:.4g}",
        "clock_mhz": f"{clock / 1e6:g}",
        "latency_cycles": f"{timing.latency_cycles(machine):,}",
        "latency_ms": f"{1e3 * timing.latency_cycles(machine) / clock:.0f}",
        "buffer_samples": f"{timing.buffer_instants(machine):,}",
        "longest_wait": timing.wait_cycles(machine),
        "longest_packet": packets.longest_packet(machine),
        "patience": f"is taken at under {timing.BANK_BYTES_A_SECOND:,} bytes a second"
        if machine.bank
        else "is stalled until the next block ends",
        "first_vote_ms": f"{1e3 * first_vote * machine.frame_samples / machine.sample_rate:.3g}",
        "packet_rows": rows(_packet_rows(room, machine)),
        "probe": filled(__package__, "probe.md", probe).rstrip() * machine.probe,
        "probe_pins": ",\n      .probe(),\n      .probe_valid()" * machine.probe,
        "memory_rows": rows(map(_memory_row, rams)),
        "memory_bits": f"{sum(ram.depth * ram.width for ram in rams):,}",
        "table_module": next(ram.name for ram in rams if ram.contents),
        "own": OWN,
        "no_initial": NO_INITIAL,
    }


def spans(layout: packets.Layout) -> Iterator[tuple[str, int, int]]:
    """Each field's name, lowest bit and width."""
    lowest = 0
    for name, width in layout.items():
        yield name, lowest, width
        lowest += width


def bit_range(lowest: int, width: int) -> str:
    return f"{lowest + width - 1}:{lowest}" if width > 1 else str(lowest)


def _field_rows(layout: packets.Layout, meanings: Mapping[str, str]) -> Iterator[tuple[str, ...]]:
    for name, lowest, width in spans(layout):
        yield f"`{name}`", bit_range(lowest, width), meanings[name]


def _packet_rows(room: Room, machine: StreamParameters) -> Iterator[tuple[object, ...]]:
    place = "a point along each line's direction" if is_compact(room) else "each line's position"
    meanings = {
        "count": "The number of picks",
        "steady": "The block held only silence or steady noise",
        "lost": "Samples were lost before they reached the core",
        "trailer": "Always 1: the quiet parts and the levels follow the picks",
        "bank": "Always 1: the votes come before the levels" if machine.bank else "Always 0",
        "dead": f"A bit for each microphone that is over {DEAD_MARGIN * _LEVEL_DB:g} dB under the "
        "loudest, the first lowest. If any is set, do not trust the picks",
        "line": f"`lines.csv` gives {place}, in metres",
        "score": f"About {machine.half_score:,.0f} is usual in a lively room. A pick that scores 0 "
        "is withdrawn: skip it",
        "quiet": "The part of that pick's score that came from the quietest frames. A fan earns "
        "most of its score there, and a talker little",
        "level": f"The microphone's highest level in the block, in steps of {_LEVEL_DB} dB",
    }
    voted = {
        "line": "The line that a frame voted for",
        "weight": "The vote's weight. One that weighs 0 is no vote, and ends the list",
        "quiet": "The frame was among the block's quietest",
    }
    for part, layout in {
        "Header": packets.HEADER,
        "For each pick": packets.PICK,
        "Then for each pick": packets.QUIET,
        **({"For each vote": packets.VOTE} if machine.bank else {}),
        "For each microphone": packets.LEVEL,
    }.items():
        for number, row in enumerate(
            _field_rows(layout, voted if layout is packets.VOTE else meanings)
        ):
            yield *(("", "") if number else (part, packets.size(layout))), *row


def _memory_row(ram: Ram) -> tuple[object, ...]:
    return f"`{ram.name}`", ram.depth, ram.width, "1RW" if ram.single_port else "1R1W", ram.lanes
