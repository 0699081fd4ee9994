"""Values whose sign, or order of day and month, contradicts the page."""

import pytest

from spacy_tpp.document.known_values import get_known_values


def get_results(report):
    return [(finding.status, finding.text) for finding in report.findings]


@pytest.mark.parametrize(
    ("value", "page", "conflict"),
    [
        ("12.25", "Total:    -12.25", "-12.25"),
        ("12.25", "Total −12,25 €", "−12,25"),
        ("12.25", "Total -$12.25", "-$12.25"),
        ("12.25", "Total $-12.25", "-12.25"),
        ("12.25", "Total 12.25-", "12.25-"),
        ("12.25", "Total (12.25)", "(12.25)"),
        ("12.25", "Total ($12.25)", "($12.25)"),
        ("12.25", "Total (12,25 €)", "(12,25 €)"),
        ("-12.25", "Total 12.25", "12.25"),
        ("(12.25)", "Total $12.25", "12.25"),
        ("2025-04-03", "Date 04/03/2025\nDue 24/04/2025", "04/03/2025"),
        ("2025-04-03", "Datum 04.03.25\nZahlbar bis 24.04.25", "04.03.25"),
        ("2025-03-04", "Date 04/03/2025\nDue 04/24/2025", "04/03/2025"),
        ("3 April 2025", "Date 4-3-2025\nDue 24-4-2025", "4-3-2025"),
        ("45750", "Date 04/03/2025\nDue 24/04/2025", "04/03/2025"),
    ],
)
def test_contradicting_occurrence_is_reported_and_not_labelled(
    annotate_corpus, value, page, conflict
):
    (doc,), report = annotate_corpus((page, {"x": value}))
    assert get_results(report) == [("conflicting", conflict)]
    assert f'"{value}" -> "{conflict}"' in str(report)
    assert not doc._.entities
    assert get_known_values(doc).incomplete == ["x"]


@pytest.mark.parametrize(
    ("value", "page", "expected"),
    [
        ("12.25", "Refund -12.25\nTotal 12.25", "12.25"),
        ("12.25", "Total - 12.25", "12.25"),
        ("12.25", "Total:-12.25", "12.25"),
        ("12.25", "TOTAL-12.25", "12.25"),
        ("12.25", "Total------12.25", "12.25"),
        ("125", "Summa 125:-", "125"),
        ("125", "Total 125.-", "125"),
        ("5", "Items (5)", "5"),
        ("0", "Rounding -0.00", "0.00"),
        ("-12.25", "Balance 12.25 CR", "12.25"),
        ("-12.25", "Discount - 12.25", "- 12.25"),
        ("-12.25", "Discount EUR-12.25", "-12.25"),
        ("2025-03-04", "Date 04/03/2025\nDue 24/04/2025", "04/03/2025"),
        ("2025-04-03", "Date 04/03/2025", "04/03/2025"),
        ("2025-04-03", "Date 04/03/2025\nDue 03/04/2025\nPrinted 24/04/2025", "03/04/2025"),
    ],
)
def test_compatible_occurrence_is_found(annotate_corpus, value, page, expected):
    assert get_results(annotate_corpus((page, {"x": value})).report) == [("found", expected)]


def test_other_rows_determine_the_date_order_of_the_table(annotate_corpus):
    _, report = annotate_corpus(
        ("24 April 2025", {"date": "24/04/2025"}),
        ("April 3, 2025", {"date": "04/03/2025"}),
        ("Date 04/03/2025\nDue 04/24/2025", {"date": "04/03/2025"}),
    )
    assert [finding.status for finding in report.findings] == ["found", "conflicting", "found"]


def test_column_that_inverts_most_signs_is_labelled_as_printed(annotate_corpus):
    pairs = [(f"Total -{number}.50", {"total": f"{number}.50"}) for number in (1, 2)]
    docs, report = annotate_corpus(*pairs)
    assert get_results(report) == [("approximate", "-1.50"), ("approximate", "-2.50")]
    assert [doc._.entities[0].text for doc in docs] == ["-1.50", "-2.50"]

    others = [(f"Total {number}.50", {"total": f"{number}.50"}) for number in (3, 4)]
    statuses = [finding.status for finding in annotate_corpus(*pairs, *others).report.findings]
    assert statuses == ["conflicting", "conflicting", "found", "found"]
