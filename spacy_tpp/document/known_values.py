"""Partial supervision on a Doc that `annotate` labelled from a table of reference values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from .entities import TokenPath, read_path_group, set_path_group
from .storage import get_group_attrs

KNOWN_KEY = "tpp_known"


class KnownValues(NamedTuple):
    """A document's reference values, and the parts of its annotation that are uncertain.

    Attributes:
        values: Each label's values as they appear in the table. An empty cell has no values.
        incomplete: The labels with an empty cell or with a value that was not found. Any text
            outside the Doc's entities may have one of these labels.
        alternatives: Other occurrences of a value. Each may or may not be an entity.
        item_labels: The labels that the table gives as columns of line items.
    """

    values: Mapping[str, Sequence[str]] = {}
    incomplete: Sequence[str] = ()
    alternatives: Sequence[TokenPath] = ()
    item_labels: Sequence[str] = ()


def set_known_values(doc: Doc, known_values: KnownValues) -> None:
    """Store `known_values` in the span group `tpp_known`."""
    attrs = {
        "values": {label: list(values) for label, values in known_values.values.items()},
        "incomplete": list(known_values.incomplete),
        "item_labels": list(known_values.item_labels),
    }
    set_path_group(doc, KNOWN_KEY, attrs, known_values.alternatives)


def get_known_values(doc: Doc) -> KnownValues | None:
    """Return the Doc's reference values, or None if it was not labelled from a table."""
    if (attrs := get_group_attrs(doc, KNOWN_KEY)) is None:
        return None
    alternatives, item_labels = read_path_group(doc, KNOWN_KEY), tuple(attrs.get("item_labels", ()))
    return KnownValues(attrs["values"], attrs["incomplete"], alternatives, item_labels)


def normalize_text(text: str) -> str:
    """Return the case-folded letters and digits of `text`, by which values are compared."""
    return "".join(filter(str.isalnum, text.casefold()))


def normalize_path_text(doc: Doc, path: TokenPath) -> str:
    """Return the case-folded letters and digits of the tokens of `path`."""
    return normalize_text("".join(doc[token].text for token in path.tokens))
