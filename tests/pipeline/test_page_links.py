import pytest

import spacy_tpp
from spacy_tpp.pipeline.page_links import link_across_pages
from tests.labelled_pages import get_field_texts
from tests.table_pages import make_table_doc


def link_total(pages, values, links=()):
    """Return the values of the key `Total:`, given the texts that are labelled `answer`."""
    doc = make_table_doc(*pages)
    entities = []
    for label, text in [("question", "Total:"), *(("answer", value) for value in values)]:
        start = doc.text.index(text)
        entities.append((label, doc.char_span(start, start + len(text))))
    spacy_tpp.set_entities(doc, entities)
    spacy_tpp.set_links(doc, links)
    link_across_pages(doc)
    return [value for key, value in get_field_texts(doc) if key == "Total:"]


@pytest.mark.parametrize(
    ("pages", "values", "expected"),
    [
        (["Total:", "1,200.00"], ["1,200.00"], "1,200.00"),
        (["Total:", "1,200.00"], [], "1,200.00"),
        (["Acme Ltd\nTotal:\nPage 1 of 2", "Acme Ltd\n9.00\nPage 2 of 2"], ["9.00"], "9.00"),
        (["Total:", "- 2 -"], [], None),
        (["Total:\nThank you", "9.00"], ["9.00"], None),
        (["Total:", "Deposit paid\n9.00"], ["9.00"], None),
        (["Total:", "Harbour Road"], ["Harbour Road"], None),
    ],
)
def test_a_key_that_ends_a_page_takes_the_value_that_opens_the_next(pages, values, expected):
    assert link_total(pages, values) == [expected]


def test_a_key_that_has_a_value_takes_no_other():
    assert link_total(["5.00\nTotal:", "9.00"], ["5.00", "9.00"], [(0, 1)]) == ["5.00"]
