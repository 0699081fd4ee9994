"""Write the corpora with reordered tokens that the paper's comparisons need."""

from pathlib import Path

import numpy as np
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

import spacy_tpp
from spacy_tpp.document.snapshot import Snapshot
from spacy_tpp.synthetic import generate_page
from spacy_tpp.training.corpus import make_ordered_doc, read_docs

from .baselines import BASELINES, shuffle_lines, sort_lines
from .convert import CORPUS

# The model of the train-order workflow.
ORDER_MODEL = Path("training/order/model-best")
_SEEDS = {"train": range(2000), "dev": range(2000, 2020), "test": range(2020, 2120)}


def _write_split(docs: list[Doc], corpus: str, split: str) -> Path:
    (CORPUS / corpus).mkdir(parents=True, exist_ok=True)
    DocBin(docs=docs).to_disk(path := CORPUS / corpus / f"{split}.spacy")
    return path


def write_preordered_corpus(corpus: str) -> Path:
    """Write the test split of `corpus` in predicted reading order, and return its path."""
    nlp = spacy_tpp.load(ORDER_MODEL)
    docs = nlp.pipe(read_docs(CORPUS / corpus / "test.spacy", nlp.vocab))
    return _write_split([spacy_tpp.reorder(doc) for doc in docs], f"{corpus}-preordered", "test")


def write_shuffled_corpus(percent: int) -> None:
    """Write the corpus `shuffled-PERCENT`, in which `percent` of the pages have shuffled lines.

    The other pages are in top-down order, as in OCR output. Each order has its own test split.
    """
    vocab = Vocab()
    percentages = {"train": percent, "dev": percent, "test": 0, "test-shuffled": 100}
    for split, percentage in percentages.items():
        docs = []
        for seed in _SEEDS[split.removesuffix("-shuffled")]:
            doc = make_ordered_doc(generate_page(seed), vocab)
            rng = np.random.default_rng(seed)
            if rng.uniform(0, 100) < percentage:
                order = shuffle_lines(doc, rng)
            else:
                order = sort_lines(doc, BASELINES["top down"])
            docs.append(Snapshot.from_doc(doc).select_tokens(order).to_doc(vocab))
        _write_split(docs, f"shuffled-{percent}", split)
