"""Yosys and nextpnr flows, power estimation and boards."""
