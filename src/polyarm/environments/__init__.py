"""What a policy faces in a simulation."""
