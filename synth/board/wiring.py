"""How the microphones connect to the iCEBreaker's PMOD 1A."""

from __future__ import annotations

SD_PINS = (1, 2, 3, 4)
SCK_PIN, WS_PIN = 7, 8


def wiring_table(microphones: int) -> list[tuple[str, str]]:
    """Each pin of the connector, and what goes to it. Microphones count from 1."""
    data = enumerate(SD_PINS[:microphones], 1)
    return [
        *((str(pin), f"SD of microphone {number}") for number, pin in data),
        (str(SCK_PIN), "SCK of every microphone"),
        (str(WS_PIN), "WS of every microphone"),
        ("5 or 11 (GND)", "GND and L/R of every microphone"),
        ("6 or 12 (3.3 V)", "VDD and CHIPEN of every microphone"),
    ]
