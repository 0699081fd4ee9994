"""Read Docling: a DoclingDocument, or the conversion result that contains one.

Docling gives boxes for paragraphs and table cells only. An item's `prov` lists its locations.
"""

import reprlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from ...document.page import MAX_WORDS, Page, Style
from ...errors import ReadError
from ...geometry.boxes import Box
from ..sources import warn_incomplete
from .fields import (
    get_field,
    get_list,
    get_number,
    get_string,
    has_field,
    make_damage_error,
    parse_number,
    unwrap_fields,
)
from .pages import make_missing_box_error, make_page
from .paragraphs import wrap_paragraph
from .status import (
    describe_error,
    make_failure_error,
    make_unfinished_error,
    warn_missing_pages,
    warn_reported_problems,
)
from .words import OcrWord, round_to_orientation

NAME = "Docling"

_ITEM_LISTS = (
    *("texts", "tables", "pictures", "key_value_items", "form_items"),
    *("field_regions", "field_items", "groups", "tracks"),
)
_CHECKBOX_SYMBOLS = {"checkbox_selected": "☑", "checkbox_unselected": "☐"}
# Watermarks and hidden text.
_SKIPPED_LAYERS = ("background", "invisible")

_PageSizes = dict[float, tuple[float, float]]


class _Paragraph(NamedTuple):
    text: str
    page_number: float = 0
    box: Box | None = None
    orientation: int = 0


def matches(result: Any) -> bool:
    if _is_document(unwrap_fields(result, "document", "jsonContent")):
        return True
    # The result of a failed conversion has no DoclingDocument.
    return all(has_field(result, name) for name in ("document", "status", "errors"))


def _is_document(node: Any) -> bool:
    return has_field(node, "schemaName") and str(get_field(node, "schemaName")) == "DoclingDocument"


def read(results: Sequence[Any]) -> Iterator[Page]:
    for result in results:
        document = _get_document(result)
        sizes = _get_page_sizes(document)
        warn_missing_pages(NAME, ((number, 0) for number in sizes))
        lines_by_page: dict[float, list[OcrWord]] = {number: [] for number in sorted(sizes)}
        texts_without_box = []
        items = _list_items(document)
        paragraphs = (
            (part, _get_style(item)) for item in items for part in _read_item(item, sizes)
        )
        for index, ((text, page_number, box, orientation), style) in enumerate(paragraphs):
            if box is None:
                texts_without_box.append(text)
            else:
                wrapped_lines = wrap_paragraph(text, box, index, orientation)
                lines_by_page[page_number] += (line._replace(style=style) for line in wrapped_lines)
        if texts_without_box and not any(lines_by_page.values()):
            raise make_missing_box_error(texts_without_box[0])
        if texts_without_box:
            warn_incomplete(
                f"{NAME} items without a box were skipped: {len(texts_without_box):,}, such as "
                f"{reprlib.repr(texts_without_box[0])}."
            )
        for number, lines in lines_by_page.items():
            yield make_page(lines, number, *sizes[number])


def _get_document(result: Any) -> Any:
    """Return the DoclingDocument in `result`, after reporting the status of the conversion."""
    status = get_string(result, "status", "success")
    problems = [describe_error(error) for error in get_list(result, "errors")]
    if status.lower() != "success":
        problems.insert(0, status)
    if status.lower() in ("pending", "started"):
        raise make_unfinished_error(status)
    if status.lower() in ("failure", "skipped"):
        raise make_failure_error(*problems)
    document = unwrap_fields(result, "document", "jsonContent")
    if not _is_document(document):
        raise ReadError('the result has no "json_content". Convert with to_formats=["json"].')
    warn_reported_problems(NAME, problems)
    return document


def _get_page_sizes(document: Any) -> _PageSizes:
    pages, sizes = get_field(document, "pages"), {}
    for page in pages.values() if isinstance(pages, Mapping) else get_list(document, "pages"):
        size = get_field(page, "size")
        sizes[get_number(page, "page_no")] = get_number(size, "width"), get_number(size, "height")
    return sizes


def _list_items(document: Any) -> Iterator[Any]:
    """Yield every item once: first the body's tree, which is in reading order, then the rest."""
    items = {f"#/{name}": get_field(document, name) for name in ("body", "furniture")}
    for name in _ITEM_LISTS:
        for index, item in enumerate(get_list(document, name)):
            items[f"#/{name}/{index}"] = item
    stack, visited = list(reversed(items)), set()
    while stack:
        if (reference := stack.pop()) in visited:
            continue
        if reference not in items:
            raise make_damage_error(f"{reprlib.repr(reference)} is referenced but not in the file")
        visited.add(reference)
        yield items[reference]
        for child in reversed(get_list(items[reference], "children")):
            stack.append(get_string(child, "cref" if has_field(child, "cref") else "$ref"))


