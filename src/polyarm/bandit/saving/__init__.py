"""The saved form of a bandit, in each format."""
