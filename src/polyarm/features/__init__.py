"""Contexts as users have them, turned into the vectors that models read."""
