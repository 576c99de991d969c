"""The front end's constants. One set serves every array.

They are set by hand, each stepped in turn to the least error on the tuning scenes. Most are whole
numbers or shifts in the RTL, with only a few values that could work, which leaves no fit to make.
"""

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
    least_coherence: float = 0.0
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
    #: The mean peak, for each sample, from which a frame has grade 1; from twice this it has 2.
    busy: float = 0.1
    #: On the stream chip, a frame with less casts no vote. That spares an eighth of the frames
    #: their energy, and any higher it costs accuracy.
    faint: float = 0.05
