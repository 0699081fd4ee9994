"""Check the converted data sets against the statistics in the paper (Zhang et al., 2023)."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import srsly
from spacy.training import Example
from spacy.vocab import Vocab

from project import convert, fetch
from spacy_tpp import get_layout
from spacy_tpp.document.entities import get_paths, set_paths
from spacy_tpp.document.links import get_index_links
from spacy_tpp.document.order import get_successions
from spacy_tpp.pipeline.order_scoring import compute_continuity
from spacy_tpp.pipeline.scoring import score_entities
from spacy_tpp.training.corpus import read_docs

FUNSD_EDITIONS = ["funsd-r", "funsd", "roor"]


@pytest.fixture(scope="module")
def root(datasets, tmp_path_factory):
    directory = tmp_path_factory.mktemp("project")
    names = [*FUNSD_EDITIONS, "cord-r"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TPP_DATA", str(datasets))
        patch.chdir(directory)
        fetch.main(names)
        convert.main(names)
    return directory


def read_corpus(root, name, split=None):
    return read_docs(root / "corpus" / name / (f"{split}.spacy" if split else ""), Vocab())


def test_funsd_editions_have_identical_disjoint_splits(root):
    funsd_r, *other_editions = (
        {
            Path(get_layout(doc).source).stem: split
            for split in ("train", "dev", "test")
            for doc in read_corpus(root, name, split)
        }
        for name in FUNSD_EDITIONS
    )
    assert Counter(funsd_r.values()) == {"train": 131, "dev": 18, "test": 50}
    assert other_editions == [funsd_r, funsd_r]


def test_funsd_has_1064_test_links(root):
    links = [
        {frozenset(edge[:2]) for edge in get_index_links(doc)}
        for doc in read_corpus(root, "funsd", "test")
    ]
    assert sum(map(len, links)) == 1064


@pytest.mark.parametrize(
    ("name", "count", "rate"), [("funsd-r", 7924, 95.74), ("cord-r", 12570, 92.10)]
)
def test_file_order_continuity_matches_the_paper(root, name, count, rate):
    is_continuous = [
        flag
        for doc in read_corpus(root, name)
        for flag in compute_continuity(doc, np.arange(len(doc)))
    ]
    assert len(is_continuous) == count
    assert 100 * np.mean(is_continuous) == pytest.approx(rate, abs=0.05)


@pytest.mark.parametrize("name", ["funsd-r", "cord-r"])
def test_token_level_gold_misses_only_inexpressible_entities(root, name):
    examples = [Example(gold.copy(), gold) for gold in read_corpus(root, name, "test")]
    for example in examples:
        paths = get_paths(example.reference)
        set_paths(
            example.predicted, [path._replace(characters=None) for path in paths if path.tokens]
        )
    total = sum(len(get_paths(example.reference)) for example in examples)
    missed = len(list(srsly.read_jsonl(root / "corpus" / name / "test.inexpressible.jsonl")))
    assert 0 < missed < 0.02 * total
    assert score_entities(examples)["spans_tpp_r"] == pytest.approx(1 - missed / total)


def test_roor_keeps_every_succession(root):
    records = convert.read_records("roor", root / "downloads")
    expected = sum(len(record["ro_linkings"]) for _, record in records)
    assert sum(len(get_successions(doc)) for doc in read_corpus(root, "roor")) == expected
