"""Join a table of line items to the table of their documents."""

from collections import defaultdict
from collections.abc import Sequence

from ...errors import ReadError
from .grid import normalize_header
from .rows import Row


def list_labels(rows: Sequence[Row]) -> list[str]:
    """Return the labels of `rows` in column order."""
    return list(dict.fromkeys(label for row in rows for label in row.cells))


def join_item_rows(
    document_rows: Sequence[Row], item_rows: Sequence[Row], list_name: str
) -> list[Row]:
    """Return `item_rows` with the names of their files, and with their labels as item labels.

    A column that both tables have is removed if it only repeats the document's value. Otherwise
    its label gets the prefix `items.`.

    Raises:
        ReadError: If `item_rows` have no file names, and no other column identifies the documents.
    """
    document_labels = {normalize_header(label): label for label in list_labels(document_rows)}
    # For each shared column of the items, the files that have each value.
    shared_columns = {
        label: _index_files(document_rows, document_labels[normalize_header(label)])
        for label in list_labels(item_rows)
        if normalize_header(label) in document_labels
    }
    new_labels = {label: label for label in list_labels(item_rows)}
    if not any(row.file for row in item_rows):
        key_label = _select_key_label(item_rows, shared_columns)
        item_rows = _assign_files(item_rows, key_label, shared_columns.pop(key_label))
        del new_labels[key_label]
    for label, files in shared_columns.items():
        cells = [(row.file, text) for row in item_rows for text in row.cells.get(label, ()) if text]
        if all(file in files.get(_normalize_key(text), ()) for file, text in cells):
            del new_labels[label]
        else:
            new_labels[label] = f"items.{label}"
    item_lists = dict.fromkeys(new_labels.values(), list_name)
    return [
        row._replace(
            cells={new_labels[old]: texts for old, texts in row.cells.items() if old in new_labels},
            item_lists={**item_lists, **row.item_lists},
        )
        for row in item_rows
    ]


def _normalize_key(text: str) -> str:
    """A spreadsheet may have turned `0042` into `42` or `42.0` in only one of the tables."""
    return text.casefold().removesuffix(".0").lstrip("0") or text


def _index_files(rows: Sequence[Row], label: str) -> dict[str, set[str]]:
    files = defaultdict(set)
    for row in rows:
        for text in filter(None, row.cells.get(label, ())):
            files[_normalize_key(text)].add(row.file)
    return dict(files)


def _get_key(row: Row, label: str) -> str:
    return next(filter(None, row.cells.get(label, ())), "")


def _select_key_label(rows: Sequence[Row], columns: dict[str, dict[str, set[str]]]) -> str:
    """Return the shared column in which the largest fraction of the values identify one file."""

    def score_label(label: str) -> tuple[float, int]:
        keys = {_normalize_key(_get_key(row, label)) for row in rows} - {""}
        match_count = sum(len(columns[label].get(key, ())) == 1 for key in keys)
        return match_count / max(len(keys), 1), match_count

    key_label = max(columns, key=score_label, default=None)
    if key_label is None or not score_label(key_label)[0]:
        raise ReadError(
            'the line items have no "file" column, and no column whose values identify one row of '
            "the documents' table, such as an invoice number."
        )
    return key_label


def _assign_files(rows: Sequence[Row], key_label: str, files: dict[str, set[str]]) -> list[Row]:
    """Set each row's file from its key. A blank key continues the previous row."""
    results, key = [], ""
    for row in rows:
        key = _get_key(row, key_label) or key
        names = sorted(files.get(_normalize_key(key), ()))
        if len(names) != 1:
            cause = f"belongs to {' and '.join(names[:3])}" if names else "belongs to no document"
            raise ReadError(
                f'row {row.number} of the line items: {key_label} {key!r} {cause}. Add a "file" '
                "column to the line items, or correct the value."
            )
        results.append(row._replace(file=names[0]))
    return results
