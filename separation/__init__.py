"""Position-guided speech separation."""
