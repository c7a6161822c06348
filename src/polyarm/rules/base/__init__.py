"""What rules are built on. The rules themselves are one folder up."""
