"""Read Google Document AI: a Document, the response that contains it, or a list of its shards."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from ...document.page import Page, Style
from ...errors import EmptyPageWarning, ReadError
from ..sources import warn_incomplete
from .fields import (
    get_enum_number,
    get_field,
    get_first_item,
    get_list,
    get_number,
    get_size,
    get_string,
    has_field,
    make_damage_error,
    unwrap_fields,
)
from .google_polygons import parse_bounding_poly
from .graphics import make_mark, scale_font_sizes
from .pages import make_page
from .paragraphs import wrap_paragraph
from .spans import LineIndex
from .status import find_missing_numbers, raise_for_error, warn_missing_pages
from .words import OcrWord, make_word

NAME = "Google Document AI"

_ORIENTATIONS = ("ORIENTATION_UNSPECIFIED", "PAGE_UP", "PAGE_RIGHT", "PAGE_DOWN", "PAGE_LEFT")
_PAGE_UP = _ORIENTATIONS.index("PAGE_UP")
_LEVELS_FINEST_FIRST = ("tokens", "lines", "paragraphs", "blocks")
_CHECKBOX_TYPES = ("filled_checkbox", "unfilled_checkbox")


def matches(result: Any) -> bool:
    document = unwrap_fields(result, "document")
    if has_field(document, "shardInfo", "documentLayout", "chunkedDocument"):
        return True
    if not has_field(document, "text", "mimeType"):
        return False
    if has_field(document, "mimeType") and has_field(document, "entities", "error"):
        return True
    page = get_first_item(get_field(document, "pages"))
    return has_field(page, "dimension", "layout", "tokens") and not has_field(page, "words")


def read(results: Sequence[Any]) -> Iterator[Page]:
    shards = _remove_duplicate_shards([unwrap_fields(result, "document") for result in results])
    numbers = []
    for shard in shards:
        raise_for_error(shard)
        pages = get_list(shard, "pages")
        if not len(pages):
            raise ReadError(
                "the response has fields or chunks, but no words. Use an OCR or form processor, "
                "and keep pages.tokens in the field mask."
            )
        text = _ShardText(get_string(shard, "text", ""))
        for position, page in enumerate(pages, 1):
            number = int(get_number(page, "pageNumber", 0)) or position
            numbers.append(number)
            size = get_size(get_field(page, "dimension"))
            words, marks = _read_words(page, number, text, size), _read_marks(page, size)
            yield scale_font_sizes(make_page(words, number, *size, marks=marks))
    if not _warn_missing_shards(shards):
        warn_missing_pages(NAME, ((number, 0) for number in numbers))


def _get_shard_position(shard: Any) -> tuple[int, int]:
    """Return the index of `shard` and the shard count, which is 0 for an unsharded document."""
    info = get_field(shard, "shardInfo")
    return int(get_number(info, "shardIndex", 0)), int(get_number(info, "shardCount", 0))


def _remove_duplicate_shards(shards: list[Any]) -> list[Any]:
    distinct_shards = {}
    for list_index, shard in enumerate(shards):
        shard_index, shard_count = _get_shard_position(shard)
        identity = (shard_index, shard_count, get_string(shard, "text", ""))
        distinct_shards[identity if shard_count > 1 else list_index] = shard
    return list(distinct_shards.values())


def _warn_missing_shards(shards: list[Any]) -> bool:
    """Warn about each document that lacks a shard, and return whether any does."""
    indices_by_count = defaultdict(list)
    for shard_index, shard_count in map(_get_shard_position, shards):
        indices_by_count[shard_count].append(shard_index)
    has_warned = False
    for shard_count, indices in indices_by_count.items():
        if missing := find_missing_numbers(indices, range(shard_count)):
            warn_incomplete(
                f"the {NAME} result lacks shard {missing[0]}. It holds "
                f"{shard_count - len(missing)} of the document's {shard_count} shards.",
                EmptyPageWarning,
            )
            has_warned = True
    return has_warned


class _ShardText:
    """The text of a shard. Offsets count characters from the start of the shard."""

    def __init__(self, text: str) -> None:
        self._text = text
        # Tokens barely overlap. Without this limit, a small file could expand to a huge document.
        self._remaining_length = 4 * len(text)

    def read_spans(self, spans: list[tuple[int, int]], page_number: int) -> str:
        self._remaining_length -= sum(abs(end - start) for start, end in spans)
        is_in_range = all(0 <= start <= end <= len(self._text) for start, end in spans)
        if self._remaining_length < 0 or not is_in_range:
            raise make_damage_error(
                f'the offsets on page {page_number} do not fit the document\'s "text"'
            )
        return "".join([self._text[start:end] for start, end in spans])


def _read_words(
    page: Any, page_number: int, shard_text: _ShardText, size: tuple[float, float]
) -> Iterator[OcrWord]:
    level = next((name for name in _LEVELS_FINEST_FIRST if len(get_list(page, name))), "tokens")
    lines = LineIndex(_get_spans(get_field(line, "layout")) for line in get_list(page, "lines"))
    join_offset = None
    for index, element in enumerate(get_list(page, level)):
        layout = get_field(element, "layout")
        if not (spans := _get_spans(layout)):
            continue
        start, end = spans[0][0], spans[-1][1]
        text = shard_text.read_spans(spans, page_number)
        outline = parse_bounding_poly(get_field(layout, "boundingPoly"), *size)
        is_joined = start == join_offset and not text[:1].isspace()
        word = make_word(text, outline, lines.find_line(start), is_joined, _get_style(element))
        # The text of a token includes the whitespace after it.
        join_offset = end if text[-1:].strip() else None
        if (orientation := get_enum_number(layout, "orientation", _ORIENTATIONS)) > _PAGE_UP:
            word = word._replace(orientation=(orientation - _PAGE_UP) % 4)
        if level == "tokens":
            yield word
        else:
            yield from wrap_paragraph(text, word.box, index, word.orientation)


def _get_style(token: Any) -> Style | None:
    if (info := get_field(token, "styleInfo")) is None:
        return None
    is_bold = get_field(info, "bold") is True or get_number(info, "fontWeight", 0) >= 600
    return Style(get_number(info, "fontSize", 0), is_bold, get_field(info, "strikeout") is True)


def _read_marks(page: Any, size: tuple[float, float]) -> Iterator[OcrWord]:
    """Yield the checkboxes of an OCR processor, and then those of a form parser."""
    for list_name, type_name, layout_name in (
        ("visualElements", "type", "layout"),
        ("formFields", "valueType", "fieldValue"),
    ):
        for element in get_list(page, list_name):
            if (element_type := get_string(element, type_name, "")) in _CHECKBOX_TYPES:
                polygon = get_field(get_field(element, layout_name), "boundingPoly")
                # The value of a form field has no position if it was not detected on the page.
                if outline := parse_bounding_poly(polygon, *size):
                    yield make_mark(outline, is_selected=element_type == "filled_checkbox")


def _get_spans(layout: Any) -> list[tuple[int, int]]:
    return [
        (int(get_number(segment, "startIndex", 0)), int(get_number(segment, "endIndex", 0)))
        for segment in get_list(get_field(layout, "textAnchor"), "textSegments")
    ]
