"""`Bandit`: a policy at work in a program."""
