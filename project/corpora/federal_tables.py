"""Pages of US federal PDFs, with the table structure of their tags (public domain or CC0)."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import numpy as np
import srsly
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.document.grids import Grid, GridCell, set_grids
from spacy_tpp.document.page import Page, Style, Word
from spacy_tpp.document.roles import Roles, set_roles
from spacy_tpp.readers.pdf.lines import find_lines
from spacy_tpp.readers.pdf.words import Words

from .words import WordLabeller

# Templates repeat within a repository.
DEV_REPOSITORIES = ("GSA/cio.gov-redo", "GSA/fpc.gov", "GSA/fedramp-gov")
# Rows before this index may be headers if the header is not tagged.
_MAX_HEADER_ROWS = 3


def load_docs(directory: Path, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    for path in sorted(directory.glob("pages/*.json")):
        record = srsly.read_json(path)
        labeller = WordLabeller(create_page(record), vocab, source=path.stem)
        grids = [create_grid(table, labeller) for table in record["tables"]]
        set_grids(labeller.doc, [grid for grid in grids if grid.cells])
        set_roles(labeller.doc, Roles([]))
        is_dev = record["source"]["repository"] in DEV_REPOSITORIES
        yield "dev" if is_dev else "train", labeller.doc


def create_page(record: dict[str, Any]) -> Page:
    words = [
        Word(word["text"], word["box"], style=Style(word["font_size"], word["is_bold"]))
        for word in record["words"]
    ]
    page = Page.from_words(words, width=record["width"], height=record["height"])
    # `find_lines` reads only these two attributes.
    pdf_words = cast(
        Words, SimpleNamespace(boxes=page.boxes, orientations=np.zeros(len(words), int))
    )
    ruling_lines = np.array(record["ruling_lines"], float).reshape(-1, 4)
    return replace(page, lines=find_lines(pdf_words).tolist(), ruling_lines=ruling_lines)


def create_grid(table: dict[str, Any], labeller: WordLabeller) -> Grid:
    """Return the grid of `table`, without the rows and columns in which no text starts."""
    cells = [cell for cell in table["cells"] if labeller.get_tokens(cell["word_indices"])]
    rows = sorted({cell["row"] for cell in cells})
    columns = sorted({cell["column"] for cell in cells})
    grid_cells = [
        GridCell(
            rows.index(cell["row"]),
            columns.index(cell["column"]),
            labeller.get_tokens(cell["word_indices"]),
            sum(0 <= row - cell["row"] < cell["row_span"] for row in rows),
            sum(0 <= column - cell["column"] < cell["column_span"] for column in columns),
        )
        for cell in cells
    ]
    roles = [
        infer_row_role(table, row, [cell for cell in grid_cells if cell.row == index], len(columns))
        for index, row in enumerate(rows)
    ]
    for cell in grid_cells:
        # The tags do not distinguish totals from records.
        text = labeller.doc[cell.tokens[0] : cell.tokens[-1] + 1].text
        if roles[cell.row] == "data" and "total" in text[:40].lower():
            roles[cell.row] = None
    return Grid(grid_cells, roles, None)


def infer_row_role(
    table: dict[str, Any], row: int, cells: list[GridCell], column_count: int
) -> str | None:
    """Return the role of the row with the original index `row` and `cells`, or None if unknown."""
    header_row_count = table["header_row_count"]
    if header_row_count is None and row < _MAX_HEADER_ROWS:
        return None
    if row < (header_row_count or 0):
        return "header"
    if len(cells) == 1 and cells[0].column_span == column_count > 1:
        # In the last row, it is as often a note.
        return "section" if row < table["cells"][-1]["row"] else None
    # A section heading in an unmerged first cell looks like a record with empty values.
    return None if len(cells) == 1 else "data"
