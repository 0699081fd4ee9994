"""Parse dates and amounts, classify keys, and group table cells into rows."""
