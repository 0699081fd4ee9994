"""The scorers of entities and links. Each skips Docs without its type of gold annotation."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import find_consecutive_runs, has_entities
from ..document.grids import get_grids, has_grids
from ..document.known_values import get_known_values
from ..document.links import has_links, is_field
from .matching import EntityKey, get_entity_keys, get_link_keys, match_entities


def update_score(score: PRFScore, predicted: Iterable[Hashable], gold: Iterable[Hashable]) -> None:
    """Add the multiset comparison of `predicted` and `gold` to `score`."""
    predicted_counts, gold_counts = Counter(predicted), Counter(gold)
    correct_count = (predicted_counts & gold_counts).total()
    score.tp += correct_count
    score.fp += predicted_counts.total() - correct_count
    score.fn += gold_counts.total() - correct_count


def format_score(prefix: str, score: PRFScore) -> dict[str, float | None]:
    """Return the keys `_p`, `_r` and `_f` after `prefix`, which are None if nothing was scored."""
    return {
        f"{prefix}_{key}": value if len(score) else None for key, value in score.to_dict().items()
    }


def score_entities(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score all entities, each label, and the entities that BIO tags cannot express."""
    overall, discontinuous = PRFScore(), PRFScore()
    per_label: dict[str, PRFScore] = defaultdict(PRFScore)
    for example in examples:
        predictions, gold_counts = match_entities(example)
        for label in {*gold_counts, *(prediction.label for prediction in predictions)}:
            matches = [item.is_correct for item in predictions if item.label == label]
            correct_count = sum(matches)
            score = PRFScore(
                tp=correct_count,
                fp=len(matches) - correct_count,
                fn=gold_counts[label] - correct_count,
            )
            per_label[label] += score
            overall += score
        if has_entities(example.reference) and get_known_values(example.reference) is None:
            update_score(
                discontinuous,
                _get_discontinuous_keys(example.predicted),
                _get_discontinuous_keys(example.reference),
            )
    return {
        **format_score("spans_tpp", overall),
        **format_score("spans_tpp_discontinuous", discontinuous),
        "spans_tpp_per_type": {label: per_label[label].to_dict() for label in sorted(per_label)},
    }


def _get_discontinuous_keys(doc: Doc) -> list[EntityKey]:
    """Return the entities that other text interrupts or reverses in the order of the Doc."""
    text = doc.text
    return [
        (label, offsets)
        for label, offsets in get_entity_keys(doc)
        if not all(
            text[end:start].isspace()
            for (_, end), (start, _) in pairwise(find_consecutive_runs(offsets))
        )
    ]


def score_links(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score directed, undirected and key-value links. Both entities of a link must be correct."""
    directed, undirected, fields = PRFScore(), PRFScore(), PRFScore()
    for example in examples:
        if not has_links(example.reference):
            continue
        predicted, gold = get_link_keys(example.predicted), get_link_keys(example.reference)
        update_score(directed, predicted, gold)
        update_score(undirected, set(map(frozenset, predicted)), set(map(frozenset, gold)))
        update_score(fields, _select_field_links(predicted), _select_field_links(gold))
    return {
        **format_score("links_tpp", directed),
        **format_score("links_tpp_undirected", undirected),
        **format_score("fields_tpp", fields),
    }


def _select_field_links(links: Iterable[tuple[EntityKey, EntityKey]]) -> list[Hashable]:
    return [(head, tail) for head, tail in links if is_field(head[0], tail[0])]


def score_tables(examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
    """Score the steps between adjacent cells of each row and column. Both cells must be exact."""
    score = PRFScore()
    for example in examples:
        if has_grids(example.reference):
            update_score(
                score, _list_cell_steps(example.predicted), _list_cell_steps(example.reference)
            )
    return format_score("tables_tpp", score)


def _list_cell_steps(doc: Doc) -> list[Hashable]:
    return [
        (axis, frozenset(grid.cells[source].tokens), frozenset(grid.cells[target].tokens))
        for grid in get_grids(doc)
        for axis, source, target in grid.list_steps()
    ]
