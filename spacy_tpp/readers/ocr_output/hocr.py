"""Read hOCR 1.2, as HTML or XHTML, from a complete document or from bare page elements."""

import re
from collections.abc import Iterator
from itertools import count

from ...document.page import Page, Style
from ...geometry.boxes import Box
from .fields import make_damage_error, parse_number
from .graphics import add_separators, scale_font_sizes
from .markup import Element, get_root_name, parse_html
from .pages import make_page
from .paragraphs import wrap_paragraph
from .words import OcrWord, clean_text, parse_polygon, round_to_orientation

NAME = "hOCR"

_WORD_CLASSES = {"ocrx_word", "ocr_word"}
_LINE_CLASSES = {
    *("ocr_line", "ocrx_line", "ocr_header", "ocr_footer", "ocr_caption", "ocr_textfloat")
}
_GLYPH_CLASSES = {"ocr_cinfo", "ocrx_cinfo", "ocr_glyph"}
_SIGNATURE = re.compile(r"""[\s"'=]ocr(?:_page|_line|x_word|-system)\b""")
_QUOTED_STRING = re.compile(r'"[^"]*"')
_OUTLINE_PROPERTY = re.compile(r"(?:^|[;,\s])(?:bbox|poly)\s+([^;,]*)")
_ANGLE_PROPERTY = re.compile(r"\btextangle\s+([^;,\s]+)")
_FONT_SIZE_PROPERTY = re.compile(r"\bx_fsize\s+(\d{1,4}(?:\.\d+)?)")
_BOLD_FONT_PROPERTY = re.compile(r"\bx_font\s[^;]{0,100}bold", re.IGNORECASE)
_DIV_START_TAG = re.compile(rb"<div\b[^<>]*(?<!/)>")
_INDENTATION = re.compile(r"\n\s*")


def matches(text: str) -> bool:
    return bool(get_root_name(text) and _SIGNATURE.search(text))


def read(content: bytes) -> Iterator[Page]:
    markup = content.replace(b"\0", b"").lower()
    if not _is_complete(markup):
        raise make_damage_error("the file is cut off")
    root = parse_html(content)
    # In concatenated files, the later documents become siblings of the root.
    roots = [root, *root.itersiblings()]
    pages = []
    for element in [element for root in roots for element in root.iter()]:
        if _is_ignored(element):
            element.clear(keep_tail=True)
        elif "ocr_page" in element.get("class", "").split():
            pages.append(element)
    for number, page in enumerate(pages or roots, 1):
        words = _read_children(page, None, _get_orientation(page, 0), count())
        box = _get_box(page)
        # Early versions of OCRopus gave pages no box, and measured y from the bottom.
        if box is None and b"ocropus" in markup[:4096]:
            words = _flip_vertically(words)
        result = scale_font_sizes(make_page(words, number, *(box[2:] if box else ())))
        separators = page.xpath("*[@class='ocr_separator'] | */*[@class='ocr_separator']")
        yield add_separators(result, map(_get_box, separators))


def _is_complete(markup: bytes) -> bool:
    """Check the end tags of lowercase `markup`, because the HTML parser accepts truncation."""
    if (start := max(markup.rfind(b"<html"), markup.rfind(b"<body"))) >= 0:
        return max(markup.rfind(b"</body"), markup.rfind(b"</html")) > start
    has_all_end_tags = len(_DIV_START_TAG.findall(markup)) <= markup.count(b"</div")
    return has_all_end_tags and markup.rstrip().endswith(b">")


def _is_ignored(element: Element) -> bool:
    """Return True for metadata and for alternative readings (`del`, and two Tesseract spans)."""
    if element.tag != "span":
        return element.tag in ("title", "script", "style", "del")
    return element.get("class") == "ocr_symbol" or element.get("id", "").startswith("lstm_choices")


def _read_children(
    parent: Element, line: int | None, orientation: int, line_ids: Iterator[int]
) -> list[OcrWord]:
    """Return the text inside `parent`. Text without a box may get one from an ancestor later."""
    words = [OcrWord(parent.text, None)] if parent.text else []
    for element in parent:
        classes = element.get("class", "").split()
        if "ocr_page" not in classes:
            words += _read_element(
                element, classes, line, _get_orientation(element, orientation), line_ids
            )
        if element.tag == "br":
            words.append(OcrWord(" ", None))
        if element.tail:
            words.append(OcrWord(element.tail, None))
    return words


def _read_element(
    element: Element,
    classes: list[str],
    line: int | None,
    orientation: int,
    line_ids: Iterator[int],
) -> list[OcrWord]:
    is_glyph = line is not None and not _GLYPH_CLASSES.isdisjoint(classes)
    box = None if is_glyph else _get_box(element)
    if box and not _WORD_CLASSES.isdisjoint(classes):
        parts = element.itertext() if len(element) else [element.text or ""]
        text = "".join([_INDENTATION.sub("", part) for part in parts])
        return [OcrWord(text, box, line, orientation, style=_get_style(element))]
    is_line = not _LINE_CLASSES.isdisjoint(classes)
    if is_line:
        line = next(line_ids)
    words = _read_children(element, line, orientation, line_ids)
    if box is None:
        return words
    words_with_boxes = [word for word in words if word.box]
    if not any(word.box is None and clean_text(word.text) for word in words):
        return words_with_boxes
    if words_with_boxes and not is_line:
        return words
    # Some text has no word box, so all the text is distributed over this element's box.
    text = " ".join("".join(word.text for word in words).split())
    if line is not None:
        return [OcrWord(text, box, line, orientation)]
    return list(wrap_paragraph(text, box, next(line_ids), orientation))


def _get_box(element: Element) -> Box | None:
    title = element.get("title", "")
    match = _OUTLINE_PROPERTY.search(_QUOTED_STRING.sub("", title) if '"' in title else title)
    outline = match and parse_polygon(match[1].split())
    return outline.box if outline else None


def _get_style(word: Element) -> Style | None:
    title = word.get("title", "")
    if "x_f" not in title and not len(word):
        return None
    size, tags = _FONT_SIZE_PROPERTY.search(title), {element.tag for element in word.iter()}
    is_bold = bool(tags & {"b", "strong"} or _BOLD_FONT_PROPERTY.search(title))
    return Style(float(size[1]) if size else 0, is_bold, bool(tags & {"s", "strike"}))


def _get_orientation(element: Element, parent_orientation: int) -> int:
    match = _ANGLE_PROPERTY.search(element.get("title", ""))
    return (
        round_to_orientation(-parse_number(match[1], "textangle")) if match else parent_orientation
    )


def _flip_vertically(words: list[OcrWord]) -> list[OcrWord]:
    boxes = [word.box for word in words if word.box]
    height = max((box[3] for box in boxes), default=0) + min((box[1] for box in boxes), default=0)
    return [
        word._replace(box=(box[0], height - box[3], box[2], height - box[1]))
        if (box := word.box)
        else word
        for word in words
    ]
