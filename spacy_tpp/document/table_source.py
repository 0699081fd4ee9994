"""The text and geometry of a Doc, in the form that deriving its tables needs."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

import numpy as np
from spacy.attrs import SPACY
from spacy.tokens import Doc

from ..geometry.boxes import Box, Floats, compute_centers, enclose_boxes, rotate_upright
from .entities import split_by_line
from .grids import Grid, GridCell
from .page import Style
from .storage import get_layout
from .text import get_token_texts

SIGN = re.compile(r"[-−‐‑‒–+]|CR|DR", re.I)
# The largest gap between a number and its detached sign, in line heights.
MAX_TRAILING_SIGN_GAP = 2.0
_MAX_LEADING_SIGN_GAP = 0.8


class TableSource:
    """A Doc's tokens and grids.

    Attributes:
        grids: The grids that have text. Their cells have no struck-through tokens, and have the
            detached signs that the model left out.
    """

    def __init__(self, doc: Doc, grids: Sequence[Grid]) -> None:
        self.layout = get_layout(doc)
        self.page_tokens = self.layout.get_page_tokens()
        self._texts = get_token_texts(doc)
        self._spaces = doc.to_array(SPACY).tolist()
        self._page_indices = self.layout.page_indices.tolist()
        self._boxes = self.layout.boxes.tolist()
        self._struck_tokens = self.layout.find_struck_tokens()
        self._is_unassigned = np.ones(len(doc), bool)
        self._is_unassigned[list(self._struck_tokens)] = False
        for grid in grids:
            self._is_unassigned[[*get_cell_tokens(grid), *(grid.title or ())]] = False
        self.grids = [grid for grid in map(self._clean_grid, grids) if grid.cells]

    @cached_property
    def line_texts(self) -> list[str]:
        """The text of each line, without struck-through tokens."""
        lines = groupby(range(len(self._texts)), self.layout.lines.tolist().__getitem__)
        return [self.get_text(self._remove_struck(list(tokens))) for _, tokens in lines]

    def get_text(self, tokens: Sequence[int]) -> str:
        """Return the text of `tokens`, with a space between those that are not adjacent."""
        parts = []
        for index, token in enumerate(tokens):
            if index and (tokens[index - 1] != token - 1 or self._spaces[token - 1]):
                parts.append(" ")
            parts.append(self._texts[token])
        return "".join(parts)

    def get_page_index(self, tokens: Sequence[int]) -> int:
        """Return the index into `Layout.pages` of the first of `tokens`."""
        return self._page_indices[tokens[0]]

    def get_page_number(self, tokens: Sequence[int]) -> int:
        """Return the page number of the first of `tokens`."""
        return self.layout.pages[self.get_page_index(tokens)].number

    def get_page_lines(self, page_index: int) -> range:
        """Return the indices into `line_texts` of a page's lines."""
        tokens, lines = self.page_tokens[page_index], self.layout.lines
        return range(lines[tokens[0]], lines[tokens[-1]] + 1) if tokens else range(0)

    def compute_boxes(self, tokens: Sequence[int]) -> tuple[Box, ...]:
        """Return the bounding box of `tokens` on each of their pages, as displayed."""
        pages = groupby(tokens, self._page_indices.__getitem__)
        return tuple(enclose_boxes([self._boxes[t] for t in group]) for _, group in pages)

    def compute_upright_boxes(self, grid: Grid) -> tuple[range, Floats]:
        """Return the tokens of the page of `grid`, and their boxes with the grid turned upright."""
        tokens = get_cell_tokens(grid)
        page_index = self.get_page_index(tokens)
        rotation = 0
        if (styles := self.layout.styles) is not None:
            rotations = styles[tokens, Style._fields.index("rotation")].astype(int)
            rotation = int(np.bincount(rotations).argmax())
        angle = self.layout.pages[page_index].angle + 90 * rotation
        page_tokens = self.page_tokens[page_index]
        boxes = self.layout.boxes[page_tokens.start : page_tokens.stop]
        return page_tokens, rotate_upright(boxes, angle)

    def find_unassigned_texts(self, grid: Grid) -> list[str]:
        """Return the text inside the area of `grid` that is in no cell, except leaders."""
        page_tokens, boxes = self.compute_upright_boxes(grid)
        area = enclose_boxes(boxes[np.array(get_cell_tokens(grid)) - page_tokens.start].tolist())
        centers = compute_centers(boxes)
        is_inside = ((centers >= area[:2]) & (centers <= area[2:])).all(1)
        is_inside &= self._is_unassigned[page_tokens.start : page_tokens.stop]
        tokens = (np.flatnonzero(is_inside) + page_tokens.start).tolist()
        texts = map(self.get_text, split_by_line(tokens, self.layout.lines))
        return [text for text in texts if any(map(str.isalnum, text)) or SIGN.fullmatch(text)]

    def _remove_struck(self, tokens: Sequence[int]) -> list[int]:
        return [token for token in tokens if token not in self._struck_tokens]

    def _clean_grid(self, grid: Grid) -> Grid:
        cells = [cell._replace(tokens=self._remove_struck(cell.tokens)) for cell in grid.cells]
        cells = [self._attach_signs(cell) for cell in cells if cell.tokens]
        return Grid(cells, grid.row_roles, self._remove_struck(grid.title or ()))

    def _attach_signs(self, cell: GridCell) -> GridCell:
        """Return `cell` with the unassigned sign that directly follows or precedes its number."""
        first, last = cell.tokens[0], cell.tokens[-1]
        if self._is_adjacent_sign(last + 1, last, MAX_TRAILING_SIGN_GAP):
            sign, tokens = last + 1, [*cell.tokens, last + 1]
        elif self._is_adjacent_sign(first - 1, first, _MAX_LEADING_SIGN_GAP):
            sign, tokens = first - 1, [first - 1, *cell.tokens]
        else:
            return cell
        if not is_numeric(self.get_text(cell.tokens)):
            return cell
        self._is_unassigned[sign] = False
        return cell._replace(tokens=tokens)

    def _is_adjacent_sign(self, sign: int, token: int, max_gap: float) -> bool:
        if not (0 <= sign < len(self._texts) and self._is_unassigned[sign]):
            return False
        if not SIGN.fullmatch(self._texts[sign]):
            return False
        page_index = self.get_page_index([token])
        boxes = rotate_upright(
            self.layout.boxes[[token, sign]], self.layout.pages[page_index].angle
        )
        (left, top, right, bottom), (sign_left, sign_top, sign_right, sign_bottom) = boxes.tolist()
        return (
            page_index == self.get_page_index([sign])
            and top <= (sign_top + sign_bottom) / 2 <= bottom
            and max(sign_left - right, left - sign_right) <= max_gap * (bottom - top)
        )


def get_cell_tokens(grid: Grid) -> list[int]:
    """Return the tokens of all cells of `grid`."""
    return [token for cell in grid.cells for token in cell.tokens]


def is_numeric(text: str) -> bool:
    """Return whether `text` has digits, and at most as many letters as a currency code beyond."""
    digit_count = sum(map(str.isdigit, text))
    return digit_count > 0 and sum(map(str.isalpha, text)) <= max(3, digit_count // 2)
