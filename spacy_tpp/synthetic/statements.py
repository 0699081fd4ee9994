"""Bank and card statements, whose balances and totals are consistent with their transactions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
from . import page_furniture, prose
from .blocks import Annotation, Block, Words, join_columns, merge_blocks, split_width, stack_blocks
from .context import PageContext, Part
from .fonts import TextStyle
from .grid_layout import Cell, Row, typeset_grid
from .grid_styles import sample_grid_style
from .headings import build_document_title, build_row, build_section
from .key_values import (
    build_inline_fields,
    build_key_value_columns,
    build_key_value_list,
    sample_list_style,
    typeset_aligned_fields,
)
from .statement_wording import STATEMENT_WORDING
from .table_contents import build_record_table
from .typesetting import Align, typeset_text

_ROW_COUNT_WEIGHTS = {1: 5, 2: 7, 3: 12, 5: 22, 8: 20, 12: 15, 20: 11, 45: 8}
# The cell role and the value type of each column that is not an amount.
_TEXT_COLUMNS = {
    "date": ("date", "date"),
    "value_date": ("other", "date"),
    "code": ("code", "code"),
    "type": ("other", "word"),
    "name": ("name", "text"),
}


class _Ledger:
    """Samples the transactions of one account, in formats that are consistent within the page."""

    def __init__(self, ctx: PageContext, width: float, has_sections: bool) -> None:
        self.ctx, self.rng, rng = ctx, ctx.rng, ctx.rng
        self.wording = STATEMENT_WORDING.get(ctx.sampler.locale.name[:2], STATEMENT_WORDING["en"])
        self.columns = ["date", "name"] if rng.random() < 0.95 else ["name", "date"]
        for name, rate in {"value_date": 0.3, "code": 0.2, "type": 0.15}.items():
            if width > (14 + 9 * len(self.columns)) * ctx.style.size and rng.random() < rate:
                self.columns.insert(rng.choice([1, len(self.columns)]), name)
        amounts = {("amount",): 50, ("debit", "credit"): 42, ("credit", "debit"): 8}
        self.columns += ["amount"] if has_sections else rng.choose_weighted(amounts)
        if not has_sections and rng.random() < 0.62:
            self.columns.append("balance")
        # Debit and credit headers are listed in pairs.
        draw = rng.random() ** 1.4
        convert_case = str.upper if rng.random() < 0.25 else str
        self.headers = {name: convert_case(self.sample_term(name, draw)) for name in self.columns}
        self.balance = round(rng.uniform(-500, 10 ** rng.uniform(3, 5)), 2)
        self.dates = ctx.sampler.formatter.iterate_dates(has_year=rng.random() < 0.55)
        debit, credit = self.sample_term("marks").split()
        # The patterns of a negative and of a positive amount.
        self.signs = rng.choose_weighted(
            {
                **{("-#", "#"): 30, ("-#", "+#"): 10, ("#-", "#"): 6, ("#-", "#+"): 4},
                **{("- #", "#"): 6, ("- #", "+ #"): 5, ("# -", "# +"): 6, ("# -", "#"): 6},
                **{(f"# {debit}", f"# {credit}"): 12, ("#", f"# {credit}"): 6, ("(#)", "#"): 5},
                **{("−#", "#"): 4, ("#", "#"): 5},
            }
        )
        self.sign_gap = rng.uniform(0.3, 2.5) if rng.random() < 0.6 else 0
        self.omits_currency, self.repeats_dates = rng.random() < 0.7, rng.random() < 0.8
        self.detail_rate, self.detail_scale = rng.choice([0, 0, 0.3, 0.9]), rng.choice([1, 1, 0.85])
        self.convert_case = str.upper if rng.random() < 0.45 else str
        self.has_bold_names, self.has_daily_balance = rng.random() < 0.12, rng.random() < 0.15
        self.bold_style = ctx.value_style.make_bold() if rng.random() < 0.6 else ctx.value_style

    def sample_term(self, name: str, draw: float | None = None) -> str:
        terms = self.wording[name].split("|")
        term = terms[int(len(terms) * (self.rng.random() if draw is None else draw))]
        return self.ctx.sampler.expand_phrase(term)

    def format_amount(self, value: float, is_signed: bool = True) -> Words:
        text = self.ctx.sampler.formatter.format_amount(abs(value), self.omits_currency)
        return (self.signs[value >= 0].replace("#", text) if is_signed else text).split()

    def sample_description(self, is_credit: bool) -> list[Words]:
        rng, sampler = self.rng, self.ctx.sampler
        method = self.sample_term("receipt" if is_credit else "payment")
        party = rng.choice(["{company}", "{company}", "{name}", "{word} {city}", "{word} {####}"])
        party = sampler.expand_phrase(party)
        rows = [rng.choice([method, party, party, f"{method} {party}", f"{method} {party}"])]
        if rng.random() < self.detail_rate:
            details = [party if rows == [method] else method, self.sample_term("detail")]
            details.append(sampler.expand_phrase(rng.choice(["{iban}", "{text}", "{date} {time}"])))
            details.append(sampler.expand_phrase("{currency_code} {number}"))
            rows += rng.sample(details, rng.choice([1, 1, 2, 3]))
        return [self.convert_case(row).split() for row in rows]

    def create_row(self, texts: dict[str, list[Words]], role: str, keys: dict) -> Row:
        """Return a row of the `texts` of each column. `keys` has the annotations of the headers."""
        cells, is_summary = [], role in ("carry", "total")
        row_key = Annotation(KEY_LABEL, value_type="amount")
        for name in self.columns:
            cell_role, value_type = _TEXT_COLUMNS.get(name, (name, "amount"))
            cell = Cell(texts.get(name, []), cell_role, is_numeric=value_type == "amount")
            parents: tuple[Annotation, ...] = (keys[name],) if name in keys else ()
            if is_summary and cell.is_numeric:
                parents = (row_key, *parents) if texts.keys() >= {"debit", "credit"} else (row_key,)
            cell.annotation = Annotation(VALUE_LABEL, parents, value_type)
            if is_summary:
                cell.style = self.bold_style
                cell.annotation = row_key if name == "name" else cell.annotation
            if role == "header":
                cell.annotation, cell.is_numeric = keys[name], False
            elif cell.is_numeric and self.sign_gap and " " in self.signs[0]:
                cell.typeset = partial(self._typeset_amount, cell)
                cell.indent = self.sign_gap + 1
            elif name == "name" and role == "data":
                cell.typeset = partial(self._typeset_description, cell)
            cells.append(cell)
        return Row(cells, role)

    def _typeset_description(
        self, cell: Cell, style: TextStyle, width: float, align: Align
    ) -> Block:
        first = style.make_bold() if self.has_bold_names else style
        styles = [first] + [style.scale(self.detail_scale)] * (len(cell.rows) - 1)
        rows = zip(styles, cell.rows, strict=True)
        return stack_blocks(typeset_text(*row, width, align, cell.annotation) for row in rows)

    def _typeset_amount(self, cell: Cell, style: TextStyle, width: float, align: Align) -> Block:
        """Return an amount whose sign is detached. It also uses the space of `cell.indent`."""
        words, margin = cell.rows[0], min(cell.indent * style.size, width)
        typeset = partial(typeset_text, style, width=width + margin, annotation=cell.annotation)
        marks = {pattern.replace("#", "").strip() for pattern in self.signs}
        if self.signs[0].startswith("#"):
            sign = words[-1:] if words[-1] in marks else []
            sign_width = max(map(style.measure_word, marks)) + max(0.3 * style.size, margin / 2)
            number = typeset(words[: len(words) - len(sign)], align="right")
            blocks = [number.translate(-sign_width), typeset(sign, align="right")]
        else:
            sign = words[:1] if words[0] in marks else []
            blocks = [typeset(sign), typeset(words[len(sign) :], align="right")]
        return merge_blocks(blocks).translate(-margin)

    def sample_rows(self, row_count: int, direction: int, is_continued: bool) -> list[Row]:
        """Return a table's rows. `direction` is -1 for debits, 1 for credits and 0 for both."""
        rng, columns, rows, keys = self.rng, self.columns, [], {}
        if rng.random() < (0.5 if is_continued else 0.96):
            for name in columns:
                keys[name] = Annotation(KEY_LABEL, (), _TEXT_COLUMNS.get(name, ("", "amount"))[1])
            headers = {name: [header.split()] for name, header in self.headers.items()}
            rows.append(self.create_row(headers, "header", keys))
        date, previous_date, sums = next(self.dates), "", {"debit": 0.0, "credit": 0.0}
        has_carry_dates, is_signed = rng.random() < 0.5, not direction or rng.random() < 0.4

        def append_carry_row(term: str) -> None:
            name = columns[-1]
            if name in ("debit", "credit"):
                name = "debit" if self.balance < 0 else "credit"
            texts = {name: [self.format_amount(self.balance, name not in sums)]}
            texts["name"] = [self.convert_case(self.sample_term(term)).split()]
            texts["date"] = [date.split()] if has_carry_dates else []
            rows.append(self.create_row(texts, "carry", keys))

        if is_continued and rng.random() < 0.3:
            rest = [self.sample_description(False)[-1], self.sample_term("detail").split()]
            rows.append(self.create_row({"name": rest[rng.randint(0, 1) :]}, "detail", keys))
        elif not direction and rng.random() < (0.3 if is_continued else 0.65):
            append_carry_row("opening")
        codes = self.ctx.sampler.sample_column("code", row_count if "code" in columns else 0)
        for index in range(row_count):
            is_credit = direction > 0 if direction else rng.random() < 0.3
            amount = self.ctx.sampler.formatter.sample_transaction() * (1 if is_credit else -1)
            side, next_date = "credit" if is_credit else "debit", next(self.dates)
            self.balance, sums[side] = round(self.balance + amount, 2), sums[side] + amount
            texts = {
                "name": self.sample_description(is_credit),
                "value_date": [rng.choice([date, date, next_date]).split()],
                "type": [self.sample_term("receipt" if is_credit else "payment").split()[:2]],
                "code": [codes[index]] if codes and rng.random() < 0.8 else [],
                "amount": [self.format_amount(amount, is_signed)],
                side: [self.format_amount(amount, is_signed=False)],
            }
            if self.repeats_dates or date != previous_date:
                texts["date"] = [date.split()]
            if not self.has_daily_balance or date != next_date or index == row_count - 1:
                texts["balance"] = [self.format_amount(self.balance)]
            rows.append(self.create_row(texts, "data", keys))
            previous_date, date = date, next_date
        if rng.random() < (0.75 if direction else 0.25):
            texts = {name: [self.format_amount(sums[name], False)] for name in sums}
            if "amount" in columns:
                texts = {"amount": [self.format_amount(sum(sums.values()), is_signed)]}
            texts["name"] = [self.sample_term("total").split()]
            rows.append(self.create_row(texts, "total", keys))
        if not direction and rng.random() < 0.55:
            append_carry_row("closing")
        return rows


