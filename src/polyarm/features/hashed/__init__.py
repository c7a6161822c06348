"""Contexts and offers as requests of hashed values."""
