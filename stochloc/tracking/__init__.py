"""The host's step after any machine: from cells and scores to talkers with ids and uncertainty."""

from .talker import Mirror, Talker
from .tracker import Tracker

__all__ = ["Mirror", "Talker", "Tracker"]
