"""Convert scores to paths, links and reading order, in NumPy and SciPy."""
