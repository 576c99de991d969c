"""Co-simulation of the board from pin to pin."""
