"""Computes the SVG shapes of the viewer's layers.

Shapes are positioned on the upright page, scaled to a fixed size. The template then applies one
rotation to align them with the page as displayed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..document.entities import get_paths, split_by_line
from ..document.links import get_index_links
from ..document.order import get_order
from ..document.storage import PageInfo, get_layout
from ..document.text import get_words
from ..geometry.boxes import Box, Floats, compute_median_height, rotate_upright
from . import shapes
from .comparison import PredictionError
from .grid_drawing import compute_grid, get_cell_name, group_cells_by_page
from .rows import Record

_LONG_SIDE = 2000


@dataclass
class PageDrawing:
    """The layers of one page.

    Attributes:
        scale: The SVG units per page unit. `width` and `height` are already scaled.
        rotation: The clockwise rotation of the displayed text in degrees.
        line_height: The median text height, which determines margins and stroke widths.
        words: The text and box of each word.
        ruling_lines: The box of each ruling line.
        cells: The name of each table cell, or "" if it is empty, its class and its path data.
        entities: The index of each entity, with the path data of its outline.
        paths: The index of each entity, with the path data of its underlines and arrows.
        links: The index of each link, with the path data of its arrow.
        errors: The index of each error, with the path data of its outline or arrow.
        order: The path data of the line through `line_starts`.
        line_starts: For each line in reading order, its x, its y and whether it is right-to-left.
    """

    number: int
    width: float
    height: float
    scale: float
    rotation: int
    line_height: float = 1.0
    words: list[tuple[str, Box]] = field(default_factory=list)
    ruling_lines: list[Box] = field(default_factory=list)
    cells: list[tuple[str, str, str]] = field(default_factory=list)
    entities: list[tuple[int, str]] = field(default_factory=list)
    paths: list[tuple[int, str]] = field(default_factory=list)
    links: list[tuple[int, str]] = field(default_factory=list)
    errors: list[tuple[int, str]] = field(default_factory=list)
    order: str = ""
    line_starts: list[tuple[float, float, bool]] = field(default_factory=list)

    @classmethod
    def from_page(cls, page: PageInfo) -> "PageDrawing":
        """Return an empty drawing of `page`."""
        scale = _LONG_SIDE / max(page.width, page.height)
        return cls(
            page.number, page.width * scale, page.height * scale, scale, 90 * page.orientation
        )

    def transform_boxes(self, boxes: Floats) -> Floats:
        """Convert boxes on the page as displayed to upright SVG coordinates."""
        return rotate_upright(boxes.astype(float) * self.scale, self.rotation)


class _Fragment(NamedTuple):
    """Consecutive tokens of one line. In right-to-left text, `start_x` exceeds `end_x`."""

    page_index: int
    box: Box
    start_x: float
    end_x: float


def draw_pages(
    doc: Doc, tables: Sequence[Record], errors: Sequence[PredictionError]
) -> list[PageDrawing]:
    """Return a drawing of each page with the Doc's words and annotations, `tables` and `errors`."""
    canvas = _Canvas(doc)
    # The grid shows which header a cell belongs to, where arrows would cross the figures.
    table_indices = {}
    for index, table in enumerate(tables):
        canvas.draw_table(table)
        for cell in (
            (*table["cells"], *table["repeated_headers"]) if table["header_row_count"] else ()
        ):
            table_indices.update(dict.fromkeys(cell["entities"], index))
    entities = [canvas.build_fragments(path.tokens) for path in get_paths(doc)]
    for index, entity in enumerate(entities):
        for page, fragments in canvas.group_by_page(entity):
            page.entities.append((index, _draw_outlines(fragments, page.line_height / 6)))
            page.paths.append((index, _draw_path(fragments, page.line_height)))
    for index, (head, tail, _) in enumerate(get_index_links(doc)):
        if head in table_indices and table_indices[head] == table_indices.get(tail):
            continue
        for page, arrow in canvas.draw_arrow(entities[head], entities[tail]):
            page.links.append((index, arrow))
    if (order := get_order(doc)) is not None:
        for page, lines in canvas.group_by_page(canvas.build_fragments(order.tolist())):
            page.line_starts = [
                (line.start_x, line.box[1], line.end_x < line.start_x) for line in lines
            ]
            page.order = shapes.draw_polyline((x, y) for x, y, _ in page.line_starts)
    for index, error in enumerate(errors):
        for page, shape in canvas.draw_error(error):
            page.errors.append((index, shape))
    return canvas.pages


