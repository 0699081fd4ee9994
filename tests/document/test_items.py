import math
import re

import pytest
from spacy.tokens import DocBin

import spacy_tpp
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.document.items import find_item_labels, set_item_labels
from tests.labelled_pages import make_doc_from_words, make_words

CORD = {
    "n": "menu.nm",
    "q": "menu.cnt",
    "p": "menu.price",
    "s": "menu.sub.nm",
    "e": "menu.sub.price",
    "t": "total.total_price",
}
CUSTOM = {"n": "description", "q": "qty", "p": "line_total", "t": "total", "d": "date"}
FORM = {"k": "question", "v": "answer"}


@pytest.fixture
def build_doc(vocab):
    """Return a parser of text pages: `n:Iced_tea` is an entity, `+more` continues the last `n`."""

    def parse_pages(labels, *pages, degrees=0):
        slope, input_pages, char_to_entity, names = math.tan(math.radians(degrees)), [], [], []
        for page in pages:
            input_pages.append({"width": 900, "height": 900, "words": []})
            for row, line in enumerate(page.strip("\n").splitlines()):
                for cell in re.finditer(r"(?:(\w):|\+)(\S+)", line):
                    names += [cell[1]] if cell[1] else []
                    entity_index = len(names) - 1 - (0 if cell[1] else names[::-1].index("n"))
                    for word in re.finditer("[^_]+", cell[2]):
                        x = 8 * (cell.start() + word.start())
                        y = 200 + 16 * row + slope * (x + 4 * len(word[0]))
                        box = [x + 300 - slope * 16 * row, y, 0, y + 12]
                        box[2] = box[0] + 8 * len(word[0])
                        line_id = f"{row} {cell.start()}"
                        input_pages[-1]["words"].append(
                            {"text": word[0], "box": box, "line": line_id}
                        )
                        char_to_entity += [entity_index] * len(word[0])
        doc = spacy_tpp.read({"pages": input_pages}, vocab)
        tokens, offset = [[] for _ in names], 0
        for token in doc:
            tokens[char_to_entity[offset]].append(token.i)
            offset += len(token)
        set_paths(
            doc,
            [TokenPath(labels[name], indices) for name, indices in zip(names, tokens, strict=True)],
        )
        set_item_labels(doc, [labels[name] for name in "nqpse" if name in labels])
        return doc

    return parse_pages


def get_cell_values(doc):
    return [[cell.value for cell in item.cells.values()] for item in doc._.items]


@pytest.mark.parametrize("degrees", [0, -6, 6])
def test_rows_with_wrapped_names_gaps_and_skew(build_doc, degrees):
    page = """
q:2  n:Iced_lemon_tea            p:9.00
q:1  n:Fried_rice_with           p:7.50
     +chicken_and_egg
     n:Paper_bag_for_free
q:3  n:Slow_cooked_beef
     +in_coconut_milk            p:30.00
     t:46.50
"""
    doc = build_doc(CORD, page, degrees=degrees)
    assert get_cell_values(doc) == [
        ["2", "Iced lemon tea", "9.00"],
        ["1", "Fried rice with chicken and egg", "7.50"],
        ["Paper bag for free"],
        ["3", "Slow cooked beef in coconut milk", "30.00"],
    ]
    assert {name: cell.amount for name, cell in doc._.items[1].cells.items()} == {
        "quantity": 1,
        "name": None,
        "price": 7.5,
    }


@pytest.mark.parametrize(
    "page", ["n:Tea\n q:2 p:9.00\nn:Cake\n q:1 p:4.00", " q:2 p:9.00\nn:Tea\n q:1 p:4.00\nn:Cake"]
)
def test_prices_on_the_line_below_or_above(build_doc, page):
    assert list(map(set, get_cell_values(build_doc(CORD, page)))) == [
        {"Tea", "2", "9.00"},
        {"Cake", "1", "4.00"},
    ]


def test_sub_items_refer_to_their_parent_across_pages(build_doc):
    doc = build_doc(CORD, "n:Soup p:3.00\nn:Tea  p:9.00\n s:Ice  e:0.50", " s:Lemon\nn:Cake p:4.00")
    assert [(item.cells["name"].value, item.page, item.parent) for item in doc._.items] == [
        ("Soup", 1, None),
        ("Tea", 1, None),
        ("Ice", 1, 1),
        ("Lemon", 2, 1),
        ("Cake", 2, None),
    ]
    assert doc._.items[2].cells["price"].value == "0.50"


def test_custom_labels_are_the_columns_and_are_saved(build_doc, vocab):
    (doc,) = DocBin(docs=[build_doc(CUSTOM, "n:Bolt q:4 p:2.00\nt:2.00")]).get_docs(vocab)
    assert [list(item.cells) for item in doc._.items] == [["description", "qty", "line_total"]]


def test_labels_that_repeat_in_rows_are_found(build_doc):
    two_item_page = "d:May\n\n\nn:Bolt q:4 p:2.00\nn:Nut  q:1 p:1.00\nt:3.00\n\n\n\nd:June"
    docs = [build_doc(CUSTOM, two_item_page), build_doc(CUSTOM, "d:May\nn:Bolt q:4 p:2.00\nt:2.00")]
    assert find_item_labels(docs) == ["description", "line_total", "qty"]
    assert find_item_labels(docs[1:]) == []
    assert find_item_labels([build_doc(FORM, "k:a v:b\nk:c v:d")]) == []


def test_labels_that_share_an_abbreviation_are_not_grouped():
    doc = make_doc_from_words(make_words([("Tea 2", 0, 0), ("Cake 3", 0, 20), ("Sum 5", 0, 90)]))
    prices = [("Ges. Preis", 1), ("Ges. Preis", 3)]
    spacy_tpp.set_entities(doc, [("Name", 0), ("Name", 2), *prices, ("Ges. Betrag", 5)])
    assert find_item_labels([doc]) == ["Ges. Preis", "Name"]
