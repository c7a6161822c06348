"""A Gaussian process for each arm, in bounded room."""
