"""Pages, tokens, entities, links and reading order, and their storage on a Doc."""
