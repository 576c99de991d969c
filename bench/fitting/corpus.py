"""The recordings that the constants are fitted to."""

from __future__ import annotations

from dataclasses import replace

from bench.common import suite_scenes
from bench.localization.everyday import LAYOUTS, ring
from bench.localization.scenes import STORIES, Scenes, room_with
from bench.localization.visits import Visit
from stochloc.golden.room import PAPER_ROOM
from stochloc.golden.suites import SUITES


def single_blocks(source: Scenes, count: int = 300) -> dict[str, list[Visit]]:
    return {
        name: Visit.of(suite_scenes(name, source.speech, count, tuning=True)) for name in SUITES
    }


def counting_blocks(source: Scenes) -> dict[str, list[Visit]]:
    """One, two and three talkers."""
    return {
        f"{name}, counting": [
            visit
            for count in (1, 2, 3)
            for visit in Visit.of(source.suite(name, 70, (0.0,) * count))
        ]
        for name in ("anywhere", "room")
    }


def everyday(source: Scenes, count: int = 180) -> dict[str, list[Visit]]:
    return {layout: source.everyday(layout, count) for layout in LAYOUTS}


def spread(source: Scenes) -> dict[str, list[Visit]]:
    """Two talkers for 5 s among four spread microphones, in a lively room."""
    return {"spread, lively": source.spread(0.5, 72)}


def alone(source: Scenes) -> dict[str, list[Visit]]:
    """One talker for long enough that echoes recur, also where `everyday` seldom puts one."""
    places = {
        "in the open": (PAPER_ROOM, (0.8, 0.8), (5.9, 5.9)),
        "by a pair": (PAPER_ROOM, (2.8, 0.25), (3.6, 0.6)),
        "by a wall": (PAPER_ROOM, (6.05, 1.0), (6.2, 5.4)),
        "under a ring": (room_with(ring(8, 0.1, (2.2, 3.0, 2.7))), (1.8, 2.6), (2.6, 3.4)),
        "by a small ring": (room_with(ring(4, 0.032, (2.2, 3.0, 0.8))), (0.5, 4.0), (4.5, 6.5)),
    }
    return {name: source.within(*each, 24) for name, each in places.items()}


def loud_fans(source: Scenes) -> dict[str, list[Visit]]:
    """`everyday` with its fans 12 dB up, since it holds few that could pass for a talker."""
    return {
        f"{layout}, loud fan": source.everyday(layout, 48, 12)[1::2] for layout in ("pairs", "ring")
    }


def stories(source: Scenes) -> dict[str, list[Visit]]:
    return {
        story: [
            replace(v, people=3 if v.talkers == 1 else None)
            for v in Visit.of(source.recordings(story, "room", 12))
        ]
        for story in STORIES
    }
