"""Finds, installs and runs the outside tools, and caches what they build."""
