"""Transfer the roles and the item table of a measured layout to the tokens of its printed page."""

import re
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp import get_layout
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.grids import Grid, GridCell, set_grids
from spacy_tpp.document.page import Page
from spacy_tpp.document.roles import Roles, set_roles
from spacy_tpp.geometry.boxes import compute_centers

from .printing import PageLayout

Text = dict[str, Any]

_ITEM_NAME = re.compile(r"products\.(\d+)\.(\w+)")
_TOTAL_NAME = re.compile(r"summary\.(?!shipping\.method)")
_CELL_ROLES = {"id": "code", "description": "name", "total": "amount"}


def create_labelled_doc(page: Page, layout: PageLayout, vocab: Vocab, *, source: str) -> Doc | None:
    """Return the labelled Doc, or None if a value is not printed as it was filled in."""
    doc = make_doc([page], vocab, source=source)
    texts = _assign_tokens(doc, layout["texts"])
    paths: dict[tuple[str, str, str], list[int]] = {}
    for text in texts:
        if text["role"] or _ITEM_NAME.match(text["name"]):
            printed = "".join(doc[token].text for token in text["tokens"])
            if printed.casefold() != "".join(text["text"].split()).casefold():
                return None
        if text["role"]:
            # The parts of an address have different names.
            name = text["name"].split(".")[0]
            paths.setdefault((text["role"], name, text["occurrence"]), []).extend(text["tokens"])
    set_roles(doc, Roles([TokenPath(role, tokens) for (role, _, _), tokens in paths.items()]))
    if grid := _create_grid([text for text in texts if text["tokens"]], layout["cells"]):
        set_grids(doc, [grid])
    return doc


def _assign_tokens(doc: Doc, texts: list[Text]) -> list[Text]:
    """Return `texts` with `tokens`: those whose center is in one of its boxes, in reading order."""
    x, y = compute_centers(get_layout(doc).boxes).T[:, :, None]
    text_indices = [index for index, text in enumerate(texts) for _ in text["boxes"]]
    left, top, right, bottom = np.array([box for text in texts for box in text["boxes"]]).T
    is_inside = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
    box_indices = np.where(is_inside, abs(y - (top + bottom) / 2), np.inf).argmin(1)
    texts = [text | {"tokens": []} for text in texts]
    for token in np.lexsort((x[:, 0], box_indices)).tolist():
        if is_inside[token].any():
            texts[text_indices[box_indices[token]]]["tokens"].append(token)
    return texts


def _create_grid(texts: list[Text], cells: list[dict[str, Any]]) -> Grid | None:
    """Return the item table, or None if the items are not in the cells of an HTML table."""
    items = [(match, text) for text in texts if (match := _ITEM_NAME.match(text["name"]))]
    first_row = {text["cell"]: match[2] for match, text in items if match[1] == "0"}
    if len(first_row) < 2 or len(first_row) != len({match[2] for match, _ in items}):
        return None
    texts_by_cell: dict[int, list[Text]] = {}
    for text in texts:
        texts_by_cell.setdefault(text["cell"], []).append(text)
    header = _find_header_cells(first_row, texts_by_cell, cells)
    # Each column is identified by its cell in the first item row, or else by its header cell.
    column_cells = {cell: _find_overlapping_cell(cell, list(first_row), cells) for cell in header}
    columns = sorted({*first_row, *column_cells.values()}, key=lambda cell: cells[cell]["box"][0])
    names = [first_row.get(cell, "other") for cell in columns]
    roles = [_CELL_ROLES.get(name, name) for name in names]
    if any(match[0] == "products.0.id" and text["text"] == "1" for match, text in items):
        roles[names.index("id")] = "position"
    tokens: dict[tuple[int, int], list[int]] = {}
    for cell in header:
        for text in texts_by_cell[cell]:
            tokens.setdefault((0, columns.index(column_cells[cell])), []).extend(text["tokens"])
    for match, text in items:
        position = int(match[1]) + bool(header), names.index(match[2])
        tokens.setdefault(position, []).extend(text["tokens"])
    grid_cells = [GridCell(*key, tokens[key], role=roles[key[1]]) for key in sorted(tokens)]
    row_roles = ["header"] * bool(header) + ["item"] * len({match[1] for match, _ in items})
    if "total" not in names:
        return Grid(grid_cells, row_roles)
    column = names.index("total")
    left, right = cells[columns[column]]["box"][0], cells[columns[-1]]["box"][2]
    for key, value in _find_totals(texts, left, right, items[-1][1]["boxes"][0][3]):
        key_right = max(text["boxes"][-1][2] for text in key)
        key_column = max(sum(cells[cell]["box"][0] < key_right for cell in columns[:column]) - 1, 0)
        key_tokens = [token for text in key for token in text["tokens"]]
        grid_cells.append(GridCell(len(row_roles), key_column, key_tokens, role="name"))
        grid_cells.append(GridCell(len(row_roles), column, value["tokens"], role="amount"))
        row_roles.append("total")
    return Grid(grid_cells, row_roles)


