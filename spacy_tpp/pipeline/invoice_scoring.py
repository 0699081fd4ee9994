"""The scorer of invoice values. A value counts once, at whichever position it is printed."""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import TokenPath, get_paths
from ..document.invoices import FIELD_TYPES, LINE_TYPES
from ..document.known_values import get_known_values, normalize_path_text
from ..document.roles import INVOICE_ROLES, get_roles
from .scoring import format_score

_VALUE_TYPES = FIELD_TYPES | LINE_TYPES


def score_roles(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score the distinct values of each label that an example annotates, overall and by label."""
    per_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for example in examples:
        predicted = _group_values(example.predicted, get_paths(example.predicted))
        for label, gold_values in _get_gold_values(example.reference).items():
            values = predicted.get(label, set())
            correct_count = sum(_is_correct(label, value, gold_values) for value in values)
            # The gold values of a field are variants of one value.
            gold_count = bool(gold_values) if label in FIELD_TYPES else len(gold_values)
            missed_count = max(gold_count - correct_count, 0)
            per_label[label] += PRFScore(
                tp=correct_count, fp=len(values) - correct_count, fn=missed_count
            )
    return {
        **format_score("invoices_tpp", sum(per_label.values(), PRFScore())),
        "invoices_tpp_per_type": {label: per_label[label].to_dict() for label in sorted(per_label)},
    }


def _get_gold_values(doc: Doc) -> dict[str, set[str]]:
    """Return the values of each scored label. A label that is known to be absent has none."""
    if (roles := get_roles(doc)) is not None:
        values = _group_values(doc, roles.paths)
        labels = (name for name in FIELD_TYPES if name in values or name not in roles.incomplete)
        return {label: values.get(label, set()) for label in labels}
    values = _group_values(doc, get_paths(doc))
    if get_known_values(doc) is None and values.keys().isdisjoint(INVOICE_ROLES):
        return {}
    unreported_roles = set(INVOICE_ROLES) - FIELD_TYPES.keys()
    return {label: texts for label, texts in values.items() if label not in unreported_roles}


def _group_values(doc: Doc, paths: Iterable[TokenPath]) -> dict[str, set[str]]:
    """Return the normalized texts by label. A number is compared without its currency or unit."""
    values = defaultdict(set)
    for path in paths:
        text = normalize_path_text(doc, path)
        is_number = _VALUE_TYPES.get(path.label) is Decimal
        values[path.label].add("".join(filter(str.isdigit, text)) if is_number else text)
    return values


def _is_correct(label: str, value: str, gold_values: set[str]) -> bool:
    # The cell of a description may add codes and notes.
    is_extended = label == "description" and any(gold in value for gold in gold_values)
    return value in gold_values or is_extended
