from collections import Counter

import numpy as np
import pytest
from spacy.vocab import Vocab

from spacy_tpp.document.entities import get_paths
from spacy_tpp.document.links import get_fields, get_index_links
from spacy_tpp.document.order import get_order
from spacy_tpp.document.storage import get_layout
from spacy_tpp.synthetic import TOKEN_TAGS, generate_form
from spacy_tpp.synthetic.pages import typeset_form
from spacy_tpp.synthetic.scanning import compute_word_boxes


@pytest.fixture(scope="module")
def docs():
    vocab = Vocab()
    return [generate_form(seed, vocab) for seed in range(200)]


def test_each_seed_gives_a_different_form(docs):
    assert len({doc.text for doc in docs}) == len(docs)


def test_typeset_words_are_on_the_page_and_do_not_overlap():
    for page in map(typeset_form, range(200)):
        boxes, _ = compute_word_boxes(page.block.lines)
        # Only the band between the x-height and the baseline must be free of other words.
        boxes += (boxes[:, 3:] - boxes[:, 1:2]) * [0, 0.15, 0, -0.2]
        assert (boxes >= 0).all() and (boxes <= [page.width, page.height] * 2).all()
        overlap = np.minimum(boxes[:, None, 2:], boxes[:, 2:])
        overlap -= np.maximum(boxes[:, None, :2], boxes[:, :2])
        assert (overlap > 1).all(2).sum() <= len(boxes)


def test_tokens_have_most_of_the_exported_tags_and_no_others(docs):
    tags = {token.tag_ for doc in docs for token in doc}
    assert tags <= set(TOKEN_TAGS) and len(tags) > 35


def test_entity_is_contiguous_in_reading_order(docs):
    for doc in docs:
        ranks = np.argsort(get_order(doc))
        for path in get_paths(doc):
            assert (np.diff(ranks[list(path.tokens)]) == 1).all()


def test_nearly_all_entity_boundaries_are_token_boundaries(docs):
    is_exact = [path.characters is None for doc in docs for path in get_paths(doc)]
    assert np.mean(is_exact) > 0.99


def test_links_run_from_header_to_question_to_answer(docs):
    label_pairs = set()
    for doc in docs:
        labels = [path.label for path in get_paths(doc)]
        label_pairs |= {(labels[edge.head], labels[edge.tail]) for edge in get_index_links(doc)}
    assert label_pairs == {("header", "question"), ("question", "answer")}


def test_leaders_are_in_no_entity(docs):
    leader_count = 0
    for doc in docs:
        labelled = {token for path in get_paths(doc) for token in path.tokens}
        leaders = {token.i for token in doc if token.text.startswith(("___", "....."))}
        leader_count += len(leaders)
        assert not leaders & labelled
    assert leader_count > 50


def test_dates_are_linked_to_their_keys(docs):
    fields = [field for doc in docs for field in get_fields(doc) if field.key and field.value]
    keys = ("date", "datum", "fecha", "data")
    values = [field.value for field in fields if field.key.lower().strip(" :") in keys]
    assert len(values) > 20
    assert np.mean([any(map(str.isdigit, value)) for value in values]) > 0.95


def test_forms_vary_in_length_and_include_blank_fields_and_checkboxes(docs):
    lengths = [len(doc) for doc in docs]
    assert 180 < np.mean(lengths) < 270 and min(lengths) < 90 and max(lengths) > 450
    values = Counter(field.value for doc in docs for field in get_fields(doc))
    assert values[None] and any("☑" in doc.text for doc in docs)


def test_some_but_not_most_links_are_within_one_line(docs):
    is_same_line = []
    for doc in docs:
        paths, lines = get_paths(doc), get_layout(doc).lines
        for head, tail, _ in get_index_links(doc):
            if paths[head].tokens and paths[tail].tokens:
                head_line = lines[paths[head].tokens[-1]]
                is_same_line.append(head_line == lines[paths[tail].tokens[0]])
    assert 0.1 < np.mean(is_same_line) < 0.6
