"""From a candidate's probabilities and the logged rewards to its value, with an interval."""
