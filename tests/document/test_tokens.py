import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp import ReadError, get_layout
from spacy_tpp.document.page import MAX_WORDS, Page, Word
from spacy_tpp.document.text import get_text
from tests.labelled_pages import make_doc_from_words, make_single_line_doc


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Date:12/3", "Date : 12 / 3"),
        ("totalDue 3kg", "total Due 3 kg"),
        ("VATNumber", "VAT Number"),
        ("Name___x", "Name ___ x"),
        ("Cafe\u0301s Größe", "Cafe\u0301s Größe"),
        ("請求書12", "請 求 書 12"),
        ("नमस्ते", "नमस्ते"),
    ],
)
def test_tokens_keep_their_spacing(text, tokens):
    doc = make_single_line_doc(text)
    assert [token.text for token in doc] == tokens.split()
    assert doc.text == text


@given(
    st.text(
        st.characters(exclude_categories=["Cs"], exclude_characters=".…·_-")
        | st.sampled_from("aB1 ,\u0301\t")
    )
)
@settings(max_examples=300)
def test_any_text_is_preserved_and_stays_inside_its_box(text):
    doc = make_doc_from_words([Word(text, (10, 20, 410, 30), 0)])
    expected_words = regex.sub(r"\p{Cc}", " ", text).split()
    if regex.search(r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]", text):
        assert sorted(doc.text.split()) == sorted(expected_words)
    else:
        assert doc.text == " ".join(expected_words)
    for x0, y0, x1, y1 in get_layout(doc).boxes.tolist():
        assert 10 <= x0 < x1 <= 410
        assert (y0, y1) == (20, 30)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rent......250.00", "Rent ...... 250.00"),
        ("Rent. . . . . .250", "Rent ...... 250"),
        ("No. .…….. 7", "No. .…….. 7"),
        ("Name____x", "Name ____ x"),
        ("wait...no ****1234", "wait...no ****1234"),
    ],
)
def test_a_leader_is_one_token_and_one_word(text, expected):
    doc = make_doc_from_words([Word(text, (10, 20, 410, 30), 0)])
    assert doc.text == expected
    leaders = regex.findall("[.…_]{4,}", expected)
    assert [token.text for token in doc if token.text in leaders] == leaders


def test_a_lone_surrogate_is_replaced():
    assert make_single_line_doc("a\ud800b").text == "a\ufffdb"


def test_word_box_is_divided_in_text_direction():
    assert [t._.box for t in make_doc_from_words([Word("ab12", (0, 0, 40, 10))])] == [
        (0, 0, 20, 10),
        (20, 0, 40, 10),
    ]
    assert make_doc_from_words([Word("שלום?", (0, 0, 50, 10))])[0]._.box == (10, 0, 50, 10)


def test_wide_character_advance_splits_a_number():
    boxes = [(x, 0, x + 5, 10) for x in (0, 20, 25, 30, 35, 40, 45)]
    doc = make_doc_from_words([Word("135.000", (0, 0, 50, 10), 0, boxes)])
    assert [token.text for token in doc] == ["1", "35", ".", "000"]
    assert (doc.text, doc[1]._.box) == ("135.000", (20, 0, 30, 10))


def test_text_separates_lines_and_pages():
    first = [Word("a:b", (0, 0, 15, 10)), Word("c", (18, 0, 23, 10)), Word("d", (0, 20, 5, 30))]
    assert get_text(make_doc_from_words(first, [], [Word("e", (0, 0, 5, 10))])) == "a:b c\nd\n\ne"


@pytest.mark.parametrize(
    ("word", "message"),
    [
        (Word("a", (0, 0, 1)), "four finite numbers"),
        (Word("a", (0, 0, 1, float("nan"))), "four finite numbers"),
        (Word("a", "1234"), "four finite numbers"),
        (Word(7, (0, 0, 1, 1)), "must be a string"),
        (Word("a", (0, 0, 1, 1), [1]), "line id"),
        (Word("ab", (0, 0, 1, 1), 0, [(0, 0, 1, 1)]), "each character"),
    ],
)
def test_error_identifies_malformed_word(word, message):
    with pytest.raises(ReadError, match=f"page 3, word 2.*{message}"):
        Page.from_words([Word("fine", (0, 0, 1, 1)), word], number=3)


def test_words_inside_one_text_count_towards_the_limit():
    with pytest.raises(ReadError, match="more than 50,000 words"):
        make_doc_from_words([Word("a " * (MAX_WORDS + 1), (0, 0, 100, 10))])
