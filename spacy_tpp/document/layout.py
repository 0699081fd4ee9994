"""The pages of a Doc and the position of each token, as arrays. `storage` keeps them on a Doc."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..geometry.boxes import Floats, Ints


class PageInfo(NamedTuple):
    """The number, size and rotation of a page.

    Attributes:
        number: The page number in its file, from 1.
        width: The width of the page as displayed, in the units of its boxes.
        height: The height of the page as displayed.
        angle: The clockwise rotation of its text in degrees, including skew.
    """

    number: int
    width: float
    height: float
    angle: float

    @property
    def orientation(self) -> int:
        """The rotation in multiples of 90 degrees, without the skew."""
        return round(self.angle / 90)

    def has_aspect_ratio(self, width: float, height: float) -> bool:
        """Return whether `width / height` is within 2% of the page's aspect ratio."""
        return math.isclose(width / height, self.width / self.height, rel_tol=0.02)


@dataclass(frozen=True, eq=False)
class Layout:
    """The position of each token of a Doc. The tokens of a line, and of a page, are contiguous.

    Attributes:
        source: The file name, or "" if the input was not a file.
        pages: Every page that was read, including pages without text.
        boxes: The token boxes on the page as displayed, in its units, of shape (tokens, 4).
        lines: Each token's line index, ascending from 0 through the whole Doc.
        page_indices: Each token's index into `pages`.
        styles: The fields of each token's `Style`, of shape (tokens, 4), or None if unknown.
        ruling_lines: The index into `pages` and the box of each ruling line, of shape (lines, 5).
        fills: The same for each shaded rectangle.
        words: Each token's index into the words of the input, or None if unknown.
        word_count: The number of words of the input, including those without text.
        is_inferred: Whether the boxes are estimates, as for plain text.
    """

    source: str
    pages: list[PageInfo]
    boxes: Floats
    lines: Ints
    page_indices: Ints
    styles: Floats | None = None
    ruling_lines: Floats = field(default_factory=partial(np.zeros, (0, 5)))
    fills: Floats = field(default_factory=partial(np.zeros, (0, 5)))
    words: Ints | None = None
    word_count: int = 0
    is_inferred: bool = False

    def select_tokens(self, indices: Ints) -> "Layout":
        """Return the layout of the tokens at `indices`, with the lines renumbered."""
        return replace(
            self,
            boxes=self.boxes[indices],
            lines=np.cumsum(np.diff(self.lines[indices], prepend=-1) != 0) - 1,
            page_indices=self.page_indices[indices],
            styles=None if self.styles is None else self.styles[indices],
            words=None if self.words is None else self.words[indices],
        )

    def find_struck_tokens(self) -> set[int]:
        """Return the indices of the tokens that a line strikes through."""
        return set() if self.styles is None else set(np.flatnonzero(self.styles[:, 2]).tolist())

    def get_page_tokens(self) -> list[range]:
        """Return the range of token indices of each page."""
        bounds = np.searchsorted(self.page_indices, np.arange(len(self.pages) + 1))
        return [range(start, end) for start, end in pairwise(bounds.tolist())]
