"""A log of past decisions: reading it, checking it, and splitting it into folds."""
