"""Import the rows of a LayoutLM data set, with `words`, `bboxes` and `ner_tags`."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.builder import make_doc
from ...document.tags import set_tags
from ...errors import ReadError
from ...readers.formats import parse_json
from ...readers.sources import MAX_TEXT_MB, get_source_name
from ...readers.words import read_words_object
from .log import ImportLog

_PARQUET_SIGNATURE = b"PAR1"
# The columns that are read. Others, such as a page image, can be far larger.
_COLUMNS = ("tokens", "words", "bboxes", "boxes", "lines", "width", "height", "ner_tags")
_ALIASES = {"tokens": "words", "boxes": "bboxes"}


def is_row_file(path: Path) -> bool:
    """Return whether `path` is Parquet, or JSON Lines whose first row has `ner_tags`."""
    # A pipe cannot be read twice.
    if not os.path.isfile(path):
        return False
    if path.suffix.lower() in (".parquet", ".jsonl", ".ndjson"):
        return True
    # `Dataset.to_json` writes JSON Lines under any suffix.
    with suppress(OSError, ReadError), path.open("rb") as file:
        line = file.readline(MAX_TEXT_MB * 1_000_000)
        return b'"ner_tags"' in line and isinstance(parse_json(line), dict)
    return False


def is_row_list(value: Any) -> bool:
    """Return whether the parsed JSON `value` is a list of rows."""
    match value:
        case [{"ner_tags": _}, *_]:
            return True
    return False


def import_file(
    path: Path, vocab: Vocab, log: ImportLog, tag_names: Sequence[str]
) -> Iterator[Doc]:
    """Yield a labelled Doc for each row. Class ids index `tag_names`, or else the file's names."""
    try:
        with path.open("rb") as file:
            rows: Iterator[Any] = file
            if file.peek().startswith(_PARQUET_SIGNATURE):
                rows, stored_names = _read_parquet(file)
                tag_names = tag_names or stored_names
            yield from import_rows(rows, get_source_name(path), vocab, log, tag_names)
    except ReadError:
        raise
    except (OSError, ValueError) as error:
        raise ReadError(f"the file cannot be read: {error}") from None


def import_rows(
    rows: Iterable[Any], source: str, vocab: Vocab, log: ImportLog, tag_names: Sequence[str]
) -> Iterator[Doc]:
    """Yield a labelled Doc for each row, which is a dictionary or a line of JSON."""
    for number, value in enumerate(rows, 1):
        if isinstance(value, bytes) and value.isspace():
            continue
        row, name = None, f"{source}:{number}"
        with log.capture_errors(name):
            row = _parse_row(value)
        if row is None:
            continue
        if not tag_names and any(type(tag) is int for tag in row["ner_tags"]):
            raise ReadError(
                "its ner_tags are class ids. Give their names in order, as in "
                "--tag-names O,B-HEADER,I-HEADER."
            )
        with log.capture_errors(name):
            doc = make_doc(read_words_object(row) or [], vocab, source=name)
            set_tags(doc, [_get_tag_name(tag, tag_names) for tag in row["ner_tags"]])
            yield doc


def _read_parquet(file: Any) -> tuple[Iterator[Any], list[str]]:
    """Return the rows, and the class names that the `datasets` library stores with them."""
    from pyarrow.parquet import ParquetFile

    parquet_file = ParquetFile(file)
    schema = parquet_file.schema_arrow
    columns = [name for name in schema.names if name in _COLUMNS]
    batches = parquet_file.iter_batches(batch_size=64, columns=columns)
    rows = (row for batch in batches for row in batch.to_pylist())
    match json.loads((schema.metadata or {}).get(b"huggingface", "{}")):
        case {"info": {"features": {"ner_tags": {"feature": {"names": [*names]}}}}}:
            return rows, names
        case {"info": {"features": {"ner_tags": [{"names": [*names]}]}}}:
            return rows, names
    return rows, []


def _parse_row(value: Any) -> dict[str, Any]:
    row = parse_json(value) if isinstance(value, bytes) else value
    if isinstance(row, dict):
        row = {_ALIASES.get(key, key): row[key] for key in _COLUMNS if row.get(key) is not None}
        if all(isinstance(row.get(key), list) for key in ("words", "bboxes", "ner_tags")):
            return row
    raise ReadError('a row must have the lists "words" (or "tokens"), "bboxes" and "ner_tags".')


def _get_tag_name(tag: Any, tag_names: Sequence[str]) -> Any:
    if type(tag) is not int:
        return tag
    if not 0 <= tag < len(tag_names):
        raise ReadError(f"the class id {tag} is not one of the {len(tag_names)} tag names.")
    return tag_names[tag]
