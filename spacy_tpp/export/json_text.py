"""Serializes records as JSON, one at a time."""

import json
from collections.abc import Iterable, Iterator

from .rows import Record


def format_json_line(record: Record) -> str:
    """Return `record` as one line of JSON, with a trailing newline."""
    return json.dumps(record, ensure_ascii=False) + "\n"


def format_json_array(records: Iterable[Record]) -> Iterator[str]:
    """Yield the lines of a JSON array with one record per line."""
    # With leading commas, a record's line is complete before the next record is known.
    prefix = "["
    for record in records:
        yield prefix + format_json_line(record)
        prefix = ","
    yield "]\n" if prefix == "," else "[]\n"
