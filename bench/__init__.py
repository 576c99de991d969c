"""Benchmarks of accuracy and speed, against the papers and the peers."""
