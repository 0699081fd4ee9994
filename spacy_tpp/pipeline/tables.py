"""`token_path_tables`: the rows and columns of tables as paths through their cells."""

from collections.abc import Iterable
from statistics import fmean
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..decoding.table_headers import split_repeated_columns, widen_group_headers
from ..document.grids import Grid, set_grids
from ..document.table_entities import apply_grids
from ..features.pages import PageFeatures
from ..features.tables import extract_table_labels
from .base import TokenPathPipe


class TokenPathTables(TokenPathPipe):
    """Sets `doc._.tables`, and aligns the entities and links inside tables with their cells.

    Args:
        threshold: A table whose cells have a lower mean score is discarded, as charts and forms
            with many boxes usually are.
    """

    factory = "token_path_tables"
    extract_labels = extract_table_labels

    def __init__(self, *args: Any, threshold: float, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.threshold = threshold

    def collect_labels(self, examples: Iterable[Example]) -> set[str]:
        return set()

    def store_results(self, doc: Doc, pages: list[PageFeatures], results: list[list[Grid]]) -> None:
        grids = []
        for page, page_grids in zip(pages, results, strict=True):
            indices = page.token_indices.tolist()
            parts = [
                part
                for grid in page_grids
                if fmean(cell.score for cell in grid.cells) >= self.threshold
                for part in split_repeated_columns(widen_group_headers(grid, page), page)
            ]
            for cells, row_roles, title in parts:
                doc_cells = [
                    cell._replace(tokens=[indices[token] for token in cell.tokens])
                    for cell in cells
                ]
                grids.append(Grid(doc_cells, row_roles, [indices[token] for token in title or ()]))
        set_grids(doc, grids)
        apply_grids(doc)
