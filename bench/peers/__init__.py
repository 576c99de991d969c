"""The open localizers that ours is measured against: one file each, with the same call."""