def _build_sections(ledger: _Ledger, width: float, row_count: int, max_height: float) -> Block:
    """Return credits and debits: as titled tables, or as the sections of one table."""
    ctx, rng, style = ledger.ctx, ledger.rng, sample_grid_style(ledger.ctx)
    titles, tables, title_style = [], [], ctx.sample_style(1, 1.3, bold_rate=0.85)
    for term, direction in rng.sample([("credits", 1), ("debits", -1)], 2):
        titles.append(ledger.sample_term(term).split())
        tables.append(ledger.sample_rows(rng.randint(1, max(1, row_count)), direction, False))
    if rng.random() < 0.3:
        rows = [row for row in tables[0] if row.role == "header"]
        keys = [cell.annotation for row in rows for cell in row.cells]
        for title, table in zip(titles, tables, strict=True):
            cell = Cell([title], None, Annotation(HEADER_LABEL), column_span=len(ledger.columns))
            rows.append(Row([replace(cell, style=title_style, align="left")], "section"))
            rows += [row for row in table if row.role != "header"]
        for row in rows:
            for index, cell in enumerate(row.cells):
                if row.role == "data" and cell.annotation:
                    cell.annotation.parents = tuple(filter(None, keys[index : index + 1]))
        return typeset_grid(ctx, width, rows, style, max_height=max_height)
    is_beside, gap, blocks = (
        len(ledger.columns) == 3 and rng.random() < 0.4,
        ctx.sample_ems(1.2, 4),
        [],
    )
    widths = split_width(width, [1, 1], gap + ctx.style.size) if is_beside else [width] * 2
    for title, rows in zip(titles, tables, strict=True):
        block = typeset_grid(ctx, widths[0], rows, style, max_height=max_height / 2 - 2 * gap)
        heading = typeset_text(title_style, title, widths[0], "left", Annotation(HEADER_LABEL))
        blocks.append(stack_blocks([heading.assign_title(block), block], gap / 4))
    return (
        join_columns(blocks, widths, gap + ctx.style.size)
        if is_beside
        else stack_blocks(blocks, gap)
    )


