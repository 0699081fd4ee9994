"""Convert fetched data sets to `corpus/NAME/{train,dev,test}.spacy`.

python -m project.convert funsd-r roor
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import srsly
import typer
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from spacy_tpp import get_layout
from spacy_tpp.corpora.importers import token_paths, xfund
from spacy_tpp.document.entities import get_paths
from spacy_tpp.synthetic import generate_form, generate_page
from spacy_tpp.training.corpus import make_ordered_doc

from . import dp_bench
from .corpora import federal_tables, fillable_forms, german_receipts, inv3d, naf
from .fetch import DOWNLOADS

CORPUS = Path("corpus")
# Training seeds count up from 0 and never reach these ranges.
GENERATED_DEV_SEEDS = range(10**9, 10**9 + 100)
GENERATED_FORM_DEV_SEEDS = range(10**8, 10**8 + 150)
_CONVERTERS = {
    "federal-table-pages": federal_tables.load_docs,
    "inv3d-templates": inv3d.load_docs,
    "german-receipts": german_receipts.load_docs,
    "fillable-forms": fillable_forms.load_docs,
    "naf": naf.load_docs,
}


def assign_form_split(uid: str) -> str:
    """Assign one FUNSD training form in eight to dev, identically in FUNSD, FUNSD-r and ROOR."""
    return "dev" if zlib.crc32(Path(uid).stem.encode()) % 8 == 0 else "train"


def read_records(name: str, downloads: Path = DOWNLOADS) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield the split and the original JSON record of each labelled page."""
    root = downloads / name
    # FUNSD's "val" lists hold its test forms. Only CORD-r has a separate dev split.
    split_names = {"train": "train", "val": "test"}
    if name == "cord-r":
        split_names = {"train": "train", "val": "dev", "test": "test"}
    for original_split, split in split_names.items():
        if name == "funsd":
            records = srsly.read_json(root / f"en.{original_split}.json")["documents"]
        else:
            listing = (root / f"data.{original_split}.txt").read_text()
            records = [
                srsly.read_json(file) for file in token_paths.list_split_files(listing, root)
            ]
        for record in records:
            needs_dev_split = split == "train" and name != "cord-r"
            yield (assign_form_split(record["uid"]) if needs_dev_split else split), record


def load_labelled_docs(name: str, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    if name in _CONVERTERS:
        yield from _CONVERTERS[name](DOWNLOADS / name, vocab)
    elif name == "generated":
        for seed in GENERATED_DEV_SEEDS:
            yield "dev", make_ordered_doc(generate_page(seed), vocab)
    elif name == "generated-forms":
        for seed in GENERATED_FORM_DEV_SEEDS:
            yield "dev", generate_form(seed, vocab)
    elif name == "dp-bench":
        for page in dp_bench.read_pages(DOWNLOADS / name / "reference.json"):
            yield "test", make_ordered_doc(page, vocab)
    else:
        importer = xfund if name == "funsd" else token_paths
        for split, record in read_records(name):
            yield split, importer.import_page(record, vocab, source=record["uid"])


def find_inexpressible_entities(doc: Doc) -> Iterator[dict[str, str]]:
    """Yield the gold entities that start or end inside a token. They score as false negatives."""
    for path in get_paths(doc):
        if path.characters:
            yield {
                "page": get_layout(doc).source,
                "label": path.label,
                "text": " ".join(doc.text[start:end] for start, end in path.characters),
                "nearest_tokens": " ".join(doc[token].text for token in path.tokens),
            }


def main(names: list[str]) -> None:
    for name in names:
        splits: dict[str, list[Doc]] = {}
        for split, doc in load_labelled_docs(name, Vocab()):
            splits.setdefault(split, []).append(doc)
        directory = CORPUS / name
        directory.mkdir(parents=True, exist_ok=True)
        for split, docs in splits.items():
            DocBin(docs=docs).to_disk(directory / f"{split}.spacy")
            summary = f"{name} {split}: {len(docs)} pages"
            if entity_count := sum(len(get_paths(doc)) for doc in docs):
                missed = [entity for doc in docs for entity in find_inexpressible_entities(doc)]
                report = directory / f"{split}.inexpressible.jsonl"
                srsly.write_jsonl(report, missed)
                summary += (
                    f", {entity_count} entities, {len(missed)} inexpressible as tokens ({report})"
                )
            print(summary)


if __name__ == "__main__":
    typer.run(main)
