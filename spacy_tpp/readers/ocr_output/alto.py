"""Read ALTO 1 to 4, in any namespace. Boxes and pages keep the unit of the file."""

from collections.abc import Iterator

from ...document.page import Page, Style
from ...geometry.boxes import Box
from .fields import make_damage_error
from .graphics import add_separators, scale_font_sizes
from .markup import (
    Element,
    ReadingOrder,
    get_number_attribute,
    get_polygon_attribute,
    get_root_name,
    parse_xml,
)
from .pages import make_page
from .words import OcrWord, parse_polygon, round_to_orientation

NAME = "ALTO"


def matches(text: str) -> bool:
    return get_root_name(text).lower() == "alto"


def read(content: bytes) -> Iterator[Page]:
    root = parse_xml(content)
    references = root.iterfind("{*}ReadingOrder//{*}ElementRef")
    ids = [name for reference in references for name in reference.get("REF", "").split()]
    order = ReadingOrder(ids, "ID")
    styles = {style.get("ID"): _parse_style(style) for style in root.iter("{*}TextStyle")}
    lines_by_page: dict[Element, list[Element]] = {page: [] for page in root.iter("{*}Page")}
    for line in root.iter("{*}TextLine"):
        lines_by_page.setdefault(next(line.iterancestors("{*}Page"), root), []).append(line)
    for number, (page, lines) in enumerate(lines_by_page.items(), 1):
        words = [pair for index, line in enumerate(lines) for pair in _read_line(line, index)]
        if ids:
            # The reading order may refer to blocks, lines, strings or glyphs.
            words.sort(key=lambda pair: min(map(order.get_rank, pair[0].iter())))
        size = get_number_attribute(page, "WIDTH"), get_number_attribute(page, "HEIGHT")
        styled_words = (_apply_style(word, element, styles) for element, word in words)
        result = scale_font_sizes(make_page(styled_words, number, *size))
        yield add_separators(result, map(_get_box, page.iter("{*}GraphicalElement")))


def _parse_style(text_style: Element) -> Style:
    names = text_style.get("FONTSTYLE", "")
    font_size = get_number_attribute(text_style, "FONTSIZE")
    return Style(font_size, "bold" in names, "strikethrough" in names)


def _apply_style(word: OcrWord, element: Element, styles: dict[str, Style]) -> OcrWord:
    """Return `word` with the nearest of `styles` that is referenced, and its own STYLE."""
    names = element.get("STYLE", "")
    if not styles and not names:
        return word
    nodes = element, *element.iterancestors()
    ids = (style_id for node in nodes for style_id in node.get("STYLEREFS", "").split())
    size, is_bold, is_struck, _ = next(filter(None, map(styles.get, ids)), Style())
    style = Style(size, is_bold or "bold" in names, is_struck or "strikethrough" in names)
    return word._replace(style=style)


def _read_line(line: Element, line_index: int) -> list[tuple[Element, OcrWord]]:
    """Return each word of `line` with the element that it comes from."""
    orientation = _get_orientation(line)
    strings: list[Element] = []
    words: list[OcrWord] = []
    for element in line.iterchildren("{*}String", "{*}HYP"):
        text = element.get("CONTENT")
        if element.tag.endswith("HYP"):
            if words and not words[-1].text.endswith(("-", "\xad", text or "-")):
                words[-1] = words[-1]._replace(text=words[-1].text + "-")
        elif text is None:
            raise make_damage_error(f"the String on line {element.sourceline} has no CONTENT")
        else:
            strings.append(element)
            words.append(OcrWord(text, _get_box(element), line_index, orientation))
    # The position of a String is optional.
    if any(word.box is None and word.text.strip() for word in words):
        line_text = " ".join(word.text for word in words)
        return [(line, OcrWord(line_text, _get_box(line), line_index, orientation))]
    return list(zip(strings, words, strict=True))


def _get_orientation(line: Element) -> int:
    """Convert the counterclockwise ROTATION of the nearest block or page that has one."""
    for element in (line, *line.iterancestors()):
        if element.get("ROTATION"):
            return round_to_orientation(-get_number_attribute(element, "ROTATION"))
    return 0


def _get_box(element: Element) -> Box | None:
    values = [element.get(name) for name in ("HPOS", "VPOS", "WIDTH", "HEIGHT")]
    if all(values) and (numbers := parse_polygon(values)):
        (left, width), (top, height) = numbers
        return left, top, left + width, top + height
    outline = get_polygon_attribute(element.find("{*}Shape/{*}Polygon"), "POINTS")
    return outline.box if outline else None
