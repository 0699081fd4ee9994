"""Links a key that ends one page to the value that opens the next, which no model sees together."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from spacy.tokens import Doc

from ..document.entities import TokenPath, get_paths
from ..document.links import KEY_LABEL, VALUE_LABEL, IndexLink, get_index_links, replace_entities
from ..document.storage import Layout, get_layout
from ..geometry.boxes import compute_centers, rotate_upright
from ..values.amounts import amount_readings
from ..values.dates import date_readings
from ..values.value_types import ValueType, infer_value_type

# The link is a rule's, so its score is a constant, and low enough to be reviewed.
LINK_SCORE = 0.6
# The number of lines at the edge of a page that are searched, past its header or footer.
_EDGE_LINE_COUNT = 12
_PAGE_NUMBER = re.compile(r"\W*(?:[^\W\d]{1,8}\W* ?)?\d{1,3}(?: ?(?:/|[^\W\d]{1,4}) ?\d{1,3})?\W*")


def link_across_pages(doc: Doc) -> None:
    """Link each blank key that ends a page to a keyless value that opens the next.

    The recognizer may leave a number without a key unlabelled. It then becomes an `answer`.
    """
    paths, links = get_paths(doc), get_index_links(doc)
    link_count = len(links)
    layout = get_layout(doc)
    keys = {link.head for link in links}
    values = {link.tail for link in links}
    token_to_entity = {token: index for index, path in enumerate(paths) for token in path.tokens}
    pages = zip(layout.pages, layout.get_page_tokens(), strict=True)
    for (page, tokens), (next_page, next_tokens) in pairwise(pages):
        if not (tokens and next_tokens and next_page.number == page.number + 1):
            continue
        lines = _sort_lines(layout, tokens, page.angle)
        next_lines = _sort_lines(layout, next_tokens, next_page.angle)
        last_line = _find_body_line(doc, lines[::-1], next_lines[::-1])
        first_line = _find_body_line(doc, next_lines, lines)
        key, value = token_to_entity.get(last_line.stop - 1), token_to_entity.get(first_line.start)
        if not (last_line and first_line) or key is None or key in keys or value in values:
            continue
        if value is None:
            path = TokenPath(VALUE_LABEL, list(first_line), LINK_SCORE)
            text = _get_text(doc, first_line)
            if not (
                token_to_entity.keys().isdisjoint(first_line)
                and (amount_readings(text) or date_readings(text))
            ):
                continue
        else:
            path = paths[value]
        is_pair = (paths[key].label, path.label) == (KEY_LABEL, VALUE_LABEL)
        if is_pair and _allows_value(
            _get_text(doc, paths[key].tokens), _get_text(doc, path.tokens)
        ):
            links.append(IndexLink(key, len(paths) if value is None else value, LINK_SCORE))
            paths += [path] if value is None else []
    if len(links) > link_count:
        replace_entities(doc, dict(enumerate(paths)), links)


def _sort_lines(layout: Layout, tokens: range, angle: float) -> list[range]:
    """Return the tokens of each line of a page, from the top."""
    lines = layout.lines[tokens.start : tokens.stop]
    bounds = tokens.start + np.flatnonzero(np.diff(lines, prepend=-1, append=-1))
    ys = compute_centers(rotate_upright(layout.boxes[bounds[:-1]], angle))[:, 1]
    return [range(bounds[line], bounds[line + 1]) for line in np.argsort(ys, kind="stable")]


def _find_body_line(doc: Doc, lines: Sequence[range], other_lines: Sequence[range]) -> range:
    """Return the first of `lines` that is no page number and does not also start `other_lines`."""
    repeated_texts = {_get_text(doc, line) for line in other_lines[:_EDGE_LINE_COUNT]}
    for line in lines[:_EDGE_LINE_COUNT]:
        text = _get_text(doc, line)
        if text not in repeated_texts and not _PAGE_NUMBER.fullmatch(text):
            return line
    return range(0)


def _get_text(doc: Doc, tokens: Sequence[int]) -> str:
    return "".join(doc[token].text_with_ws for token in tokens).strip()


def _allows_value(key: str, value: str) -> bool:
    value_type = infer_value_type(key)
    if value_type is ValueType.MONEY:
        return bool(amount_readings(value))
    return value_type is not ValueType.DATE or bool(date_readings(value))
