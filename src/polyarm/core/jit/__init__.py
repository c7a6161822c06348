"""All that knows Numba: where a state lies in memory, how its methods are compiled, and the cache."""
