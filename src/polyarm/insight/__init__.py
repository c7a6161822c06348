"""What a contextual bandit has learned."""
