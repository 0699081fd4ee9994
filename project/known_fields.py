"""Train a pipeline from known values, and score its fields against the values of other files."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, DocBin

import spacy_tpp
from spacy_tpp.decoding.confidence import compute_calibration_error
from spacy_tpp.document.known_values import normalize_text
from spacy_tpp.memory import keep_freed_memory
from spacy_tpp.pipeline.scoring import update_score
from spacy_tpp.training.recipe.run import train


def train_from_values(
    records: Sequence[Mapping[str, Any]], output: Path, steps: int | None
) -> tuple[Language, dict[str, Any]]:
    """Return the pipeline of `annotate` and `train`, and the figures of both commands."""
    keep_freed_memory()
    docs, report = spacy_tpp.annotate([record["file"] for record in records], records)
    with tempfile.TemporaryDirectory() as directory:
        corpus = Path(directory, "corpus.spacy")
        DocBin(docs=docs).to_disk(corpus)
        start = os.times()
        nlp, _ = train([corpus], output, steps=steps, overwrite=True)
        end = os.times()
    return nlp, {
        "training_documents": len(docs),
        "located": round(report.located_count / report.value_count, 4),
        "steps": nlp.config["training"]["max_steps"],
        "training_seconds": round(end.elapsed - start.elapsed),
        "main_process_cpu_seconds": round(end.user + end.system - start.user - start.system),
    }


class FieldScorer:
    """Scores predicted fields. A correct one has the letters and digits of the known value."""

    def __init__(self) -> None:
        self.scores: dict[str, PRFScore] = defaultdict(PRFScore)
        self.confidences: list[float] = []
        self.is_correct: list[bool] = []

    def add_document(self, doc: Doc, values: Mapping[str, str]) -> None:
        all_entities = doc._.entities
        for label, value in values.items():
            entities = [entity for entity in all_entities if entity.label == label]
            texts = [normalize_text(entity.text) for entity in entities]
            expected = [normalize_text(value)] if value else []
            update_score(self.scores[label], texts, expected)
            self.confidences += [entity.score for entity in entities]
            self.is_correct += [text in expected for text in texts]

    def to_dict(self) -> dict[str, Any]:
        return {
            **sum(self.scores.values(), PRFScore()).to_dict(),
            "per_label": {label: self.scores[label].to_dict() for label in sorted(self.scores)},
            "calibration_error": compute_calibration_error(self.confidences, self.is_correct),
        }
