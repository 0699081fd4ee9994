import random

from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.document.entities import get_paths
from spacy_tpp.features.labels import split_paths_by_page
from spacy_tpp.features.noise import sample_noisy_entities
from spacy_tpp.features.pages import get_page_features
from tests.labelled_pages import labelled_docs, make_labelled_form

LABELS = ["answer", "question"]


@given(labelled_docs(), st.integers(0, 999))
def test_noisy_entities_are_disjoint_and_nonempty(doc, seed):
    random.seed(seed)
    pages = get_page_features(doc)
    for page, paths in zip(pages, split_paths_by_page(get_paths(doc), pages), strict=True):
        noisy_paths = sample_noisy_entities(page, list(paths.values()), LABELS)
        tokens = [token for path in noisy_paths for token in path.tokens]
        assert len(set(tokens)) == len(tokens)
        assert all(path.tokens and path.label in LABELS for path in noisy_paths)


def test_most_entities_are_unchanged():
    random.seed(0)
    doc = make_labelled_form()
    pages = get_page_features(doc)
    paths = list(split_paths_by_page(get_paths(doc), pages)[0].values())
    samples = [sample_noisy_entities(pages[0], paths, LABELS) for _ in range(200)]
    unchanged_count = sum(path in sample for sample in samples for path in paths)
    assert 0.75 < unchanged_count / (len(samples) * len(paths)) < 0.95
