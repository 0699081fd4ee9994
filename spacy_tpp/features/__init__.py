"""Convert pages to arrays and labels to targets, and collate them into batches.

This package uses NumPy and not torch, and its results can be pickled, so training runs it in
worker processes.
"""
