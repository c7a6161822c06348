"""What a bandit knows of its arms: their names, features and plain records."""
