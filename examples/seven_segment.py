"""Reads a seven-segment digit through noisy light sensors, and weighs accuracy against energy.

Each digit is a line of the matrix, each sensor is a column, and each reading is a frame.
Run it as `python examples/seven_segment.py`. It leaves the evidences in `digits.npy`.
"""

from itertools import chain

import numpy as np

import stochloc

READINGS = 500
NOISE = 0.35
#: The segments that each digit lights, clockwise from the top, and then the middle one.
DIGITS = "abcdef bc abdeg abcdg bcfg acdfg acdefg abc abcdefg abcdfg"

lit = np.array([[segment in digit for segment in "abcdefg"] for digit in DIGITS.split()])
rng = np.random.default_rng(0)
shown = rng.integers(len(lit), size=READINGS)
sensed = lit[shown] + rng.normal(0, NOISE, (READINGS, 7))

# P(what a sensor reads | the digit), up to a factor: shape (readings, digits, sensors).
evidences = np.exp(-0.5 * ((sensed[:, None] - lit) / NOISE) ** 2)
np.save("digits.npy", evidences)

exact = stochloc.infer(evidences, on="exact").arrays["votes"]
print(f"exact inference reads {np.mean(exact == shown):.1%} of the digits right")

print("bits  cycles   right  as exact  energy a digit")
streams = {"evidence_bits": [4, 8], "cycles": [4, 16, 64, 256]}
sums = {"evidence_bits": [4, 8], "arithmetic": ["log"]}
sweeps = (stochloc.sweep(vary, evidences=evidences, scale=True) for vary in (streams, sums))
for point in chain.from_iterable(sweeps):
    votes = stochloc.infer(evidences, settings=point.settings, scale=True).arrays["votes"]
    bits, cycles = point.settings.values()
    right, nanojoules = np.mean(votes == shown), 1e9 * point.energy_per_frame_j
    print(f"{bits:4} {cycles:>7} {right:7.1%} {point.agreement:9.1%} {nanojoules:12.2f} nJ")
