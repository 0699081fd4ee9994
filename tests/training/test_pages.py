import random
from collections import Counter
from dataclasses import replace

import numpy as np
import spacy
from spacy.tokens import DocBin

import spacy_tpp
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.known_values import KnownValues, get_known_values, set_known_values
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.storage import get_layout, set_layout
from spacy_tpp.pipeline.examples import make_example
from spacy_tpp.training.recipe.field_variation import create_field_augmenter
from spacy_tpp.training.recipe.pages import create_sampled_pages
from tests.labelled_pages import make_doc_from_words, make_words


def test_pages_are_separate_examples_and_rare_labels_are_sampled_most(tmp_path):
    nlp = spacy.blank("xx")
    texts = ["total", *["row"] * 16, *["terms"] * 100]
    pages = [
        Page.from_words([Word(text, [0, 0, 30, 10])], number=number)
        for number, text in enumerate(texts, 1)
    ]
    doc = make_doc(pages, nlp.vocab)
    ruling_lines = np.array([[index, 0, 20, index + 1, 20] for index in range(len(texts))], float)
    set_layout(doc, replace(get_layout(doc), ruling_lines=ruling_lines))
    spacy_tpp.set_entities(doc, [(text, index) for index, text in enumerate(texts[:17])])
    set_known_values(doc, KnownValues({"total": ["total"], "date": []}, ["date"]))
    DocBin(docs=[doc]).to_disk(tmp_path / "corpus.spacy")

    random.seed(0)
    read_epoch = create_sampled_pages(tmp_path / "corpus.spacy")
    samples = [example.reference for _ in range(20) for example in read_epoch(nlp)]
    for sample in samples:
        layout = get_layout(sample)
        [page] = layout.pages
        assert sample.text == texts[page.number - 1]
        assert layout.ruling_lines.tolist() == [[0, 0, 20, page.number, 20]]
        labels = [entity.label for entity in sample._.entities]
        assert labels == ([] if sample.text == "terms" else [sample.text])
        assert list(get_known_values(sample).incomplete) == ["date"]
    counts = Counter(sample.text for sample in samples)
    assert counts["total"] == 20
    assert 0 < counts["terms"] / 100 < counts["row"] / 16 < 10


def test_varied_fields_keep_their_own_tokens():
    nlp = spacy.blank("xx")
    words = [("Acme Ltd", 10, 10), ("03/07/24", 10, 40), ("Thanks", 10, 70)]
    doc = make_doc_from_words(make_words(words))
    spacy_tpp.set_entities(doc, [("shop_name", doc[:2]), ("date", doc[2:7])])
    set_known_values(doc, KnownValues({"shop_name": ["Acme Ltd"], "date": ["03/07/24"]}))
    random.seed(0)
    augment, example = create_field_augmenter(), make_example(nlp, doc)
    samples = [next(augment(nlp, example)).reference for _ in range(60)]
    assert {entity.text for sample in samples for entity in sample._.entities} == {
        *("Acme Ltd", "03/07/24", "3/7/24", "03/07/2024", "3/7/2024")
    }
    for text in ("Shop Name: Acme Ltd", "Acme Ltd Thanks"):
        assert any(text in sample.text for sample in samples)
    for layout in map(get_layout, samples):
        assert (np.diff(layout.boxes[:, 0])[np.diff(layout.lines) == 0] > 0).all()