def _find_header_cells(
    first_row: dict[int, str], texts_by_cell: dict[int, list[Text]], cells: list[dict[str, Any]]
) -> list[int]:
    """Return the cells with fixed text in the nearest row above the cells of `first_row`."""
    left = min(cells[cell]["box"][0] for cell in first_row)
    right = max(cells[cell]["box"][2] for cell in first_row)
    row = cells[min(first_row)]["row"]
    candidates = [
        cell
        for cell, texts in texts_by_cell.items()
        if cell >= 0
        and cells[cell]["row"] < row
        and left - 5 < (cells[cell]["box"][0] + cells[cell]["box"][2]) / 2 < right + 5
        and not any(text["name"] for text in texts)
    ]
    header_row = max((cells[cell]["row"] for cell in candidates), default=-1)
    header = [cell for cell in candidates if cells[cell]["row"] == header_row]
    return header if len(header) >= len(first_row) - 1 and len(header) > 1 else []


def _find_overlapping_cell(cell: int, candidates: list[int], cells: list[dict[str, Any]]) -> int:
    """Return the one of `candidates` that most overlaps `cell` in x, or `cell` if none does."""
    left, _, right, _ = cells[cell]["box"]
    boxes = np.array([cells[candidate]["box"] for candidate in candidates])
    overlaps = np.minimum(boxes[:, 2], right) - np.maximum(boxes[:, 0], left)
    return candidates[overlaps.argmax()] if overlaps.max() > 8 else cell


def _find_totals(
    texts: list[Text], left: float, right: float, top: float
) -> list[tuple[list[Text], Text]]:
    """Return the key and value of each total below `top` that is between `left` and `right`."""
    totals = []
    for value in texts:
        x0, y0, x1, y1 = value["boxes"][0]
        if not (_TOTAL_NAME.match(value["name"]) and left < (x0 + x1) / 2 < right and y0 > top - 2):
            continue
        neighbors = [
            (box[2], text["paragraph"])
            for text in texts
            for box in text["boxes"]
            if not text["name"] and box[2] < x0 + 1 and box[1] < y1 - 2 and box[3] > y0 + 2
        ]
        if neighbors:
            paragraph = max(neighbors)[1]
            key = [text for text in texts if text["paragraph"] == paragraph and text is not value]
            if all(text["name"] in ("", "summary.tax_rate") for text in key):
                totals.append((key, value))
    # A tax rate inside the key of the tax amount is no total, and a key belongs to one total.
    key_ids = [id(text) for key, _ in totals for text in key]
    totals = [
        (key, value)
        for key, value in totals
        if id(value) not in key_ids and key_ids.count(id(key[0])) == 1
    ]
    return sorted(totals, key=lambda total: total[1]["boxes"][0][1])