def _build_summary(ctx: PageContext, width: float, ledger: _Ledger, opening: float) -> Block:
    colon, balances = ctx.sample_colon(0.4), {"opening": opening, "closing": ledger.balance}
    fields = [
        ctx.create_field(
            ledger.sample_term(term, 0) + colon, [ledger.format_amount(value)], "amount"
        )
        for term, value in balances.items()
    ]
    fields[1:1] = [ctx.sample_field(colon) for _ in range(ctx.rng.randint(0, 3))]
    return typeset_aligned_fields(ctx, fields, width, sample_list_style(ctx, 0.7))


def compose_bank_statement(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield the first page of a bank or card statement, or a later page."""
    rng, is_continued = ctx.rng, ctx.rng.random() < 0.33
    has_sections = not is_continued and rng.random() < 0.3
    ledger = _Ledger(ctx.scale(rng.uniform(0.85, 1)), width, has_sections)
    opening, row_count = ledger.balance, rng.choose_weighted(_ROW_COUNT_WEIGHTS)
    max_height = ctx.body_height * (0.88 if is_continued else 0.55)
    if has_sections:
        table = _build_sections(ledger, width, min(row_count, 9), max_height)
    else:
        rows = ledger.sample_rows(
            row_count if is_continued else min(row_count, 22), 0, is_continued
        )

        def build_table(_: PageContext, width: float) -> Block:
            return typeset_grid(ledger.ctx, width, rows, max_height=max_height)

        table = build_section(ctx, width, build_table, 0.08 if is_continued else 0.35)
    if not is_continued:
        sender = (
            page_furniture.build_letterhead if rng.random() < 0.7 else page_furniture.build_empty
        )
        yield build_row(ctx, width, [build_document_title, sender], reverse_rate=0.5)
        summary: Part = partial(_build_summary, ledger=ledger, opening=opening)
        left: Part = rng.choice([page_furniture.build_recipient] * 2 + [build_key_value_list])
        yield build_row(ctx, width, [left, rng.choice([summary, build_key_value_list])])
        yield from ctx.build_optional_parts(
            {build_key_value_columns: 0.1, build_record_table: 0.15}, width
        )
    elif rng.random() < 0.7:
        header = partial(build_inline_fields, groups=[ctx.topic] * rng.randint(1, 2))
        yield build_row(ctx, width, [header, page_furniture.build_page_number], reverse_rate=0)
    yield table
    yield from ctx.build_optional_parts(
        {prose.build_note: 0.25, prose.build_small_print: 0.2}, width
    )
