from typing import NamedTuple

import pytest
from spacy.tokens import DocBin

from spacy_tpp.document.known_values import get_known_values


class EntityCell(NamedTuple):
    row: int
    column: int
    label: str
    text: str


def get_cells(doc, label=None):
    """Return the entities with their position in the character grid, in reading order."""
    cells = []
    for entity in doc._.entities:
        if label in (None, entity.label):
            left, top, *_ = entity.boxes[0]
            cells.append(EntityCell(round(top / 12), round(left / 6), entity.label, entity.text))
    return sorted(cells)


@pytest.mark.parametrize("row", range(3))
def test_context_in_other_documents_selects_the_occurrence(annotate_corpus, row):
    def format_receipt(*amounts):
        keys = ("Goods", "Owing", "Given")
        return "\n".join(
            f"{key}      {amount}.00" for key, amount in zip(keys, amounts, strict=True)
        )

    cases = [(format_receipt(n, n + 1, n + 2), {"x": f"{n + row}.00"}) for n in (10, 20, 30, 40)]
    docs, report = annotate_corpus(*cases, (format_receipt(77, 77, 77), {"x": "77"}))
    assert get_cells(docs[-1]) == [(row, 11, "x", "77.00")]
    assert len(get_known_values(docs[-1]).alternatives) == 2
    assert (report.findings[-1].status, report.findings[-1].places) == ("ambiguous", 3)


def test_label_name_selects_the_occurrence_in_a_single_document(annotate_text):
    doc = annotate_text(
        "Subtotal    9.00\nTotal       9.00\nCash        9.00", {"total": 9, "cash": 9}
    )
    assert get_cells(doc) == [(1, 12, "total", "9.00"), (2, 12, "cash", "9.00")]


ITEMS = """Order 77       Table 1
Item       Qty      Price
Coffee       1       2.00
Tea          2       2.00
Coffee       1       2.00
Bagel        1       3.00
Total                9.00"""
ROWS = [
    {"item": item, "qty": qty, "price": price}
    for item, qty, price in [("Coffee", 1, 2), ("Tea", 2, 2), ("Coffee", 1, 2), ("Bagel", 1, 3)]
]


@pytest.mark.parametrize(
    "rows",
    [
        [{"total": 9, **row} for row in ROWS],
        [{"total": 9, **ROWS[0]}, *({"total": "", **row} for row in ROWS[1:])],
        [{"total": 9, "item": "", "qty": "", "price": ""}, *ROWS[::-1]],
        [{"total": 9} | {key: [row[key] for row in ROWS] for key in ROWS[0]}],
    ],
    ids=["repeated", "blank", "own row", "lists"],
)
def test_line_item_values_are_assigned_within_their_rows(annotate_text, rows):
    doc = annotate_text(ITEMS, *rows)
    for name, column in (("item", 0), ("qty", 13), ("price", 21)):
        assert [cell[:2] for cell in get_cells(doc, name)] == [
            (row, column) for row in (2, 3, 4, 5)
        ]
    known_values = get_known_values(doc)
    assert (known_values.values["total"], known_values.incomplete) == (["9"], [])


def test_constant_column_is_a_field_or_a_part_of_each_item(annotate_text):
    doc = annotate_text(ITEMS, *({"order": 77, **row} for row in (ROWS[0], ROWS[3])))
    assert len(get_cells(doc, "order")) == 1
    assert [cell.row for cell in get_cells(doc, "qty")] == [2, 5]


def test_unprinted_quantity_is_not_matched_far_from_its_item(annotate_text):
    page = "Table 1, till 1\n" + "\n" * 8 + "Coffee            2.50\nTea        3      4.50"
    doc = annotate_text(page, {"item": ["Coffee", "Tea"], "qty": [1, 3], "price": [2.5, 4.5]})
    assert [cell.text for cell in get_cells(doc, "qty")] == ["3"]
    assert get_known_values(doc).incomplete == ["qty"]


def test_all_equal_rows_of_a_long_table_are_labelled(annotate_text):
    names = ["Coffee", "Coffee", "Bagel "] * 20
    page = "\n".join(f"{name}      1      2.00" for name in names)
    doc = annotate_text(page, *({"item": name, "qty": 1, "price": 2} for name in names))
    assert [cell.label for cell in get_cells(doc)] == ["item", "qty", "price"] * 60


def test_incomplete_labels_survive_serialization(annotate_corpus, vocab):
    row = {"address": "Mill Lane, 4711 Leeds", "zip": "4711", "date": "", "total": "8.00"}
    docs, report = annotate_corpus(("Mill Lane, 4711 Leeds", row))
    (doc,) = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(vocab)
    known_values = get_known_values(doc)
    assert [entity.label for entity in doc._.entities] == ["address"]
    assert known_values.incomplete == ["zip", "date", "total"]
    assert known_values.values == {name: [text] if text else [] for name, text in row.items()}
    assert [finding.status for finding in report.findings] == [
        "found",
        "unplaced",
        "empty",
        "missing",
    ]


@pytest.mark.parametrize(("periods", "expected"), [("..", "Acme Ltd."), ("", "Acme Ltd")])
def test_trailing_period_follows_the_majority_of_rows(annotate_corpus, periods, expected):
    cases = [
        ("Acme Ltd.", {"x": "Acme Ltd" + suffix}) for suffix in [periods[:1], periods[1:], "", "."]
    ]
    assert {get_cells(doc)[0].text for doc in annotate_corpus(*cases).docs} == {expected}


def test_integer_is_rejected_if_other_amounts_have_cents(annotate_corpus):
    cases = [(f"Total {n}.00", {"x": f"{n}.00"}) for n in range(3, 9)]
    docs, _ = annotate_corpus(*cases, ("Table 2\nTotal ?.00", {"x": "2.00"}))
    assert get_cells(docs[-1]) == []
    assert get_cells(annotate_corpus(("Total 200", {"x": "200.00"})).docs[0])[0].text == "200"
