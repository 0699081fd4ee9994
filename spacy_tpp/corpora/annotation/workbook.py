"""Read the worksheets of an xlsx file as text."""

import io
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any
from zipfile import ZipFile

from ...errors import ReadError
from .grid import Grid
from .number_formats import format_cell_value


@dataclass
class Worksheet:
    """The cells of a worksheet as text. Positions are 0-based (row, column) pairs.

    Attributes:
        title: The name of the worksheet.
        grid: The text of each cell.
        fallbacks: The second text of each cell that displays another value than it stores.
        uncalculated: The name, such as `E4`, of each cell whose formula has no saved result.
    """

    title: str = ""
    grid: Grid = field(default_factory=list)
    fallbacks: dict[tuple[int, int], str] = field(default_factory=dict)
    uncalculated: dict[tuple[int, int], str] = field(default_factory=dict)


def read_worksheets(content: bytes) -> list[Worksheet]:
    """Return the worksheets of an xlsx file.

    Raises:
        ReadError: If `content` is not a valid workbook.
    """
    try:
        return list(_read_worksheets(content))
    except Exception as error:  # openpyxl propagates the errors of its zip and XML parsers.
        raise ReadError(
            f"the workbook cannot be read ({error}). Save it again as .xlsx or CSV."
        ) from None


def _read_worksheets(content: bytes) -> Iterator[Worksheet]:
    from openpyxl import load_workbook

    # openpyxl returns either the formulas or their results, so the file is opened twice.
    with (
        closing(load_workbook(io.BytesIO(content), read_only=True, data_only=True)) as results,
        closing(load_workbook(io.BytesIO(content), read_only=True)) as formulas,
    ):
        needs_recalculation = _has_recalculation_flag(content)
        for worksheet in results.worksheets:
            yield _read_cells(worksheet, formulas[worksheet.title], needs_recalculation)


def _has_recalculation_flag(content: bytes) -> bool:
    """Return whether `fullCalcOnLoad` is set. openpyxl also reports it where it is absent."""
    with ZipFile(io.BytesIO(content)) as archive:
        return any(
            re.search(rb'fullCalcOnLoad="(1|true)"', archive.read(name))
            for name in archive.namelist()
            if name.endswith("/workbook.xml")
        )


def _read_cells(results: Any, formulas: Any, needs_recalculation: bool) -> Worksheet:
    # Some programs write wrong dimensions, which would truncate the rows.
    results.reset_dimensions()
    formulas.reset_dimensions()
    worksheet = Worksheet(results.title)
    formula_cells = {}
    rows = zip(results.iter_rows(), formulas.iter_rows(), strict=True)
    for row_index, (row, formula_row) in enumerate(rows):
        worksheet.grid.append([])
        for column_index, (cell, formula) in enumerate(zip(row, formula_row, strict=True)):
            value = None if cell.data_type == "e" else cell.value
            text, fallback = format_cell_value(value, cell.number_format or "")
            worksheet.grid[-1].append(text)
            if fallback != text:
                worksheet.fallbacks[row_index, column_index] = fallback
            if formula.data_type == "f":
                formula_cells[row_index, column_index] = cell
    # XlsxWriter, which pandas uses, sets the flag and saves 0 as the result of every formula.
    has_placeholders = needs_recalculation and not any(
        cell.value for cell in formula_cells.values()
    )
    for position, cell in formula_cells.items():
        # A formula that returned an empty string has no value either, but has the type "str".
        if cell.data_type == "n" and (cell.value is None or has_placeholders):
            worksheet.uncalculated[position] = cell.coordinate
    return worksheet
