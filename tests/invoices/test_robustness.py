from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp import to_record
from spacy_tpp.document.grids import CELL_ROLES, ROW_ROLES
from spacy_tpp.document.roles import INVOICE_ROLES
from tests.marked_invoices import assemble

TEXTS = st.sampled_from(
    [
        *("0", "2", "4.00", "-4,00", "8.00", "1.000", "12.00 €", "(3)", "19 %", "$", "kr", "#"),
        *("Pen", "1/2", "03/04/05", "2024-03-05", "DE89 3704", "XX123456789", "٣٫٥٠", "0,00-"),
    ]
)
ENTITIES = st.builds(
    "<{}={} {}>".format, st.sampled_from(INVOICE_ROLES), st.sampled_from([0.01, 0.5, 1.0]), TEXTS
)
ROWS = st.tuples(st.sampled_from(ROW_ROLES), TEXTS, *[TEXTS | ENTITIES | st.just("")] * 3)


@st.composite
def pages(draw):
    lines = ["<invoice_title Invoice>", *draw(st.lists(ENTITIES, max_size=15))]
    columns = ["columns", *draw(st.tuples(*[st.sampled_from(CELL_ROLES)] * 4))]
    return "\n".join([*lines, *map("|".join, [columns, *draw(st.lists(ROWS, min_size=1))])])


@settings(max_examples=15)
@given(st.lists(pages(), min_size=1, max_size=3))
def test_any_prediction_gives_disjoint_invoices_of_printed_values(markups):
    record = to_record(assemble(*markups))
    page_numbers = [number for invoice in record["invoices"] for number in invoice["pages"]]
    assert page_numbers == sorted(set(page_numbers))
    for invoice in record["invoices"]:
        for values in (invoice["fields"], *invoice["lines"]):
            for value in filter(None, values.values()):
                entity = record["entities"][value["entity"]]
                assert entity["text"] == value["text"]
                assert entity["page"] in invoice["pages"]
                assert 0 <= value["score"] <= 1
