"""Policies made of other policies, and the registry that reads their text."""
