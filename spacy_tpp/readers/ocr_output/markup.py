"""Parse XML and HTML without expanding entities or accessing the network."""

import re
from collections.abc import Iterable
from typing import Any

from lxml import etree

from ...errors import ReadError
from ..text import decode_text
from .fields import make_damage_error, parse_number
from .words import Polygon, parse_polygon

Element = Any

# A tree's memory depends on its tags, not on the file size. This is about 4,000 pages of hOCR.
MAX_TAGS = 5_000_000
# The time of libxml2's HTML parser is quadratic in the number of attributes of a tag.
MAX_ATTRIBUTES = 200

_FIRST_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(?:[A-Za-z_][\w.-]*:)?([A-Za-z_][\w.-]*)", re.DOTALL)
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
# The group matches if an attribute follows the first MAX_ATTRIBUTES.
_TAG = re.compile(rb"<[A-Za-z][^\s/>]*+(?:%b){0,%d}+([\s/]*+[^>])?" % (_ATTRIBUTE, MAX_ATTRIBUTES))
# A declaration that is legible as ASCII cannot be correct about UTF-16.
_XML_DECLARATION = re.compile(rb"""<\?xml[^<>]*encoding\s*=\s*["'](?!utf-16)""", re.IGNORECASE)
_HTML_DECLARATION = re.compile(rb"""<meta[^<>]*charset\s*=\s*+["']?+(?!utf-16)""", re.IGNORECASE)
# libxml2 advises lifting its limits, which a user cannot do.
_PARSER_ADVICE = re.compile(r",? (?:use|try|see) (?:XML_PARSE|xmlCtxt)\w+(?: option|\.)?")


def get_root_name(text: str) -> str:
    """Return the local name of the first element, or "" if `text` is not markup."""
    if not re.match(r"\s*<", text):
        return ""
    return next((match[1] for match in _FIRST_TAG.finditer(text) if match[1]), "")


def parse_xml(content: bytes) -> Element:
    """Return the root element, or raise `ReadError` if `content` is invalid or has entities."""
    content, encoding = _resolve_encoding(content, _XML_DECLARATION)
    parser = etree.XMLParser(
        encoding=encoding,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    root = _parse_tree(content.lstrip(), parser)
    dtd = root.getroottree().docinfo.internalDTD
    if dtd is not None and (dtd.entities() or list(root.iter(etree.Entity))):
        raise ReadError(
            "the file uses XML entities, which are never expanded. Write out their text."
        )
    return root


def parse_html(content: bytes) -> Element:
    """Return the root element, or raise `ReadError` if part of `content` cannot be parsed."""
    content, encoding = _resolve_encoding(content, _HTML_DECLARATION)
    if any(match[1] for match in _TAG.finditer(content)):
        raise make_damage_error(f"a tag has more than {MAX_ATTRIBUTES} attributes, the limit")
    parser = etree.HTMLParser(
        encoding=encoding, no_network=True, remove_comments=True, remove_pis=True
    )
    root = _parse_tree(content, parser)
    # The HTML parser repairs invalid tags, but also returns a partial tree after a fatal error.
    for error in parser.error_log:
        if error.type == etree.ErrorTypes.ERR_INVALID_ENCODING:
            raise ReadError("the file is not in the encoding that it declares. Save it as UTF-8.")
        if error.level == etree.ErrorLevels.FATAL:
            raise _make_syntax_error(error.message)
    if root is None:
        raise make_damage_error("the file is cut off")
    return root


def _resolve_encoding(content: bytes, declaration: re.Pattern[bytes]) -> tuple[bytes, str | None]:
    """Return the bytes to parse, and their encoding or None if the parser is to read it."""
    if declaration.search(content, endpos=4096):
        return content, None
    return decode_text(content).encode(), "utf-8"


def _parse_tree(content: bytes, parser: Any) -> Element:
    if content.count(b"<") > MAX_TAGS:
        raise ReadError(f"there are more than {MAX_TAGS:,} tags, the limit for one file. Split it.")
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise _make_syntax_error(error.msg) from None


def _make_syntax_error(parser_message: str) -> ReadError:
    reason = _PARSER_ADVICE.sub("", " ".join(parser_message.split()))
    return make_damage_error(f"the markup is damaged or cut off: {reason[:200].rstrip('.')}")


def get_number_attribute(element: Element, name: str, default: float = 0) -> float:
    return parse_number(element.get(name) or default, name)


def get_polygon_attribute(element: Element | None, name: str) -> Polygon | None:
    """Parse an attribute of the form `x,y x,y` or `x y x y`. A single point gives None."""
    numbers = [] if element is None else element.get(name, "").replace(",", " ").split()
    return parse_polygon(numbers) if len(numbers) > 2 else None


class ReadingOrder:
    """A list of element ids in reading order. `id_attribute` names the attribute of the ids."""

    def __init__(self, ids: Iterable[str], id_attribute: str) -> None:
        self._ranks = {element_id: rank for rank, element_id in enumerate(dict.fromkeys(ids))}
        self._id_attribute = id_attribute

    def get_rank(self, element: Element) -> int:
        """Return the rank of `element` or its nearest listed ancestor. Unlisted ones come last."""
        while self._ranks and element is not None:
            if (rank := self._ranks.get(element.get(self._id_attribute))) is not None:
                return rank
            element = element.getparent()
        return len(self._ranks)
