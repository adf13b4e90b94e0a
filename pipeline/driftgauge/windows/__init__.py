"""Count and time windows: one partition's state, as a deterministic function of its events."""
