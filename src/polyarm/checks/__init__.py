"""The conformance suite that every policy, built in or a user's, should pass."""
