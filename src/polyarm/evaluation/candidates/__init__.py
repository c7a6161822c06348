"""What is evaluated: a policy to be fitted on the log, a fitted bandit, or a table of probabilities."""
