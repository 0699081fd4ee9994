"""The options and operations that all evaluation sets share."""

import importlib.util
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from spacy.language import Language

import spacy_tpp

from ..fetch import DOWNLOADS, fetch_dataset

Record = dict[str, Any]
Scores = dict[str, Any]


class Split(StrEnum):
    DEV = "dev"
    TEST = "test"


@dataclass
class Evaluation:
    """One run of a pipeline on one split.

    Attributes:
        model: A bundled pipeline's name, or a directory.
        tools: The directory of the scorer scripts, which define the measures.
        limit: The maximum number of documents, or None for all.
        prints_errors: Whether to print each error.
        baseline: The pipeline that `model` is timed against.
    """

    model: str
    split: Split
    tools: Path
    limit: int | None = None
    prints_errors: bool = False
    baseline: str = "forms"

    @cached_property
    def nlp(self) -> Language:
        return spacy_tpp.load(self.model)

    def import_scorer(self, name: str) -> ModuleType:
        path = self.tools / f"{name}.py"
        spec = importlib.util.spec_from_file_location(name, path)
        if not (path.is_file() and spec and spec.loader):
            raise SystemExit(f"{path} does not exist. Set --tools to the directory that has it.")
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def apply_limit[T](self, documents: Sequence[T]) -> list[T]:
        return select_evenly(documents, self.limit or len(documents))

    def report_error(self, *details: object) -> None:
        if self.prints_errors:
            print(*details, sep=" | ")


def select_evenly[T](items: Sequence[T], count: int) -> list[T]:
    """Return at most `count` items at equal intervals."""
    indices = np.linspace(0, len(items), min(count, len(items)), endpoint=False, dtype=int)
    return [items[index] for index in indices]


def ensure_dataset(name: str) -> Path:
    """Return the directory of a data set, which is fetched if it does not exist."""
    return DOWNLOADS / name if (DOWNLOADS / name).is_dir() else fetch_dataset(name)


def extract_records(nlp: Language, sources: Iterable[Any]) -> list[Record]:
    """Return the record that `spacy-tpp extract` writes for each source."""
    return [spacy_tpp.to_record(nlp(spacy_tpp.read(source, nlp.vocab))) for source in sources]


def compute_percentage(count: float, total: float) -> float:
    return round(100 * count / max(total, 1), 1)
