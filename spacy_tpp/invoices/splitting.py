"""Splits the pages of a file into documents."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from ..document.known_values import normalize_text
from .candidates import Candidate, DocText

TITLE_ROLES = ("invoice_title", "credit_note_title")

# "2/3", "Page 2 of 3" and "Seite 2 von 3", in any language.
_PAGE_NUMBER = re.compile(
    r"(?:^|[^\W\d]{3}[.:]{0,2} ?|[-–|•·] )([1-9]\d?)(?: ?/ ?| [^\W\dx]{1,4} )([1-9]\d?)\W{0,2}$"
)
_MARGIN_FRACTION = 0.12
_MIN_PROBABILITY = 0.3
_MIN_NAME_SIMILARITY = 80

# The log-odds that a page starts a document are the sum of these terms.
_PRIOR = -3.5
# For a value on the page: in any case, if the document has the same one, and if it has another.
_VALUE_WEIGHTS = {
    "title": (2.0, 0.0, 0.5),
    "number": (0.5, -3.5, 4.0),
    "issue_date": (1.0, 0.0, 1.5),
    "seller_name": (0.5, -0.5, 2.0),
    "buyer_name": (1.5, 0.0, 1.5),
    "total": (0.0, -1.0, 1.0),
}
_INVOICE_VALUES = ("title", "number", "total")
_COMPLETE_WEIGHT, _INCOMPLETE_WEIGHT = 1.5, -2.5
_SECOND_LIST_WEIGHT = _NEW_TITLE_WEIGHT = 2.5
_FIRST_PAGE_WEIGHT, _LATER_PAGE_WEIGHT = 5.0, -12.0
_AFTER_LAST_PAGE_WEIGHT, _BEFORE_LAST_PAGE_WEIGHT = 2.0, -3.0


class _Summary(NamedTuple):
    """The evidence of a page or of consecutive pages.

    Attributes:
        values: The normalized values of each key of `_VALUE_WEIGHTS` that has any.
        has_title: Whether the last page has a title.
        has_lines: Whether there are invoice lines.
        numbering: The printed number of the last page and the printed page count, if any.
    """

    values: Mapping[str, set[str]]
    has_title: bool
    has_lines: bool
    numbering: tuple[int, int] | None


def split_pages(
    text: DocText, page_candidates: Sequence[Sequence[Candidate]], has_lines: Sequence[bool]
) -> list[range]:
    """Return the page indices of each document. A page without a sign of a start continues one."""
    if len(page_candidates) < 2:
        return [range(len(page_candidates))]
    starts: list[int] = []
    document = None
    for index, tokens in enumerate(text.layout.get_page_tokens()):
        values = _collect_values(text, page_candidates[index])
        page = _Summary(
            values, "title" in values, has_lines[index], _find_numbering(text, tokens, index)
        )
        if document is None or _score_start(document, page) > 0:
            starts.append(index)
            document = page
        elif tokens:
            for name, known_values in document.values.items():
                known_values.update(values.get(name, ()))
            merged_values = {**values, **document.values}
            document = page._replace(
                values=merged_values, has_lines=document.has_lines or page.has_lines
            )
    return list(map(range, starts, [*starts[1:], len(page_candidates)]))


def _collect_values(text: DocText, candidates: Sequence[Candidate]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for candidate in candidates:
        for role, probability in candidate.role_probs.items():
            name = "title" if role.endswith("_title") else role.replace("amount_due", "total")
            if name in _VALUE_WEIGHTS and probability >= _MIN_PROBABILITY:
                value = normalize_text(text.get_text(candidate.tokens))
                values.setdefault(name, set()).add(
                    re.sub(r"\D", "", value) if name == "total" else value
                )
    return values


def _find_numbering(text: DocText, tokens: range, page_index: int) -> tuple[int, int] | None:
    """Return the page number and the page count that a line near the top or bottom states."""
    if not tokens:
        return None
    layout = text.layout
    lines = layout.lines[tokens.start : tokens.stop]
    bounds = tokens.start + np.flatnonzero(np.diff(lines, prepend=-1, append=-1))
    heights = layout.boxes[bounds[:-1], 1] / layout.pages[page_index].height
    is_outer = (heights < heights.min() + 2 * _MARGIN_FRACTION) | (
        heights > heights.max() - _MARGIN_FRACTION
    )
    for line in np.flatnonzero(is_outer)[::-1].tolist():
        start, end = text.get_offsets(range(bounds[line], bounds[line + 1]))
        if (match := _PAGE_NUMBER.search(text.text[start:end])) and int(match[1]) <= int(match[2]):
            return int(match[1]), int(match[2])
    return None


def _score_start(document: _Summary, page: _Summary) -> float:
    """Return the log-odds that `page` starts a new document after `document`."""
    score = _PRIOR + (_COMPLETE_WEIGHT if "total" in document.values else _INCOMPLETE_WEIGHT)
    for name, values in page.values.items():
        weight, same_weight, other_weight = _VALUE_WEIGHTS[name]
        score += weight
        if known_values := document.values.get(name):
            score += same_weight if _has_match(name, values, known_values) else other_weight
    if all(part.has_lines and "total" in part.values for part in (document, page)):
        score += _SECOND_LIST_WEIGHT
    # A title that the previous page lacks is no running header.
    if page.has_title and not document.has_title and "total" in document.values:
        score += _NEW_TITLE_WEIGHT
    # A cover letter has none of the parts of an invoice.
    is_cover = not document.has_lines and document.values.keys().isdisjoint(_INVOICE_VALUES)
    if is_cover and {"title", "number"} <= page.values.keys():
        score += _NEW_TITLE_WEIGHT
    if document.numbering:
        number, count = document.numbering
        if page.numbering == (number + 1, count):
            return score + _LATER_PAGE_WEIGHT
        score += _AFTER_LAST_PAGE_WEIGHT if number == count else _BEFORE_LAST_PAGE_WEIGHT
    if page.numbering and page.numbering[0] == 1:
        score += _FIRST_PAGE_WEIGHT
    elif page.numbering and not document.numbering:
        score += _LATER_PAGE_WEIGHT / 3
    return score


def _has_match(name: str, values: set[str], known_values: set[str]) -> bool:
    if not values.isdisjoint(known_values):
        return True
    return name.endswith("_name") and any(
        fuzz.partial_ratio(value, known_value) >= _MIN_NAME_SIMILARITY
        for value in values
        for known_value in known_values
    )
