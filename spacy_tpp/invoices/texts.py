"""Selects the names, addresses and identifiers of an invoice."""

import re
from collections.abc import Sequence

import regex
from stdnum import iban, vatin
from stdnum.util import get_cc_module

from ..document.known_values import normalize_text
from .candidates import (
    Candidate,
    DocText,
    Proposal,
    apply_prior,
    merge_repeats,
    normalize_score,
    scale_odds,
)

TEXT_ROLES = (
    *("number", "order_number", "seller_name", "buyer_name", "seller_address", "buyer_address"),
    *("seller_tax_id", "buyer_tax_id", "iban"),
)
# Two counterparts never have the same value.
_COUNTERPARTS = (
    ("seller_name", "buyer_name"),
    ("seller_address", "buyer_address"),
    ("seller_tax_id", "buyer_tax_id"),
)

_EDGE_PUNCTUATION = " #:,;|•·"
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{10,30}")
_MAX_IBAN_LENGTH = 34 + 10  # With spaces.
_VAT_ID = re.compile(r"[A-Z]{2}(?=.*\d{5})[A-Z\d.-]{7,}")
# The probability of the boundaries is underestimated, since punctuation is stripped anyway.
_BOUNDARY_EXPONENT = 0.35
_FIRST_FACTOR = 2.0
# The factors on the odds of an identifier whose checksum is valid, or whose format is wrong.
_VALID_FACTOR, _MALFORMED_FACTOR = 10.0, 0.02


def select_texts(
    text: DocText, candidates: Sequence[Candidate], threshold: float
) -> dict[str, Proposal]:
    """Return the value of each text field that was found."""
    ranked = {role: rank_texts(text, candidates, role) for role in TEXT_ROLES}
    for roles in _COUNTERPARTS:
        first, second = (ranked[role] for role in roles)
        if first and second:
            weaker, stronger = sorted((first, second), key=lambda proposals: proposals[0].score)
            taken = normalize_text(stronger[0].value) if stronger[0].score >= threshold else ""
            weaker[:] = [item for item in weaker if normalize_text(item.value) != taken]
    fields = {}
    for role, proposals in ranked.items():
        probable = [proposal for proposal in proposals if proposal.score >= threshold]
        if not probable:
            continue
        # A seller may print several accounts, and a national tax number beside its VAT id.
        if role == "iban":
            confident = [item for item in probable if item.score >= 0.9 * probable[0].score]
            fields[role] = min(confident, key=lambda proposal: proposal.tokens[0])
        elif role.endswith("tax_id"):
            fields[role] = max(
                probable, key=lambda proposal: bool(_VAT_ID.fullmatch(proposal.value))
            )
        else:
            best, *others = proposals
            is_exact = role.endswith("number")
            competitors = [
                item for item in others if not _is_variant(best.value, item.value, is_exact)
            ]
            best = normalize_score(best, competitors)
            # Neither repeats nor the prior make it more certain where the value starts and ends.
            path_prob = max(item.path_prob for item in candidates if item.tokens == best.tokens)
            fields[role] = best._replace(score=best.score * path_prob**_BOUNDARY_EXPONENT)
    return fields


def rank_texts(text: DocText, candidates: Sequence[Candidate], role: str) -> list[Proposal]:
    """Return the distinct values that `candidates` propose for `role`, the most probable first."""
    proposals = [
        proposal
        for candidate in candidates
        if role in candidate.role_probs
        and normalize_text((proposal := _read_text(text, candidate, role)).value)
    ]
    probable = [proposal for proposal in proposals if proposal.score > 0.5]
    if probable and role in ("seller_name", "number"):
        # Later names and numbers are more often those of banks, brands and other documents.
        first = min(probable, key=lambda proposal: proposal.tokens[0])
        proposals[proposals.index(first)] = first._replace(
            score=scale_odds(first.score, _FIRST_FACTOR)
        )
    return apply_prior(merge_repeats(proposals, normalize_text), role)


def check_iban(value: str) -> bool | None:
    """Return whether the checksum of `value` is valid."""
    return iban.is_valid(value, check_country=False)


def check_tax_id(value: str) -> bool | None:
    """Return whether a VAT id is valid, or None if `value` does not name a known country."""
    country = value[:2].lower().replace("el", "gr").replace("xi", "gb")
    is_known = _VAT_ID.fullmatch(value) and get_cc_module(country, "vat")
    return vatin.is_valid(value) if is_known else None


def _read_text(text: DocText, candidate: Candidate, role: str) -> Proposal:
    tokens = candidate.tokens
    score = candidate.role_probs[role] * candidate.path_prob**_BOUNDARY_EXPONENT
    value = regex.sub(r"\p{Cf}", "", text.get_text(tokens)).strip(_EDGE_PUNCTUATION)
    factor = 1.0
    if role == "iban":
        if valid := _find_valid_iban(text, tokens):
            return Proposal(*valid, scale_odds(candidate.role_probs[role], _VALID_FACTOR))
        value = iban.compact(value)
        factor = 1.0 if _IBAN.fullmatch(value) else _MALFORMED_FACTOR
    elif role.endswith("tax_id"):
        value = value.replace(" ", "").rstrip(".")
        if sum(map(str.isdigit, value)) < 5:
            factor = _MALFORMED_FACTOR
    elif role.endswith("number"):
        value = value.rstrip(".")
    return Proposal(value, tokens, scale_odds(score, factor))


def _find_valid_iban(text: DocText, tokens: Sequence[int]) -> tuple[str, Sequence[int]] | None:
    """Return the valid IBAN that starts in `tokens`, which may have too few or too many."""
    following = range(tokens[-1] + 1, min(tokens[-1] + 12, len(text.starts)))
    tokens = [*tokens, *following]
    fragments = [text.get_text([token]).upper() for token in tokens[:_MAX_IBAN_LENGTH]]
    for start in range(min(3, len(fragments))):
        value = ""
        for end, fragment in enumerate(fragments[start:], start + 1):
            value += "".join(filter(str.isalnum, fragment))
            if _IBAN.fullmatch(value) and check_iban(value):
                return value, tokens[start:end]
    return None


def _is_variant(first: str, second: str, exact: bool) -> bool:
    """Return whether two texts are equal or, unless `exact`, one contains most of the other."""
    shorter, longer = sorted(map(normalize_text, (first, second)), key=len)
    return shorter == longer if exact else shorter in longer and 2 * len(shorter) >= len(longer)