def _read_item(item: Any, sizes: _PageSizes) -> Iterator[_Paragraph]:
    locations, label = get_list(item, "prov"), get_string(item, "label", "")
    is_unprinted_hint = label == "field_hint" and not len(locations)
    if is_unprinted_hint or get_string(item, "content_layer", "") in _SKIPPED_LAYERS:
        return
    # Only `orig` has the number of a list item, and the text of an unrecognized formula.
    text = get_string(item, "orig", "") if get_field(item, "enumerated") is True else ""
    text = text or get_string(item, "text", "") or get_string(item, "orig", "")
    if label in _CHECKBOX_SYMBOLS:
        text = f"{_CHECKBOX_SYMBOLS[label]} {text.lstrip('☐☑☒□ ')}"
    yield from _locate_text(text, locations, sizes)
    if has_field(item, "data"):
        yield from _read_table(get_field(item, "data"), locations, sizes)
    for cell in get_list(get_field(item, "graph"), "cells"):
        if not has_field(cell, "item_ref"):
            cell_locations = [get_field(cell, "prov")] if has_field(cell, "prov") else locations[:1]
            yield from _locate_text(get_string(cell, "text", ""), cell_locations, sizes)


def _get_style(item: Any) -> Style | None:
    if (formatting := get_field(item, "formatting")) is None:
        return None
    is_bold, is_struck = (get_field(formatting, name) is True for name in ("bold", "strikethrough"))
    return Style(is_bold=is_bold, is_struck=is_struck)


def _locate_text(text: str, locations: Sequence[Any], sizes: _PageSizes) -> Iterator[_Paragraph]:
    """Yield the part of `text` at each location, in proportion to the lengths of their spans."""
    if not text.strip():
        return
    if not len(locations):
        yield _Paragraph(text)
        return
    parts = [text]
    if len(locations) > 1:
        end_offsets = list(accumulate(map(_get_span_length, locations)))
        words_by_location: list[list[str]] = [[] for _ in locations]
        offset, scale = 0, end_offsets[-1] / (len(text) + 1)
        for word in text.split(maxsplit=MAX_WORDS):
            center = (offset + len(word) / 2) * scale
            words_by_location[bisect_right(end_offsets, center)].append(word)
            offset += len(word) + 1
        parts = [" ".join(words) for words in words_by_location]
    for part, location in zip(parts, locations, strict=True):
        if (page_number := get_number(location, "page_no")) not in sizes:
            raise make_damage_error(f"page {page_number:g} is referenced but not in the file")
        box = _parse_box(get_field(location, "bbox"), sizes[page_number][1])
        yield _Paragraph(part, page_number, box)


def _get_span_length(location: Any) -> float:
    offsets = [parse_number(offset, "charspan") for offset in get_list(location, "charspan")]
    return max(offsets, default=0) - min(offsets, default=0) + 1


def _read_table(table: Any, locations: Sequence[Any], sizes: _PageSizes) -> Iterator[_Paragraph]:
    degrees = get_string(table, "orientation", "rot_0").removeprefix("rot_")
    orientation = round_to_orientation(-parse_number(degrees, "orientation"))
    for cell in get_list(table, "table_cells"):
        # A cell with a reference repeats the text of the items inside it.
        if has_field(cell, "ref"):
            continue
        cell_text = get_string(cell, "text", "")
        for text, page_number, box, _ in _locate_text(cell_text, locations[:1], sizes):
            if box and has_field(cell, "bbox"):
                box = _parse_box(get_field(cell, "bbox"), sizes[page_number][1])
            elif box:
                box = _estimate_cell_box(cell, table, box)
            yield _Paragraph(text, page_number, box, orientation)


def _estimate_cell_box(cell: Any, table: Any, table_box: Box) -> Box:
    """Return the box of `cell` in a uniform grid over `table_box`."""
    x0, y0, x1, y1 = table_box
    column_width = (x1 - x0) / max(get_number(table, "num_cols"), 1)
    row_height = (y1 - y0) / max(get_number(table, "num_rows"), 1)
    return (
        x0 + column_width * get_number(cell, "start_col_offset_idx"),
        y0 + row_height * get_number(cell, "start_row_offset_idx"),
        x0 + column_width * get_number(cell, "end_col_offset_idx"),
        y0 + row_height * get_number(cell, "end_row_offset_idx"),
    )


def _parse_box(bbox: Any, page_height: float) -> Box:
    left, top, right, bottom = (get_number(bbox, side) for side in ("l", "t", "r", "b"))
    if get_string(bbox, "coord_origin", "TOPLEFT") == "BOTTOMLEFT":
        top, bottom = page_height - top, page_height - bottom
    return min(left, right), min(top, bottom), max(left, right), max(top, bottom)
