"""The host's step after any machine: from picks to talkers with ids and uncertainty."""

from .history import History
from .talker import Mirror, Talker
from .tracker import Tracker

__all__ = ["History", "Mirror", "Talker", "Tracker"]
