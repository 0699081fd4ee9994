"""Blocks of positioned lines, and their composition. The argument order is the reading order.

Lengths are in points, from the block's top left. Blocks and lines are never modified; the
dataclasses are not frozen only because frozen ones are slower to create.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..geometry.boxes import Box
from .fonts import ASCENT, TextStyle

Words = list[str]
TITLE_ROW = -1


@dataclass(slots=True, eq=False)
class Annotation:
    """The ground truth of one entity. All lines of the entity refer to the same instance.

    Attributes:
        label: The entity label, or "" for text that has a `value_type` but is not an entity.
        parents: The entities that link to this one.
        value_type: The type of a value, or of the value that a key asks for.
    """

    label: str
    parents: tuple["Annotation", ...] = ()
    value_type: str = ""


class CellAnnotation(NamedTuple):
    """The table cell of a line. Rows and columns without text are removed from the labels.

    Attributes:
        table: Any object that the cells of one table share.
        row: The row index, or `TITLE_ROW` for the table's title.
        role, row_role: One of `CELL_ROLES` and one of `ROW_ROLES`, or None if unknown.
    """

    table: object
    row: int
    column: int = 0
    row_span: int = 1
    column_span: int = 1
    role: str | None = None
    row_role: str | None = None


class RoleSpan(NamedTuple):
    """The part of an invoice role's entity that is on a line, as offsets in its joined words."""

    entity: Annotation
    start: int
    end: int


@dataclass(slots=True)
class Line:
    """Words in logical order, `word_gap` apart. The sum of their widths and gaps is `width`.

    If `is_rotated`, the words run upwards and end at `y`, and `width` is the font size.
    """

    words: Words
    x: float
    y: float
    width: float
    word_gap: float
    style: TextStyle
    annotation: Annotation | None = None
    cell: CellAnnotation | None = None
    roles: tuple[RoleSpan, ...] = ()
    is_struck: bool = False
    is_rotated: bool = False

    @property
    def right(self) -> float:
        return self.x + self.width

    def translate(self, x: float, y: float) -> "Line":
        return Line(
            self.words,
            self.x + x,
            self.y + y,
            self.width,
            self.word_gap,
            self.style,
            self.annotation,
            self.cell,
            self.roles,
            self.is_struck,
            self.is_rotated,
        )


