"""Read Azure Document Intelligence v2 to v4, from the REST API or an SDK."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...document.page import Page, Style
from .fields import (
    get_field,
    get_first_field,
    get_first_item,
    get_list,
    get_number,
    get_size,
    get_string,
    has_field,
    unwrap_fields,
)
from .graphics import make_mark
from .pages import make_page
from .spans import LineIndex
from .status import (
    describe_error,
    make_failure_error,
    make_unfinished_error,
    raise_for_error,
    warn_missing_pages,
    warn_reported_problems,
)
from .words import OcrWord, Polygon, make_word, parse_polygon, split_line

NAME = "Azure Document Intelligence"

_V2_PAGE_LISTS = ("readResults", "recognitionResults")


def matches(result: Any) -> bool:
    if has_field(result, "analyzeResult", *_V2_PAGE_LISTS) or _is_page(result):
        return True
    if has_field(result, "status") and has_field(result, "createdDateTime"):
        return True
    return has_field(result, "pages") and (
        has_field(result, "modelId") or _is_page(get_first_item(get_field(result, "pages")))
    )


def _is_page(node: Any) -> bool:
    return has_field(node, "pageNumber") and has_field(node, "unit", "spans")


def read(results: Sequence[Any]) -> Iterator[Page]:
    numbers = []
    for result in results:
        pages, bold_spans = _list_pages(result), _index_bold_spans(result)
        for position, page in enumerate(pages, 1):
            numbers.append(get_number(page, "pageNumber", get_number(page, "page", position)))
            has_words = len(get_list(page, "words"))
            words = _read_words(page, bold_spans) if has_words else _read_lines(page)
            marks = map(_read_mark, get_list(page, "selectionMarks"))
            yield make_page(words, numbers[-1], *get_size(page), marks=marks)
    warn_missing_pages(NAME, ((number, 0) for number in numbers))


def _list_pages(response: Any) -> Sequence[Any]:
    """Return the pages of `response`, after reporting its status, errors and warnings."""
    if _is_page(response):
        return [response]
    status = get_string(response, "status", "")
    status_key = status.lower().replace("_", "")
    if status_key in ("notstarted", "running"):
        raise make_unfinished_error(status)
    raise_for_error(response)
    result = unwrap_fields(response, "analyzeResult")
    page_lists = (name for name in (*_V2_PAGE_LISTS, "pages") if has_field(result, name))
    pages = get_list(result, next(page_lists, "pages"))
    problems = [
        describe_error(problem)
        for node in (response, result)
        for name in ("errors", "warnings")
        for problem in get_list(node, name)
    ]
    if status_key not in ("", "succeeded", "completed"):
        problems.insert(0, status)
    if status_key in ("failed", "canceled") or (any(problems) and not len(pages)):
        raise make_failure_error(*problems)
    warn_reported_problems(NAME, problems)
    return pages


def _index_bold_spans(response: Any) -> LineIndex:
    return LineIndex(
        map(_parse_span, get_list(style, "spans"))
        for style in get_list(unwrap_fields(response, "analyzeResult"), "styles")
        if get_string(style, "fontWeight", "") == "bold"
    )


def _read_mark(mark: Any) -> OcrWord:
    return make_mark(_get_outline(mark), is_selected=get_string(mark, "state") == "selected")


def _read_words(page: Any, bold_spans: LineIndex) -> Iterator[OcrWord]:
    """Read a page of v3 or later, whose words and lines are separate lists of text spans."""
    lines = LineIndex(map(_parse_span, get_list(line, "spans")) for line in get_list(page, "lines"))
    previous_end = None
    for word in get_list(page, "words"):
        line, is_joined, style = None, False, None
        if (span := get_field(word, "span")) is not None:
            start, end = _parse_span(span)
            line, is_joined = lines.find_line(start), previous_end == start < end
            previous_end = end
            style = None if bold_spans.find_line(start) is None else Style(is_bold=True)
        yield make_word(_get_text(word), _get_outline(word), line, is_joined, style)


def _read_lines(page: Any) -> Iterator[OcrWord]:
    """Read a page of v2, whose words are nested in their lines."""
    for index, line in enumerate(get_list(page, "lines")):
        if len(words := get_list(line, "words")):
            yield from (make_word(_get_text(word), _get_outline(word), index) for word in words)
        else:
            yield from split_line(_get_text(line), _get_outline(line), index)


def _parse_span(span: Any) -> tuple[int, int]:
    start = int(get_number(span, "offset", 0))
    return start, start + int(get_number(span, "length", 0))


def _get_text(node: Any) -> str:
    return get_string(node, "text" if has_field(node, "text") else "content")


def _get_outline(node: Any) -> Polygon | None:
    return parse_polygon(get_first_field(node, "polygon", "boundingBox", "boundingPolygon"))
