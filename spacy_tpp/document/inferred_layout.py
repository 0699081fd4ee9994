"""Infers a layout for a Doc that `spacy_tpp.read` did not create, and keeps the Doc's tokens.

Plain text is laid out in a monospaced font. The text of a spacy-layout Doc is wrapped into the
bounding box of each of its blocks.
"""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..geometry.boxes import Bools, Floats, Ints
from ..geometry.lines import is_right_to_left
from .layout import Layout, PageInfo
from .storage import LAYOUT_KEY, get_layout, get_token_offsets, reject_sliced_doc, set_layout
from .text import get_token_texts, get_whitespace_mask, number_words

# The character cell of plain text, in points, and the fraction of a row that its glyphs cover.
_COLUMN_WIDTH, _ROW_HEIGHT, _GLYPH_HEIGHT = 6, 14, 0.75
_TAB_SIZE = 8
# A gap of this many columns separates two lines of one row, as it does in a PDF.
_MIN_SPLIT_COLUMNS = 3
# Longer text continues on a new page, because a model's memory grows with the size of a page.
_MAX_PAGE_TOKENS = 10_000
# The mean width of a proportional glyph, as a fraction of the row height.
_GLYPH_ASPECT_RATIO = 0.4


class _Cursor(NamedTuple):
    """A position in monospaced text. `line` also advances at wide gaps within a row."""

    page: int = 0
    row: int = 0
    column: int = 0
    line: int = 0

    def start_row(self) -> "_Cursor":
        return _Cursor(self.page, self.row + 1, 0, self.line + 1)

    def start_page(self) -> "_Cursor":
        return _Cursor(self.page + 1, 0, 0, self.line + 1)

    def skip_whitespace(self, whitespace: str) -> "_Cursor":
        cursor = self
        for character in whitespace.replace("\r\n", "\n"):
            if character == "\f":
                cursor = cursor.start_page()
            elif character in "\n\r\v\x85\u2028\u2029":
                cursor = cursor.start_row()
            else:
                width = _TAB_SIZE - cursor.column % _TAB_SIZE if character == "\t" else 1
                cursor = _Cursor(cursor.page, cursor.row, cursor.column + width, cursor.line)
        is_gap = "\t" in whitespace or len(whitespace) >= _MIN_SPLIT_COLUMNS
        return cursor._replace(line=cursor.line + 1) if is_gap else cursor


class _Words(NamedTuple):
    """Tokens other than white space, and the white space before each."""

    texts: list[str]
    gaps: list[str]


def ensure_layout(doc: Doc) -> Layout:
    """Return the Doc's layout, after inferring and storing one if the Doc has none.

    Raises:
        TppError: If the Doc is derived from one whose layout spaCy did not copy.
    """
    if LAYOUT_KEY not in doc.spans:
        reject_sliced_doc(doc)
        words, word_count = number_words(doc)
        layout = replace(_infer_layout(doc), words=words, word_count=word_count, is_inferred=True)
        set_layout(doc, layout)
    return get_layout(doc)


def add_whitespace_tokens(layout: Layout, is_whitespace: Bools) -> Layout:
    """Extend `layout` to white space tokens, each with an empty box after the preceding token."""
    layout = layout.select_tokens((np.cumsum(~is_whitespace) - 1).clip(0))
    layout.boxes[is_whitespace, 0] = layout.boxes[is_whitespace, 2]
    return layout


def _infer_layout(doc: Doc) -> Layout:
    is_whitespace = get_whitespace_mask(doc)
    if is_whitespace.all():
        zeros = np.zeros(len(doc), int)
        pages = [PageInfo(1, _COLUMN_WIDTH, _ROW_HEIGHT, 0)]
        return Layout("", pages, np.zeros((len(doc), 4)), zeros, zeros)
    text, texts = doc.text, get_token_texts(doc)
    starts, ends = (offsets[~is_whitespace] for offsets in get_token_offsets(doc))
    words = _Words(
        [texts[index] for index in np.flatnonzero(~is_whitespace).tolist()],
        [text[start:end] for start, end in zip([0, *ends[:-1]], starts, strict=True)],
    )
    layout = _lay_out_blocks(doc, words, starts) or _lay_out_plain_text(words)
    return add_whitespace_tokens(layout, is_whitespace)


