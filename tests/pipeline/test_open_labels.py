"""Training on partially labelled documents, and the options for fields with one value."""

import pytest
import spacy
from thinc.api import Adam

from spacy_tpp import TppError, make_example, set_entities
from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.known_values import KnownValues, set_known_values
from spacy_tpp.training.callbacks import calibrate
from tests.labelled_pages import (
    ENCODER,
    NER,
    create_small_pipeline,
    get_entity_texts,
    make_doc_from_words,
    make_words,
)

LINES = [("Corner Shop", 10, 10), ("Total 9", 10, 40), ("Thank you", 10, 70)]
SHOP, TOTAL = ("shop", [0, 1]), ("total", [3])


def make_receipt(nlp, *entities, known_values=None):
    doc = make_doc_from_words(make_words(LINES), vocab=nlp.vocab)
    if entities:
        set_entities(doc, entities)
    if known_values:
        set_known_values(doc, known_values)
    return doc


def train_on_receipts(known_values):
    """Train on one receipt with a labelled total, and on three copies without that label."""
    nlp = create_small_pipeline([NER])
    docs = [
        make_receipt(nlp, SHOP, TOTAL),
        *(make_receipt(nlp, SHOP, known_values=known_values) for _ in range(3)),
    ]
    examples = [make_example(nlp, doc) for doc in docs]
    optimizer = nlp.initialize(lambda: examples, sgd=Adam(0.005))
    for _ in range(50):
        nlp.update(examples, sgd=optimizer)
    return nlp


@pytest.fixture(scope="module")
def low_confidence_nlp():
    """A pipeline that assigns the total a probability of about 0.25."""
    return train_on_receipts(None)


def reload_pipeline(nlp, **settings):
    config = nlp.config.merge({"components": {NER: settings}})
    return spacy.util.load_model_from_config(config).from_bytes(nlp.to_bytes())


@pytest.mark.parametrize(
    "known_values",
    [
        KnownValues(incomplete=["total"]),
        KnownValues(alternatives=[TokenPath(*TOTAL)]),
        KnownValues({"shop": ["Corner Shop"]}),
    ],
)
def test_text_with_unknown_label_is_not_a_negative_example(known_values):
    nlp = train_on_receipts(known_values)
    assert get_entity_texts(nlp(make_receipt(nlp))) == [("shop", "Corner Shop"), ("total", "9")]


def test_required_label_is_kept_below_the_threshold(low_confidence_nlp):
    assert get_entity_texts(low_confidence_nlp(make_receipt(low_confidence_nlp))) == [
        ("shop", "Corner Shop")
    ]
    nlp = reload_pipeline(low_confidence_nlp, required_labels=["total"])
    total = nlp(make_receipt(nlp))._.entities[1]
    assert total.text == "9"
    assert total.score < 0.5


def test_single_label_merges_repeated_values(low_confidence_nlp):
    for settings, expected_count in (({}, 2), ({"single_labels": ["shop"]}, 1)):
        nlp = reload_pipeline(low_confidence_nlp, **settings)
        doc = nlp(make_doc_from_words(make_words(LINES), make_words(LINES), vocab=nlp.vocab))
        assert get_entity_texts(doc) == [("shop", "Corner Shop")] * expected_count


def test_label_with_dollar_sign_stays_required_after_saving():
    nlp = spacy.blank("xx")
    nlp.add_pipe(NER, config={"required_labels": ["Total ($)"]})
    config = spacy.util.load_config_from_str(nlp.config.to_str())
    ner = spacy.util.load_model_from_config(config).get_pipe(NER)
    ner.add_label("Total ($)")
    assert ner.required_labels == {"Total ($)"}


def test_calibration_fits_the_dev_set_and_is_saved(low_confidence_nlp):
    nlp = reload_pipeline(low_confidence_nlp)
    dev_docs = [make_receipt(nlp, SHOP if index % 2 else TOTAL) for index in range(160)]
    assert nlp(make_receipt(nlp))._.entities[0].score > 0.85
    nlp = reload_pipeline(calibrate(nlp, dev_docs))
    assert nlp(make_receipt(nlp))._.entities[0].score == pytest.approx(0.5, abs=0.05)


def test_bio_head_rejects_partially_labelled_examples():
    nlp = spacy.blank("xx")
    nlp.add_pipe(
        NER, config={"model": {"@architectures": "spacy_tpp.BioHead.v1", "tok2vec": ENCODER}}
    )
    examples = [
        make_example(nlp, make_receipt(nlp, SHOP, known_values=KnownValues(incomplete=["shop"])))
    ]
    nlp.initialize(lambda: examples)
    with pytest.raises(TppError, match="partially labelled"):
        nlp.update(examples)


def test_single_label_keeps_two_confident_values(low_confidence_nlp):
    nlp = reload_pipeline(low_confidence_nlp, single_labels=["shop"])
    other_lines = [("Shop Shop", 10, 10), *LINES[1:]]
    doc = nlp(make_doc_from_words(make_words(LINES), make_words(other_lines), vocab=nlp.vocab))
    assert get_entity_texts(doc) == [("shop", "Corner Shop"), ("shop", "Shop Shop")]
