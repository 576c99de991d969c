"""What surrounds the stream core on an FPGA: microphones in, a UART out."""
