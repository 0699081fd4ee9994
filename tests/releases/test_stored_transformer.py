"""A transformer pipeline that release 0.1.0 saved still loads and gives the same vectors.

Its two encoders are a tiny random LayoutLM with different options. The words in `words.json` have
the same word pieces as in that release.
"""

import json
from pathlib import Path

import numpy as np
import spacy

import spacy_tpp

DIRECTORY = Path(__file__).with_name("0.1.0-transformer")


def test_vectors_are_unchanged_after_loading_and_saving_again(tmp_path):
    expected = json.loads((DIRECTORY / "vectors.json").read_text())
    spacy.load(DIRECTORY / "pipeline").to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    doc = spacy_tpp.read(DIRECTORY / "words.json", nlp.vocab)
    assert list(expected) == ["tok2vec", "buckets"]
    for name, vectors in expected.items():
        np.testing.assert_allclose(nlp.get_pipe(name).predict([doc])[0], vectors, atol=1e-4)
