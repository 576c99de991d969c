"""From the board's Verilog to a bitstream for the iCEBreaker."""
