"""Policies that keep wild values from swamping what is learned."""
