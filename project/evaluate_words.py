"""Score `spacy-tpp extract` on a data set's pages, converted to words JSON like OCR output.

The words have no character boxes, and the lines are shuffled. An entity is correct if its label,
its text without whitespace and its start position match those of a gold entity.

python -m project.evaluate_words cord-r training/cord-r/model-best
"""

import random
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path
from typing import Any

import srsly
import typer
from spacy.scorer import PRFScore

from .convert import read_records


def build_words_json(record: dict[str, Any], *, line_ids: bool) -> dict[str, Any]:
    words = []
    segments = random.Random(0).sample(record["document"], len(record["document"]))
    for line, segment in enumerate(segments):
        for is_space, group in groupby(segment["words"], key=lambda char: char["text"].isspace()):
            if not is_space:
                chars = list(group)
                x0, y0, x1, y1 = zip(*(char["box"] for char in chars), strict=True)
                word = {
                    "text": "".join(char["text"] for char in chars),
                    "box": [min(x0), min(y0), max(x1), max(y1)],
                }
                words.append(word | {"line": line} if line_ids else word)
    size = {side: record["img"][side] for side in ("width", "height")}
    return {"pages": [{**size, "words": words}]}


def score_page(score: PRFScore, record: dict[str, Any], entities: list[dict[str, Any]]) -> None:
    """Add the predicted `entities` of one page to `score`, with `record` as the reference."""
    chars = {char["id"]: char for segment in record["document"] for char in segment["words"]}
    unmatched = list(entities)
    for gold in record["label_entities"]:
        gold_chars = [chars[key] for key in gold["word_idx"] if not chars[key]["text"].isspace()]
        matches = [
            entity
            for entity in unmatched
            if entity["label"] == gold["label"]
            and "".join(entity["text"].split()) == "".join(char["text"] for char in gold_chars)
            and _is_near_character(entity["boxes"][0], gold_chars[0]["box"])
        ]
        if matches:
            unmatched.remove(matches[0])
        score.tp += bool(matches)
        score.fn += not matches
    score.fp += len(unmatched)


def _is_near_character(box: list[float], char_box: list[float]) -> bool:
    """Return whether `char_box` is on the line of `box`, within one line height horizontally."""
    left, top, right, bottom = char_box
    # Without character boxes, the reader estimates the positions inside a word.
    tolerance = bottom - top
    overlaps_x = box[0] - tolerance <= right and left <= box[2] + tolerance
    return overlaps_x and box[1] <= (top + bottom) / 2 <= box[3]


def evaluate_extract(
    pages: list[dict[str, Any]], model: str, *, line_ids: bool
) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory) / f"{index}.json" for index in range(len(pages))]
        for file, record in zip(files, pages, strict=True):
            srsly.write_json(file, build_words_json(record, line_ids=line_ids))
        command = ["extract", *map(str, files), "--model", model, "--format", "jsonl"]
        output = subprocess.check_output([sys.executable, "-m", "spacy_tpp", *command])
    score = PRFScore()
    for record, line in zip(pages, output.splitlines(), strict=True):
        score_page(score, record, srsly.json_loads(line)["entities"])
    return score.to_dict()


def main(dataset: str, model: str, split: str = "test", output: Path | None = None) -> None:
    pages = [record for record_split, record in read_records(dataset) if record_split == split]
    scores = {
        "lines_given": evaluate_extract(pages, model, line_ids=True),
        "lines_inferred": evaluate_extract(pages, model, line_ids=False),
    }
    for name, score in scores.items():
        print(f"{dataset} {split} as words JSON, {name}: F1 {100 * score['f']:.2f}")
    if output:
        srsly.write_json(output, scores)


if __name__ == "__main__":
    typer.run(main)
