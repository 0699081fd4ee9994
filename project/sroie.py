"""Convert SROIE to words JSON and a table of values, and count what `annotate` locates.

python -m project.sroie
"""

import csv
import json
from pathlib import Path
from typing import Any

from spacy_tpp.corpora.annotation import annotate
from spacy_tpp.corpora.annotation.report import LOCATED_STATUSES, Report
from spacy_tpp.corpora.annotation.search_index import normalize_text

from .convert import CORPUS
from .experiments import METRICS
from .fetch import DOWNLOADS

SROIE = CORPUS / "sroie"
LABELS = ("company", "date", "address", "total")
SIZES = (400, 100, 20)


def parse_box_file(boxes: str) -> dict[str, Any]:
    """Return words JSON. Each input line has four corners, then text that may contain commas."""
    words = []
    for number, line in enumerate(filter(str.strip, boxes.splitlines())):
        *corners, text = line.split(",", 8)
        xs, ys = (list(map(int, corners[axis::2])) for axis in (0, 1))
        words.append({"text": text, "box": [min(xs), min(ys), max(xs), max(ys)], "line": number})
    return {"pages": [{"words": words}]}


def write_inputs(source: Path) -> list[Path]:
    (SROIE / "words").mkdir(parents=True, exist_ok=True)
    files = []
    with open(SROIE / "values.csv", "w", encoding="utf-8", newline="") as stream:
        writer = csv.DictWriter(stream, ["file", *LABELS])
        writer.writeheader()
        for boxes in sorted(source.glob("box/*.csv")):
            file = SROIE / "words" / f"{boxes.stem}.json"
            files.append(file)
            file.write_text(json.dumps(parse_box_file(boxes.read_text("utf-8"))))
            values = json.loads((source / "key" / file.name).read_text("utf-8"))
            writer.writerow({"file": file.name, **values})
    return files


def summarize_report(report: Report) -> dict[str, Any]:
    located = [finding for finding in report.findings if finding.status in LOCATED_STATUSES]
    exact_count = sum(
        normalize_text(finding.text) == normalize_text(finding.value) for finding in located
    )
    return {
        "values": report.value_count,
        "located": round(len(located) / report.value_count, 4),
        "same_letters_and_digits": round(exact_count / report.value_count, 4),
        "labels": {
            label: dict(sorted(count.items())) for label, count in report.count_statuses().items()
        },
    }


def main() -> None:
    files = write_inputs(DOWNLOADS / "sroie")
    scores = {}
    for size in SIZES:
        _, report = annotate(files[:size], SROIE / "values.csv")
        scores[size] = summarize_report(report)
        print(f"{size} receipts: {scores[size]['located']:.1%} of values located")
    (METRICS / "sroie-located.json").write_text(json.dumps(scores, indent=2) + "\n")


if __name__ == "__main__":
    main()
