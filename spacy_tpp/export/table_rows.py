"""Describes the `tables` of a record for the terminal, spreadsheets and the viewer."""

from collections.abc import Iterator

from .rows import Record, Row, describe_pages, flatten_record

_FORM_LABELS = ("question", "answer", "header")
_PROBLEM_DESCRIPTIONS = {
    "balance": "the balance does not follow",
    "product": "not quantity times unit price",
    "total": "not the sum of the rows",
    "unparsed_amount": "not readable as an amount",
    "unassigned_text": "text outside the cells",
}
_VERIFICATION_STATES = {True: "verified", False: "not verified", None: "no sum to check"}


def get_record_tables(record: Record) -> list[Record]:
    """Return the record's tables. A record from release 0.1.0 has no such key."""
    return record.get("tables") or []


def build_grid(table: Record) -> list[list[Record | None]]:
    """Return the cell that starts at each position, or None.

    A span that would cover another cell is reduced to 1, so that no text is hidden.
    """
    grid: list[list[Record | None]] = [
        [None] * len(table["column_roles"]) for _ in table["row_roles"]
    ]
    occupied = {(cell["row"], cell["column"]) for cell in table["cells"]}
    for cell in table["cells"]:
        _, *covered = list_positions(cell)
        is_free = occupied.isdisjoint(covered)
        if is_free:
            occupied.update(covered)
        spans = {} if is_free else {"row_span": 1, "column_span": 1}
        grid[cell["row"]][cell["column"]] = {**cell, **spans}
    return grid


def list_positions(cell: Record) -> list[tuple[int, int]]:
    """Return the row and column of each position that `cell` covers, from its first."""
    return [
        (row, column)
        for row in range(cell["row"], cell["row"] + cell["row_span"])
        for column in range(cell["column"], cell["column"] + cell["column_span"])
    ]


def describe_table(table: Record, number: int) -> str:
    """Return a caption such as `Table 2: Money in (pages 1-2, verified)`."""
    title = f": {table['title']}" if table["title"] else ""
    pages = describe_pages(table["pages"])
    return f"Table {number}{title} ({pages}, {_VERIFICATION_STATES[table['verified']]})"


def describe_problems(table: Record) -> Iterator[str]:
    """Yield each reason to review `table`. Rows count from 1, as in its worksheet."""
    for problem in table["review"]:
        row = "" if problem["row"] is None else f", row {problem['row'] + 1}"
        description = _PROBLEM_DESCRIPTIONS.get(problem["reason"], problem["reason"])
        yield f"page {problem['page']}{row}: {description}: {problem['text']}"


def find_cell_entities(record: Record) -> set[int]:
    """Return the ids of the entities that mean nothing outside their table.

    These are not the totals, the pairs of a list of keys and values, or those of a table with one
    row under its header, which are also fields of the document.
    """
    item_ids = {cell["value_id"] for item in record["items"] for cell in item["cells"].values()}
    cell_ids, key_ids = set(), set()
    for table in get_record_tables(record):
        roles, header_row_count = table["row_roles"], table["header_row_count"]
        has_several_rows = len(roles) > header_row_count + 1
        for cell in (*table["cells"], *table["repeated_headers"]):
            cell_ids.update(cell["entities"])
            is_header = cell["row"] < header_row_count
            if not (has_several_rows and (is_header or roles[cell["row"]] == "carry")):
                key_ids.update(cell["entities"])
    field_ids = set()
    for field in record["fields"]:
        key_id, value_id = field["key_id"], field["value_id"]
        has_own_key = key_id in key_ids or (key_id is not None and key_id not in cell_ids)
        if has_own_key and value_id is not None and value_id not in item_ids:
            field_ids.add(value_id)
    return cell_ids - field_ids - _find_labelled_entities(record)


def has_labelled_items(record: Record) -> bool:
    """Return whether the record's items come from entity labels, and so repeat no table."""
    labelled_ids = _find_labelled_entities(record)
    return not get_record_tables(record) or any(
        cell["value_id"] in labelled_ids
        for item in record["items"]
        for cell in item["cells"].values()
    )


def _find_labelled_entities(record: Record) -> set[int]:
    """Return the ids of the entities whose label names their meaning, unlike those of `forms`."""
    return {entity["id"] for entity in record["entities"] if entity["label"] not in _FORM_LABELS}


def flatten_outside_tables(record: Record) -> list[Row]:
    """Return the rows of `flatten_record` that a list of the record's tables does not replace."""
    cell_ids = find_cell_entities(record)
    return [row for row in flatten_record(record) if row.entity_ids[-1] not in cell_ids]
