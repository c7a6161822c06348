"""Recommending from offers: how well, beside Vowpal Wabbit and peers that are told the structure."""
