"""Synthetic invoices, credit notes and receipts, with their roles and item tables.

`amounts` samples the figures, and `context` adds the other values and the phrases of `wording`.
`pages` lays them out. Values carry their roles as `markup` until the page is complete.
"""
