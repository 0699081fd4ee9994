"""Torch modules that take and return tensors, and their thinc wrappers."""
