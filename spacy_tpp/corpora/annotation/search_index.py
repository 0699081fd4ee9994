"""The tokens and lines of a Doc, indexed for searching."""

import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ...document.known_values import normalize_text
from ...document.storage import get_layout
from ...document.text import get_token_texts, get_trailing_spaces
from ...geometry.boxes import (
    Floats,
    compute_centers,
    compute_median_height,
    enclose_runs,
    find_run_starts,
    rotate_upright,
)

# Token indices, in reading order.
Tokens = tuple[int, ...]

FORWARD, BACKWARD = 1, -1

# A line's neighbours are searched among this many lines above and below it.
_NEIGHBOR_WINDOW = 40
# In line heights.
_MAX_WRAP_GAP = 3.0
_MAX_CONTINUATIONS = 4
_DIGIT_SEPARATORS = frozenset(".,:/-'’")


class Occurrence(NamedTuple):
    """A token path that matches a value.

    Attributes:
        tokens: The token indices.
        edit_count: The number of letters and digits that OCR appears to have misread.
        cost: The distance from a perfect match, where one wrong letter costs 1.
        is_weak: Whether it is likely a coincidence, such as `2` for the value `2.00`.
        has_opposite_sign: Whether it is the negation of the value.
    """

    tokens: Tokens
    edit_count: int = 0
    cost: float = 0.0
    is_weak: bool = False
    has_opposite_sign: bool = False


@lru_cache(maxsize=1 << 16)
def fold_text(text: str) -> str:
    """Return the letters and digits of `text`, without case or accents."""
    return normalize_text(unicodedata.normalize("NFKD", text))