@dataclass(slots=True)
class Block:
    """Lines in reading order, rules (outlines, or lines if a side is 0), and shaded rectangles."""

    lines: Sequence[Line] = ()
    height: float = 0
    rules: Sequence[Box] = ()
    fills: Sequence[Box] = ()

    @property
    def text_right(self) -> float:
        """The largest x coordinate of the text."""
        return max([line.x + line.width for line in self.lines], default=0)

    @property
    def right(self) -> float:
        """The largest x coordinate of the text and the rules."""
        return max([self.text_right, *(rule[2] for rule in self.rules)])

    def translate(self, x: float = 0, y: float = 0) -> "Block":
        """Return a shifted copy. Its height includes the offset `y`."""
        if not x and not y:
            return self
        lines = [line.translate(x, y) for line in self.lines]
        rules = [(x0 + x, y0 + y, x1 + x, y1 + y) for x0, y0, x1, y1 in self.rules]
        fills = [(x0 + x, y0 + y, x1 + x, y1 + y) for x0, y0, x1, y1 in self.fills]
        return Block(lines, self.height + y, rules, fills)

    def align_right(self, width: float) -> "Block":
        """Return a copy that ends at `width`."""
        return self.translate(max(0, width - self.right))

    def align_baseline(self, line: Line, x: float = 0) -> "Block":
        """Return a copy that is shifted by `x` and has its first baseline on that of `line`."""
        if not self.lines:
            return Block()
        first = self.lines[0]
        return self.translate(x, line.y - first.y + ASCENT * (line.style.size - first.style.size))

    def pad_to(self, min_height: float) -> "Block":
        return Block(self.lines, max(self.height, min_height), self.rules, self.fills)

    def add_margin(self, bottom_margin: float) -> "Block":
        return Block(self.lines, self.height + bottom_margin, self.rules, self.fills)

    def add_frame(self, width: float, padding: float) -> "Block":
        """Return a copy inside a rectangle. The text keeps its x coordinates."""
        padded, height = self.translate(y=padding), self.height + 2 * padding
        rules = [*padded.rules, (-padding, 0, width + padding, height)]
        return Block(padded.lines, height, rules, padded.fills)

    def add_fill(self, width: float, padding: float) -> "Block":
        """Return a copy on a shaded rectangle. The text keeps its x coordinates."""
        padded, height = self.translate(y=padding), self.height + 2 * padding
        fills = [(-padding, 0, width + padding, height), *padded.fills]
        return Block(padded.lines, height, padded.rules, fills)

    def assign_cell(self, cell: CellAnnotation | None) -> "Block":
        """Return a copy whose whole text belongs to `cell`."""
        return replace(self, lines=[replace(line, cell=cell) for line in self.lines])

    def assign_title(self, table: "Block") -> "Block":
        """Return a copy that is the title of `table`, if that starts with an untitled table."""
        cell = table.lines[0].cell if table.lines else None
        if not cell or any(
            line.cell == CellAnnotation(cell.table, TITLE_ROW) for line in table.lines
        ):
            return self
        return self.assign_cell(CellAnnotation(cell.table, TITLE_ROW))

    def add_role(self, role: str | Annotation, text: str | None = None) -> "Block":
        """Return a copy in which `text`, by default the whole text, has an invoice role.

        Args:
            role: One of `INVOICE_ROLES`, or an annotation with that label. Blocks that are given
                the same annotation form one entity.
            text: Its last occurrence is used. White space and line breaks are ignored.

        Raises:
            ValueError: If the block does not contain `text`.
        """
        entity = Annotation(role) if isinstance(role, str) else role
        line_texts = ["".join(line.words) for line in self.lines]
        target = "".join(line_texts if text is None else text.split())
        start, lines = "".join(line_texts).rindex(target), []
        for line, line_text in zip(self.lines, line_texts, strict=True):
            span = RoleSpan(entity, max(start, 0), min(start + len(target), len(line_text)))
            lines.append(
                replace(line, roles=(*line.roles, span)) if span.start < span.end else line
            )
            start -= len(line_text)
        return replace(self, lines=lines)


def create_rule(start: float, end: float, y: float) -> Block:
    """Return a block with a horizontal rule from `start` to `end`."""
    return Block(rules=[(start, y, end, y)] if end > start else [])


def merge_blocks(blocks: Iterable[Block]) -> Block:
    """Combine blocks without moving them."""
    lines: list[Line] = []
    rules: list[Box] = []
    fills: list[Box] = []
    height = 0.0
    for block in blocks:
        lines += block.lines
        rules += block.rules
        fills += block.fills
        if block.height > height:
            height = block.height
    return Block(lines, height, rules, fills)


def stack_blocks(blocks: Iterable[Block], gap: float = 0, max_height: float = math.inf) -> Block:
    """Stack blocks vertically, up to the first that would exceed `max_height`."""
    stacked, y = [], 0.0
    for block in blocks:
        if y + block.height > max_height:
            break
        if block.height:
            stacked.append(block.translate(0, y))
            y += block.height + gap
    return stacked[0] if len(stacked) == 1 else merge_blocks(stacked)


def join_columns(
    blocks: Sequence[Block], widths: Sequence[float], gap: float = 0, vertical_align: float = 0
) -> Block:
    """Arrange blocks from left to right. `vertical_align` is 0 for top and 1 for bottom."""
    height = max(block.height for block in blocks) if vertical_align else 0
    columns, x = [], 0.0
    for block, width in zip(blocks, widths, strict=True):
        columns.append(block.translate(x, vertical_align * (height - block.height)))
        x += width + gap
    return merge_blocks(columns)


def split_width(width: float, weights: Sequence[float], gap: float) -> list[float]:
    """Return column widths that are proportional to `weights` and, with the gaps, fill `width`."""
    unit = (width - gap * (len(weights) - 1)) / sum(weights)
    return [unit * weight for weight in weights]
