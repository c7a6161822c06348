"""Models that keep a few numbers for each arm, and read no context."""
