import pickle

import pytest
import safetensors.numpy
import spacy
import srsly

from spacy_tpp import TppError
from tests.labelled_pages import (
    COMPONENTS,
    FORM_ENTITIES,
    NER,
    create_small_pipeline,
    get_annotations,
    get_entity_texts,
    get_scores,
    make_form_examples,
    make_unlabelled_form,
    train_on_form,
)


def source_components(pipeline_directory):
    source, nlp = spacy.load(pipeline_directory), spacy.blank("xx")
    for name in source.pipe_names:
        nlp.add_pipe(name, source=source)
    return nlp


def embed_encoders(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    for name in COMPONENTS:
        nlp.replace_listeners("tok2vec", name, ["model.tok2vec"])
    nlp.remove_pipe("tok2vec")
    return spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())


COPY_METHODS = {
    "disk": lambda _, pipeline_directory: spacy.load(pipeline_directory),
    "bytes": lambda nlp, _: create_small_pipeline().from_bytes(nlp.to_bytes()),
    "pickle": lambda nlp, _: pickle.loads(pickle.dumps(nlp)),
    "source": lambda _, pipeline_directory: source_components(pipeline_directory),
    "replace_listeners": lambda _, pipeline_directory: embed_encoders(pipeline_directory),
}


@pytest.mark.parametrize("method", COPY_METHODS)
def test_copy_predicts_evaluates_and_trains_like_the_original(
    trained_nlp, pipeline_directory, method
):
    copy = COPY_METHODS[method](trained_nlp, pipeline_directory)
    expected, actual = (nlp(make_unlabelled_form(nlp.vocab)) for nlp in (trained_nlp, copy))
    assert (get_annotations(actual), get_scores(actual)) == (
        get_annotations(expected),
        get_scores(expected),
    )
    assert copy.get_pipe(NER).labels == ("answer", "header", "question")
    assert copy.evaluate(make_form_examples(copy))["fields_tpp_f"] == 1
    copy.update(make_form_examples(copy), sgd=copy.resume_training())
    assert get_scores(copy(make_unlabelled_form(copy.vocab))) != get_scores(expected)
    assert get_scores(trained_nlp(make_unlabelled_form(trained_nlp.vocab))) == get_scores(expected)


def test_from_bytes_excluding_the_model_keeps_the_weights(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    ner = nlp.get_pipe(NER)
    ner.from_bytes(ner.to_bytes(exclude=["model"]), exclude=["model"])
    assert get_entity_texts(nlp(make_unlabelled_form(nlp.vocab))) == FORM_ENTITIES


@pytest.mark.parametrize("name", ["tok2vec", *COMPONENTS])
def test_weights_are_saved_as_safetensors(pipeline_directory, name):
    shim = srsly.msgpack_loads(
        srsly.read_msgpack(pipeline_directory / name / "model")["shims"][0][0]
    )
    assert safetensors.numpy.load(shim["safetensors"])


def test_weights_with_other_shapes_are_rejected(pipeline_directory):
    with pytest.raises(TppError, match="do not fit"):
        spacy.load(pipeline_directory, config={"components": {NER: {"model": {"width": 64}}}})


@pytest.mark.parametrize("shared", [True, False])
def test_untrained_pipeline_saves_and_raises_on_prediction(tmp_path, shared):
    create_small_pipeline(shared=shared).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    with pytest.raises(TppError, match="has no weights"):
        nlp(make_unlabelled_form(nlp.vocab))


def read_all_bytes(directory):
    return b"".join(path.read_bytes() for path in directory.rglob("*") if path.is_file())


def test_saved_pipeline_contains_no_document_text(tmp_path):
    nlp = train_on_form(create_small_pipeline(), 1)
    nlp.add_pipe("tagger").add_label("Leeds")
    nlp.get_pipe("tagger").initialize(lambda: make_form_examples(nlp), labels=["Leeds"])
    nlp.to_disk(tmp_path / "pipeline")
    nlp.get_pipe(NER).to_disk(tmp_path / "component")
    assert "Harbour" in nlp.vocab.strings
    for content in (read_all_bytes(tmp_path), nlp.to_bytes(), nlp.get_pipe(NER).to_bytes()):
        assert not [word for word in (b"Harbour", b"harbour", b"Delivery") if word in content]
    # A label is looked up by its hash, so it stays even if a document has the same word.
    assert "Leeds" in srsly.read_json(tmp_path / "pipeline/vocab/strings.json")
