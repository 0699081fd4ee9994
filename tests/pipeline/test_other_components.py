"""Our components in a pipeline that has others."""

import numpy as np
import pytest
import spacy
from spacy.tokens import Span
from spacy.training import Example
from thinc.api import Adam

import spacy_tpp
from spacy_tpp import TppError
from spacy_tpp.document.page import Style
from tests.labelled_pages import (
    COPY_METHODS,
    FORM_ENTITIES,
    FORM_FIELDS,
    FORM_LINES,
    NER,
    create_small_pipeline,
    get_entity_texts,
    get_field_texts,
    make_doc_from_words,
    make_labelled_form,
    make_unlabelled_form,
    make_words,
    train_on_form,
)


@pytest.fixture(scope="module")
def custom_nlp(pipeline_directory):
    settings = {"spans_key": "sc", "set_ents": True}
    return spacy.load(pipeline_directory, config={"components": {NER: settings}})


@pytest.mark.parametrize("copy", [*COPY_METHODS.values(), spacy_tpp.reorder])
def test_attributes_follow_the_spans_key(custom_nlp, copy):
    doc = copy(custom_nlp(make_unlabelled_form(custom_nlp.vocab)))
    assert "tpp" not in doc.spans
    assert (get_entity_texts(doc), get_field_texts(doc)) == (FORM_ENTITIES, FORM_FIELDS)
    assert len(spacy_tpp.to_record(doc)["entities"]) == len(FORM_ENTITIES)
    assert [ent.text for ent in doc.ents] == [span.text for span in sorted(doc.spans["sc"])]


def test_set_ents_keeps_the_ents_that_it_does_not_overlap(custom_nlp):
    doc = make_unlabelled_form(custom_nlp.vocab)
    doc.ents = [Span(doc, 1, 3, "OVERLAPPING"), Span(doc, 18, 20, "OTHER")]
    doc = custom_nlp(doc)
    assert {ent.label_ for ent in doc.ents} == {"header", "question", "answer", "OTHER"}
    assert [doc.ents[0]._.score, doc.ents[-1]._.score] == [doc._.entities[0].score, None]


def test_struck_words_are_in_no_entity(trained_nlp):
    words = [w._replace(style=Style(is_struck=w.text == "Lane")) for w in make_words(FORM_LINES)]
    doc = trained_nlp(make_doc_from_words(words, vocab=trained_nlp.vocab))
    texts = " ".join(entity.text for entity in doc._.entities)
    assert "Mill" in texts
    assert "Lane" not in texts


def test_gold_spans_and_scores_use_the_spans_key(custom_nlp):
    gold = make_unlabelled_form(custom_nlp.vocab)
    gold.spans["sc"] = [Span(gold, 0, 2, "header")]
    for reference, precision in ((gold, 1 / 8), (make_labelled_form(custom_nlp.vocab), 1)):
        scores = custom_nlp.evaluate([spacy_tpp.make_example(custom_nlp, reference)])
        assert scores["spans_sc_p"] == scores["spans_tpp_p"] == pytest.approx(precision)
    example = spacy_tpp.make_example(custom_nlp, gold)
    assert custom_nlp.get_pipe(NER).collect_labels([example]) == {"header"}


@pytest.mark.parametrize("width", [8, 32])
def test_a_sourced_listener_rejects_another_encoder(pipeline_directory, width):
    def create_pipeline(source):
        nlp = spacy.blank("xx")
        model = {"@architectures": "spacy.HashEmbedCNN.v2", "width": width, "depth": 1}
        nlp.add_pipe("tok2vec", config={"model": model})
        nlp.initialize()
        nlp.add_pipe(NER, source=source)
        return nlp

    nlp = create_pipeline(spacy.load(pipeline_directory))
    with pytest.raises(TppError, match="replace_listeners"):
        nlp(make_unlabelled_form(nlp.vocab))
    source = spacy.load(pipeline_directory)
    source.replace_listeners("tok2vec", NER, ["model.tok2vec"])
    nlp = create_pipeline(source)
    assert get_entity_texts(nlp(make_unlabelled_form(nlp.vocab))) == FORM_ENTITIES


def test_sourced_components_reject_examples_without_layout(pipeline_directory):
    nlp, source = spacy.blank("xx"), spacy.load(pipeline_directory)
    for name in ("tok2vec", NER):
        nlp.add_pipe(name, source=source)
    gold = make_labelled_form(nlp.vocab)
    for method in (nlp.update, nlp.evaluate):
        with pytest.raises(TppError, match="make_example"):
            method([Example(nlp.make_doc(gold.text), gold)])


def test_copied_encoders_have_their_own_averages():
    nlp = train_on_form(create_small_pipeline([NER]), 0)
    nlp.replace_listeners("tok2vec", NER, ["model.tok2vec"])
    encoders = nlp.get_pipe("tok2vec").model, nlp.get_pipe(NER).model.get_ref("tok2vec")
    optimizer = Adam(use_averages=True)
    encoders[1].shims[0].module.embed.weight.data.fill_(7)
    for encoder in encoders:
        encoder.finish_update(optimizer)
    with nlp.use_params(optimizer.averages):
        means = [encoder.shims[0].module.embed.weight.mean().item() for encoder in encoders]
    assert means == pytest.approx([0, 7], abs=0.1)


@pytest.mark.parametrize("is_weight_decay", [True, False])
def test_l2_is_applied_as_thinc_applies_it(is_weight_decay):
    def create_optimizer():
        return Adam(0.01, L2=0.5, L2_is_weight_decay=is_weight_decay, grad_clip=0, eps=1e-12)

    shim = train_on_form(create_small_pipeline([NER]), 0).get_pipe("tok2vec").model.shims[0]
    weight = shim.module.embed.weight
    values = weight.detach().numpy().copy()
    expected, _ = create_optimizer()((0, "W"), values, np.zeros_like(values))
    weight.grad = weight.detach() * 0
    shim.finish_update(create_optimizer())
    assert weight.detach().numpy() == pytest.approx(expected, abs=1e-4)
