"""Acoular's CLEAN-SC (Sijtsma), which subtracts each source's coherent part from the map."""

from __future__ import annotations

from typing import Any, ClassVar

import acoular

from .beamforming import COMMON_CHOICES, Beamforming


class CleanSc(Beamforming):
    NAME = "CLEAN-SC"
    CHOICES: ClassVar = {
        **COMMON_CHOICES,
        "power": (1.0, 0.25, 0.5, 2.0),
        "iterations": (4, 2, 8),
        "damping": (0.6, 0.9),
        "drop_diagonal": (True, False),
        "frame": (256, 128, 512),
    }
    TUNING_SCENES = 30

    def beamformer(self, spectra: Any, steering: Any, talkers: int) -> Any:
        return acoular.BeamformerCleansc(
            freq_data=spectra,
            steer=steering,
            n_iter=self.settings["iterations"],
            damp=self.settings["damping"],
            r_diag=self.settings["drop_diagonal"],
        )
