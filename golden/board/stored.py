"""How to read UART captures of earlier formats, whose lines are in the order of the candidates.

Format 1's packets have no trailer. Format 2's are told from today's by their fingerprint.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

from ..errors import InputError
from ..front.pairs import CLOSE
from ..results import BLOCK_SECONDS
from ..room import Room
from ..settings import setting_name
from ..stream.parameters import StreamParameters
from .loading import fingerprint


def format_2(room: Room, machine: StreamParameters) -> tuple[int, float]:
    """The fingerprint, and the score shown as 0.5, of the chip that today's `machine` replaces."""
    close, wide = len(machine.close_pairs), len(machine.wide_pairs)
    luck = math.sqrt(5.6**2 * close + 1.12**2 * wide * 2 * machine.segment_frames)
    half_score = 2 * machine.frames * 0.4 * luck
    scales = machine.sample_rate, machine.block_samples, round(half_score)
    return fingerprint(room, machine, scales), half_score


def format_1_scales(
    room: Room, machine: StreamParameters, settings: Mapping[str, object]
) -> tuple[int, float]:
    """The samples in a block, and the score shown as 0.5, on the chip that sent such a capture.

    `machine` is today's for the same `room` and `settings`, some of which only that chip had.
    """
    given = {setting_name(name): str(value) for name, value in settings.items()}

    def setting(name: str, default: float, most: float = 600) -> float:
        text = given.get(name, str(default))
        if not (text.replace(".", "", 1).isdecimal() and float(text) <= most):
            raise InputError(f"{name} must be from 0 to {most:g}, not {text!r}")
        return float(text)

    close, rate = len(machine.close_pairs), machine.sample_rate
    most_wide = setting("most_wide_pairs", machine.microphones - 2 if close >= 2 else 28)
    wide = min(int((room.distances(room.microphones) > CLOSE).sum()) // 2, int(most_wide))
    size = int(setting("frame_samples", 20 * round(rate / 1600)))
    frames = round(BLOCK_SECONDS * rate / size)
    trust = 1 << int(setting("trust", 5 if close else 0, 12))
    cycles = int(setting("cycles", 32 if machine.arithmetic == "stochastic" else 0))
    fit = cycles or max(close, 1) * ((1 << int(setting("evidence_bits", 6, 8))) - 1)
    knee = round(fit * setting("knee", 0.22 if cycles else 0.16, 1))
    # A score was support times trust, less the low bits that 32 could not hold.
    highest = 2 * frames * (3 * fit - 2 * knee), wide * frames * size + 16 * trust
    shift = max(sum(each.bit_length() for each in highest) - 32, 0)
    support = frames * fit / 40 if close else 1
    return frames * size, (13 * trust + frames * size / 40 * wide) * support / 2**shift
