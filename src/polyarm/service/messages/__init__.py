"""Requests and replies, which are the same in Python and over HTTP."""
