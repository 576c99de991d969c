"""The stream chip in software, from samples to picks. docs/stream.md gives the theory."""
