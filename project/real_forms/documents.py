"""Load the model-labelled documents in `labels/`, and split them into dev and test."""

from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import srsly

from .matching import Pair, Reference, Variants, make_blank_variants

LABELS = Path(__file__).parent / "labels"


class Split(StrEnum):
    DEV = "dev"
    TEST = "test"
    ALL = "all"


class Document(NamedTuple):
    """A labelled document. `files` holds its formats, as paths in the samples directory."""

    type: str
    files: list[str]
    pages: list[int]
    reference: Reference


def load_documents(split: str = Split.ALL) -> list[Document]:
    """Return a split. Sorted by type and file name, documents alternate between dev and test."""
    documents = [_read_document(file) for file in LABELS.glob("*.json")]
    documents.sort(key=lambda document: (document.type, document.files))
    splits = {Split.DEV: documents[::2], Split.TEST: documents[1::2], Split.ALL: documents}
    return splits[Split(split)]


def _read_document(file: Path) -> Document:
    labels = srsly.read_json(file)
    reference = Reference(
        pairs=[_parse_variants(*entry) for entry in labels["pairs"]],
        cells=[cell for table in labels["tables"] for cell in _parse_cells(table)],
        blanks=[make_blank_variants(*entry) for entry in labels["blanks"]],
        optional=[_parse_variants(*entry) for entry in labels["optional"]],
    )
    return Document(labels["type"], labels["files"], labels["pages"], reference)


def _parse_variants(page: int, *variants: list[str]) -> Variants:
    return tuple(Pair(page, key, value) for key, value in variants)


def _parse_cells(table: dict[str, Any]) -> Iterator[Variants]:
    for row in table["rows"]:
        for column_header, cell in zip(table["header"], row, strict=True):
            if cell:
                values = [cell] if isinstance(cell, str) else cell
                yield tuple(Pair(table["page"], column_header, value) for value in values)
