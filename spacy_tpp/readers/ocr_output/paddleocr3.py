"""Read PaddleOCR 3: the results of `predict`, their JSON files, and its server's replies."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...document.page import Page
from ...geometry.boxes import Floats
from ..sources import is_list
from .fields import (
    check_string,
    get_field,
    get_list,
    get_number,
    get_size,
    get_string,
    has_field,
    make_damage_error,
    parse_number,
    unwrap_fields,
)
from .pages import make_page
from .status import make_failure_error, warn_missing_pages
from .words import (
    OcrWord,
    Polygon,
    make_word,
    parse_polygon,
    rotate_box,
    round_to_orientation,
    split_line,
)

NAME = "PaddleOCR"

_SERVER_RESULT_LISTS = ("ocrResults", "layoutParsingResults", "tableRecResults")
# From this ratio of height to width, Paddle rotates a line's crop 90 degrees counterclockwise.
_MIN_VERTICAL_ASPECT = 1.5


def matches(result: Any) -> bool:
    page = unwrap_fields(result, "res", "prunedResult", "overallOcrRes")
    return has_field(page, "recTexts") or _is_server_reply(result)


def read(results: Sequence[Any]) -> Iterator[Page]:
    pages = [page for result in results for page in _list_pages(result)]
    numbers = [get_number(page, "pageIndex", index) + 1 for index, (page, _) in enumerate(pages)]
    page_counts = [get_number(page, "pageCount", 0) for page, _ in pages]
    warn_missing_pages(NAME, zip(numbers, page_counts, strict=True))
    for number, (page, image_info) in zip(numbers, pages, strict=True):
        preprocessing = get_field(page, "docPreprocessorRes")
        orientation = round_to_orientation(get_number(preprocessing, "angle", 0))
        size = _get_upright_size(page, image_info, orientation)
        words = _read_words(unwrap_fields(page, "overallOcrRes"))
        yield _rotate_page(make_page(words, number, *size), orientation)


def add_image_size(result: Any, width: float, height: float) -> dict[str, Any] | None:
    """Add the size of the input image to the `result` for one image. Return None for other data.

    The OCR pipeline saves no size, without which its rotation cannot be undone exactly.
    """
    pages = result if is_list(result) else [result]
    if len(pages) != 1 or not matches(pages[0]) or _is_server_reply(pages[0]):
        return None
    return {"ocrResults": pages, "dataInfo": {"width": width, "height": height}}


def _is_server_reply(result: Any) -> bool:
    has_status = has_field(result, "errorCode") and has_field(result, "errorMsg")
    return has_status or has_field(unwrap_fields(result, "result"), *_SERVER_RESULT_LISTS)


def _list_pages(result: Any) -> Iterator[tuple[Any, Any]]:
    """Yield each page's result, with the server's description of its input image or None."""
    if not _is_server_reply(result):
        yield unwrap_fields(result, "res", "prunedResult"), None
        return
    if get_number(result, "errorCode", 0):
        raise make_failure_error(get_string(result, "errorMsg", "no message"))
    body = unwrap_fields(result, "result")
    pages = [page for name in _SERVER_RESULT_LISTS for page in get_list(body, name)]
    data_info = get_field(body, "dataInfo")
    image_infos = get_list(data_info, "pages") if has_field(data_info, "pages") else [data_info]
    page_count = get_number(data_info, "numPages", 0)
    warn_missing_pages(NAME, ((index + 1, page_count) for index in range(len(pages))))
    for index, page in enumerate(pages):
        image_info = image_infos[index] if index < len(image_infos) else None
        yield unwrap_fields(page, "res", "prunedResult"), image_info


def _get_upright_size(page: Any, image_info: Any, orientation: int) -> tuple[float, float]:
    """Return the size of the rotated image that the boxes refer to, or (0, 0) if it is unknown."""
    image = get_field(get_field(page, "docPreprocessorRes"), "outputImg")
    if isinstance(image, np.ndarray) and image.ndim > 1:
        return image.shape[1], image.shape[0]
    if has_field(page, "width"):
        return get_size(page)
    width, height = get_size(image_info)
    return (height, width) if orientation % 2 else (width, height)


def _read_words(result: Any) -> Iterator[OcrWord]:
    texts = get_list(result, "recTexts")
    # `dt_polys` also has the detections below the score threshold, so it is the last choice.
    names = [name for name in ("recPolys", "recBoxes", "dtPolys") if has_field(result, name)]
    outlines = list(map(parse_polygon, get_list(result, names[0]))) if names else []
    if len(outlines) != len(texts):
        raise make_damage_error(f"there are {len(texts)} texts but {len(outlines)} boxes")
    flipped_flags = _find_flipped_lines(result, outlines)
    for index, (text, outline) in enumerate(zip(texts, outlines, strict=True)):
        check_string(text, "rec_texts")
        if outline is None:
            yield OcrWord(text, None)
        elif flipped_flags[index]:
            # Paddle's word boxes ignore the flip, so they would be mirrored.
            x0, y0, x1, y1 = outline.box
            is_vertical = y1 - y0 >= _MIN_VERTICAL_ASPECT * (x1 - x0)
            yield OcrWord(text, outline.box, index, 3 if is_vertical else 2)
        elif not outline.is_sloping and (words := _read_word_boxes(result, index, text)):
            yield from words
        else:
            yield from split_line(text, outline, index)


def _find_flipped_lines(result: Any, outlines: list[Polygon | None]) -> list[bool]:
    """Return for each recognized line whether the classifier found it upside down."""
    angles = get_list(result, "textlineOrientationAngles")
    flags = [parse_number(angle, "textline_orientation_angles") == 1 for angle in angles]
    if len(flags) == len(outlines):
        return flags
    # There is one angle per detection, and the score threshold has removed some detections.
    detections = map(parse_polygon, get_list(result, "dtPolys"))
    flags_by_box = {
        detection.box: flag for detection, flag in zip(detections, flags, strict=False) if detection
    }
    default = 2 * sum(flags) > len(flags)
    return [flags_by_box.get(outline.box, default) if outline else False for outline in outlines]


def _read_word_boxes(result: Any, line_index: int, text: str) -> list[OcrWord]:
    """Return the words of `return_word_box=True`, or [] if they do not add up to `text`."""
    fragments_by_line = get_list(result, "textWord")
    name = "textWordBoxes" if has_field(result, "textWordBoxes") else "textWordRegion"
    boxes_by_line = get_list(result, name)
    if line_index >= min(len(fragments_by_line), len(boxes_by_line)):
        return []
    fragments, boxes = fragments_by_line[line_index], boxes_by_line[line_index]
    if not (is_list(fragments) and is_list(boxes) and len(fragments) == len(boxes)):
        return []
    words, offset = [], 0
    for raw_fragment, box in zip(fragments, boxes, strict=True):
        if not (fragment := check_string(raw_fragment, "text_word").strip()):
            continue
        start = text.find(fragment, offset)
        if start < 0 or text[offset:start].strip():
            return []
        words.append(make_word(fragment, parse_polygon(box), line_index, joined=start == offset))
        offset = start + len(fragment)
    return [] if text[offset:].strip() else words


def _rotate_page(page: Page, orientation: int) -> Page:
    """Undo the counterclockwise rotation by which Paddle made the page upright."""
    if not orientation:
        return page
    x0, y0, x1, y1 = rotate_box((0, 0, page.width, page.height), orientation)

    def rotate_boxes(boxes: Floats) -> Floats:
        rotated = np.array([rotate_box(box, orientation) for box in boxes.tolist()]).reshape(-1, 4)
        return rotated - (x0, y0, x0, y0)

    return replace(
        page,
        width=x1 - x0,
        height=y1 - y0,
        boxes=rotate_boxes(page.boxes),
        char_boxes=None if page.char_boxes is None else rotate_boxes(page.char_boxes),
        orientation=(page.orientation + orientation) % 4,
    )
