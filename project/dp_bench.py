"""Convert the pages of DP-Bench (Upstage, MIT) to words in reading order.

`reference.json` gives each page's blocks in reading order, with their text and a polygon in page
fractions. It has no page sizes and no boxes for lines, words or cells, so they are reconstructed
from Helvetica's glyph widths:

- A block keeps its own line breaks. One without any is wrapped into the number of lines that
  suits its box's shape. Lines start at the left and are spread evenly from top to bottom, at the
  largest size that fits the box.
- A figure's or chart's text uses the same layout, at most at the page's median font size. The
  file does not record the positions of its labels.
- A table's text is in its HTML. Cells are read row by row and keep their spans. A column's width
  follows the length of its cells, which wrap at the largest size that lets the rows fit the box.
- A page is A4, portrait unless its glyphs would then be much too narrow for the line height.

Every word of the file is kept, formulas as their LaTeX. Each line has its own id.
"""

import json
import math
import textwrap
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import lxml.html
import numpy as np
from pdfminer.fontmetrics import FONT_METRICS

from spacy_tpp.document.page import Page, Word
from spacy_tpp.geometry.boxes import Floats

_GLYPH_WIDTHS = FONT_METRICS["Helvetica"][1]
_A4 = np.array([595.0, 842.0])
_LEADING = 1.2
_DEFAULT_FONT_SIZE = 10.0
_FIGURE_CATEGORIES = ("Figure", "Chart")
# The glyph aspect ratio is about 0.9 on a portrait page and half of that on a landscape page.
_MAX_LANDSCAPE_RATIO = 0.6


class _Line(NamedTuple):
    text: str
    x: float
    y: float
    size: float


class _Cell(NamedTuple):
    text: str
    rows: slice
    columns: slice


def read_pages(reference: Path) -> Iterator[Page]:
    """Yield the pages of `reference.json` in file order."""
    for entry in json.loads(reference.read_bytes()).values():
        yield _build_page(entry["elements"])


def _build_page(blocks: list[dict[str, Any]]) -> Page:
    text_blocks = [
        block
        for block in blocks
        if block["content"]["text"].strip() and block["category"] not in _FIGURE_CATEGORIES
    ]
    ratios = [_compute_glyph_ratio(block) for block in text_blocks]
    page_size = _A4[::-1] if ratios and np.median(ratios) < _MAX_LANDSCAPE_RATIO else _A4
    sizes = [
        line.size for block in text_blocks for line in _lay_out_block(block, page_size, math.inf)
    ]
    body_size = float(np.median(sizes)) if sizes else _DEFAULT_FONT_SIZE
    lines = [line for block in blocks for line in _lay_out_block(block, page_size, body_size)]
    words = [word for line_id, line in enumerate(lines) for word in _split_words(line, line_id)]
    return Page.from_words(words, width=float(page_size[0]), height=float(page_size[1]))


def _measure_text(text: str) -> float:
    """Return the width of `text` in ems."""
    return sum(_GLYPH_WIDTHS.get(glyph, 556) for glyph in text) / 1000


def _get_block_box(block: dict[str, Any], page_size: Floats) -> Floats:
    corners = np.array([(point["x"], point["y"]) for point in block["coordinates"]]) * page_size
    return np.concatenate([corners.min(0), corners.max(0)])


def _get_block_lines(block: dict[str, Any]) -> list[str]:
    return [" ".join(row.split()) for row in block["content"]["text"].splitlines() if row.strip()]


def _compute_glyph_ratio(block: dict[str, Any]) -> float:
    """Return the ratio of the font sizes that a block's width and height imply on portrait A4."""
    left, top, right, bottom = _get_block_box(block, _A4)
    texts = _get_block_lines(block)
    return (right - left) / max(map(_measure_text, texts)) * len(texts) * _LEADING / (bottom - top)


