import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp import TppError, read, reorder, set_entities, set_reading_order, set_tags, to_tags
from tests.labelled_pages import COPY_METHODS, get_entity_texts


def read_words(words, positions=None):
    """Read `words` as one line, each at its index in `positions`."""
    boxes = [[52 * x, 0, 52 * x + 50, 10] for x in positions or range(len(words))]
    return read({"words": words, "bboxes": boxes}, Vocab())


@pytest.mark.parametrize("method", COPY_METHODS)
def test_tokens_map_to_input_words_in_any_order(method):
    doc = read_words(["9.00", "", "Grand total:"], positions=[1, 5, 0])
    expected = [("Grand", 2), ("total", 2), (":", 2), ("9", 0), (".", 0), ("00", 0)]
    assert [(token.text, token._.word) for token in COPY_METHODS[method](doc)] == expected


def test_word_indices_continue_across_pages_and_survive_reordering(vocab):
    page = {"words": ["a", "b"], "bboxes": [[0, 0, 9, 9], [0, 20, 9, 29]]}
    doc = read([page, page], vocab)
    set_tags(doc, tags := ["B-x", "O", "O", "B-y"])
    set_reading_order(doc, [1, 0, 3, 2])
    assert [token._.word for token in reorder(doc) if token.text.strip()] == [1, 0, 3, 2]
    assert to_tags(reorder(doc)) == tags


def test_words_may_be_named_tokens(vocab):
    assert read({"tokens": ["a"], "bboxes": [[0, 0, 9, 9]], "ner_tags": [0]}, vocab).text == "a"


@given(st.data())
def test_tags_round_trip(data):
    words, tags = [], []
    for label in data.draw(st.lists(st.sampled_from(["", "A", "b-c"]), min_size=1, max_size=6)):
        inner_words = st.lists(st.sampled_from(["", " ", "a b", "שלום"]), max_size=2)
        entity = ["No.:7", *data.draw(inner_words), "日本"] if data.draw(st.booleans()) else ["x"]
        words += entity
        tags += [f"{'I' if i else 'B'}-{label}" if label else "O" for i in range(len(entity))]
    doc = read_words(words, data.draw(st.permutations(range(len(words)))))
    set_tags(doc, tags)
    assert to_tags(doc) == tags


@pytest.mark.parametrize("tags", ["I-x I-x B-x I-y", "B-x E-x S-x S-y", "B-x L-x U-x U-y"])
def test_other_tagging_schemes_are_read(tags):
    set_tags(doc := read_words(list("abcd")), tags.split())
    assert get_entity_texts(doc) == [("x", "a b"), ("x", "c"), ("y", "d")]


def test_shared_words_and_interrupted_entities():
    doc = read_words(["No:48213", "and", "more", "$9"])
    set_entities(doc, [("key", [0, 1]), ("value", [2, 4]), ("price", [6])])
    assert to_tags(doc) == ["B-value", "O", "B-value", "B-price"]


def test_words_of_plain_text_are_separated_by_white_space(vocab):
    doc = Doc(vocab, words=["No", ":", "\n", "7"], spaces=[False] * 4)
    set_tags(doc, ["B-key", "B-value"])
    assert get_entity_texts(doc) == [("key", "No:"), ("value", "7")]
    assert [token._.word for token in doc] == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("tags", "message"),
    [(["O"], "1 tags for 2 words"), (["O", 3], "index 1 .* not 3"), (["x", "O"], "not 'x'")],
)
def test_invalid_tags_are_rejected(tags, message):
    with pytest.raises(TppError, match=message):
        set_tags(read_words(["a", "b"]), tags)
