"""Builds Docs with grids from text."""

import re

from spacy_tpp import set_entities, set_links
from spacy_tpp.document.grids import Grid, GridCell, set_grids
from spacy_tpp.document.page import Style, Word
from spacy_tpp.document.storage import get_layout
from spacy_tpp.document.table_entities import apply_grids
from tests.labelled_pages import make_doc_from_words

COLUMN_WIDTH = 200
BROKEN_STATEMENT = """
title  | Account
roles  | date       | name    | amount | balance
header | Date       | Details | Amount | Balance
item   | 2024-03-01 | Pay     | 100.00 | 100.00
item   | 2024-03-02 | Rent    | -10.00 | 90.00
item   | 2024-03-03 | Tea     | -5.00  | 85.00
item   | 2024-03-04 | Bus     | -2.00  | 75.00
item   | 2024-03-05 | Jam     | -1.00  | 74.00
"""


def make_table_doc(*pages):
    """Return a Doc with a grid for each run of lines that contain `|`.

    A row is `role | cell | cell`, with "data" as the default role. The row `roles` gives the roles
    of the columns, and `title` the caption. `<` and `^` extend the cell to the left and above.
    `~word` is struck through, and `?text` is in no cell. Each `|` is `COLUMN_WIDTH` wide, and a
    grid omits its empty columns, as a model does.
    """
    page_words, tables, line_count = [], [], 0
    for page in pages:
        page_words.append([])
        table = None
        for y, line in enumerate(page.strip("\n").splitlines()):
            role, *texts = map(str.strip, line.split("|"))
            if not texts:
                table, role, texts = None, "text", [role]
            elif table is None:
                tables.append(table := {"cells": {}, "rows": [], "roles": [], "title": None})
            if role == "roles":
                table["roles"] = texts
                continue
            for column, text in enumerate(texts):
                if text in ("<", "^"):
                    row = len(table["rows"])
                    neighbor = (row, column - 1) if text == "<" else (row - 1, column)
                    table["cells"][row, column] = table["cells"][neighbor]
                elif text:
                    page_words[-1] += make_line(text, column * COLUMN_WIDTH, 16 * y, line_count)
                    if role == "title":
                        table["title"] = line_count
                    elif table and not text.startswith("?"):
                        table["cells"][len(table["rows"]), column] = line_count
                    line_count += 1
            if role not in ("text", "title"):
                table["rows"].append(role or "data")
    doc = make_doc_from_words(*page_words)
    line_tokens = [[] for _ in range(line_count)]
    for token, line in enumerate(get_layout(doc).lines.tolist()):
        line_tokens[line].append(token)
    set_grids(doc, [make_grid(table, line_tokens) for table in tables])
    return doc


def make_linked_table_doc(*pages):
    """Like `make_table_doc`, with the entities and links that `forms` derives from the tables."""
    doc = make_table_doc(*pages)
    set_entities(doc, [])
    set_links(doc, [])
    apply_grids(doc)
    return doc


def make_line(text, x, y, line):
    words = []
    for word in re.finditer(r"(~?)(\S+)", text.removeprefix("?")):
        box = (x + 5 * word.start(2), y, x + 5 * word.end(2), y + 10)
        words.append(Word(word[2], box, line, style=Style(is_struck=bool(word[1]))))
    return words


def make_grid(table, line_tokens):
    columns = sorted({column for _, column in table["cells"]})
    positions = {}
    for (row, column), line in table["cells"].items():
        positions.setdefault(line, []).append((row, columns.index(column)))
    cells = []
    for line, covered in positions.items():
        (row, column), (last_row, last_column) = covered[0], covered[-1]
        role = table["roles"][columns[column]] if table["roles"] else None
        spans = (last_row - row + 1, last_column - column + 1)
        cells.append(GridCell(row, column, line_tokens[line], *spans, role))
    return Grid(cells, table["rows"], [] if table["title"] is None else line_tokens[table["title"]])


def get_row_texts(table):
    return [[cell.text if cell else "" for cell in row] for row in table.rows]
