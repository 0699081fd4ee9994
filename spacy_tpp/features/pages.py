"""The normalized page that all components share, and its cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from spacy.attrs import ORTH, SPACY
from spacy.tokens import Doc

from ..document.inferred_layout import ensure_layout
from ..document.layout import Layout, PageInfo
from ..document.storage import get_layout
from ..document.text import get_token_texts, get_trailing_spaces, get_whitespace_mask
from ..geometry.boxes import (
    Bools,
    Floats,
    Ints,
    compute_median_height,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
    rotate_upright,
    sort_corners,
)
from ..geometry.lines import is_right_to_left
from .amounts import compute_amount_features
from .appearance import compute_appearance_features
from .graphs import NodeGraph, build_graph
from .tokens import compute_token_features, hash_tokens

# The text of a token that pre-training masks. Readers remove control characters from real text.
MASK_TEXT = "\x1a"
# The most turned lines that can be column headers, and their distance from the first row.
_MAX_TURNED_HEADERS = 100
_MAX_HEADER_GAP = 5.0


@dataclass(frozen=True, eq=False)
class PageFeatures:
    """A page with text, made upright and independent of the order of its lines in the file.

    Lines are sorted from the top left, and a right-to-left page is mirrored. Derived arrays are
    computed on first use and then cached. Text in another orientation is a page of its own.

    Attributes:
        page: The page's number, size and rotation.
        token_indices: (tokens,), the index of each token in the Doc.
        doc_length: The number of tokens of the Doc. Its white space tokens are on no page.
        texts: The text of each token.
        spaces: (tokens,), whether a space or the end of the line follows each token.
        boxes: (tokens, 4), in line heights from the top left of the text.
        line_indices: (tokens,), non-decreasing from 0.
        page_box: The page's box in the units of `boxes`. On a mirrored page, x0 exceeds x1.
        source: The name of the file that contains the page.
        styles: (tokens, 4), the fields of each token's `Style`, or None if they are unknown.
        ruling_lines: (lines, 4), in the units of `boxes`.
        fills: (fills, 4), the shaded rectangles in the units of `boxes`.
    """

    page: PageInfo
    token_indices: Ints
    doc_length: int
    texts: list[str]
    spaces: Bools
    boxes: Floats
    line_indices: Ints
    page_box: Floats
    source: str
    styles: Floats | None
    ruling_lines: Floats
    fills: Floats
    _line_graphs: dict[int, NodeGraph] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def line_starts(self) -> Ints:
        """(lines,), the index of each line's first token."""
        return find_run_starts(self.line_indices)

    @cached_property
    def is_line_end(self) -> Bools:
        """(tokens,), whether each token is the last of its line."""
        return np.diff(self.line_indices, append=-1) != 0

    @cached_property
    def spaced_text(self) -> tuple[str, Ints]:
        """The page as one string, and the offset at which each token and its space end."""
        pieces = [
            text + " " if has_space else text
            for text, has_space in zip(self.texts, self.spaces.tolist(), strict=True)
        ]
        return "".join(pieces), np.cumsum(list(map(len, pieces)))

    @cached_property
    def token_hashes(self) -> Ints:
        return hash_tokens(self.texts)

    @cached_property
    def token_features(self) -> Floats:
        return compute_token_features(self.texts, self.spaces, self.boxes, self.line_indices)

    @cached_property
    def amount_features(self) -> Floats:
        return compute_amount_features(*self.spaced_text)

    @cached_property
    def appearance_features(self) -> Floats:
        return compute_appearance_features(self.boxes, self.styles, self.ruling_lines, self.fills)

    def get_line_graph(self, reach: int) -> NodeGraph:
        """Return the graph of the page's lines. See `build_graph` for `reach`."""
        if reach not in self._line_graphs:
            graph = build_graph(self.boxes, np.arange(len(self)), self.line_starts, reach)
            self._line_graphs[reach] = graph
        return self._line_graphs[reach]


class _PageList(list[PageFeatures]):
    """A list that supports weak references."""


# Features are looked up by content, because `Language.update` passes copies of the Docs to the
# components. An entry lives as long as any Doc that has used it.
_pages_by_content: WeakValueDictionary[tuple, _PageList] = WeakValueDictionary()
_pages_by_doc: WeakKeyDictionary[Doc, _PageList] = WeakKeyDictionary()


def get_page_features(doc: Doc) -> list[PageFeatures]:
    """Return the features of each page of `doc` that has text, computing them only once."""
    if not len(doc):
        return []
    layout = ensure_layout(doc)
    key = _make_cache_key(doc, layout)
    pages = _pages_by_content.get(key)
    if pages is None:
        pages = _pages_by_content[key] = _PageList(_featurize_pages(doc, layout))
    _pages_by_doc[doc] = pages
    return pages


def cache_page_features(doc: Doc, pages: Sequence[PageFeatures]) -> None:
    """Store features that another process computed for a copy of `doc`."""
    if pages:
        key = _make_cache_key(doc, get_layout(doc))
        _pages_by_doc[doc] = _pages_by_content[key] = _PageList(pages)


def _make_cache_key(doc: Doc, layout: Layout) -> tuple:
    arrays = doc.to_array([ORTH, SPACY]), layout.boxes, layout.lines, layout.page_indices
    appearance = layout.ruling_lines, layout.fills, layout.styles
    contents = (array.tobytes() for array in (*arrays, *appearance) if array is not None)
    return layout.source, *layout.pages, *contents


