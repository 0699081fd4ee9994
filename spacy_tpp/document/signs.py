"""Find the sign of an amount when the predicted entity does not include it."""

from decimal import Decimal

from spacy.tokens import Token

from ..values.amounts import amount_readings
from .entities import Entity
from .storage import get_line_index

_MINUS_SIGNS = frozenset("-−‐‑‒–")


def apply_adjacent_sign(amount: Decimal, entity: Entity) -> Decimal:
    """Return `amount`, negated if a minus sign or `CR` adjoins `entity` on the page."""
    if amount <= 0:
        return amount
    prefix = _get_leading_sign(entity.spans[0][0])
    suffix = _get_trailing_sign(entity.spans[-1][-1])
    # The parser decides, because the dash of `1'234.-` or `¥1,200-` is not a sign.
    is_negative = -amount in amount_readings(prefix + entity.text + suffix)
    return -amount if is_negative else amount


def _get_leading_sign(token: Token) -> str:
    """Return the minus sign that starts a word directly before `token`, or an empty string."""
    if token.i == 0:
        return ""
    sign = token.nbor(-1)
    is_attached = sign.text in _MINUS_SIGNS and not sign.whitespace_
    return sign.text if is_attached and (sign.i == 0 or sign.nbor(-1).whitespace_) else ""


def _get_trailing_sign(token: Token) -> str:
    """Return the minus sign that ends the word of `token`, or the sign that ends its line."""
    if _is_line_end(token):
        return ""
    sign = token.nbor()
    if sign.text in _MINUS_SIGNS and not token.whitespace_:
        return sign.text if sign.whitespace_ or _is_line_end(sign) else ""
    is_sign = sign.text in _MINUS_SIGNS or sign.text.casefold() == "cr"
    return f" {sign.text}" if is_sign and _is_line_end(sign) else ""


def _is_line_end(token: Token) -> bool:
    return token.i == len(token.doc) - 1 or get_line_index(token) != get_line_index(token.nbor())
