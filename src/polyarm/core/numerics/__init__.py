"""Random numbers, vectors and matrices, for compiled code."""
