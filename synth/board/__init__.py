"""From Verilog to a bitstream. `boards/` has a file for each circuit board."""
