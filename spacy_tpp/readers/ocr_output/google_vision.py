"""Read Google Cloud Vision: the response for an image, a batch of images or a file."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...document.page import Page
from .fields import (
    get_enum_number,
    get_field,
    get_first_item,
    get_list,
    get_number,
    get_size,
    get_string,
    has_field,
    unwrap_fields,
)
from .google_polygons import parse_bounding_poly
from .pages import make_page
from .paragraphs import wrap_paragraph
from .status import describe_error, make_failure_error, warn_missing_pages, warn_reported_problems
from .words import OcrWord, make_word

NAME = "Google Vision"

_ANNOTATION_FIELDS = ("textAnnotations", "fullTextAnnotation")
_BREAK_TYPES = ("UNKNOWN", "SPACE", "SURE_SPACE", "EOL_SURE_SPACE", "HYPHEN", "LINE_BREAK")
# This type and the ones after it end a line.
_LINE_END = _BREAK_TYPES.index("EOL_SURE_SPACE")
_HYPHEN = _BREAK_TYPES.index("HYPHEN")
# The number of characters in the page's text that may lie between two consecutive words.
_MAX_SKIPPED_CHARACTERS = 8


def matches(result: Any) -> bool:
    if has_field(result, *_ANNOTATION_FIELDS) or _is_entry(result):
        return True
    if has_field(result, "context") and has_field(get_field(result, "context"), "pageNumber"):
        return True
    if has_field(result, "responses"):
        response = get_first_item(get_field(result, "responses"))
        names = (*_ANNOTATION_FIELDS, "responses", "error", "context")
        return isinstance(response, dict) and (not response or has_field(response, *names))
    page = get_first_item(get_field(result, "pages")) if has_field(result, "pages") else None
    block = get_first_item(get_field(page, "blocks")) if has_field(page, "blocks") else None
    return has_field(block, "paragraphs")


def _is_entry(node: Any) -> bool:
    """Return whether `node` is an item of `textAnnotations`."""
    return has_field(node, "description") and has_field(node, "boundingPoly")


def read(results: Sequence[Any]) -> Iterator[Page]:
    if _is_entry(results[0]):
        results = [{"textAnnotations": results}]
    problems: list[str] = []
    numbered_pages, has_pages = [], False
    images = [image for result in results for image in _list_images(result, problems)]
    for position, (image, page_count) in enumerate(images, 1):
        number = get_number(get_field(image, "context"), "pageNumber", 0) or position
        numbered_pages.append((number, page_count))
        if reason := describe_error(get_field(image, "error")):
            problems.append(f"page {number:g}: {reason}")
            # Any annotation that accompanies an error is still valid.
            if not any(get_field(image, name) for name in _ANNOTATION_FIELDS):
                continue
        has_pages = True
        yield from _read_image(image, number)
    if any(problems) and not has_pages:
        raise make_failure_error(*problems)
    warn_reported_problems(NAME, problems)
    warn_missing_pages(NAME, numbered_pages, starts_at_one=True)


def _list_images(result: Any, problems: list[str]) -> Iterator[tuple[Any, float]]:
    """Yield each image's response with its file's page count. Add files' errors to `problems`."""
    # A batch of files nests "responses" twice.
    for file in _list_responses(result, problems):
        page_count = get_number(file, "totalPages", 0) or get_number(result, "totalPages", 0)
        for image in _list_responses(file, problems):
            yield image, page_count


def _list_responses(node: Any, problems: list[str]) -> Sequence[Any]:
    if not has_field(node, "responses"):
        return [node]
    problems.append(describe_error(get_field(node, "error")))
    return get_list(node, "responses")


def _read_image(image: Any, number: float) -> Iterator[Page]:
    annotation = unwrap_fields(image, "fullTextAnnotation")
    pages = get_list(annotation, "pages")
    for offset, page in enumerate(pages if len(pages) else [None]):
        size = get_size(page)
        words = list(_read_words(page, size))
        if len(pages) < 2 and not any(word.text for word in words):
            entries = get_list(image, "textAnnotations")
            words = _read_entries(entries, get_string(annotation, "text", ""), size)
        yield make_page(words, number + offset, *size)


def _read_words(page: Any, size: tuple[float, float]) -> Iterator[OcrWord]:
    line = 0
    for block in get_list(page, "blocks"):
        for paragraph in get_list(block, "paragraphs"):
            line, is_joined = line + 1, False
            for word in get_list(paragraph, "words"):
                symbols = get_list(word, "symbols")
                text = "".join([get_string(symbol, "text", "") for symbol in symbols])
                break_before = _get_break_type(get_first_item(symbols), is_prefix=True)
                break_after = _get_break_type(get_first_item(symbols[-1:])) or _get_break_type(word)
                if break_before >= _LINE_END:
                    line += 1
                if break_after == _HYPHEN and not text.endswith("-"):
                    text += "-"
                outline = parse_bounding_poly(get_field(word, "boundingBox"), *size)
                yield make_word(text, outline, line, is_joined and not break_before)
                if break_after >= _LINE_END:
                    line += 1
                is_joined = not break_after


def _get_break_type(node: Any, is_prefix: bool = False) -> int:
    """Return the index in `_BREAK_TYPES` of the break after `node` (or before it), or 0."""
    detected_break = get_field(get_field(node, "property"), "detectedBreak")
    if detected_break is None or (get_field(detected_break, "isPrefix") is True) != is_prefix:
        return 0
    return get_enum_number(detected_break, "type", _BREAK_TYPES)


def _read_entries(
    entries: Sequence[Any], page_text: str, size: tuple[float, float]
) -> list[OcrWord]:
    """Read the flat list `textAnnotations`, whose first entry is normally the entire page."""
    words = []
    for entry in entries:
        outline = parse_bounding_poly(get_field(entry, "boundingPoly"), *size)
        words.append(make_word(get_string(entry, "description", ""), outline, None))
    if len(words) == 1:
        return list(wrap_paragraph(words[0].text, words[0].box, 0))
    if words and _has_page_entry(words, page_text):
        page_text = words.pop(0).text
    words = [word for word in words if word.text.strip()]
    return _align_words(words, page_text) or words


def _has_page_entry(words: list[OcrWord], page_text: str) -> bool:
    first, second = words[0].text.strip(), words[1].text.strip()
    if first == page_text.strip() or len(first.split(maxsplit=1)) > 1:
        return True
    return not page_text and first.startswith(second)


def _align_words(words: list[OcrWord], text: str) -> list[OcrWord] | None:
    """Copy spaces, line breaks and skipped characters from `text`. Return None on a mismatch."""
    aligned: list[OcrWord] = []
    offset = line = 0
    for word in words:
        start = text.find(word.text, offset, offset + len(word.text) + _MAX_SKIPPED_CHARACTERS)
        if start < 0:
            # The page's text may end before the words do.
            return None if text[offset:].strip() else aligned + words[len(aligned) :]
        gap = text[offset:start]
        last_space = max(gap.rfind(" "), gap.rfind("\n"))
        # Skipped characters belong to the previous word, unless they follow a space.
        boundary = last_space + 1 if last_space >= 0 or not aligned else len(gap)
        if aligned:
            aligned[-1] = aligned[-1]._replace(text=aligned[-1].text + gap[:boundary].rstrip())
        if "\n" in gap:
            line += 1
        is_joined = not any(map(str.isspace, gap))
        aligned.append(word._replace(text=gap[boundary:] + word.text, line=line, joined=is_joined))
        offset = start + len(word.text)
    return aligned
