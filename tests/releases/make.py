"""Store the samples of the installed release: `python -m tests.releases.make`."""

import json
import os
from importlib.metadata import version
from pathlib import Path

import spacy
import torch
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from thinc.api import Adam, fix_random_seed

import spacy_tpp
from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.items import set_item_labels
from spacy_tpp.document.known_values import KnownValues, set_known_values
from spacy_tpp.document.order import set_successions
from spacy_tpp.export.label_studio import build_task
from spacy_tpp.export.label_studio_images import PageImage
from spacy_tpp.models.wrappers import get_shim
from spacy_tpp.readers.words import to_words_json
from spacy_tpp.training.callbacks import calibrate
from tests.label_studio_exports import submit_predictions
from tests.labelled_pages import (
    ENCODER,
    HEADS,
    NER,
    make_doc_from_words,
    make_labelled_form,
    make_words,
)

from .contents import convert_export, describe_doc, read_corpus

WIDTH = 12
RECEIPT_LINES = [
    ("Café Süd", 10, 10),
    ("Tea", 10, 40),
    ("2.00", 120, 40),
    ("Bagel", 10, 55),
    ("3.50", 120, 55),
    ("Total", 10, 85),
    ("5.50", 120, 85),
]


def make_form_with_successions():
    doc = make_labelled_form()
    set_successions(doc, [(1, 2), (1, 4), (3, 6), (5, 8), (7, 10), (9, 11)])
    return doc


def make_labelled_receipt():
    """Return a Doc of three pages, of which the second is empty."""
    doc = make_doc_from_words(make_words(RECEIPT_LINES), [], make_words([("Paid 5.50", 10, 10)]))
    labels = ["name", "price", "name", "price", "total"]
    spacy_tpp.set_entities(doc, zip(labels, [2, doc[3:6], 6, doc[7:10], doc[11:14]], strict=True))
    set_item_labels(doc, ["name", "price"])
    values = {"name": ["Tea", "Bagel"], "price": ["2", "3.5"], "total": ["5.5"], "date": []}
    set_known_values(doc, KnownValues(values, ["date"], [TokenPath("total", [15, 16, 17])]))
    return doc


def build_words_json(docs):
    """Return the pages of `docs`, and one page with the keys that only other programs write."""
    pages = [page for doc in docs for page in to_words_json(doc)["pages"]]
    char_boxes = [[10, y, 20, y + 5] for y in (10, 15, 20, 35, 40)]
    word = {"text": "Total", "box": [10, 10, 20, 45], "line": "side", "chars": char_boxes}
    pages.append({"turn": 1, "words": [word]})
    pages = [page | {"number": 2 * index} for index, page in enumerate(pages, 1)]
    return {"version": 1, "pages": pages}


def train_pipeline(docs):
    fix_random_seed(0)
    nlp = spacy.blank("xx")
    nlp.add_pipe("tok2vec", config={"model": ENCODER | {"width": WIDTH, "embed_rows": 128}})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": WIDTH, "upstream": "tok2vec"}
    component_settings = {NER: {"required_labels": ["total"], "item_labels": ["name", "price"]}}
    for name, head in HEADS.items():
        model = {"@architectures": f"spacy_tpp.{head}.v1", "width": WIDTH, "depth": 1}
        nlp.add_pipe(
            name, config={"model": model | {"tok2vec": listener}} | component_settings.get(name, {})
        )
    examples = [spacy_tpp.make_example(nlp, doc) for doc in docs]
    optimizer = nlp.initialize(lambda: examples, sgd=Adam(0.01))
    for _ in range(120):
        nlp.update(examples, sgd=optimizer)
    # The heads are saved as float16 and the encoder as float32, to cover both formats.
    for name in HEADS:
        get_shim(nlp.get_pipe(name).model).saved_dtype = torch.float16
    return calibrate(nlp, docs)


def main():
    release_directory = Path(__file__).with_name(version("spacy-tpp"))
    release_directory.mkdir()
    os.chdir(release_directory)
    docs = [make_form_with_successions(), make_labelled_receipt()]
    DocBin(docs=docs).to_disk("corpus.spacy")
    Path("words.json").write_text(json.dumps(build_words_json(docs)) + "\n")
    task = build_task(docs[0], [PageImage("form.jpg", 400, 300)], url="/images/", model="tiny")
    Path("label-studio.json").write_text(json.dumps(submit_predictions([task])) + "\n")
    train_pipeline(read_corpus("corpus.spacy", Vocab())).to_disk("pipeline")

    nlp = spacy.load("pipeline")
    docs_by_sample = {
        "corpus": docs,
        "words": [spacy_tpp.read("words.json", nlp.vocab)],
        "label-studio": convert_export("label-studio.json", nlp.vocab),
        "pipeline": [nlp(spacy_tpp.make_example(nlp, doc).predicted) for doc in docs],
    }
    expected = {
        name: list(map(describe_doc, sample_docs)) for name, sample_docs in docs_by_sample.items()
    }
    Path("expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()