def _lay_out_block(block: dict[str, Any], page_size: Floats, body_size: float) -> list[_Line]:
    left, top, right, bottom = box = _get_block_box(block, page_size)
    if block["content"]["html"].strip():
        return _lay_out_table(_parse_cells(block["content"]["html"]), box, body_size)
    if not (texts := _get_block_lines(block)):
        return []
    width, height = right - left, bottom - top
    row_count = round(math.sqrt(height * _measure_text(texts[0]) / width / _LEADING))
    if len(texts) == 1 and row_count > 1:
        texts = _wrap_text(texts[0], 1.1 * _measure_text(texts[0]) / row_count)
    max_size = body_size if block["category"] in _FIGURE_CATEGORIES else math.inf
    size = min(width / max(map(_measure_text, texts)), height / len(texts), max_size)
    pitch = (height - size) / max(len(texts) - 1, 1)
    return [_Line(text, left, top + row * pitch, size) for row, text in enumerate(texts)]


def _wrap_text(text: str, ems: float) -> list[str]:
    column_count = max(1, int(len(text) * ems / _measure_text(text))) if text else 1
    return textwrap.wrap(text, column_count, break_long_words=False, break_on_hyphens=False)


def _parse_cells(html: str) -> list[_Cell]:
    cells, occupied = [], set[tuple[int, int]]()
    for row, element in enumerate(lxml.html.fromstring(f"<table>{html}</table>").iter("tr")):
        for cell in element.iter("td", "th"):
            column = next(column for column in count() if (row, column) not in occupied)
            row_span, column_span = int(cell.get("rowspan", 1)), int(cell.get("colspan", 1))
            occupied |= {(row + y, column + x) for y in range(row_span) for x in range(column_span)}
            text = " ".join(cell.text_content().split())
            cells.append(
                _Cell(text, slice(row, row + row_span), slice(column, column + column_span))
            )
    return cells


def _lay_out_table(cells: list[_Cell], box: Floats, size: float) -> list[_Line]:
    width, height = box[2:] - box[:2]
    longest_words = [max(map(_measure_text, cell.text.split()), default=0) for cell in cells]
    # A column fits its longest word plus one em. The remaining width is split by text length.
    min_widths = _compute_track_sizes([cell.columns for cell in cells], longest_words) + 1
    text_widths = (
        _compute_track_sizes(
            [cell.columns for cell in cells], [_measure_text(cell.text) for cell in cells]
        )
        + 1
    )
    size = min(size, width / min_widths.sum())
    while True:
        widths = min_widths + (width / size - min_widths.sum()) * text_widths / text_widths.sum()
        # The epsilon prevents rounding errors from wrapping a cell that fits exactly.
        wrapped = [_wrap_text(cell.text, widths[cell.columns].sum() - 1 + 1e-6) for cell in cells]
        heights = _compute_track_sizes(
            [cell.rows for cell in cells], [len(texts) for texts in wrapped]
        )
        heights = heights.clip(1) * _LEADING * size
        if heights.sum() <= height:
            break
        size *= 0.95
    lefts = box[0] + np.append(0, np.cumsum(widths * size))
    tops = box[1] + np.append(0, np.cumsum(heights + (height - heights.sum()) / len(heights)))
    return [
        _Line(
            text,
            lefts[cell.columns.start],
            tops[cell.rows.start] + row * _LEADING * size,
            size * min(1, (widths[cell.columns].sum() - 0.5) / _measure_text(text)),
        )
        for cell, texts in zip(cells, wrapped, strict=True)
        for row, text in enumerate(texts)
    ]


def _compute_track_sizes(spans: list[slice], cell_sizes: list[float]) -> Floats:
    """Return the size of each row or column. A spanning cell's size is divided evenly."""
    sizes = np.zeros(max(span.stop for span in spans))
    for span, cell_size in zip(spans, cell_sizes, strict=True):
        sizes[span] = sizes[span].clip(cell_size / (span.stop - span.start))
    return sizes


def _split_words(line: _Line, line_id: int) -> Iterator[Word]:
    x = line.x
    for text in line.text.split():
        end = x + line.size * _measure_text(text)
        yield Word(text, (x, line.y, end, line.y + line.size), line_id)
        x = end + line.size * _measure_text(" ")
