"""Weights for hashed values and for their pairs."""
