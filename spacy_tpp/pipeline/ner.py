"""`token_path_ner`: entities as paths through the tokens of a page."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..decoding.confidence import select_candidates
from ..document.entities import SPANS_KEY, TokenPath, get_spans_key, set_paths, set_spans_key
from ..document.items import set_item_labels
from ..document.links import KEY_LABEL, VALUE_LABEL
from ..document.storage import get_layout
from ..document.text import get_whitespace_mask, include_whitespace
from ..errors import TppError
from ..features.labels import extract_entity_labels
from ..features.pages import PageFeatures
from .matching import MatchResult, match_entities
from .thresholded import ThresholdedPipe

_MIN_KEYED_VALUE_SCORE, _KEYED_VALUE_SCORE = 0.25, 0.51
# Letters and digits, and the marks that change a number: its sign and its separators.
_SIGNIFICANT_CHARACTER = re.compile(r"[^\W_]|[-−(](?=\D{0,4}\d)|(?<=\d)(?:[.,](?=\d)|[-−]$)")


class TokenPathNER(ThresholdedPipe):
    """Sets `doc.spans[spans_key]` and `doc._.entities`, sorted from the top of each page.

    Args:
        threshold: Entities with a lower score are discarded. None selects the calibrated value.
        single_labels: Labels that usually have one value in a document. Repeats of a value are
            merged. A second value is kept only if its probability is above 0.5, or above
            0.9 on the page of a better one.
        required_labels: Like `single_labels`, but the best candidate, if there is any, is kept even
            below `threshold`.
        item_labels: Labels that repeat in rows, which `doc._.items` groups.
        spans_key: The span group of the predictions, and of the gold entities if a Doc has it.
        set_ents: Whether to add each contiguous span to `doc.ents`, in place of any it overlaps.
    """

    factory = "token_path_ner"
    extract_labels = extract_entity_labels
    requires_labels = True

    def __init__(
        self,
        *args: Any,
        single_labels: Sequence[str],
        required_labels: Sequence[str],
        item_labels: Sequence[str],
        spans_key: str = SPANS_KEY,
        set_ents: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        if not spans_key or spans_key.startswith("tpp_"):
            raise TppError(
                f'spans_key must be a name that does not start with "tpp_", not {spans_key!r}.'
            )
        self.spans_key = spans_key
        self.set_ents = set_ents
        self._single_labels = [*single_labels, *required_labels]
        self._required_labels = list(required_labels)
        self._item_labels = list(item_labels)

    @property
    def single_labels(self) -> set[str]:
        return set(self._resolve_labels(self._single_labels))

    @property
    def required_labels(self) -> set[str]:
        return set(self._resolve_labels(self._required_labels))

    @property
    def item_labels(self) -> list[str]:
        return self._resolve_labels(self._item_labels)

    def _resolve_labels(self, configured_labels: Sequence[str]) -> list[str]:
        """Map labels to the model's. Saving a config doubles each `$`, and loading keeps both."""
        if not any("$" in label for label in configured_labels):
            return list(configured_labels)
        labels = self.labels
        by_collapsed = {re.sub(r"\$+", "$", label): label for label in labels}
        return [
            label if label in labels else by_collapsed.get(re.sub(r"\$+", "$", label), label)
            for label in configured_labels
        ]

    def _select_entities(self, example: Example) -> Example:
        """Return an example whose entities are those of `spans_key`, on Docs with that group."""
        docs = [example.predicted, example.reference]
        for index, doc in enumerate(docs):
            if self.spans_key in doc.spans and get_spans_key(doc) != self.spans_key:
                docs[index] = doc.copy()
                set_spans_key(docs[index], self.spans_key)
        return Example(*docs)

    def collect_labels(self, examples: Iterable[Example]) -> set[str]:
        return super().collect_labels(map(self._select_entities, examples))

    def get_targets(self, example: Example) -> list[Any]:
        return super().get_targets(self._select_entities(example))

    def match_predictions(self, example: Example) -> MatchResult:
        return match_entities(self._select_entities(example))

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Return the scores as `spans_tpp_*`, for the score weights, and as `spans_KEY_*`."""
        scores = super().score(map(self._select_entities, examples), **kwargs)
        prefix = f"spans_{self.spans_key}_"
        return scores | {key.replace("spans_tpp_", prefix): value for key, value in scores.items()}

    def passes_threshold(self, label: str, score: float, threshold: float) -> bool:
        return score >= threshold or label in self.required_labels

    def store_results(
        self, doc: Doc, pages: list[PageFeatures], results: list[list[TokenPath]]
    ) -> None:
        paths = [
            TokenPath(path.label, page.token_indices[path.tokens].tolist(), path.score)
            for page, page_paths in zip(pages, results, strict=True)
            for path in page_paths
        ]
        if struck_tokens := get_layout(doc).find_struck_tokens():
            paths = [
                path._replace(tokens=tokens)
                for path in paths
                if (tokens := [token for token in path.tokens if token not in struck_tokens])
            ]
        if VALUE_LABEL in self.labels:
            paths = _favor_keyed_values(doc, paths)
        for label in self.single_labels:
            paths = _merge_candidates(doc, paths, label)
        scores, threshold = self.calibration.apply([path.score for path in paths]), self.threshold
        is_whitespace = get_whitespace_mask(doc)
        selected_paths = [
            TokenPath(path.label, include_whitespace(path.tokens, is_whitespace), score)
            for path, score in zip(paths, scores, strict=True)
            if self.passes_threshold(path.label, score, threshold)
        ]
        set_spans_key(doc, self.spans_key, set_ents=self.set_ents)
        set_paths(doc, selected_paths)
        if self._item_labels:
            set_item_labels(doc, self.item_labels)


def _favor_keyed_values(doc: Doc, paths: list[TokenPath]) -> list[TokenPath]:
    """Raise a doubtful value to `_KEYED_VALUE_SCORE` if it follows a key and colon in its row.

    Its score is low because its end or its label is uncertain, but the key would be left blank.
    """
    boxes = get_layout(doc).boxes
    key_ends = {
        path.tokens[-1]
        for path in paths
        if path.label == KEY_LABEL and path.score > 0.9 and doc[path.tokens[-1]].text in (":", "：")
    }

    def is_favored(path: TokenPath) -> bool:
        first = path.tokens[0]
        return (
            path.label == VALUE_LABEL
            and _MIN_KEYED_VALUE_SCORE < path.score < _KEYED_VALUE_SCORE
            and first - 1 in key_ends
            and boxes[first, 1] < boxes[first - 1, 3]
            and boxes[first - 1, 1] < boxes[first, 3]
        )

    return [path._replace(score=_KEYED_VALUE_SCORE) if is_favored(path) else path for path in paths]


def _merge_candidates(doc: Doc, paths: list[TokenPath], label: str) -> list[TokenPath]:
    """Keep one entity for each probable value of `label`, and all entities with other labels."""
    indices = [index for index, path in enumerate(paths) if path.label == label]
    selected = select_candidates(
        [_normalize_value(doc, paths[index]) for index in indices],
        [paths[index].score for index in indices],
        get_layout(doc).page_indices[[paths[index].tokens[0] for index in indices]].tolist(),
    )
    scores = {indices[position]: score for position, score in selected.items()}
    return [
        path._replace(score=scores.get(index, path.score))
        for index, path in enumerate(paths)
        if path.label != label or index in scores
    ]


def _normalize_value(doc: Doc, path: TokenPath) -> str:
    text = "".join(doc[token].text for token in path.tokens).casefold()
    return "".join(_SIGNIFICANT_CHARACTER.findall(text)).replace(",", ".") or text