class SearchIndex:
    """The text and geometry of a Doc's tokens and lines.

    Attributes:
        texts: The text of each token.
        normalized_texts: The letters and digits of each token, without case or accents.
        spaces: Whether a space follows each token.
        line_indices: The line of each token.
        page_indices: The page of each token.
        lines: The tokens of each line.
        boxes: (tokens, 4). Upright boxes in line heights, with the pages stacked vertically.
        relative_boxes: (tokens, 4). Boxes as fractions of the extent of the page's text.
        left_lines, right_lines, upper_lines: The neighbour of each line on that side, or -1.
        continuations: For each line, the lines below it on which its text may continue.
    """

    def __init__(self, doc: Doc) -> None:
        layout = get_layout(doc)
        self.texts = get_token_texts(doc)
        self.normalized_texts = [fold_text(text) for text in self.texts]
        self.spaces: list[bool] = get_trailing_spaces(doc, np.arange(len(doc))).tolist()
        self.line_indices: list[int] = layout.lines.tolist()
        self.page_indices: list[int] = layout.page_indices.tolist()
        line_starts = find_run_starts(layout.lines).tolist()
        self.lines = list(map(range, line_starts, [*line_starts[1:], len(doc)]))
        self.left_lines = [-1] * len(self.lines)
        self.right_lines = [-1] * len(self.lines)
        self.upper_lines = [-1] * len(self.lines)
        self.continuations: list[list[int]] = [[] for _ in self.lines]
        self.boxes = np.zeros((len(doc), 4))
        self.relative_boxes = np.zeros((len(doc), 4))
        page_top = 0.0
        for page, tokens in zip(layout.pages, layout.get_page_tokens(), strict=True):
            if tokens:
                boxes = rotate_upright(layout.boxes[tokens].astype(float), page.angle)
                boxes = (boxes - np.tile(boxes[:, :2].min(0), 2)) / compute_median_height(boxes)
                self.relative_boxes[tokens] = boxes / np.tile(boxes[:, 2:].max(0).clip(1), 2)
                self.boxes[tokens] = boxes + np.array([0, page_top, 0, page_top])
                page_top += boxes[:, 3].max() + 1
                line_boxes = enclose_runs(boxes, find_run_starts(layout.lines[tokens]))
                self._set_neighbors(line_boxes, first_line=self.line_indices[tokens[0]])

    def _set_neighbors(self, line_boxes: Floats, first_line: int) -> None:
        """Set the neighbours and continuations of the lines of one page."""
        centers = compute_centers(line_boxes)
        order = np.argsort(centers[:, 1], kind="stable")
        # The arrays below are (lines, window), with the lines sorted from top to bottom.
        window = np.arange(len(order))[:, None] + np.arange(-_NEIGHBOR_WINDOW, _NEIGHBOR_WINDOW + 1)
        candidates = order[window.clip(0, len(order) - 1)]
        box, other_box = line_boxes[order, None], line_boxes[candidates]
        x_offset, y_offset = np.moveaxis(centers[candidates] - centers[order, None], 2, 0)
        gaps = np.maximum(other_box[..., :2] - box[..., 2:], box[..., :2] - other_box[..., 2:])
        x_gap, y_gap = gaps[..., 0].clip(0), gaps[..., 1]
        is_same_row = np.abs(y_offset) < 0.6 * (box[..., 3] - box[..., 1])
        lines, candidates = (order + first_line).tolist(), candidates + first_line
        for neighbors, mask, cost in (
            (self.left_lines, is_same_row & (x_offset < 0), x_gap + 8 * np.abs(y_offset)),
            (self.right_lines, is_same_row & (x_offset > 0), x_gap + 8 * np.abs(y_offset)),
            (self.upper_lines, ~is_same_row & (y_offset < 0) & (x_gap == 0), -y_offset),
        ):
            nearest = np.where(mask, cost, np.inf).argmin(1)
            for row in np.flatnonzero(mask.any(1)).tolist():
                neighbors[lines[row]] = int(candidates[row, nearest[row]])
        is_below = ~is_same_row & (y_offset > 0) & (y_gap < _MAX_WRAP_GAP)
        mask = is_below & (other_box[..., 0] < box[..., 2])
        ranking = np.where(mask, y_offset + x_gap / 4, np.inf).argsort(1, kind="stable")
        for row, line in enumerate(lines):
            lower_lines = candidates[row, ranking[row][: mask[row].sum()]].tolist()
            self.continuations[line] = list(dict.fromkeys(lower_lines))[:_MAX_CONTINUATIONS]

    def get_text(self, tokens: Sequence[int]) -> str:
        """Return the text of a path, with a space wherever it skips tokens."""
        parts = []
        for position, token in enumerate(tokens):
            if position and (tokens[position - 1] != token - 1 or self.spaces[token - 1]):
                parts.append(" ")
            parts.append(self.texts[token])
        return "".join(parts)

    def get_adjacent_text(self, token: int, direction: int) -> str:
        """Return the text of the next token of the line in `direction`, or an empty string."""
        is_in_line = token + direction in self.lines[self.line_indices[token]]
        return self.texts[token + direction] if is_in_line else ""

    def get_attached_text(self, token: int, direction: int) -> str:
        """Return the adjacent text if no space separates it from `token`, or an empty string."""
        text = self.get_adjacent_text(token, direction)
        return "" if not text or self.spaces[min(token, token + direction)] else text

    def is_inside_number(self, tokens: Tokens, *, ignored_separator: str = "") -> bool:
        """Return whether a path starts or ends inside a number, a date or a time."""
        for token, direction in _get_ends(tokens):
            separator = self.get_attached_text(token, direction)
            if (
                self.texts[token].isdecimal()
                and separator in _DIGIT_SEPARATORS
                and separator != ignored_separator
                and self.get_attached_text(token + direction, direction).isdecimal()
            ):
                return True
        return False

    def is_inside_word(self, tokens: Tokens) -> bool:
        """Return whether a letter or digit directly precedes or follows a path."""
        return any(self.get_attached_text(*end).isalnum() for end in _get_ends(tokens))

    def is_embedded(self, tokens: Tokens) -> bool:
        """Return whether a path is part of a longer word, URL or code."""
        return self.is_inside_word(tokens) or any(
            self.get_attached_text(token, direction)
            and self.get_attached_text(token + direction, direction).isalnum()
            for token, direction in _get_ends(tokens)
        )

    def add_affixes(self, tokens: Tokens, prefix: str, suffix: str) -> Tokens:
        """Extend a path over as much of `prefix` and `suffix` as the page has around it.

        An unbalanced parenthesis is completed if the adjacent token does so.
        """
        path = list(tokens)
        for (token, direction), affix in zip(_get_ends(tokens), (prefix, suffix), strict=True):
            # The prefix is compared in reverse, from the path outwards.
            remainder = "".join(affix.split()).casefold()[::direction]
            while text := self.get_adjacent_text(token, direction).casefold()[::direction]:
                if not remainder.startswith(text):
                    break
                remainder = remainder.removeprefix(text)
                token += direction
                path.insert(len(path) if direction == FORWARD else 0, token)
        text = self.get_text(path)
        unclosed_count = text.count("(") - text.count(")")
        if unclosed_count < 0 and self.get_adjacent_text(path[0], BACKWARD) == "(":
            path.insert(0, path[0] - 1)
        elif unclosed_count > 0 and self.get_adjacent_text(path[-1], FORWARD) == ")":
            path.append(path[-1] + 1)
        return tuple(path)


def _get_ends(tokens: Tokens) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return the first and the last token of a path, each with the direction that leaves it."""
    return (tokens[0], BACKWARD), (tokens[-1], FORWARD)
