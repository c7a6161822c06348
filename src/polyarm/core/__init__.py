"""Compilation, random numbers, errors, and specs with their text."""
