"""Read PAGE XML 2010 to 2019. Text repeats at every level; the finest complete level is read."""

from collections.abc import Iterable, Iterator

from ...document.page import Page, Style
from ...geometry.boxes import Box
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
from .paragraphs import wrap_paragraph
from .words import OcrWord, parse_polygon, round_to_orientation

NAME = "PAGE XML"


def matches(text: str) -> bool:
    return get_root_name(text) == "PcGts"


def read(content: bytes) -> Iterator[Page]:
    for number, page in enumerate(parse_xml(content).iterchildren("{*}Page"), 1):
        size = get_number_attribute(page, "imageWidth"), get_number_attribute(page, "imageHeight")
        result = scale_font_sizes(make_page(_read_words(page), number, *size))
        yield add_separators(result, map(_get_box, page.iter("{*}SeparatorRegion")))


def _read_words(page: Element) -> Iterator[OcrWord]:
    groups = page.iterchildren("{*}ReadingOrder")
    order = ReadingOrder((name for group in groups for name in _list_region_ids(group)), "id")
    # Lines also occur outside text regions, such as in the table cells that Transkribus writes.
    regions = dict.fromkeys(
        element.getparent() if element.tag.endswith("TextLine") else element
        for element in page.iter("{*}TextRegion", "{*}TextLine")
    )
    page_angle = get_number_attribute(page, "orientation")
    for region_index, region in enumerate(sorted(regions, key=order.get_rank)):
        # Both angles are the clockwise correction that would make the text upright.
        angle = get_number_attribute(region, "orientation", page_angle)
        orientation = round_to_orientation(
            -angle - get_number_attribute(region, "readingOrientation")
        )
        style = _get_style(region, None)
        words = [
            word
            for row, line in enumerate(_sort_by_index(region.iterchildren("{*}TextLine")))
            for word in _read_line(line, (region_index, row), orientation, _get_style(line, style))
        ]
        if words or any(map(_get_text, region.iterdescendants("{*}TextRegion", "{*}TextLine"))):
            yield from words
        elif text := _get_text(region):
            yield from wrap_paragraph(text, _get_box(region), region_index, orientation)


def _list_region_ids(group: Element) -> Iterator[str]:
    for member in _sort_by_index(group):
        if region_id := member.get("regionRef"):
            yield region_id
        yield from _list_region_ids(member)


def _sort_by_index(elements: Iterable[Element]) -> list[Element]:
    return sorted(elements, key=lambda element: get_number_attribute(element, "index"))


def _read_line(
    line: Element, line_id: tuple[int, int], orientation: int, style: Style | None
) -> list[OcrWord]:
    """Return the words of `line`, or its entire text if the words lack any text or box."""
    words = []
    for element in line.iterchildren("{*}Word"):
        text = _get_text(element) or "".join(map(_get_text, element.iterchildren("{*}Glyph")))
        words.append(
            OcrWord(text, _get_box(element), line_id, orientation, style=_get_style(element, style))
        )
    words_with_text = [word for word in words if word.text]
    has_all_boxes = all(word.box for word in words_with_text)
    if words and has_all_boxes and len(words_with_text) == len(words):
        return words
    joined_text = " ".join(word.text for word in words_with_text)
    text = max(joined_text, _get_text(line), key=lambda text: len("".join(text.split())))
    if has_all_boxes and text == joined_text:
        return words_with_text
    box = _get_box(line)
    if box is None and (baseline := get_polygon_attribute(line.find("{*}Baseline"), "points")):
        box = baseline.box
    return [OcrWord(text, box, line_id, orientation, style=style)]


def _get_text(element: Element) -> str:
    """Return the text of the TextEquiv with the lowest index that has any."""
    alternatives = list(element.iterchildren("{*}TextEquiv"))
    for alternative in alternatives if len(alternatives) < 2 else _sort_by_index(alternatives):
        for tag in ("{*}Unicode", "{*}PlainText"):
            for child in alternative.iterchildren(tag):
                if text := (child.text or "").strip():
                    return text
    return ""


def _get_style(element: Element, inherited: Style | None) -> Style | None:
    """Return `inherited`, overridden by the attributes of the element's TextStyle."""
    if (text_style := next(element.iterchildren("{*}TextStyle"), None)) is None:
        return inherited
    size, is_bold, is_struck, _ = inherited or Style()
    return Style(
        get_number_attribute(text_style, "fontSize", size),
        text_style.get("bold", is_bold) in ("true", "1", True),
        text_style.get("strikethrough", is_struck) in ("true", "1", True),
    )


def _get_box(element: Element) -> Box | None:
    coords = next(element.iterchildren("{*}Coords"), None)
    if coords is not None and len(coords):
        outline = parse_polygon([(point.get("x"), point.get("y")) for point in coords])
    else:
        outline = get_polygon_attribute(coords, "points")
    return outline.box if outline else None
