"""The tracker's constants. `python -m bench.fitting tracker` fits them for all designs."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TrackingRule:
    #: A pick's error in a pair's path difference, in metres: a fixed part, and a share of the
    #: pair's spacing. It is for a score of 0.5, and falls as its odds to the power `clearer`.
    path_noise: float = 0.004
    spacing_noise: float = 0.0061
    clearer: float = 0.42
    #: How far, in metres, a direction's point strays along that direction.
    radial_noise: float = 0.2143
    #: Echoes from floor and ceiling shorten a close pair's delay by this share, in a lively room.
    pull: float = 0.07
    #: A room's own pull differs from that by this many times as much.
    pull_doubt: float = 0.7143
    #: If a pair is so many levels louder than the rest, picks get this share of the way to it
    #: as a doubt.
    louder: float = 7.0
    nearer: float = 0.6

    #: How far a still talker and a walking one move in a block, along each axis, in metres.
    sway: float = 0.04
    step: float = 0.4143
    #: The chances in each block that a still talker sets off, and that a walking one stops.
    sets_off: float = 0.08
    stops: float = 0.04
    #: The first chance has halved once a talker has been heard in one place so many times.
    settling: float = 2.1429
    walking_at_first: float = 0.2143
    #: A faint pick moves its track less, and is less likely a step, by these powers.
    heed: float = 0.5
    wary: float = 1.4
    #: The density, for each square metre, under which a pick is not a track's.
    newcomer: float = 0.005
    #: Tracks this many spreads apart are one.
    same: float = 1.0
    #: Of tracks within this many metres, or a step more for a walker, only one is reported.
    apart: float = 0.3571

    #: What a block leaves of a track's record.
    memory: float = 0.95
    #: What each block of silence leaves of a track's say against fainter ones.
    lingers: float = 0.7
    #: The log odds that a track is a source of sound, and no echo or accident, are
    #: these times `Record.features`.
    weights: tuple[float, ...] = (
        *(2.68, 0.89, 0.37, -0.09, 0.64),
        *(0.74, -1.02, 2.29, -2.76, 2.09),
    )
    #: A pick with more than this share of its support in the quietest frames is steady. The mean
    #: of many picks strays less, so a track's bar falls towards the second.
    steady: float = 0.6
    steady_at_length: float = 0.4
    #: Asked for more talkers, it still ranks by this share for each time that it was heard.
    benefit: float = 0.35
    #: A pick supports a talker by its share from the other frames, to this power.
    hushed: float = 1.0714
    #: A track is reported from this chance of being a talker.
    sure: float = 0.28
    #: Asked for a number of talkers, the one who leads a block ranks higher by this share.
    speaking: float = 0.6

    #: `sigma` joins this many of the last pick's spreads; this many of a usual pick's, which
    #: echoes leave however clear it is; and the share `astray` of the room's diagonal, times the
    #: chance that it is no talker to the power `wariness`.
    spreads: float = 0.84
    bias: float = 0.2143
    #: The prior pushes picks away from the walls, so near one the bias is this instead.
    bias_by_walls: float = 0.7143
    wariness: float = 1.0204
    astray: float = 0.5
    #: For a direction, so many metres stand for the diagonal.
    around: float = 8.0
