"""What is learned: how much each arm is worth, and how surely."""
