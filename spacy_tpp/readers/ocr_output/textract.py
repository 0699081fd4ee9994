"""Read Amazon Textract: one response, or the list of a job's paginated responses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...document.page import Page
from ...errors import ReadError, format_page_numbers
from ..sources import warn_incomplete
from .fields import (
    get_field,
    get_first_item,
    get_list,
    get_number,
    get_string,
    has_field,
    parse_number,
)
from .graphics import make_mark
from .pages import make_page
from .status import (
    make_failure_error,
    make_unfinished_error,
    warn_missing_pages,
    warn_reported_problems,
)
from .words import OcrWord, Polygon, make_word, parse_polygon, split_line

NAME = "Amazon Textract"

_DOCUMENT_LISTS = ("ExpenseDocuments", "IdentityDocuments")
_PAGINATION_ADVICE = "Follow NextToken to the end, and give the list of all the responses."


@dataclass
class _PageBlocks:
    """The blocks of one page.

    Attributes:
        page_count: The page count of the document, or 0 for blocks without their response.
        child_ids: The children of the PAGE block, or None if that block is absent.
        block_ids: The ids of all blocks on the page, of any type.
        words: The WORD blocks by id.
        marks: The SELECTION_ELEMENT blocks.
    """

    number: float
    page_count: float
    child_ids: list[str] | None = None
    block_ids: set[str] = field(default_factory=set)
    lines: list[Any] = field(default_factory=list)
    words: dict[object, Any] = field(default_factory=dict)
    marks: list[Any] = field(default_factory=list)

    def has_missing_lines(self) -> bool:
        """Return whether LINE blocks may be missing. Every complete response has a PAGE block."""
        if self.child_ids is None:
            return self.page_count > 0
        return not self.block_ids.issuperset(self.child_ids)

    def has_missing_words(self) -> bool:
        return not all(self.block_ids.issuperset(_get_child_ids(line)) for line in self.lines)


def matches(result: Any) -> bool:
    # Google Vision also has "blocks" with a "blockType", but without an id.
    if has_field(result, "Blocks") and (
        "Blocks" in result or _is_block(get_first_item(get_field(result, "Blocks")))
    ):
        return True
    return _is_block(result) or has_field(result, "DocumentMetadata", "JobStatus", *_DOCUMENT_LISTS)


def _is_block(node: Any) -> bool:
    return has_field(node, "BlockType") and has_field(node, "Id")


def read(results: Sequence[Any]) -> Iterator[Page]:
    problems = [problem for result in results for problem in _check_status(result)]
    pages = _group_by_page(results)
    # Merged responses often keep a stale token, so it only counts if blocks are missing.
    if get_string(results[-1], "NextToken", "") and not (pages and _is_final_page(pages[-1])):
        raise ReadError(f"this is one part of a longer result. {_PAGINATION_ADVICE}")
    if problems and not pages:
        raise make_failure_error(*problems)
    if not pages and any(has_field(result, *_DOCUMENT_LISTS) for result in results):
        raise ReadError(
            "the response has fields, but no words. Use DetectDocumentText or AnalyzeDocument."
        )
    warn_reported_problems(NAME, problems)
    warn_missing_pages(NAME, ((page.number, page.page_count) for page in pages))
    if numbers := {int(page.number) for page in pages if page.has_missing_lines()}:
        warn_incomplete(
            f"the {NAME} result lacks the PAGE block or child blocks of "
            f"{format_page_numbers(numbers)}, so text may be missing. {_PAGINATION_ADVICE}"
        )
    for page in pages:
        yield make_page(
            _read_words(page), page.number, relative=True, marks=map(_read_mark, page.marks)
        )


def _is_final_page(page: _PageBlocks) -> bool:
    """Return whether `page` is complete and the last page of its document."""
    is_complete = not page.has_missing_lines() and not page.has_missing_words()
    return is_complete and page.number >= page.page_count


def _check_status(response: Any) -> list[str]:
    """Raise for a failed or unfinished job. Return the problems that any other job reports."""
    status = get_string(response, "JobStatus", "")
    message = get_string(response, "StatusMessage", "")
    if status == "IN_PROGRESS":
        raise make_unfinished_error(status)
    if status == "FAILED":
        raise make_failure_error(message or status)
    problems = [status, message] if status == "PARTIAL_SUCCESS" else []
    for warning in get_list(response, "Warnings"):
        code = get_string(warning, "ErrorCode", "error")
        numbers = [int(parse_number(number, "Pages")) for number in get_list(warning, "Pages")]
        problems.append(f"{code} on {format_page_numbers(numbers)}" if numbers else code)
    return problems


def _list_blocks(response: Any) -> Iterator[Any]:
    if has_field(response, "BlockType"):
        yield response
    if len(blocks := get_list(response, "Blocks")):
        yield from blocks
        return
    # Two receipts on one page both contain the blocks of that page.
    seen_ids: set[str] = set()
    for name in _DOCUMENT_LISTS:
        for document in get_list(response, name):
            blocks = get_list(document, "Blocks")
            yield from (block for block in blocks if get_string(block, "Id") not in seen_ids)
            seen_ids.update(get_string(block, "Id") for block in blocks)


def _group_by_page(responses: Sequence[Any]) -> list[_PageBlocks]:
    pages: list[_PageBlocks] = []
    latest_by_number: dict[float, _PageBlocks] = {}
    for response in responses:
        page_count = get_number(get_field(response, "DocumentMetadata"), "Pages", 0)
        for block in _list_blocks(response):
            block_type, block_id = get_string(block, "BlockType"), get_string(block, "Id", "")
            number = get_number(block, "Page", 0)
            page = latest_by_number.get(number) if number or not pages else pages[-1]
            if page is None and block_type not in ("PAGE", "LINE", "WORD", "SELECTION_ELEMENT"):
                continue
            # Responses for single images all have the page number 1, or none.
            if page is None or (block_type == "PAGE" and page.child_ids is not None):
                page = latest_by_number[number] = _PageBlocks(number or len(pages) + 1, page_count)
                pages.append(page)
            page.block_ids.add(block_id)
            if block_type == "PAGE":
                page.child_ids = _get_child_ids(block)
            elif block_type == "LINE":
                page.lines.append(block)
            elif block_type == "SELECTION_ELEMENT":
                page.marks.append(block)
            elif block_type == "WORD":
                # A word with a duplicate id is kept under an integer key.
                page.words[len(page.words) if block_id in page.words else block_id] = block
    return pages


def _get_child_ids(block: Any) -> list[str]:
    return [
        str(child_id)
        for relationship in get_list(block, "Relationships")
        if get_string(relationship, "Type", "") == "CHILD"
        for child_id in get_list(relationship, "Ids")
    ]


def _read_words(page: _PageBlocks) -> Iterator[OcrWord]:
    remaining_words = dict(page.words)
    for index, line in enumerate(page.lines):
        words = [remaining_words.pop(child_id, None) for child_id in _get_child_ids(line)]
        if not words and page.words:
            continue  # The line does not list its words, so they are read below without a line.
        if words and None not in words:
            yield from (_read_word(word, index) for word in words)
        else:
            yield from split_line(get_string(line, "Text"), _get_outline(line), index)
    yield from (_read_word(word, None) for word in remaining_words.values())


def _read_word(block: Any, line: int | None) -> OcrWord:
    return make_word(get_string(block, "Text"), _get_outline(block), line)


def _read_mark(block: Any) -> OcrWord:
    is_selected = get_string(block, "SelectionStatus") == "SELECTED"
    return make_mark(_get_outline(block), is_selected=is_selected)


def _get_outline(block: Any) -> Polygon | None:
    geometry = get_field(block, "Geometry")
    if outline := parse_polygon(get_field(geometry, "Polygon")):
        return outline
    if (box := get_field(geometry, "BoundingBox")) is None:
        return None
    left, top = get_number(box, "Left"), get_number(box, "Top")
    return Polygon([left, left + get_number(box, "Width")], [top, top + get_number(box, "Height")])
