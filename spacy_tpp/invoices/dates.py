"""Selects the issue date and the due date, in the date order of their invoice."""

from collections.abc import Mapping, Sequence
from datetime import date

from ..values.date_context import resolve_dates
from ..values.dates import parse_date_candidates
from .candidates import Candidate, DocText, Proposal, apply_prior, merge_repeats, normalize_score

DATE_ROLES = ("issue_date", "due_date")

_USUAL_TERMS_IN_DAYS = (7, 10, 14, 15, 20, 21, 28, 30, 45, 60, 90)
_MAX_TERM_IN_DAYS = 370
_MAX_DATE_TOKENS = 12
# The probability of a date order that only the currency suggests.
_GUESS_PROBABILITY = 0.75
# The factor on the probability of a due date that precedes the issue date.
_EARLY_DUE_FACTOR = 0.6


def select_dates(
    text: DocText,
    tokens: range,
    candidates: Sequence[Candidate],
    *,
    decimal_mark: str | None,
    currency: str | None,
    threshold: float,
) -> dict[str, Proposal]:
    """Return the dates of the invoice that consists of `tokens`, by field name."""
    occurrences = [
        (candidate, date_tokens)
        for candidate in candidates
        if not candidate.role_probs.keys().isdisjoint(DATE_ROLES)
        and (date_tokens := _find_date(text, candidate.tokens))
    ]
    texts = [text.get_text(date_tokens) for _, date_tokens in occurrences]
    start, end = text.get_offsets(tokens)
    values = [("date", date_text) for date_text in texts]
    resolved_dates = resolve_dates(values, text.text[start:end], None, decimal_mark == ",")

    selected: dict[str, Proposal] = {}
    for role in DATE_ROLES:
        proposals = []
        for (candidate, date_tokens), date_text, resolved in zip(
            occurrences, texts, resolved_dates, strict=True
        ):
            # A value is the date under each order that remains possible.
            by_order = {"": resolved} if resolved else parse_date_candidates(date_text)
            score = candidate.role_probs.get(role, 0) * candidate.path_prob**0.1
            issue_date = selected.get("issue_date")
            if issue_date and max(by_order.values()) < min(issue_date.value.values()):
                score *= _EARLY_DUE_FACTOR
            proposals.append(Proposal(by_order, date_tokens, score))
        proposals = merge_repeats(proposals, lambda by_order: frozenset(by_order.values()))
        proposals = apply_prior(proposals, role)
        if proposals and proposals[0].score >= threshold:
            selected[role] = normalize_score(proposals[0], proposals[1:])

    orders = ["MDY", "DMY", "YMD"] if currency == "USD" else ["DMY", "MDY", "YMD"]
    if currency in ("JPY", "CNY", "KRW", "SEK", "HUF"):
        orders.insert(0, orders.pop())
    confirmed_order = _infer_order_from_term(selected, orders)
    return {
        role: _select_order(proposal, orders, confirmed_order)
        for role, proposal in selected.items()
    }


def _find_date(text: DocText, tokens: Sequence[int]) -> Sequence[int] | None:
    """Return `tokens` if they are a date, or else the longest date that overlaps them."""
    if parse_date_candidates(text.get_text(tokens)):
        return tokens
    line = text.get_line_tokens(tokens[0])
    first, last = tokens[0], min(max(tokens), tokens[0] + _MAX_DATE_TOKENS)
    windows = [
        range(start, end)
        for start in range(max(line.start, first - 4), last + 1)
        for end in range(max(start, first) + 1, min(line.stop, last + 5, start + 7) + 1)
        if text.text[text.starts[start]].isalnum() and text.text[text.ends[end - 1] - 1].isdigit()
    ]
    windows.sort(key=len, reverse=True)
    dates = (window for window in windows if parse_date_candidates(text.get_text(window)))
    return next(dates, None)


def _infer_order_from_term(selected: Mapping[str, Proposal], orders: Sequence[str]) -> str | None:
    """Return the only date order that gives a usual payment term, or else a possible one."""
    if len(selected) < 2:
        return None
    terms = {}
    for order in orders:
        issue_date, due_date = (
            proposal.value.get("", proposal.value.get(order)) for proposal in selected.values()
        )
        if issue_date and due_date:
            terms[order] = (due_date - issue_date).days
    for accepted_terms in (_USUAL_TERMS_IN_DAYS, range(_MAX_TERM_IN_DAYS)):
        if len(matches := [order for order in terms if terms[order] in accepted_terms]) == 1:
            return matches[0]
    return None


def _select_order(
    proposal: Proposal, orders: Sequence[str], confirmed_order: str | None
) -> Proposal:
    by_order: Mapping[str, date] = proposal.value
    if value := by_order.get("") or by_order.get(confirmed_order or ""):
        return proposal._replace(value=value)
    value = next(by_order[order] for order in orders if order in by_order)
    alternatives = {order: (option, proposal.score) for order, option in by_order.items()}
    return Proposal(value, proposal.tokens, proposal.score * _GUESS_PROBABILITY, alternatives)
