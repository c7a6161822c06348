"""Policies that start afresh when the world changes, and how they tell."""
