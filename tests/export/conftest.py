import pytest

import spacy_tpp
from project.make_example import COLUMNS, EXAMPLE_PATH, FIELDS, ROWS, SELLER, TITLE, TOTALS
from spacy_tpp.document.entities import TokenPath, get_paths, set_paths
from spacy_tpp.document.items import set_item_labels
from spacy_tpp.document.links import IndexLink, set_index_links
from tests.marked_invoices import BILLS, assemble


def _label_doc(doc, entities, links=None):
    """Set entities given as `(label, *fragment_texts)`, each at its first unused occurrence."""
    text, used_tokens, paths = doc.text, set(), []
    for label, *fragments in entities:
        tokens = []
        for fragment in fragments:
            start = text.index(fragment)
            span = doc.char_span(start, start + len(fragment))
            while span is None or span.start in used_tokens:
                start = text.index(fragment, start + 1)
                span = doc.char_span(start, start + len(fragment))
            tokens += range(span.start, span.end)
            used_tokens.update(tokens)
        paths.append(TokenPath(label, tokens, 0.9))
    set_paths(doc, paths)
    if links is not None:
        set_index_links(doc, [IndexLink(head, tail, 0.8) for head, tail in links])
    return doc


@pytest.fixture
def label_doc():
    return _label_doc


@pytest.fixture
def make_doc(vocab):
    """Return a function that builds a Doc of 600 x 400 pages from each page's lines of text."""

    def build_words(lines):
        return [
            {"text": text, "box": [50, 40 * row, 50 + 8 * len(text), 40 * row + 12]}
            for row, text in enumerate(lines, 1)
        ]

    def build_doc(*page_lines):
        pages = [{"width": 600, "height": 400, "words": build_words(lines)} for lines in page_lines]
        return spacy_tpp.read({"pages": pages}, vocab)

    return build_doc


@pytest.fixture
def make_form(make_doc):
    """Return a function that builds a Doc with one linked field per `(key, value)` pair."""

    def build_form(*pairs):
        doc = make_doc(*([text] for pair in pairs for text in pair))
        page_tokens = spacy_tpp.get_layout(doc).get_page_tokens()
        spacy_tpp.set_entities(
            doc, zip(["question", "answer"] * len(pairs), page_tokens, strict=True)
        )
        spacy_tpp.set_links(doc, [(2 * index, 2 * index + 1) for index in range(len(pairs))])
        return doc

    return build_form


@pytest.fixture
def form(make_doc):
    """A Doc with a header, a field, a blank key and a value without a key."""
    doc = make_doc(["Order", "Total 9.00", "Signed"], ["stray"])
    entities = [("header", "Order"), ("question", "Total"), ("answer", "9.00")]
    entities += [("question", "Signed"), ("answer", "stray")]
    return _label_doc(doc, entities, [(0, 1), (1, 2)])


@pytest.fixture
def receipt(make_doc):
    """A Doc with two items, a sub-item, a date, and two totals; the second has the higher score."""
    doc = make_doc(["2 Tea 9.50", "Ice", "Cake 4.00", "03/04/2020", "31.50", "13.50"])
    entities = [("menu.cnt", "2"), ("menu.nm", "Tea"), ("menu.price", "9.50")]
    entities += [("menu.sub.nm", "Ice"), ("menu.nm", "Cake"), ("menu.price", "4.00")]
    _label_doc(doc, [*entities, ("date", "03/04/2020"), ("total", "31.50"), ("total", "13.50")])
    paths = get_paths(doc)
    paths[2], paths[7] = paths[2]._replace(score=0.5), paths[7]._replace(score=0.7)
    set_paths(doc, paths)
    set_item_labels(doc, {label for label, _ in entities})
    return doc


@pytest.fixture
def example(vocab):
    """The example PDF with its gold entities, links and reading order."""
    pairs = [(key, [value]) for row in FIELDS for key, value in row]
    pairs += [*zip(COLUMNS, ROWS[0], strict=True), *((key, [value]) for key, value in TOTALS)]
    entities, links = [("header", TITLE), ("header", *SELLER)], []
    for key, lines in pairs:
        entities.append(("question", key))
        if any(lines):
            links.append((len(entities) - 1, len(entities)))
            entities.append(("answer", *lines))
    entities += [("answer", *lines) for lines in ROWS[1]]
    doc = _label_doc(spacy_tpp.read(EXAMPLE_PATH, vocab), entities, links)
    spacy_tpp.set_reading_order(doc, [entity.tokens for entity in doc._.entities])
    return doc


@pytest.fixture
def bills():
    """A Doc with a verified invoice, and one that has no date and whose totals are wrong."""
    return assemble(*BILLS)
