"""The rows of an item table, in which an item may take several lines."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ...document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
from ..blocks import Annotation, Block, CellAnnotation, Words, stack_blocks
from ..context import Field
from ..fonts import TextStyle
from ..grid_layout import Cell, Row, typeset_grid
from ..grid_styles import GridStyle
from ..typesetting import Align, typeset_rows
from .context import InvoiceContext
from .markup import parse_markup

TEXT_ROLES = ("position", "code", "name", "date", "unit", "other")
_VALUE_TYPES = {"name": "text", "code": "code", "date": "date", "quantity": "count"}
_VALUE_TYPES |= dict.fromkeys(("unit_price", "tax", "amount", "gross"), "amount")
_VALUE_TYPES |= dict.fromkeys(("discount", "tax_rate"), "percent")


def _typeset_on_second_line(
    rows: list[Words], annotation: Annotation, style: TextStyle, width: float, align: Align
) -> Block:
    return typeset_rows(style, rows, width, align, annotation).translate(y=style.line_height)


class ItemTable:
    """Collects the rows of an item table. Its columns are identified by their cell roles.

    Args:
        ctx: The invoice's context.
        layout: The cell roles on each of the lines that one item takes. A role that is repeated
            spans columns, and "" is an empty position.
        has_header: Whether the table starts with a header row.
        has_tax_letters: Whether the column "other" has the letter of each item's tax rate.
    """

    def __init__(
        self,
        ctx: InvoiceContext,
        layout: Sequence[Sequence[str]],
        has_header: bool,
        has_tax_letters: bool = False,
    ) -> None:
        self.ctx, self.layout = ctx, layout
        roles = (role for column in zip(*layout, strict=True) for role in column if role)
        self.roles = list(dict.fromkeys(roles))
        self.rows: list[Row] = []
        self._logical_rows: list[int] = []
        self._headers: dict[str, tuple[Annotation, ...]] = {}
        self._name_style = ctx.value_style.make_bold() if ctx.has_chance(0.15) else ctx.value_style
        self._note_scale = ctx.rng.choice([1, 1, 0.9, 0.8])
        self._lowers_amounts = ctx.document_type != "receipt" and ctx.has_chance(0.05)
        if has_header:
            self._add_header(has_tax_letters)

    def _add_header(self, has_tax_letters: bool) -> None:
        ctx, cells = self.ctx, {}
        for role in self.roles:
            name = role
            if role == "amount" and "gross" in self.roles:
                name = "net"
            elif role == "amount" and ctx.document_type != "receipt" and ctx.has_chance(0.2):
                name = "gross" if ctx.amounts.is_gross else "net"
            is_blank = role in ("position", "unit", "other") and ctx.has_chance(0.25)
            if role == "other" and has_tax_letters:
                name, is_blank = "tax", ctx.has_chance(0.6)
            key = "" if is_blank else ctx.sample_key(f"column_{name}")
            if key and role in ("code", "name", "unit_price") and ctx.has_chance(0.06):
                # The cells have several kinds of value, one below the other.
                second_name = "code" if role == "name" else role
                for _ in range(ctx.rng.randint(1, 2)):
                    key += "\n" + ctx.sample_key(f"column_{second_name}")
            rows, header = parse_markup(key, KEY_LABEL, ctx.parents, _VALUE_TYPES.get(role, ""))
            self._headers[role], cells[role] = (header,), Cell(rows, role, header)
            if role == "name" and len(self.layout) > 1:
                cells[role].align = "left"
        self._add_cells(cells, "header")

    def _append_rows(self, rows: list[Row]) -> None:
        self._logical_rows += [len(self.rows)] * len(rows)
        self.rows += rows

    def _add_cells(self, cells: dict[str, Cell], row_role: str) -> None:
        rows = []
        for line in self.layout:
            row = [
                replace(cells[role], column_span=line.count(role))
                if role in cells
                else Cell(column_span=line.count(role) if role else 1)
                for index, role in enumerate(line)
                if not role or role not in line[:index]
            ]
            if any(cell.rows for cell in row):
                rows.append(Row(row, row_role))
        self._append_rows(rows)

    def add_row(
        self, texts: dict[str, str], row_role: str = "item", notes: Sequence[str] = ()
    ) -> None:
        """Append a row with the text of each cell role. `notes` continue the name's cell."""
        cells = {}
        # Without headers, an item's name is the key of its amount.
        name_key = None if self._headers else Annotation(KEY_LABEL, self.ctx.parents)
        for role in self.roles:
            parents = (name_key,) if name_key and role == "amount" else self._headers.get(role, ())
            annotation = Annotation(VALUE_LABEL, parents, _VALUE_TYPES.get(role, ""))
            rows = [row.split() for row in texts.get(role, "").splitlines()]
            cells[role] = cell = Cell(rows, role, annotation, role not in TEXT_ROLES)
            if role == "name" and rows:
                cell.annotation = name_key or annotation
                cell.indent = 0.8 if row_role == "detail" else 0
                cell.style = self._name_style if row_role == "item" else None
                note_rows = [note.split() for note in notes]
                cell.rows = rows + note_rows
                cell.typeset = partial(self._typeset_name, rows, note_rows, cell.annotation)
            elif role == "amount" and notes and self._lowers_amounts:
                cell.typeset = partial(_typeset_on_second_line, rows, annotation)
        self._add_cells(cells, row_role)

    def _typeset_name(
        self,
        name: list[Words],
        notes: list[Words],
        annotation: Annotation,
        style: TextStyle,
        width: float,
        align: Align,
    ) -> Block:
        plain = self.ctx.value_style
        note_style = plain.scale(self._note_scale * style.size / plain.size)
        blocks = [
            typeset_rows(style, name, width, align, annotation),
            typeset_rows(note_style, notes, width, align, annotation),
        ]
        return stack_blocks(blocks)

    def add_wide_row(self, text: str, row_role: str) -> None:
        """Append a section heading or a note that spans the columns from the name's."""
        is_section, line = row_role == "section", self.layout[0]
        start = line.index("name") if "name" in line and self.ctx.has_chance(0.6) else 0
        cell = Cell([text.split()], "name", column_span=len(line) - start, align="left")
        if is_section:
            cell.annotation, cell.style = Annotation(HEADER_LABEL), self.ctx.key_style.make_bold()
        self._append_rows([Row([*(Cell() for _ in range(start)), cell], row_role)])

    def add_totals(self, fields: Sequence[Field], row_role: str = "total") -> None:
        """Append a row for each field, with its value in the last column of amounts."""
        rng, role = self.ctx.rng, "gross" if "gross" in self.roles else "amount"
        end = next(line.index(role) for line in self.layout if role in line)
        start = rng.choice([0, max(0, end - 2), end - 1])
        align, is_bold = self.ctx.sample_align("right", 0.6), self.ctx.has_chance(0.7)
        for field in fields:
            style = self.ctx.value_style
            style = style.make_bold() if is_bold and field.value_type == "total" else style
            key = Cell(
                [field.key],
                "name",
                field.annotation,
                column_span=end - start,
                style=style,
                align=align,
            )
            value = Cell(field.rows, role, field.create_value_annotation(), True, style=style)
            self._append_rows([Row([*(Cell() for _ in range(start)), key, value], row_role)])

    def add_column_sums(self, texts: dict[str, str]) -> None:
        """Append a row with a marked text for each cell role. That of "name" is the key."""
        key, style, cells = Annotation(KEY_LABEL), self.ctx.value_style.make_bold(), {}
        for role in self.roles:
            parents = (key, *self._headers.get(role, ()))
            rows, value = parse_markup(texts.get(role, ""), VALUE_LABEL, parents, "total")
            is_key = role == "name"
            cells[role] = Cell(rows, role, key if is_key else value, not is_key, style=style)
        self._add_cells(cells, "total")

    def add_blank_rows(self, count: int) -> None:
        self._append_rows([Row([Cell()], "item")] * count)

    def typeset(self, width: float, grid_style: GridStyle) -> Block:
        grid_style = grid_style._replace(rotates_headers=False, wraps_dates=False)
        if len(self.layout) == 1:
            return typeset_grid(self.ctx, width, self.rows, grid_style)
        if grid_style.horizontal_rules == "rows":
            grid_style = grid_style._replace(horizontal_rules="header")
        grid_style = grid_style._replace(has_vertical_rules=False, has_stripes=False, padding=0.5)
        block = typeset_grid(self.ctx, width, self.rows, grid_style)
        for line in block.lines:
            if cell := line.cell:
                row, column = self._logical_rows[cell.row], self.roles.index(cell.role or "name")
                line.cell = CellAnnotation(cell.table, row, column, 1, 1, cell.role, cell.row_role)
        return block
