"""Run `annotate` and `train` with their defaults on DeepForm, and score unseen templates.

python -m project.deepform 10
python -m project.deepform 50 --items
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import srsly
import typer
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc

import spacy_tpp
from spacy_tpp.document.known_values import normalize_text

from .evaluate_bundled.evaluation import ensure_dataset
from .experiments import METRICS
from .known_fields import FieldScorer, train_from_values

Record = dict[str, Any]


def read_split(directory: Path, size: int, part: str) -> list[Record]:
    """Return the records for `annotate` of one list of VRDU's first `unk_template` split."""
    [split_path] = directory.glob(f"splits/DeepForm-unk_template-train_{size}-*-SD_0.json")
    names = set(srsly.read_json(split_path)[part])
    return [
        {
            "file": str(directory / "words" / f"{document['id']}.json"),
            **document["fields"],
            "items": [
                {name: cell["text"] for name, cell in row.items() if name != "page"}
                for row in document.get("line_items", ())
            ],
        }
        for document in srsly.read_jsonl(directory / "labels.jsonl")
        if f"{document['id']}.pdf" in names
    ]


def score_items(doc: Doc, expected_rows: Sequence[Record]) -> PRFScore:
    """Score whole rows. A correct one has the expected cells, and no others."""
    predicted = Counter(
        frozenset(
            (label.removeprefix("items."), normalize_text(cell.value or ""))
            for label, cell in item.cells.items()
        )
        for item in doc._.items
    )
    expected = Counter(
        frozenset((name, normalize_text(text)) for name, text in row.items())
        for row in expected_rows
    )
    match_count = (predicted & expected).total()
    return PRFScore(
        tp=match_count, fp=predicted.total() - match_count, fn=expected.total() - match_count
    )


def predict_documents(nlp: Language, records: Sequence[Record]) -> Iterator[Doc]:
    return (nlp(spacy_tpp.read(record["file"], nlp.vocab)) for record in records)


def main(
    size: int,
    items: bool = False,
    split: str = "test",
    steps: int | None = None,
) -> None:
    """Train on SIZE documents, with their line items if --items, and score a split."""
    directory = ensure_dataset("deepform")
    records = read_split(directory, size, "train")
    if not items:
        records = [{**record, "items": []} for record in records]
    nlp, report = train_from_values(records, Path("training", f"deepform-{size}"), steps)

    records = read_split(directory, size, split)
    scorer, item_score = FieldScorer(), PRFScore()
    for record, doc in zip(records, predict_documents(nlp, records), strict=True):
        scorer.add_document(doc, {key: record[key] for key in record.keys() - {"file", "items"}})
        # A document without line items is unlabelled.
        if items and record["items"]:
            item_score += score_items(doc, record["items"])
    report |= {"split": split, "scored_documents": len(records), **scorer.to_dict()}
    if items:
        report["items"] = item_score.to_dict()
    srsly.write_json(METRICS / f"deepform-{size}.json", report)
    print(srsly.json_dumps(report, indent=2))


if __name__ == "__main__":
    typer.run(main)
