"""Turns a Doc's predicted roles and tables into its invoices."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from spacy.tokens import Doc

from ..document.entities import TokenPath
from ..document.invoices import StoredInvoice, StoredValue, get_embedded_invoices, set_invoices
from ..document.tables import get_tables
from .candidates import Candidate, DocText, Proposal
from .checks import check_fields
from .currency import select_currency
from .dates import select_dates
from .headings import has_other_heading
from .lines import LineSelector
from .numbers import NumberReader
from .rows import Row, RowReader, build_entity_rows, group_rows_by_page
from .splitting import TITLE_ROLES, split_pages
from .texts import rank_texts, select_texts
from .total_assignments import AMOUNT_ROLES, UNLABELLED_PROBABILITY
from .totals import select_totals

# The probability of each role for an amount in a table's row of totals or taxes.
_TOTAL_ROW_PROBABILITY = 0.02
_MIN_OTHER_TITLE_SCORE = 0.6
_MAIN_CELLS = {"description", "quantity", "unit_price", "amount"}


class _Draft(NamedTuple):
    """An invoice whose values are not yet entities. `fields` includes the title."""

    page_indices: list[int]
    checks: dict[str, bool | None]
    fields: dict[str, Proposal]
    lines: list[dict[str, Proposal]]


def assemble_invoices(
    doc: Doc,
    page_candidates: Sequence[Sequence[Candidate]],
    *,
    threshold: float = 0.5,
    other_paths: Sequence[TokenPath] = (),
) -> None:
    """Store the invoices of `doc`, and replace its entities by their values and `other_paths`.

    Args:
        doc: A Doc with its predicted tables.
        page_candidates: The predicted entities of each page of the Doc's layout.
        threshold: The minimum probability of a value that no arithmetic supports.
        other_paths: The entities with labels of the user's own.
    """
    text, rows_by_number = DocText(doc), group_rows_by_page(get_tables(doc))
    page_rows = [rows_by_number.get(page.number, []) for page in text.layout.pages]
    has_lines = [any(row.role == "item" for row in rows) for rows in page_rows]
    page_tokens = text.layout.get_page_tokens()
    drafts: list[_Draft] = []
    for pages in split_pages(text, page_candidates, has_lines) if len(doc) else ():
        tokens = range(page_tokens[pages[0]].start, page_tokens[pages[-1]].stop)
        if not tokens:
            continue
        candidates = [candidate for page in pages for candidate in page_candidates[page]]
        rows = [row for page in pages for row in page_rows[page]]
        draft = _read_invoice(text, pages, tokens, candidates, rows, threshold)
        title = next(
            (draft.fields[role].value for role in TITLE_ROLES if role in draft.fields), None
        )
        is_other = _has_other_title(text, candidates) or has_other_heading(
            text, page_tokens[pages[0]], title
        )
        if _is_invoice(draft) and not is_other:
            drafts.append(draft)
        elif drafts:
            # Terms and other attachments stay with their invoice.
            drafts[-1].page_indices.extend(pages)
    embedded_invoices = get_embedded_invoices(doc)
    for draft in drafts:
        draft.checks.update(check_fields(draft.fields, embedded_invoices))
    if any(draft.checks["embedded_xml"] for draft in drafts):
        # The XML describes another invoice of this file than those that do not match it.
        for draft in drafts:
            draft.checks["embedded_xml"] = draft.checks["embedded_xml"] or None
    _store_drafts(text, drafts, other_paths)


def _read_invoice(
    text: DocText,
    pages: range,
    tokens: range,
    candidates: Sequence[Candidate],
    rows: Sequence[Row],
    threshold: float,
) -> _Draft:
    numbers = NumberReader(text, tokens)
    selectors = [
        LineSelector(source_rows, RowReader(text, numbers))
        for source_rows in (rows, build_entity_rows(text, candidates, threshold))
    ]
    amounts: dict[str, list[Proposal]] = {role: [] for role in AMOUNT_ROLES}
    for candidate in candidates:
        roles = candidate.role_probs.keys() & amounts.keys()
        proposals = numbers.read_amounts(candidate.tokens, 0) if roles else []
        for role, proposal in product(roles, proposals):
            score = candidate.role_probs[role] * candidate.path_prob**0.25 / len(proposals)
            amounts[role].append(proposal._replace(score=score))
    other_amounts = _read_other_amounts(numbers, rows)
    line_sums = {line_sum for selector in selectors for line_sum in selector.compute_sums()}
    totals = select_totals(amounts, other_amounts, line_sums, threshold)
    lines, lines_check = max(
        (selector.select_lines(totals.line_targets) for selector in selectors), key=_rank_lines
    )

    fields = select_texts(text, candidates, threshold) | totals.fields
    identifiers = [fields[name].value for name in ("seller_tax_id", "iban") if name in fields]
    country = next((value[:2] for value in identifiers if value[:2].isalpha()), None)
    if currency := select_currency(text, tokens, candidates, totals.fields.values(), country):
        fields["currency"] = currency
    fields |= select_dates(
        text,
        tokens,
        candidates,
        decimal_mark=numbers.decimal_mark,
        currency=currency.value if currency else None,
        threshold=threshold,
    )
    titles = [(role, title) for role in TITLE_ROLES for title in rank_texts(text, candidates, role)]
    if titles:
        role, title = max(titles, key=lambda item: item[1].score)
        if title.score >= threshold:
            fields[role] = title
    return _Draft(list(pages), {**totals.checks, "lines": lines_check}, fields, lines)


def _rank_lines(selection: tuple[list[dict[str, Proposal]], bool | None]) -> tuple[bool, int]:
    lines, is_confirmed = selection
    return bool(is_confirmed), sum(len(line.keys() & _MAIN_CELLS) for line in lines)


def _read_other_amounts(numbers: NumberReader, rows: Sequence[Row]) -> list[Proposal]:
    """Return the amounts outside the lines, which can be totals that the model missed."""
    line_tokens: set[int] = set()
    proposals: list[Proposal] = []
    for row in rows:
        for cell in row.cells.values():
            if row.role in ("item", "detail"):
                line_tokens.update(cell.tokens)
            elif row.role in ("total", "tax") and cell.role not in ("name", "tax_rate", "quantity"):
                proposals += numbers.read_amounts(cell.tokens, _TOTAL_ROW_PROBABILITY)
    for tokens in numbers.find_amounts():
        if tokens[0] not in line_tokens:
            proposals += numbers.read_amounts(tokens, UNLABELLED_PROBABILITY)
    return proposals


def _is_invoice(draft: _Draft) -> bool:
    """Return whether there is enough evidence. A till receipt may have no title and no number."""
    fields = draft.fields
    has_sum = any(draft.checks.get(name) for name in ("totals", "lines"))
    evidence_count = has_sum + sum(
        name in fields for name in ("number", "issue_date", "seller_name")
    )
    if not fields.keys().isdisjoint(TITLE_ROLES):
        return "total" in fields or evidence_count + bool(draft.lines) >= 3
    return "total" in fields and evidence_count >= 2


def _has_other_title(text: DocText, candidates: Sequence[Candidate]) -> bool:
    """Return whether the document calls itself a quote, an order or the like, and no invoice."""
    other_score, *invoice_scores = (
        max((title.score for title in rank_texts(text, candidates, role)), default=0.0)
        for role in ("other_title", *TITLE_ROLES)
    )
    return other_score > _MIN_OTHER_TITLE_SCORE and max(invoice_scores) < 0.5


def _is_credit_note(draft: _Draft) -> bool:
    total = draft.fields.get("total")
    return "credit_note_title" in draft.fields or (total is not None and total.value < 0)


def _store_drafts(
    text: DocText, drafts: Sequence[_Draft], other_paths: Sequence[TokenPath]
) -> None:
    paths: list[TokenPath] = []

    def store_values(proposals: Mapping[str, Proposal]) -> dict[str, StoredValue]:
        values = {}
        for name, (value, tokens, score, alternatives) in proposals.items():
            if name not in TITLE_ROLES:
                encoded = {key: (str(other), odds) for key, (other, odds) in alternatives.items()}
                printed_text = text.get_text(tokens)
                values[name] = StoredValue(len(paths), str(value), printed_text, score, encoded)
            paths.append(TokenPath(name, tokens, score))
        return values

    invoices = [
        StoredInvoice(
            [text.layout.pages[index].number for index in draft.page_indices],
            "credit_note" if _is_credit_note(draft) else "invoice",
            draft.checks,
            store_values(dict(sorted(draft.fields.items(), key=lambda item: item[1].tokens[0]))),
            list(map(store_values, draft.lines)),
        )
        for draft in drafts
    ]
    set_invoices(text.doc, [*paths, *other_paths], invoices)
