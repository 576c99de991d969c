"""Acoular's MUSIC (Schmidt), on the whole array or on each close pair."""

from __future__ import annotations

from typing import Any, ClassVar

import acoular

from .beamforming import COMMON_CHOICES, Beamforming


class Music(Beamforming):
    """`spare` is how many dimensions the signal subspace has beyond one for each talker."""

    NAME = "MUSIC"
    CHOICES: ClassVar = {"close": (False, True), **COMMON_CHOICES, "spare": (0, -1, 1)}

    def groups(self) -> list[tuple[int, ...]]:
        return list(self.pairs(close=True)) if self.settings["close"] else super().groups()

    def beamformer(self, spectra: Any, steering: Any, talkers: int) -> Any:
        sources = min(max(talkers + self.settings["spare"], 1), steering.mics.num_mics - 1)
        return acoular.BeamformerMusic(freq_data=spectra, steer=steering, n=sources)
