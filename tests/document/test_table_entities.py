import datetime

import pytest

import spacy_tpp
from spacy_tpp.document.grids import get_grids, set_grids
from spacy_tpp.document.table_entities import apply_grids
from tests.labelled_pages import get_entity_texts, get_field_texts
from tests.table_pages import make_table_doc

INVOICE = """
No: 7
roles   | other | name  | tax_rate | tax    | amount | gross
header  | Site  | Item  | Tax      | <      | Net    | Sum
header  | ^     | ^     | Rate     | Amount | ^      | ^
section | Goods | <
item    | Mill  | Rack  | 9%       | 9.00   | 100.00 | 109.00
item    | ^     | Lamp  |          |        |        | 5.00
total   | Total | <     |          | 9.00   |        | 114.00
"""


def apply_to_entities(doc, entities=(), links=()):
    spacy_tpp.set_entities(doc, entities)
    spacy_tpp.set_links(doc, links)
    apply_grids(doc)
    return doc


def test_cells_replace_the_entities_inside_a_table():
    doc = make_table_doc(INVOICE)
    entities = [("question", [0, 1]), ("answer", [2]), ("answer", [3, 4])]
    apply_to_entities(doc, entities, [(0, 1), (0, 2)])
    assert get_field_texts(doc) == [
        ("No:", "7"),
        ("Site", "Mill"),
        ("Item", "Rack"),
        ("Tax Rate", "9%"),
        ("Tax Amount", "9.00"),
        ("Net", "100.00"),
        ("Sum", "109.00"),
        ("Item", "Lamp"),
        ("Sum", "5.00"),
        ("Total Tax Amount", "9.00"),
        ("Total", "114.00"),
    ]
    assert [text for label, text in get_entity_texts(doc) if label == "header"] == ["Tax", "Goods"]
    expected = spacy_tpp.to_record(doc)
    apply_grids(doc)
    assert spacy_tpp.to_record(doc) == expected


def test_items_are_the_rows_and_share_the_entities_of_the_fields():
    doc = apply_to_entities(make_table_doc(INVOICE))
    rack, lamp = doc._.items
    assert list(rack.cells) == ["Site", "name", "Tax Rate", "Tax Amount", "Net", "price"]
    assert {name: cell.value for name, cell in lamp.cells.items()} == {
        "Site": "Mill",
        "name": "Lamp",
        "price": "5.00",
    }
    assert all(cell in doc._.fields for cell in rack.cells.values())


@pytest.mark.parametrize(("header", "key_page"), [("header | Date | Text\n", 2), ("", 1)])
def test_a_later_page_takes_its_own_header_or_the_first(header, key_page):
    first_page = "1 Dec 2023 to 9 Jan 2024\nheader | Date | Text\n| 18 Dec | Fuel"
    doc = apply_to_entities(make_table_doc(first_page, header + "| 3 Jan | Rent"))
    field = doc._.fields[2]
    assert (field.key, field.date) == ("Date", datetime.date(2024, 1, 3))
    assert (field.key_entity.page, len(doc._.fields)) == (key_page, 4)


@pytest.mark.parametrize(
    ("page", "labels"),
    [("| Name | Ann\n| City | Rome", ["question", "answer"]), ("header | A | B\n| c | d", "xy")],
)
def test_a_key_value_list_and_custom_labels_are_kept(page, labels):
    doc = apply_to_entities(make_table_doc(page), zip(labels, range(2), strict=True), [(0, 1)])
    assert [entity.label for entity in doc._.entities] == list(labels)
    assert (len(doc._.links), doc._.items) == (1, [])


def test_a_first_column_without_a_header_holds_the_keys_of_its_rows():
    doc = apply_to_entities(make_table_doc("header | | Size\n| Bolt | M\n| Nut | L"))
    assert get_field_texts(doc) == [("Size", "M"), ("Bolt", "M"), ("Size", "L"), ("Nut", "L")]
    assert doc._.items[0].cells["Size"].key_entity.text == "Size"


def test_a_heading_and_a_key_in_a_body_cell_keep_their_links():
    doc = make_table_doc("Stock\nheader | Text | Code\n| Batch: | B")
    entities = [("header", 0), ("question", 1), ("question", [3, 4]), ("answer", 5)]
    apply_to_entities(doc, entities, [(0, 1), (2, 3)])
    assert [(link.head.text, link.tail.text) for link in doc._.links] == [
        ("Stock", "Text"),
        ("Code", "B"),
        ("Batch:", "B"),
    ]


def test_a_table_with_a_low_score_replaces_nothing():
    doc = make_table_doc("header | Item | Size\n| Bolt | M")
    (grid,) = get_grids(doc)
    set_grids(doc, [grid._replace(cells=[cell._replace(score=0.7) for cell in grid.cells])])
    assert get_entity_texts(apply_to_entities(doc, [("answer", [0, 1])])) == [
        ("answer", "Item Size")
    ]


def test_a_total_whose_label_is_in_no_cell_keeps_its_field():
    doc = make_table_doc("header | Item | Sum\n| Bolt | 2\ntotal | ?Total | 2")
    apply_to_entities(doc, [("question", 4), ("answer", 5)], [(0, 1)])
    assert get_field_texts(doc)[-1] == ("Total", "2")
