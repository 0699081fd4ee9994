import numpy as np
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_tpp import get_layout, make_example
from spacy_tpp.document.order import get_successions, set_successions
from spacy_tpp.training.augmenters import create_page_augmenter
from tests.labelled_pages import (
    FORM_ENTITIES,
    FORM_FIELDS,
    get_field_texts,
    labelled_docs,
    make_labelled_form,
)

NLP = spacy.blank("xx")
ZERO_RATES = dict.fromkeys(["jitter", "swap", "drop", "reline", "recase", "typos"], 0.0)
seeds = st.integers(0, 10_000)


def augment_doc(doc, seed, **options):
    """Return the augmented reference, after checking that the input Doc has no annotations."""
    spacy.util.fix_random_seed(seed)
    (example,) = create_page_augmenter(**options)(NLP, make_example(NLP, doc))
    assert example.predicted.text == example.reference.text
    assert list(example.predicted.spans) == ["tpp_layout"]
    return example.reference


def get_entity_labels(doc):
    return [entity.label for entity in doc._.entities]


def get_link_labels(doc):
    return [(link.head.label, link.tail.label) for link in doc._.links]


@given(labelled_docs(), seeds, st.sampled_from([0, 0.4]))
@settings(max_examples=100)
def test_augmented_doc_is_valid_and_the_input_is_unchanged(doc, seed, drop):
    original_bytes = doc.to_bytes(exclude=["vocab"])
    augmented = augment_doc(doc, seed, swap=0.7, drop=drop, reline=0.5, recase=0.5, typos=0.5)
    layout = get_layout(augmented)
    assert (layout.boxes[:, 2:] >= layout.boxes[:, :2]).all()
    assert set(np.diff(layout.lines)) <= {0, 1}
    assert (np.diff(layout.lines)[np.diff(layout.page_indices) > 0] == 1).all()
    assert sorted(token.i for token in augmented._.reading_order) == list(range(len(augmented)))
    tokens = [token.i for entity in augmented._.entities for token in entity.tokens]
    assert len(tokens) == len(set(tokens))
    if not drop:
        assert get_entity_labels(augmented) == get_entity_labels(doc)
        assert get_link_labels(augmented) == get_link_labels(doc)
    assert doc.to_bytes(exclude=["vocab"]) == original_bytes


@given(seeds)
def test_jitter_and_reline_preserve_annotations(seed):
    augmented = augment_doc(
        make_labelled_form(), seed, **ZERO_RATES | {"jitter": 0.2, "reline": 1.0}
    )
    assert get_field_texts(augmented) == FORM_FIELDS
    assert not np.array_equal(get_layout(augmented).boxes, get_layout(make_labelled_form()).boxes)


@given(seeds)
def test_swapped_entity_keeps_its_label_and_consecutive_order(seed):
    augmented = augment_doc(make_labelled_form(), seed, **ZERO_RATES | {"swap": 1.0})
    order = [token.i for token in augmented._.reading_order]
    for entity in augmented._.entities:
        assert (entity.label, entity.text) in FORM_ENTITIES
        assert set(np.diff([order.index(token.i) for token in entity.tokens])) <= {1}


@given(seeds)
def test_dropped_entity_loses_its_tokens_and_links(seed):
    augmented = augment_doc(make_labelled_form(), seed, **ZERO_RATES | {"drop": 0.5})
    entity_tokens = {token.i for entity in augmented._.entities for token in entity.tokens}
    assert [token.text for token in augmented if token.i not in entity_tokens] == ["page", "one"]
    assert {field for field in get_field_texts(augmented) if None not in field} <= set(FORM_FIELDS)


@given(seeds)
def test_successions_connect_the_same_lines_after_augmentation(seed):
    set_successions(doc := make_labelled_form(), [(1, 2), (3, 6), (16, 17)])
    augmented = augment_doc(doc, seed, swap=1.0, drop=0.5, reline=1.0)
    assert get_layout(augmented).lines[get_successions(augmented)].tolist() == [
        [0, 1],
        [1, 3],
        [7, 8],
    ]
