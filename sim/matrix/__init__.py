"""The cocotb bench of the matrix, and the cases that exercise it."""
