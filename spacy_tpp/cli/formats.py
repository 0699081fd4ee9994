"""The output formats of `extract`."""

import shutil
import sys
from collections.abc import Iterator, Mapping
from enum import StrEnum
from itertools import chain, islice
from pathlib import Path

from ..errors import TppError
from ..export.cells import Column
from ..export.csv_text import CsvTable, format_csv_header, format_csv_rows
from ..export.invoice_tables import InvoiceLineTable, InvoiceTable
from ..export.json_text import format_json_array, format_json_line
from ..export.record_tables import (
    DocumentTable,
    FieldTable,
    ItemTable,
    build_item_columns,
    build_key_columns,
    build_label_columns,
)
from ..export.rows import Record
from ..export.terminal import format_tables
from ..jobs.line_output import LineOutput
from ..jobs.messages import FileResult, PipelineInfo
from ..writing import OutputFile
from .output import open_output, write_chunks

# In a file or a pipe, most values should stay on one line for grep to find.
_FILE_TABLE_WIDTH = 200
# For a pipeline that finds keys, the keys of this many documents become the columns.
SAMPLE_DOCUMENT_COUNT = 100
# Excel reads a CSV file as UTF-8 only if it starts with this.
_BYTE_ORDER_MARK = "\ufeff"


class Format(StrEnum):
    """The values of `--format`."""

    table = "table"
    json = "json"
    jsonl = "jsonl"
    csv = "csv"
    fields = "fields"
    items = "items"
    xlsx = "xlsx"
    parquet = "parquet"


LINE_FORMATS = (Format.jsonl, Format.csv, Format.fields, Format.items)
_WORKSHEETS = {"Documents": Format.csv, "Items": Format.items, "Fields": Format.fields}
_INVOICE_WORKSHEETS = {"Invoices": Format.csv, "Lines": Format.items}


def infer_format(output: Path | None) -> Format | None:
    """Return the format that the suffix of `output` names, if any."""
    suffix = output.suffix.lower() if output else ""
    if suffix in (".xls", ".xlsm", ".ods"):
        raise TppError(f"{output}: {suffix} files are not supported. End --output in .xlsx.")
    return Format.__members__.get(suffix.removeprefix("."))


def write_results(
    results: Iterator[FileResult], info: PipelineInfo, format_: Format, output: OutputFile | None
) -> None:
    """Write `results` to a stream as they arrive, or replace a file once all have arrived."""
    sample, columns = _choose_columns(results, info, format_)
    if output and not sample:
        return  # An earlier result stays if there is no new one.
    records = (result.value for result in chain(sample, results))
    finds_invoices = bool(info.invoice_field_types)
    if format_ is Format.xlsx:
        from ..export.workbook import write_workbook

        names = _INVOICE_WORKSHEETS if finds_invoices else _WORKSHEETS
        flat_tables = {
            name: table
            for name, table_format in names.items()
            if (table := _create_csv_table(table_format, info, columns))
        }
        with open_output(output) as file:
            write_workbook(records, file, flat_tables, include_tables=not finds_invoices)
    elif format_ is Format.json:
        write_chunks(format_json_array(records), output)
    elif format_ is Format.table:
        is_terminal = output is None and sys.stdout.isatty()
        width = shutil.get_terminal_size().columns if is_terminal else _FILE_TABLE_WIDTH
        tables = format_tables(
            records, width=width, styled=is_terminal, finds_invoices=finds_invoices
        )
        write_chunks(tables, output)
    else:
        table = _create_csv_table(format_, info, columns)
        header = format_csv_header(table) if table else ""
        write_chunks(chain([header], (_format_lines(record, table) for record in records)), output)


def append_results(
    results: Iterator[FileResult],
    info: PipelineInfo,
    format_: Format,
    output: LineOutput,
    identity: Mapping[str, str],
) -> None:
    """Append `results` to a resumable file in one of the `LINE_FORMATS`, as they arrive."""
    if output.journal is not None:
        sample: list[FileResult] = []
        columns = [Column(*column) for column in output.journal.columns]
        table = _create_csv_table(format_, info, columns)
    else:
        sample, columns = _choose_columns(results, info, format_)
        if not sample:
            return
        table = _create_csv_table(format_, info, columns)
        output.start(
            identity, columns, _BYTE_ORDER_MARK + format_csv_header(table) if table else ""
        )
    for result in chain(sample, results):
        output.append_result(result, _format_lines(result.value, table))
    output.finish()


def _choose_columns(
    results: Iterator[FileResult], info: PipelineInfo, format_: Format
) -> tuple[list[FileResult], list[Column]]:
    """Return the results that were consumed, at least one if there is any, and the columns."""
    if format_ not in (Format.csv, Format.xlsx):
        columns: list[Column] = []
    elif info.column_labels is not None:
        columns = build_label_columns(info.column_labels)
    else:
        sample = list(islice(results, SAMPLE_DOCUMENT_COUNT))
        return sample, build_key_columns(result.value for result in sample)
    return list(islice(results, 1)), columns


def _create_csv_table(
    format_: Format, info: PipelineInfo, columns: list[Column]
) -> CsvTable | None:
    """Return the table of a CSV format. `columns` are the value columns of a document's row."""
    match format_:
        case Format.csv if info.invoice_field_types:
            return InvoiceTable(info.invoice_field_types, columns)
        case Format.items if info.invoice_field_types:
            return InvoiceLineTable(info.invoice_field_types, info.invoice_line_types)
        case Format.csv:
            return DocumentTable(columns)
        case Format.fields:
            return FieldTable()
        case Format.items:
            return ItemTable(build_item_columns(info.item_labels))
    return None


def _format_lines(record: Record, table: CsvTable | None) -> str:
    return format_csv_rows(table, record) if table else format_json_line(record)