def _featurize_pages(doc: Doc, layout: Layout) -> Iterator[PageFeatures]:
    texts, spaces = get_token_texts(doc), get_trailing_spaces(doc, np.arange(len(doc)))
    is_whitespace = get_whitespace_mask(doc)
    for page_index, tokens in enumerate(layout.get_page_tokens()):
        page_tokens = np.arange(tokens.start, tokens.stop)
        page_tokens = page_tokens[~is_whitespace[page_tokens]]
        for rotation, part in _split_by_rotation(layout, page_tokens):
            part_texts = [texts[index] for index in part.tolist()]
            yield _featurize_page(layout, page_index, rotation, part, part_texts, spaces[part])


def _split_by_rotation(layout: Layout, tokens: Ints) -> list[tuple[int, Ints]]:
    """Return the tokens of a page for each rotation. Turned column headers count as upright."""
    if layout.styles is None or not layout.styles[tokens, 3].any():
        return [(0, tokens)] if len(tokens) else []
    starts = find_run_starts(layout.lines[tokens])
    angle = layout.pages[layout.page_indices[tokens[0]]].angle
    boxes = rotate_upright(enclose_runs(layout.boxes[tokens], starts), angle)
    line_rotations = layout.styles[tokens[starts], 3].astype(int)
    upright_boxes = boxes[line_rotations == 0]
    for rotation in (1, 3):
        if _are_column_headers(boxes[line_rotations == rotation], upright_boxes):
            line_rotations[line_rotations == rotation] = 0
    rotations = np.repeat(line_rotations, np.diff(starts, append=len(tokens)))
    return [(rotation, tokens[rotations == rotation]) for rotation in np.unique(rotations).tolist()]


def _are_column_headers(boxes: Floats, upright_boxes: Floats) -> bool:
    """Return whether most of the vertical lines `boxes` have an upright line closely below them."""
    if not 0 < len(boxes) <= _MAX_TURNED_HEADERS:
        return False
    line_height = compute_median_height(upright_boxes)
    left, _, right, bottom = boxes.T[:, :, None]
    gaps = (upright_boxes[:, 1] - bottom) / line_height
    is_below = (gaps > -0.5) & (gaps < _MAX_HEADER_GAP)
    is_below &= upright_boxes[:, 0] < right + 3 * line_height
    is_below &= upright_boxes[:, 2] > left - 3 * line_height
    return bool(is_below.any(1).mean() > 0.5)


def _featurize_page(
    layout: Layout, page_index: int, rotation: int, tokens: Ints, texts: list[str], spaces: Bools
) -> PageFeatures:
    page = layout.pages[page_index]
    page = page._replace(angle=page.angle + 90 * rotation)
    is_mirrored = is_right_to_left(texts)

    def transform_boxes(boxes: Floats) -> Floats:
        boxes = rotate_upright(boxes.astype(float), page.angle)
        return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] if is_mirrored else boxes

    boxes = transform_boxes(layout.boxes[tokens])
    page_box = transform_boxes(np.array([[0, 0, page.width, page.height]]))[0]
    starts = find_run_starts(layout.lines[tokens])
    lengths = np.diff(starts, append=len(tokens))
    line_boxes = enclose_runs(boxes, starts)
    # The text breaks ties between lines with one box.
    sort_keys = [
        (y0, x0, y1, x1, texts[start : start + length])
        for (x0, y0, x1, y1), start, length in zip(
            line_boxes.tolist(), starts.tolist(), lengths.tolist(), strict=True
        )
    ]
    line_order = sorted(range(len(sort_keys)), key=sort_keys.__getitem__)
    token_order = concatenate_ranges(starts[line_order], lengths[line_order])
    spaces[starts + lengths - 1] = True
    origin, line_height = np.tile(line_boxes[:, :2].min(0), 2), compute_median_height(line_boxes)

    def select_graphics(rows: Floats) -> Floats:
        """`rows` has a page index and a box, and is sorted by page."""
        start, end = np.searchsorted(rows[:, 0], [page_index, page_index + 1])
        return ((transform_boxes(rows[start:end, 1:]) - origin) / line_height).astype(np.float32)

    styles = None if layout.styles is None else layout.styles[tokens[token_order]]
    if styles is not None:
        styles[:, 3] = (styles[:, 3] - rotation) % 4
    return PageFeatures(
        page=page,
        token_indices=tokens[token_order],
        doc_length=len(layout.lines),
        texts=[texts[index] for index in token_order.tolist()],
        spaces=spaces[token_order],
        boxes=((boxes - origin) / line_height)[token_order].clip(0, 1e5).astype(np.float32),
        line_indices=np.repeat(np.arange(len(starts)), lengths[line_order]),
        page_box=((page_box[[2, 1, 0, 3]] if is_mirrored else page_box) - origin) / line_height,
        source=layout.source,
        styles=styles,
        ruling_lines=select_graphics(layout.ruling_lines),
        fills=select_graphics(layout.fills),
    )


def compute_page_fractions(page: PageFeatures) -> Floats:
    """Return the token boxes from 0 to 1 on the upright page, without mirroring."""
    corner, size = page.page_box[:2], page.page_box[2:] - page.page_box[:2]
    return sort_corners((page.boxes - np.tile(corner, 2)) / np.tile(size, 2)).clip(0, 1)
