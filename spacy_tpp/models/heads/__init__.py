"""Heads: modules that map (tokens, token_width) vectors to scores.

Every head is built with the keyword arguments `token_width` and `labels`. Its method
`compute_loss(vectors, targets)` takes the batch that its featurizer collates, and returns a sum
over the batch, so that the gradient does not depend on how pages are batched.
"""
