"""The board around the stream chip: its clocks, its gain and the frames on its UART."""
