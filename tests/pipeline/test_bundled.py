import subprocess
import sys

import pytest
import spacy

import spacy_tpp
from spacy_tpp import TppError
from spacy_tpp.pipeline import base
from tests.labelled_pages import (
    COMPONENTS,
    LINKER,
    NER,
    ORDER,
    get_annotations,
    get_scores,
    make_form_examples,
    make_labelled_form,
    make_unlabelled_form,
    train_on_form,
)

DEFAULT_ENCODER = {"@architectures": "spacy_tpp.CompactEncoder.v1"}


def create_pipeline(*names, **config):
    nlp = spacy.blank("en")
    for name in names:
        nlp.add_pipe(name, config=config)
    return nlp


def forbid_default_weights(monkeypatch):
    monkeypatch.setattr(
        base, "load_default_weights", lambda *_: pytest.fail("default weights loaded")
    )


def make_input(vocab):
    """Return the form with a reversed reading order, which a no-op order component would keep."""
    doc = make_labelled_form(vocab)
    spacy_tpp.set_reading_order(doc, range(len(doc))[::-1])
    return doc


@pytest.fixture(scope="module")
def forms_nlp():
    return spacy_tpp.load()


@pytest.mark.parametrize("name", COMPONENTS)
def test_uninitialized_component_uses_the_default_weights(forms_nlp, name):
    nlp = create_pipeline(name)
    expected = forms_nlp(make_input(forms_nlp.vocab), disable=set(COMPONENTS) - {name})
    actual = nlp(make_input(nlp.vocab))
    assert (get_annotations(actual), get_scores(actual)) == (
        get_annotations(expected),
        get_scores(expected),
    )
    unchanged = make_input(nlp.vocab)
    assert (get_annotations(actual), get_scores(actual)) != (
        get_annotations(unchanged),
        get_scores(unchanged),
    )
    assert nlp.get_pipe(name).labels == forms_nlp.get_pipe(name).labels


def test_saved_pipeline_contains_a_copy_of_the_default_weights(tmp_path, monkeypatch):
    nlp = create_pipeline(*COMPONENTS)
    nlp.to_disk(tmp_path)
    expected = get_scores(nlp(make_unlabelled_form(nlp.vocab)))
    forbid_default_weights(monkeypatch)
    for loaded in (spacy.load(tmp_path), create_pipeline(*COMPONENTS).from_bytes(nlp.to_bytes())):
        assert get_scores(loaded(make_unlabelled_form(loaded.vocab))) == expected
        assert loaded.get_pipe(NER).labels == ("answer", "header", "question")


def test_initialize_discards_the_default_weights():
    used_nlp, new_nlp = create_pipeline(NER), create_pipeline(NER)
    used_nlp(make_unlabelled_form(used_nlp.vocab))
    used_nlp.to_bytes()
    spacy_tpp.set_entities(gold := make_unlabelled_form(), [("total", 0)])
    for nlp in (used_nlp, new_nlp):
        spacy.util.fix_random_seed(0)
        nlp.initialize(lambda nlp=nlp: [spacy_tpp.make_example(nlp, gold)])
        assert nlp.get_pipe(NER).labels == ("total",)
    used_weights, new_weights = (
        [shim.to_bytes() for node in nlp.get_pipe(NER).model.walk() for shim in node.shims]
        for nlp in (used_nlp, new_nlp)
    )
    assert used_weights == new_weights


def test_training_never_loads_the_default_weights(monkeypatch):
    forbid_default_weights(monkeypatch)
    nlp = create_pipeline(*COMPONENTS)
    with pytest.raises(TppError, match="has no weights"):
        nlp.update(make_form_examples(nlp))
    train_on_form(nlp, 1, annotates=[NER]).evaluate(make_form_examples(nlp))


def test_frozen_component_does_not_use_the_default_weights():
    config = create_pipeline(NER, LINKER).config
    config["training"]["frozen_components"] = [NER]
    nlp = spacy.util.load_model_from_config(config)
    with pytest.raises(TppError, match="has no weights"):
        nlp(make_unlabelled_form(nlp.vocab))


def test_uninitialized_model_with_other_sizes_raises_on_every_call():
    nlp = create_pipeline(NER, model={"width": 64})
    for _ in range(2):
        with pytest.raises(TppError, match="has no weights"):
            nlp(make_unlabelled_form(nlp.vocab))


def test_load_accepts_a_name_or_a_directory(pipeline_directory, tmp_path):
    assert NER in spacy_tpp.load("receipts").pipe_names
    assert ORDER not in spacy_tpp.load(str(pipeline_directory), exclude=[ORDER]).pipe_names
    with pytest.raises(TppError, match=r"no config\.cfg"):
        spacy_tpp.load(tmp_path)
    with pytest.raises(TppError, match="forms, invoices, receipts"):
        spacy_tpp.load("form")


def test_factories_register_through_entry_points_without_importing_models():
    script = (
        "import sys, spacy; nlp = spacy.blank('en');"
        "assert not {'spacy_tpp.models.wrappers', 'faker'} & set(sys.modules);"
        "nlp.add_pipe('token_path_ner'); assert spacy.tokens.Doc.has_extension('fields')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    "model",
    [
        {"tok2vec": {"width": 64}},
        {"@architectures": "spacy_tpp.BioHead.v1", "tok2vec": DEFAULT_ENCODER},
    ],
)
def test_other_architectures_report_no_default_labels(model):
    assert create_pipeline(NER, model=model).get_pipe(NER).labels == ()


def test_corrupt_default_weights_propagate_their_error(monkeypatch):
    def raise_error(model, factory):
        raise ValueError("truncated file")

    monkeypatch.setattr(base, "load_default_weights", raise_error)
    nlp = create_pipeline(NER)
    with pytest.raises(ValueError, match="truncated file"):
        nlp(make_unlabelled_form(nlp.vocab))


def test_resume_training_learns_new_annotations():
    nlp = spacy_tpp.load("forms")
    spacy_tpp.set_entities(gold := make_unlabelled_form(nlp.vocab), [("header", gold[18:])])
    optimizer, examples = nlp.resume_training(), [spacy_tpp.make_example(nlp, gold)]
    assert nlp.evaluate(examples)["spans_tpp_f"] < 0.5
    for _ in range(75):
        nlp.update(examples, sgd=optimizer)
    assert nlp.evaluate(examples)["spans_tpp_f"] == 1


def test_resume_training_follows_the_schedule_once_it_is_advanced():
    optimizer = spacy_tpp.load("forms").resume_training()
    constant_rate = optimizer.learn_rate
    optimizer.step_schedules()
    assert 0 < optimizer.learn_rate < constant_rate / 10


def test_start_from_copies_an_embedded_encoder(forms_nlp):
    nlp = spacy.blank("xx")
    nlp.add_pipe(NER)
    nlp.initialize(lambda: make_form_examples(nlp))
    spacy.registry.callbacks.get("spacy_tpp.start_from.v1")("forms")(nlp)
    actual, expected = (
        pipeline(make_unlabelled_form(pipeline.vocab)) for pipeline in (nlp, forms_nlp)
    )
    # The weights are copied, but not the calibration.
    scores = [entity.score for entity in actual._.entities]
    assert forms_nlp.get_pipe(NER).calibration.apply(scores) == pytest.approx(
        [entity.score for entity in expected._.entities]
    )
