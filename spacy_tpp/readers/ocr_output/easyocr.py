"""Read the results of EasyOCR's `readtext`, in each output format, and of `readtext_batched`."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from ...document.page import Page
from .fields import get_field, get_first_item, get_string, has_field
from .paragraphs import wrap_paragraph
from .text_lines import has_leading_polygon, read_line_lists
from .words import OcrWord, parse_polygon, split_line

NAME = "EasyOCR"


def matches(result: Any) -> bool:
    return _is_line(result) or _is_line(get_first_item(result))


def read(results: Sequence[Any]) -> Iterator[Page]:
    return read_line_lists(results, _is_line, _read_line)


def _convert_to_dict(entry: Any) -> Any:
    """Convert a line in the output format "standard" or "json" to the format "dict"."""
    if has_leading_polygon(entry) and isinstance(entry[1], str):
        return dict(zip(("boxes", "text", "confident"), entry, strict=False))
    if isinstance(entry, str) and entry.startswith('{"boxes"'):
        try:
            return json.loads(entry)
        except (ValueError, RecursionError):
            return None
    return entry


def _is_line(entry: Any) -> bool:
    line = _convert_to_dict(entry)
    has_required_fields = has_field(line, "boxes") and has_field(line, "text")
    return has_required_fields and not has_field(line, "words", "label")


def _read_line(entry: Any, line_index: int) -> Iterator[OcrWord]:
    line = _convert_to_dict(entry)
    text, outline = get_string(line, "text"), parse_polygon(get_field(line, "boxes"))
    # Results of `paragraph=True` have no confidence.
    if outline and not has_field(line, "confident"):
        return wrap_paragraph(text, outline.box, line_index)
    return split_line(text, outline, line_index)
