"""The cell structure of the tables on each page, stored in the attrs of `doc.spans["tpp_tables"]`.

A `Grid` is what a model predicts and trains on. `document.tables` derives the user's tables from
the grids, by joining them across pages and parsing their values.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from .entities import find_consecutive_runs
from .storage import get_group_attrs, get_token_offsets, set_group

TABLES_KEY = "tpp_tables"

ROW_ROLES = (
    "header",
    "data",  # A record of any table that is not an invoice's list of lines.
    "item",  # A line of an invoice, an order or a receipt.
    "detail",  # A note, discount or sub-item of the row above, or its rest after a page break.
    "section",  # A heading inside the table.
    "carry",  # A carried-forward amount, or an opening or closing balance.
    "total",  # A subtotal or total, or a tax or charge among the totals.
    "tax",  # A row of a tax summary.
)
CELL_ROLES = (
    "other",
    "position",  # The number of the row.
    "code",
    "name",  # The description.
    "date",
    "quantity",
    "unit",
    "unit_price",
    "discount",
    "tax_rate",
    "tax",
    "amount",  # The row's only amount, or its net amount.
    "gross",  # The amount with tax, where the net amount is also printed.
    "debit",
    "credit",
    "balance",
)


class GridCell(NamedTuple):
    """A cell that has text. Rows and columns count from 0, with header rows included.

    Attributes:
        tokens: The token indices in reading order.
        role: One of `CELL_ROLES`, or None if unknown. A header cell has the role of its column.
        score: The confidence, from 0 to 1.
    """

    row: int
    column: int
    tokens: Sequence[int]
    row_span: int = 1
    column_span: int = 1
    role: str | None = None
    score: float = 1.0


class Grid(NamedTuple):
    """The part of a table that is on one page. Empty cells are omitted.

    Rows and columns are logical: the cells of a row need not share a baseline.

    Attributes:
        cells: The cells. A token belongs to at most one.
        row_roles: One of `ROW_ROLES` for each row, or None where the role is unknown.
        title: The token indices of the caption, which is empty if there is none, or None if it is
            unknown.
    """

    cells: Sequence[GridCell]
    row_roles: Sequence[str | None]
    title: Sequence[int] | None = ()

    def list_steps(self) -> set[tuple[int, int, int]]:
        """Return the steps of all rows (axis 0) and columns (axis 1) as indices into `cells`."""
        paths: dict[tuple[int, int], list[tuple[int, int]]] = {}
        for index, cell in enumerate(self.cells):
            for row in range(cell.row, cell.row + cell.row_span):
                paths.setdefault((0, row), []).append((cell.column, index))
            for column in range(cell.column, cell.column + cell.column_span):
                paths.setdefault((1, column), []).append((cell.row, index))
        return {
            (axis, source, target)
            for (axis, _), path in paths.items()
            for (_, source), (_, target) in pairwise(sorted(path))
        }


def has_grids(doc: Doc) -> bool:
    """Return whether tables were predicted or labelled, even if there are none."""
    return TABLES_KEY in doc.spans


def set_grids(doc: Doc, grids: Iterable[Grid]) -> None:
    """Replace the Doc's grids. They are stored by character offset, so tokens may change later."""
    starts, ends = (offsets.tolist() for offsets in get_token_offsets(doc))

    def encode_tokens(tokens: Sequence[int]) -> list[int]:
        runs = find_consecutive_runs(tokens)
        return [offset for start, end in runs for offset in (starts[start], ends[end - 1])]

    encoded_grids = [
        {
            "cells": [list(cell._replace(tokens=encode_tokens(cell.tokens))) for cell in cells],
            "row_roles": list(row_roles),
            "title": None if title is None else encode_tokens(title),
        }
        for cells, row_roles, title in grids
    ]
    set_group(doc, TABLES_KEY, {"grids": encoded_grids})


def get_grids(doc: Doc) -> list[Grid]:
    """Return the Doc's grids, page after page and from the top of each page."""
    encoded_grids = (get_group_attrs(doc, TABLES_KEY) or {}).get("grids")
    if not encoded_grids:
        return []
    starts, ends = get_token_offsets(doc)
    # For each character offset, the first token that ends after it, and that starts at or after it.
    offsets = np.arange(ends[-1] + 1)
    first_tokens = np.searchsorted(ends, offsets, "right").tolist()
    end_tokens = np.searchsorted(starts, offsets).tolist()

    def decode_tokens(bounds: Sequence[int]) -> list[int]:
        return [
            token
            for start, end in zip(bounds[::2], bounds[1::2], strict=True)
            for token in range(first_tokens[start], end_tokens[end])
        ]

    return [
        Grid(
            [
                GridCell(row, column, decode_tokens(bounds), *other_fields)
                for row, column, bounds, *other_fields in grid["cells"]
            ],
            list(grid["row_roles"]),
            None if grid["title"] is None else decode_tokens(grid["title"]),
        )
        for grid in encoded_grids
    ]
