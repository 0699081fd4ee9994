"""Find identifiers and addresses, which span many tokens but contain no entity boundary."""

import re
from collections.abc import Iterator

import numpy as np
import regex

from ..geometry.boxes import Bools, Ints

_ADDRESS = re.compile(
    r"[a-z0-9][\w.+-]{0,63}@([\w-]+\.)+[a-z]{2,}|(https?://|www\.)\S*[\w/]", re.IGNORECASE
)
# Digits and cased letters, joined by single separators. Other scripts may have no spaces.
_CODE = regex.compile(r"[\p{LC}\d]++(?:[-‐‑/._][\p{LC}\d]++)*+")
_DIGIT = re.compile(r"\d")
# Printers and OCR omit the space between a key and its value.
_LEADING_KEY = regex.compile(
    r"(?:\p{LC}+[-/.]){0,4}"
    r"(?:(?i:n[or]?|num|ref|tel|fax|id|vat)\.|(?i:n[or])-?"  # NO.1234, No-1234
    r"|(?:\p{Lu}\p{Ll}++|\p{LC}{4,}?|\p{Ll}{3})(?:\.|(?=\d))"  # Inv.1234, TOTAL9.00
    r"|\p{Lu}?\p{Ll}{3,}+(?:-|(?=\p{Lu}+[-/.]?\d)))"  # Date-12/3, NumberRE-12
)
_TRAILING_TEXT = regex.compile(
    r"(?<=\d)(?:[-/.]?\p{Lu}?\p{Ll}{3}\D*|\p{Lu}{4}\D*"  # 1234Date, 1234DATE
    r"|/\d\d?\.\d\d?\.\d{4})$"  # 1234/12.03.2024
)
# A quantity or an amount with its unit, a numbered heading, or a range of dates.
_NOT_IDENTIFIER = regex.compile(
    r"\p{LC}*(\d{1,3}|\d+\.\d\d)(\.?\p{LC}+|\p{LC}*/\p{LC}+)?"
    r"|(\d{1,4}[./]){1,2}\d{1,4}-(\d{1,4}[./]){1,2}\d{1,4}"
)


def compute_identifier_mask(text: str, token_ends: Ints) -> Bools:
    """Return, for each token, whether it and the next token belong to one identifier.

    An identifier is an e-mail or web address, or a code with digits such as `INV/2023/03/0008`.
    """
    spans = [*(match.span() for match in _ADDRESS.finditer(text)), *_find_codes(text)]
    first_and_last_offsets = np.array(spans, int).reshape(-1, 2) - (0, 1)
    is_inside = np.zeros(len(token_ends), bool)
    for first, last in np.searchsorted(token_ends, first_and_last_offsets, "right").tolist():
        is_inside[first:last] = True
    # The tokenizer separates two digits only where their boxes show an omitted space.
    for index in np.flatnonzero(is_inside).tolist():
        is_inside[index] = not text[token_ends[index] - 1 : token_ends[index] + 1].isdigit()
    return is_inside


def _find_codes(text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offset of each code, without adjacent keys."""
    for match in _CODE.finditer(text):
        if not _DIGIT.search(match[0]):
            continue
        start, end = match.span()
        if key := _LEADING_KEY.match(text, start, end):
            start = key.end()
        if trailing_text := _TRAILING_TEXT.search(text, start, end):
            end = trailing_text.start()
        if start < end and not _NOT_IDENTIFIER.fullmatch(text, start, end):
            yield start, end
