"""Times polyarm beside its peers, in one run."""
