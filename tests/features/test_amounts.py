import pytest

from spacy_tpp.features.pages import get_page_features
from tests.labelled_pages import make_doc_from_words, make_words


def compute_line_features(*lines):
    """Return the amount features of the last token of each line."""
    doc = make_doc_from_words(make_words((line, 0, 20 * y) for y, line in enumerate(lines)))
    (page,) = get_page_features(doc)
    return page.amount_features[page.is_line_end].tolist()


@pytest.mark.parametrize("text", ["25.12.2018", "12345", "1.5", "192.168.1.1", "9" * 400 + ".00"])
def test_non_amount_numbers_have_zero_features(text):
    assert not any(compute_line_features(f"No {text}")[0])


def test_amounts_are_compared_regardless_of_separators():
    net, tax, total, paid = compute_line_features(
        "Net 1.000", "Tax RM250,00", "Sum 1,250.00", "Paid 1250.00"
    )
    assert total == paid == pytest.approx([1, 0.693, 1, 1, 1, 0], abs=0.001)
    assert net == pytest.approx([1, 0, 0.5, 0.8, 0, 1])
    assert tax == pytest.approx([1, 0, 1 / 3, 0.2, 0, 0])
