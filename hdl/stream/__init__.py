"""The stream chip. `core.StreamCore` is the top; each block names its twin in `golden.stream`."""
