"""Tells whoever listens what a long job is doing. The library itself never prints."""

from __future__ import annotations

import logging

#: INFO records are progress, for a terminal; WARNING records are always worth showing.
log = logging.getLogger("stochloc")
