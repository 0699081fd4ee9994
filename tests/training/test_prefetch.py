"""Examples from worker processes train the model exactly as local examples do."""

import pytest
import spacy
from spacy.tokens import DocBin

from spacy_tpp import TppError, set_entities
from spacy_tpp.features.targets import TargetBuilder
from tests.labelled_pages import (
    ORDER,
    create_small_pipeline,
    make_doc_from_words,
    make_labelled_form,
    make_unlabelled_form,
    train_on_form,
)

DOC_COUNT = 10


def create_reader(name, **settings):
    return spacy.registry.readers.get(f"spacy_tpp.{name}.v1")(**settings)


def create_pipeline():
    nlp = train_on_form(create_small_pipeline(), 0)
    nlp.config["training"]["max_epochs"] = -1
    return nlp


def test_workers_supply_complete_epochs_with_targets(tmp_path, monkeypatch):
    DocBin(
        docs=[*(make_labelled_form() for _ in range(DOC_COUNT - 1)), make_doc_from_words([])]
    ).to_disk(tmp_path / "a.spacy")
    nlp, corpus = create_pipeline(), create_reader("Corpus", path=tmp_path)
    reader = create_reader("Prefetch", corpus=corpus, workers=1)
    # The first epochs are read locally, while the worker starts.
    epochs = [list(reader(nlp)) for _ in range(16)]
    assert [len(epoch) for epoch in epochs] == [DOC_COUNT] * 16
    texts = [[example.reference.text for example in epoch] for epoch in epochs]
    assert texts[-1] == texts[0]

    expected = nlp.update(epochs[0][:-1], sgd=False)
    monkeypatch.setattr(TargetBuilder, "build", lambda *_: pytest.fail("built in this process"))
    actual = nlp.update(epochs[-1][:-1], sgd=False)
    # Each update samples new noise, so the losses are close but not equal.
    assert actual == pytest.approx(expected, rel=0.5)
    assert actual[ORDER] == pytest.approx(expected[ORDER], rel=0.05)


def test_worker_error_is_raised_in_the_training_process(tmp_path):
    set_entities(doc := make_unlabelled_form(), [("unseen", 0)])
    DocBin(docs=[doc]).to_disk(tmp_path / "a.spacy")
    nlp = create_pipeline()
    reader = create_reader("Prefetch", corpus=create_reader("Corpus", path=tmp_path), workers=1)
    with pytest.raises(TppError, match="has the label 'unseen'"):
        for _ in range(30):
            list(reader(nlp))


def test_negative_worker_count_is_rejected():
    with pytest.raises(TppError, match="workers must be"):
        create_reader("Prefetch", corpus=list, workers=-1)
