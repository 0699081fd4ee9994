"""The two tables of an invoice pipeline's CSV files and workbooks: invoices, and their lines."""

import datetime
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from .cells import Column, build_header, build_label_cells, build_review_cell, mark_cell
from .invoice_rows import (
    PLAIN_NUMBERS,
    find_doubtful_names,
    find_marked_names,
    get_record_invoices,
    list_review_reasons,
)
from .rows import Record, format_pages

# Each line repeats these fields, so that lines can be grouped without a join.
_LINE_CONTEXT = ("number", "issue_date", "seller_name", "currency")


@dataclass(frozen=True)
class InvoiceTable:
    """One row per invoice, and one for a file that has none.

    Attributes:
        field_types: The type of each invoice field.
        label_columns: The columns for the further labels of a fine-tuned pipeline.
    """

    field_types: Mapping[str, type]
    label_columns: Sequence[Column] = ()

    @property
    def header(self) -> list[str]:
        leading_names = ["source", "pages", "invoice", "type", *self.field_types]
        other_names = ["other_values"] if self.label_columns else []
        trailing_names = [*other_names, "line_count", "verified", "review"]
        return build_header(leading_names, self.label_columns, trailing_names)

    def build_rows(self, record: Record) -> Iterator[list[object]]:
        invoices = get_record_invoices(record)
        field_groups = self._group_label_fields(record)
        for number, (invoice, fields) in enumerate(zip(invoices, field_groups, strict=False), 1):
            marked_names = find_marked_names(invoice)
            label_cells, label_reasons = self._build_label_cells(fields)
            yield [
                record["source"],
                format_pages(invoice["pages"]),
                number,
                invoice["type"],
                *(
                    _build_cell(name, value_type, invoice["fields"][name], name in marked_names)
                    for name, value_type in self.field_types.items()
                ),
                *label_cells,
                mark_cell(len(invoice["lines"]), invoice["checks"]["lines"] is False),
                mark_cell(invoice["verified"], not invoice["verified"]),
                build_review_cell(list_review_reasons(invoice) + label_reasons),
            ]
        if not invoices:
            label_cells, label_reasons = self._build_label_cells(field_groups[0])
            yield [
                record["source"],
                format_pages(page["number"] for page in record["pages"]),
                None,
                None,
                *[None] * len(self.field_types),
                *label_cells,
                None,
                mark_cell(False, True),
                build_review_cell(["(no invoice found)", *label_reasons]),
            ]

    def _group_label_fields(self, record: Record) -> list[list[Record]]:
        """Return each invoice's fields with further labels. Leading pages join the first."""
        first_pages = [invoice["pages"][0] for invoice in get_record_invoices(record)[1:]]
        labels = {column.name for column in self.label_columns}
        groups: list[list[Record]] = [[] for _ in range(len(first_pages) + 1)]
        for field in record["fields"]:
            if field["key"] in labels:
                groups[bisect_right(first_pages, field["page"])].append(field)
        return groups

    def _build_label_cells(self, fields: Sequence[Record]) -> tuple[list[object], list[str]]:
        if not self.label_columns:
            return [], []
        cells, other_values, conflicts = build_label_cells(self.label_columns, fields)
        reasons = [f"{field['key']} uncertain" for field in fields if field["doubtful"]]
        reasons += [f"{name} has conflicting values" for name in conflicts]
        return [*cells, other_values], list(dict.fromkeys(reasons))


@dataclass(frozen=True)
class InvoiceLineTable:
    """One row per invoice line. `source` and `invoice` identify its row in `InvoiceTable`."""

    field_types: Mapping[str, type]
    line_types: Mapping[str, type]

    @property
    def header(self) -> list[str]:
        return ["source", "invoice", *_LINE_CONTEXT, "line", *self.line_types, "verified", "review"]

    def build_rows(self, record: Record) -> Iterator[list[object]]:
        for number, invoice in enumerate(get_record_invoices(record), 1):
            context = [
                _build_cell(name, self.field_types[name], invoice["fields"][name], False)
                for name in _LINE_CONTEXT
            ]
            failures = ["lines check failed"] if invoice["checks"]["lines"] is False else []
            for line_number, line in enumerate(invoice["lines"], 1):
                doubtful_names = find_doubtful_names(line)
                marked_names = [*doubtful_names, "amount"] if failures else doubtful_names
                yield [
                    record["source"],
                    number,
                    *context,
                    line_number,
                    *(
                        _build_cell(name, value_type, line[name], name in marked_names)
                        for name, value_type in self.line_types.items()
                    ),
                    invoice["verified"],
                    build_review_cell(failures + [f"{name} uncertain" for name in doubtful_names]),
                ]


def _build_cell(name: str, value_type: type, value: Record | None, needs_review: bool) -> object:
    if value is None:
        return mark_cell("", True) if needs_review else None
    typed_value = value["value"]
    if value_type is datetime.date:
        typed_value = datetime.date.fromisoformat(typed_value)
    elif value_type is Decimal and name not in PLAIN_NUMBERS:
        typed_value = Decimal(str(typed_value))
    return mark_cell(typed_value, needs_review)
