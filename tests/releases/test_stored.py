"""The samples of every release load without loss. Never edit a release's directory."""

import json
from pathlib import Path

import pytest
import spacy

import spacy_tpp
from tests.releases.contents import convert_export, describe_doc, read_corpus

EXPECTED_PATHS = sorted(Path(__file__).parent.glob("*/expected.json"))


@pytest.fixture(params=EXPECTED_PATHS, ids=lambda path: path.parent.name)
def expected(request, monkeypatch):
    """The `expected.json` of a release, whose directory becomes the working directory."""
    monkeypatch.chdir(request.param.parent)
    return json.loads(request.param.read_text())


def assert_matches(actual, expected, key_path="docs"):
    """Compare recursively, allowing rounding differences and keys that later releases add."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_matches(actual[key], value, f"{key_path}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), key_path
        for index, pair in enumerate(zip(actual, expected, strict=True)):
            assert_matches(*pair, f"{key_path}[{index}]")
    else:
        assert actual == pytest.approx(expected, abs=1e-3), key_path


def test_first_release_has_stored_samples():
    assert EXPECTED_PATHS[0].parent.name == "0.1.0"


def test_corpus_keeps_its_layout_and_annotations(expected, vocab):
    assert_matches(list(map(describe_doc, read_corpus("corpus.spacy", vocab))), expected["corpus"])


def test_words_json_produces_the_same_doc(expected, vocab):
    with pytest.warns(spacy_tpp.EmptyPageWarning):
        doc = spacy_tpp.read("words.json", vocab)
    assert_matches([describe_doc(doc)], expected["words"])


def test_label_studio_export_converts_without_source_documents(expected, vocab):
    docs = convert_export("label-studio.json", vocab)
    assert_matches(list(map(describe_doc, docs)), expected["label-studio"])


def test_pipeline_reproduces_its_predictions_and_resumes_training(expected):
    nlp = spacy.load("pipeline")
    examples = [spacy_tpp.make_example(nlp, doc) for doc in read_corpus("corpus.spacy", nlp.vocab)]
    docs = nlp.pipe(example.predicted.copy() for example in examples)
    assert_matches(list(map(describe_doc, docs)), expected["pipeline"])
    losses = nlp.update(examples, sgd=nlp.resume_training())
    assert all(losses[name] > 0 for name in nlp.pipe_names)
