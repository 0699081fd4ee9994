"""Read and write words JSON, and read the same words and boxes from Python objects."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..document.page import Page, Style, Word, check_word_limit
from ..document.storage import get_layout
from ..document.text import get_trailing_spaces, get_words
from ..errors import ReadError
from ..geometry.boxes import Floats, Ints, compute_sizes, sort_corners
from .sources import is_list

VERSION = 1
# The optional keys of a word, in the order of the fields of `Style`.
_STYLE_KEYS = ("font_size", "bold", "struck", "turn")
# The optional keys of a page that are also attributes of `Page` and `Layout`.
_GRAPHICS_KEYS = ("ruling_lines", "fills")
_MAX_MAGNITUDE = 1e30
_NUMBER_TYPES = (int, float, np.integer, np.floating)


def is_words_json(value: Any) -> bool:
    """Return whether the first word of `value` has a form that only words JSON uses."""
    pages = _get_page_list(value)
    for page in () if pages is None else pages:
        if _is_page(page) and is_list(page["words"]) and len(page["words"]):
            return _get_boxes_key(page) is not None or _is_word(page["words"][0])
    return False


def read_words_object(value: Any) -> list[Page] | None:
    """Read a document, a page, a list of pages or a list of words. Return None for other data."""
    page_list = _get_page_list(value)
    has_pages = page_list is not None and any(map(_is_page, page_list))
    # A later version may have another structure, so its number is checked even without pages.
    if isinstance(value, Mapping) and (has_pages or "pages" in value):
        _check_version(value.get("version"), must_be_valid=has_pages)
    if page_list is None or (len(page_list) and not has_pages):
        return None
    pages: dict[int, Page] = {}
    for position, record in enumerate(page_list, 1):
        page = _parse_page(record, position)
        if page.number in pages:
            raise ReadError(f'two pages have the "number" {page.number}. Give each its own.')
        pages[page.number] = page
    return list(pages.values())


def to_words_json(doc: Doc, order: Sequence[int] | Ints | None = None) -> dict[str, Any]:
    """Convert a Doc to words JSON, which reads back to the same words, styles and pages.

    Args:
        doc: A Doc from `spacy_tpp.read`.
        order: The token indices in the order to write. The default is the order of `doc`.

    Returns:
        A dict for `json.dumps`. It has no character boxes.
    """
    layout = get_layout(doc)
    pages: list[dict[str, Any]] = []
    for page in layout.pages:
        record = {"number": page.number, "width": page.width, "height": page.height}
        if page.orientation % 4:
            record["turn"] = page.orientation % 4
        pages.append({**record, "words": []})
    words = get_words(doc, order)
    boxes = to_short_floats(np.array([word.box for word in words]))
    tokens = np.arange(len(doc)) if order is None else np.asarray(order, int)
    last_tokens = tokens[get_trailing_spaces(doc, tokens)]
    styles = np.zeros((len(words), 4)) if layout.styles is None else layout.styles[last_tokens]
    for word, box, style in zip(words, boxes, to_short_floats(styles), strict=True):
        fields: dict[str, Any] = {"text": word.text, "box": box, "line": word.line}
        pages[word.page_index]["words"].append(fields | _format_style(*style))
    for key in _GRAPHICS_KEYS:
        for page_index, *box in to_short_floats(getattr(layout, key)):
            pages[int(page_index)].setdefault(key, []).append(box)
    return {"version": VERSION, "pages": pages}


def to_short_floats(array: Floats) -> list[Any]:
    """Return `array` as nested lists, with the fewest digits that identify each float32."""
    return array.astype(np.float32).astype(str).astype(float).tolist()


def _format_style(font_size: float, bold: float, struck: float, turn: float) -> dict[str, Any]:
    values = font_size, bool(bold), bool(struck), int(turn)
    return {key: value for key, value in zip(_STYLE_KEYS, values, strict=True) if value}


def _get_page_list(value: Any) -> Any:
    """Return the unparsed pages of `value`, or None if it has no list of pages or words."""
    if isinstance(value, Mapping):
        value = [value] if "words" in value else value.get("pages")
    elif is_list(value) and len(value) and not _is_page(value[0]):
        has_text = isinstance(value[0], Mapping) and "text" in value[0]
        value = [{"words": value}] if has_text or _is_word(value[0]) else None
    return value if is_list(value) else None


def _check_version(value: Any, *, must_be_valid: bool) -> None:
    version = _parse_integer(value, default=VERSION)
    if version and version > VERSION:
        raise ReadError(
            f"this words JSON was saved in format version {version}, and this release of "
            f"spacy-tpp reads up to version {VERSION}. Upgrade spacy-tpp."
        )
    if must_be_valid and not version:
        raise ReadError(f'"version" must be a positive integer, not {reprlib.repr(value)}.')


def _parse_integer(value: Any, *, default: int) -> int | None:
    """Return `value` as a non-negative integer, `default` for null, and None if it is invalid."""
    if value is None:
        return default
    if isinstance(value, str) and value.isdecimal() and len(value) < 10:
        return int(value)
    is_number = isinstance(value, _NUMBER_TYPES)
    return int(value) if is_number and 0 <= value < 2**31 and value % 1 == 0 else None


def _is_word(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "text" in value and "box" in value
    return is_list(value) and 2 <= len(value) <= 4 and isinstance(value[0], str)


def _is_page(value: Any) -> bool:
    return isinstance(value, Mapping) and "words" in value


def _get_boxes_key(page: Mapping) -> str | None:
    """Return the key of the boxes if `page` has parallel lists. LayoutLM data sets use "bboxes"."""
    return next((key for key in ("boxes", "bboxes") if key in page), None)


def _parse_page(record: Any, position: int) -> Page:
    if not _is_page(record):
        raise ReadError(
            f'page {position} must be an object with "words", not {reprlib.repr(record)}.'
        )
    if not (number := _parse_integer(record.get("number"), default=position)):
        raise ReadError(
            f'page {position}: "number" must be a positive integer, not '
            f"{reprlib.repr(record['number'])}."
        )
    orientation = _parse_turn(record, f"page {number}")
    width, height = record.get("width"), record.get("height")
    words = _parse_words(record, number)
    page = Page.from_words(
        words, width=width, height=height, number=number, orientation=orientation
    )
    ruling_lines, fills = (_parse_graphics(record, key, number) for key in _GRAPHICS_KEYS)
    if len(indices := np.flatnonzero(compute_sizes(ruling_lines).all(1))):
        raise ReadError(
            f'page {number}: item {indices[0] + 1} of "ruling_lines" must be horizontal '
            f"(y0 = y1) or vertical (x0 = x1), not {ruling_lines[indices[0]].tolist()}."
        )
    return replace(page, ruling_lines=ruling_lines, fills=fills)


def _parse_turn(record: Mapping, location: str) -> int:
    turn = _parse_integer(record.get("turn"), default=0)
    if turn is None or turn > 3:
        raise ReadError(
            f'{location}: "turn" must be 0, 1, 2 or 3 quarter turns, not '
            f"{reprlib.repr(record['turn'])}."
        )
    return turn


def _parse_graphics(page: Mapping, key: str, page_number: int) -> Floats:
    """Return the optional list of boxes `page[key]`, of shape (boxes, 4)."""
    value = page.get(key)
    if value is None or (is_list(value) and not len(value)):
        return np.zeros((0, 4))
    with suppress(TypeError, ValueError, OverflowError):
        boxes = np.array(value, float)
        if boxes.shape[1:] == (4,) and (np.abs(boxes) < _MAX_MAGNITUDE).all():
            return sort_corners(boxes)
    raise ReadError(
        f'page {page_number}: "{key}" must be a list of boxes, each of four finite numbers '
        f"[x0, y0, x1, y1], not {reprlib.repr(value)}."
    )


def _parse_style(word: Mapping, location: str) -> Style | None:
    if word.keys().isdisjoint(_STYLE_KEYS):
        return None
    font_size = 0 if word.get("font_size") is None else word["font_size"]
    if isinstance(font_size, str):
        with suppress(ValueError):
            font_size = float(font_size)
    if not isinstance(font_size, _NUMBER_TYPES) or not 0 <= font_size < _MAX_MAGNITUDE:
        raise ReadError(
            f'{location}: "font_size" must be a non-negative number, not {reprlib.repr(font_size)}.'
        )
    for key in ("bold", "struck"):
        if is_list(word.get(key)) or word.get(key) not in (None, False, True):
            raise ReadError(
                f'{location}: "{key}" must be true or false, not {reprlib.repr(word[key])}.'
            )
    is_bold, is_struck = bool(word.get("bold")), bool(word.get("struck"))
    return Style(float(font_size), is_bold, is_struck, _parse_turn(word, location))


def _parse_words(page: Mapping, page_number: int) -> Iterator[Word]:
    """Yield the words of `page`, which has either word records or parallel lists."""
    boxes_key = _get_boxes_key(page)
    keys = ("words", boxes_key, "lines") if boxes_key else ("words",)
    columns = {key: page[key] for key in keys if key in page}
    for key, column in columns.items():
        if not is_list(column):
            raise ReadError(
                f'page {page_number}: "{key}" must be a list, not {reprlib.repr(column)}.'
            )
        if len(column) != len(page["words"]):
            raise ReadError(
                f'page {page_number} has {len(page["words"])} words but {len(column)} "{key}". '
                "Give one for each word."
            )
    check_word_limit(len(page["words"]), page=page_number)
    words = zip(*columns.values(), strict=True) if boxes_key else page["words"]
    for position, word in enumerate(words, 1):
        if isinstance(word, Mapping) and _is_word(word):
            style = _parse_style(word, f"page {page_number}, word {position}")
            yield Word(word["text"], word["box"], word.get("line"), word.get("chars"), style)
        elif is_list(word) and 2 <= len(word) <= 4:
            yield Word(*word)
        else:
            raise ReadError(
                f'page {page_number}, word {position} must have a "text" and a "box" '
                f"[x0, y0, x1, y1], not {reprlib.repr(word)}."
            )