def _typeset(words: _Words, column_count: float = math.inf) -> tuple[Floats, Ints, Ints]:
    """Return each token's box in columns and rows, its line and its page.

    A word that starts beyond a multiple of `column_count` starts a new row.
    """
    cursors: list[_Cursor] = []
    cursor, page_start, wrapped_columns = _Cursor(), 0, 0.0
    for index, (text, gap) in enumerate(zip(*words, strict=True)):
        if gap:
            cursor = cursor.skip_whitespace(gap)
            if cursor.column + wrapped_columns + len(text) / 2 > column_count and cursor.column:
                wrapped_columns += cursor.column - column_count
                cursor = cursor.start_row()
        if cursors and cursor.page != cursors[-1].page:
            page_start = index
        elif index - page_start >= _MAX_PAGE_TOKENS * (2 if cursor.column else 1):
            cursor, page_start = cursor.start_page(), index
        cursors.append(cursor)
        cursor = _Cursor(cursor.page, cursor.row, cursor.column + len(text), cursor.line)
    pages, rows, columns, lines = np.array(cursors).T
    ends = columns + list(map(len, words.texts))
    if is_right_to_left(words.texts):
        columns, ends = ends.max() - ends, ends.max() - columns
    return np.stack([columns, rows, ends, rows + _GLYPH_HEIGHT], 1), lines, pages


def _lay_out_plain_text(words: _Words) -> Layout:
    boxes, lines, page_indices = _typeset(words)
    boxes *= [_COLUMN_WIDTH, _ROW_HEIGHT] * 2
    width, height = boxes[:, 2:].max(0).tolist()
    pages = [PageInfo(index + 1, width, height, 0) for index in range(page_indices[-1] + 1)]
    return Layout("", pages, boxes, lines, page_indices)


def _lay_out_blocks(doc: Doc, words: _Words, starts: Ints) -> Layout | None:
    """Return the layout of a spacy-layout Doc, or None for any other Doc."""
    # spacy-layout's extensions have configurable names, so they are found by their values.
    blocks: dict[int, Any] = {}
    page_sizes: dict[int, tuple[float, float]] = {}
    for key, value in doc.user_data.items():
        if type(value).__name__ == "SpanLayout":
            # The key is ("._.", name, start_char, end_char).
            start_char = key[2]
            blocks[int(starts.searchsorted(np.int32(start_char)))] = value
        elif type(value).__name__ == "DocLayout":
            page_sizes = {page.page_no: (page.width, page.height) for page in value.pages}
    # Text without a box shares that of the preceding block.
    first_tokens = sorted(blocks.keys() - {len(starts)})
    if not (first_tokens and page_sizes):
        return None
    bounds = [0, *first_tokens[1:], len(starts)]
    boxes, lines = np.zeros((len(starts), 4)), np.zeros(len(starts), int)
    page_numbers: list[int] = []
    page_indices = np.zeros(len(starts), int)
    for first_token, start, end in zip(first_tokens, bounds[:-1], bounds[1:], strict=True):
        block = blocks[first_token]
        block_words = _Words(words.texts[start:end], ["", *words.gaps[start + 1 : end]])
        boxes[start:end], block_lines = _fit_into_block(block_words, block)
        lines[start:end] = block_lines + lines[start - 1] + 1
        # The tokens of a page are contiguous, so a page to which the text returns is listed again.
        last_number = page_numbers[-1] if page_numbers else 0
        if block.page_no != last_number:
            page_numbers += [n for n in range(last_number + 1, block.page_no) if n in page_sizes]
            page_numbers.append(block.page_no)
        page_indices[start:end] = len(page_numbers) - 1
    page_numbers += sorted(page_sizes.keys() - page_numbers)
    pages = [PageInfo(number, *page_sizes[number], 0) for number in page_numbers]
    return Layout("", pages, boxes, lines, page_indices)


def _fit_into_block(words: _Words, block: Any) -> tuple[Floats, Ints]:
    """Return the boxes and lines of `words`, wrapped so that glyphs have a usual aspect ratio."""
    character_count = sum(map(len, [*words.texts, *words.gaps]))
    aspect_ratio = abs(block.height) / max(block.width, 1)
    row_count = max(round(math.sqrt(_GLYPH_ASPECT_RATIO * character_count * aspect_ratio)), 1)
    boxes, lines, _ = _typeset(words, character_count / row_count)
    scale = np.array([block.width, block.height]) / boxes[:, 2:].max(0)
    return boxes * np.tile(scale, 2) + [block.x, block.y] * 2, lines
