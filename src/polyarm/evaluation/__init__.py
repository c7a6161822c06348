"""Off-policy evaluation. `evaluate` goes through the subpackages in order: log, candidates, estimators, report."""
