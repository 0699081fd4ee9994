"""Parse CSV text into a grid of cells, and find the header row of a grid."""

import csv
import io
import re
from collections.abc import Collection

from ...errors import ReadError

Grid = list[list[str]]

# In order of precedence, without case or punctuation.
_FILE_COLUMN_NAMES = (
    *("file", "filename", "filepath", "datei", "dateiname", "fichier", "archivo", "arquivo"),
    *("bestand", "path", "document", "source"),
)
_DELIMITERS = ",;\t|"
_MAX_HEADER_ROW = 50
_MAX_HEADER_CHARS = 100_000


def normalize_header(column_header: str) -> str:
    """Return a column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", column_header).casefold() or column_header


def find_file_column(column_headers: list[str]) -> int | None:
    """Return the index of the column that holds the file names, or None."""
    names = list(map(normalize_header, column_headers))
    return next((names.index(name) for name in _FILE_COLUMN_NAMES if name in names), None)


def find_header_row(grid: Grid, key_labels: Collection[str] = ()) -> int | None:
    """Return the index of the header row, or None if no row names a file column or key label.

    A title row such as `File,export.csv` also names one, so of the first two candidates the one
    with more cells is the header.
    """
    key_names = set(map(normalize_header, key_labels))
    candidates = [
        index
        for index, row in enumerate(grid[:_MAX_HEADER_ROW])
        if find_file_column(row) is not None or key_names.intersection(map(normalize_header, row))
    ]
    return max(candidates[:2], key=lambda index: sum(map(bool, grid[index])), default=None)


def parse_csv(text: str, key_labels: Collection[str] = ()) -> Grid:
    """Split `text` at the delimiter that gives the header row with the most columns.

    Returns:
        The rows, or an empty grid if no delimiter gives a header row.

    Raises:
        ReadError: If a row is not valid CSV.
    """
    first_lines = text[:_MAX_HEADER_CHARS].splitlines()[:_MAX_HEADER_ROW]

    def count_header_columns(delimiter: str) -> int:
        rows = list(csv.reader(first_lines, delimiter=delimiter, skipinitialspace=True))
        header_index = find_header_row(rows, key_labels)
        return 0 if header_index is None else len(rows[header_index])

    grid: Grid = []
    delimiter = max(_DELIMITERS, key=count_header_columns)
    if not count_header_columns(delimiter):
        return grid
    lines = io.StringIO(text, newline=None)
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            grid.append([cell.strip() for cell in row])
    except csv.Error as error:
        raise ReadError(
            f"row {len(grid) + 1} cannot be read ({error}). Look for a quotation mark that "
            "is not closed."
        ) from None
    return grid
