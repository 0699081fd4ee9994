"""Key-value pairs on XFUND's German, French and Portuguese forms."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import srsly

from .evaluation import Evaluation, Scores, Split, ensure_dataset, extract_records, select_evenly

_LANGUAGES = ("de", "fr", "pt")
_DEV_FORMS_PER_LANGUAGE = 20


def score_xfund(evaluation: Evaluation) -> Scores:
    """Score the `val` forms as test, or a fixed sample of the `train` forms as dev."""
    directory, is_dev = ensure_dataset("xfund"), evaluation.split == Split.DEV
    forms: list[Any] = []
    for language in _LANGUAGES:
        path = directory / f"{language}.{'train' if is_dev else 'val'}.json"
        documents = srsly.read_json(path)["documents"]
        forms += select_evenly(documents, _DEV_FORMS_PER_LANGUAGE) if is_dev else documents

    def run_extract(arguments: list[object], **_: object) -> SimpleNamespace:
        paths = [argument for argument in arguments if isinstance(argument, Path)]
        records = extract_records(evaluation.nlp, paths)
        return SimpleNamespace(stdout="\n".join(map(json.dumps, records)))

    # The scorer has no parameter for records: it runs `spacy-tpp extract` on the files it writes.
    scorer = evaluation.import_scorer("score_forms")
    with patch.object(scorer, "subprocess", SimpleNamespace(run=run_extract, PIPE=None)):
        return scorer.score_pages(evaluation.apply_limit(forms))
