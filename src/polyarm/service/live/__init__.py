"""What happens to an experiment: deciding, rewarding, settling, changing and reporting."""
