"""Run `annotate` and `train` with their defaults on SROIE, and score the fields.

python -m project.evaluate_sroie 400 100 20
"""

import csv
from pathlib import Path

import srsly
import typer

import spacy_tpp

from .experiments import METRICS
from .known_fields import FieldScorer, train_from_values
from .sroie import LABELS, SROIE

# A model of up to 100 receipts is scored on the next 300, and a larger one on the last 100.
SCORED_RECEIPTS = range(100, 400), range(400, 500)


def main(sizes: list[int], steps: int | None = None) -> None:
    with open(SROIE / "values.csv", encoding="utf-8", newline="") as file:
        rows = [{**row, "file": str(SROIE / "words" / row["file"])} for row in csv.DictReader(file)]
    for size in sizes:
        receipts = next(numbers for numbers in SCORED_RECEIPTS if size <= numbers.start)
        output = Path("training", f"sroie-{size}")
        nlp, report = train_from_values(rows[:size], output, steps)
        scorer = FieldScorer()
        for row in (rows[number] for number in receipts):
            doc = nlp(spacy_tpp.read(row["file"], nlp.vocab))
            scorer.add_document(doc, {label: row[label] for label in LABELS})
        report |= {"scored_receipts": f"{receipts[0]}-{receipts[-1]}", **scorer.to_dict()}
        srsly.write_json(METRICS / f"sroie-{size}.json", report)
        print(srsly.json_dumps(report, indent=2))


if __name__ == "__main__":
    typer.run(main)
