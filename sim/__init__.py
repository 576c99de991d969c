"""cocotb benches, and their runner for any Verilog sources."""
