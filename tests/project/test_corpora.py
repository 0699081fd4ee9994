import pytest
import srsly
from lxml import html

from project.corpora import federal_tables, fillable_forms, german_receipts, naf
from project.corpora.inv3d.filling import fill_template
from spacy_tpp.document.entities import get_paths
from spacy_tpp.document.grids import get_grids
from spacy_tpp.document.known_values import get_known_values
from spacy_tpp.document.links import get_index_links
from spacy_tpp.document.roles import get_roles
from spacy_tpp.synthetic.locales import load_locale
from spacy_tpp.synthetic.rng import Rng
from spacy_tpp.synthetic.values import ValueSampler


def make_words(text, x, y, **fields):
    words = []
    for word in text.split():
        words.append({"text": word, "box": [x, y, x + 5 * len(word), y + 10], **fields})
        x += 5 * len(word) + 3
    return words


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    srsly.write_json(path, value)


def get_text(doc, tokens):
    return "".join(doc[token].text_with_ws for token in tokens).strip()


def get_pairs(doc):
    texts = [get_text(doc, path.tokens) for path in get_paths(doc)]
    return {texts[link.head]: texts[link.tail] for link in get_index_links(doc)}


def test_federal_grid_omits_empty_rows_and_columns(tmp_path, vocab):
    positions = {"Name": (0, 0), "Cost": (0, 2), "Desk": (2, 0), "40": (2, 2)}
    words = [
        make_words(text, 100 * column, 20 * row, font_size=9, is_bold=False)[0]
        for text, (row, column) in positions.items()
    ]
    cells = [
        {"row": row, "column": column, "row_span": 1, "column_span": 1, "word_indices": [index]}
        for index, (row, column) in enumerate(positions.values())
    ]
    cells[0]["column_span"] = 2
    page = {"source": {"repository": "a/b"}, "width": 400, "height": 400, "ruling_lines": []}
    page |= {"words": words, "tables": [{"header_row_count": 1, "cells": cells}]}
    write_json(tmp_path / "pages" / "a.json", page)
    [(_, doc)] = federal_tables.load_docs(tmp_path, vocab)
    [grid] = get_grids(doc)
    assert grid.row_roles == ["header", "data"]
    assert [(c.row, c.column, c.column_span, get_text(doc, c.tokens)) for c in grid.cells] == [
        (0, 0, 1, "Name"),
        (0, 1, 1, "Cost"),
        (1, 0, 1, "Desk"),
        (1, 1, 1, "40"),
    ]


def test_receipt_roles_that_were_not_located_are_incomplete(tmp_path, vocab):
    words = make_words("A L D I", 0, 0, line_index=0) + make_words(
        "Summe 8,83", 0, 30, line_index=1
    )
    receipt = {"source": {"path": "a.json"}, "merchant": "aldi", "words": words}
    receipt["fields"] = [{"role": "total", "word_indices": [5]}]
    srsly.write_jsonl(tmp_path / "receipts.jsonl", [receipt])
    [(_, doc)] = german_receipts.load_docs(tmp_path, vocab)
    roles = get_roles(doc)
    values = {path.label: get_text(doc, path.tokens) for path in roles.paths}
    assert values == {"seller_name": "A L D I", "total": "8,83"}
    assert "issue_date" in roles.incomplete
    assert "total" not in roles.incomplete


def test_filled_form_links_keys_to_values_and_masks_other_text(tmp_path, vocab):
    lines = [
        ("Yearly return", 30, 10),
        ("Your email address", 30, 50),
        ("7", 30, 100),
        ("Wages and tips . . .", 60, 100),
        ("7", 390, 100),
        ("Did you move?", 30, 150),
        ("☐ Yes", 200, 150),
        ("☐ No", 260, 150),
    ]
    words = [word for index, line in enumerate(lines) for word in make_words(*line, line=index)]
    widgets = [
        {"page": 1, "type": "text", "box": [30, 60, 300, 74]},
        {"page": 1, "type": "text", "box": [400, 99, 480, 111]},
        {"page": 1, "type": "checkbox", "box": [200, 150, 205, 160]},
        {"page": 1, "type": "checkbox", "box": [260, 150, 265, 160]},
    ]
    page = {"number": 1, "width": 500, "height": 300, "words": words}
    write_json(tmp_path / "us" / "form.words.json", {"pages": [page]})
    write_json(tmp_path / "us" / "form.widgets.json", widgets)
    docs = [doc for _, doc in fillable_forms.load_docs(tmp_path, vocab)]
    doc = max(docs, key=lambda doc: len(get_pairs(doc)))
    pairs = get_pairs(doc)
    assert pairs.keys() == {"Your email address", "7 Wages and tips", "Did you move?"}
    assert "@" in pairs["Your email address"]
    assert any(f"{mark} {pairs['Did you move?']}" in doc.text for mark in "☑☒")
    unknown = {
        path.label: get_text(doc, path.tokens) for path in get_known_values(doc).alternatives
    }
    assert unknown == {"header": "Yearly return", "question": "Yearly return"}


def test_naf_field_with_two_labels_is_unknown(tmp_path, vocab):
    texts = ["Name", "Age", "Port", "Born", "Month"], ["Ann", "30", "Boston", "May"]
    record = {"width": 500, "height": 500, "samePairs": [], "transcriptions": {}}
    for box_type, column, x in zip(("text", "field"), texts, (10, 200), strict=True):
        record[f"{box_type}BBs"] = []
        for row, text in enumerate(column):
            corners = [[x + dx, 40 * row + dy] for dx, dy in [(0, 0), (90, 0), (90, 20), (0, 20)]]
            record[f"{box_type}BBs"].append(
                {"id": f"{box_type[0]}{row}", "type": box_type, "poly_points": corners}
            )
            record["transcriptions"][f"{box_type[0]}{row}"] = text
    record["pairs"] = [["t0", "f0"], ["f1", "t1"], ["t2", "f2"], ["t3", "f3"], ["t4", "f3"]]
    write_json(path := tmp_path / "page.json", record)
    doc = naf.create_labelled_doc(path, vocab)
    assert get_pairs(doc) == {"Name": "Ann", "Age": "30", "Port": "Boston"}
    unknown = {
        path.label: get_text(doc, path.tokens) for path in get_known_values(doc).alternatives
    }
    assert unknown["answer"] == "May"


@pytest.mark.parametrize("seed", range(5))
def test_filled_invoice_template_adds_up(seed):
    body = html.fromstring(
        "<div><table><tr><td>{{ products.0.quantity }}</td><td>{{ products.0.total }}</td></tr>"
        "</table><p>{{ summary.subtotal }} {{ summary.tax_total }} {{ summary.balance }}</p></div>"
    )
    wording = {"en": {"vat-number": ["VAT"], "order-id": ["Order"]}}
    sampler = ValueSampler(Rng(seed), load_locale("en_US"))
    filled = html.fromstring(fill_template(body, wording, sampler))

    def sum_digits(condition):
        texts = filled.xpath(f"//span[{condition}]/text()")
        return sum(int("".join(filter(str.isdigit, text))) for text in texts)

    net_total = sum_digits("@data-role='net_total'")
    assert net_total == sum_digits("contains(@data-name, '.total')") > 0
    assert net_total + sum_digits("@data-role='tax_total'") == sum_digits("@data-role='total'")
