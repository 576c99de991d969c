"""The fitted constants. One set serves every array; `python -m bench.fitting rule` fits it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Rule:
    # An envelope moves by 2^-attack of the way up in a tick, or 2^-release of the way down.
    attack: int = 3
    release: int = 2
    #: A sample is a peak by what it passes this, where a steady sound's usual size is 3.
    peak_above: int = 7

    #: Energy that is added to a close pair's, for each sample of a frame.
    damping: float = 0.3
    #: The misfit, 1 − coherence, that even a lone talker in a dry room is allowed.
    softness: float = 0.1
    #: A coherence up to this is no evidence.
    least_coherence: float = -0.36
    #: Added to a wide pair's mean count, so that a few chance peaks say little.
    wide_damping: float = 0.3
    #: A count's evidence grows as its logarithm from this many times the mean count.
    wide_knee: float = 7.0
    wide_gain: float = 3.5

    #: A band within this many levels of its floor holds only steady sound.
    floor_margin: int = 7
    #: The floor is no more than this many levels under the block's quietest frame.
    floor_depth: int = 4
    #: So many of a block's first frames cannot be its quietest. A recording may open in silence.
    opening_frames: int = 2
    #: The mean peak, for each sample, from which a frame weighs 2; from twice this it weighs 4.
    busy: float = 0.1

    #: A step of a close pair's evidence is worth 2 to this power of a wide pair's.
    close_shift: int = 2
    #: The spread, by chance, of a close pair's evidence and of a wide pair's, in their own steps.
    close_spread: float = 1.4
    wide_spread: float = 1.12
    # In spreads of a line's total: how far it must pass the mean line, and any other talker's;
    # and how much further it must go to count three times.
    chance: float = 1.5
    margin: float = 1.2
    knee: float = 2.9

    #: In bit streams, the best total is 2 to this power times as likely as the worst.
    stream_octaves: float = 2.5
