"""Several arms at once: their order, their propensities, and the bias of each position."""