class _Canvas:
    """The page drawings of a Doc, and the position of each token on them."""

    def __init__(self, doc: Doc) -> None:
        layout = get_layout(doc)
        self.pages = [PageDrawing.from_page(page) for page in layout.pages]
        self._pages_by_number = {page.number: page for page in self.pages}
        self._lines = layout.lines
        self._page_indices = layout.page_indices.tolist()
        self._boxes: list[Box] = []
        for page, tokens in zip(self.pages, layout.get_page_tokens(), strict=True):
            boxes = page.transform_boxes(layout.boxes[tokens.start : tokens.stop])
            page.line_height = compute_median_height(boxes)
            self._boxes += boxes.tolist()
        for page_index, page in enumerate(self.pages):
            boxes = layout.ruling_lines[layout.ruling_lines[:, 0] == page_index, 1:]
            page.ruling_lines = page.transform_boxes(boxes).tolist()
        for page_index, group in groupby(get_words(doc), attrgetter("page_index")):
            words, page = list(group), self.pages[page_index]
            boxes = page.transform_boxes(np.array([word.box for word in words]))
            page.words = list(zip((word.text for word in words), boxes.tolist(), strict=True))

    def build_fragments(self, tokens: Iterable[int]) -> list[_Fragment]:
        fragments = []
        for run in split_by_line(tokens, self._lines):
            x0, y0, x1, y1 = zip(*(self._boxes[token] for token in run), strict=True)
            left, right = min(x0), max(x1)
            start_x, end_x = (right, left) if x0[-1] < x0[0] else (left, right)
            box = (left, min(y0), right, max(y1))
            fragments.append(_Fragment(self._page_indices[run[0]], box, start_x, end_x))
        return fragments

    def group_by_page(
        self, fragments: list[_Fragment]
    ) -> list[tuple[PageDrawing, list[_Fragment]]]:
        get_page_index = attrgetter("page_index")
        groups = groupby(sorted(fragments, key=get_page_index), get_page_index)
        return [(self.pages[page_index], list(group)) for page_index, group in groups]

    def draw_table(self, table: Record) -> None:
        for number, pairs in group_cells_by_page(table).items():
            page = self._pages_by_number[number]
            boxes = page.transform_boxes(np.array([box for _, box in pairs])).tolist()
            cells = [cell for cell, _ in pairs]
            for cell, box in compute_grid(cells, boxes, page.line_height / 2, page.ruling_lines):
                name = style = ""
                if cell:
                    name = get_cell_name(cell)
                    is_header = cell["row"] < table["header_row_count"]
                    style = "doubtful" if cell["doubtful"] else "header" if is_header else ""
                page.cells.append((name, style, shapes.draw_outlines([box], 0)))

    def draw_arrow(
        self, source: list[_Fragment], target: list[_Fragment]
    ) -> list[tuple[PageDrawing, str]]:
        """Return an arrow from the end of `source` to the start of `target`, if on one page."""
        if not source or not target or source[-1].page_index != target[0].page_index:
            return []
        page = self.pages[target[0].page_index]
        return [(page, shapes.draw_arrow(source[-1].box, target[0].box, page.line_height))]

    def draw_error(self, error: PredictionError) -> list[tuple[PageDrawing, str]]:
        """Return an arrow for a link or order step within one page, and outlines otherwise."""
        groups = [self.build_fragments(tokens) for tokens in error.token_groups]
        if len(groups) == 2 and (arrows := self.draw_arrow(*groups)):
            return arrows
        # Different margins keep a missed entity visible around the wrong one that it overlaps.
        margin_divisor = 2.2 if error.is_missed else 3.5
        return [
            (page, _draw_outlines(fragments, page.line_height / margin_divisor))
            for group in groups
            for page, fragments in self.group_by_page(group)
        ]


def _draw_outlines(fragments: list[_Fragment], margin: float) -> str:
    return shapes.draw_outlines((fragment.box for fragment in fragments), margin)


def _draw_path(fragments: list[_Fragment], line_height: float) -> str:
    """Return a dot at the start, a line under each fragment and arrows between the fragments."""
    offset = line_height / 12
    dot = shapes.draw_dot((fragments[0].start_x, fragments[0].box[3] + offset), line_height / 14)
    underlines = [
        shapes.draw_polyline([(start_x, box[3] + offset), (end_x, box[3] + offset)])
        for _, box, start_x, end_x in fragments
    ]
    arrows = [
        shapes.draw_arrow(source.box, target.box, line_height)
        for source, target in pairwise(fragments)
    ]
    return "".join([dot, *underlines, *arrows])
