"""Score each occurrence of a value by its context, with a model fitted on the whole corpus.

For each label, a log-linear model scores a path by the words around it and by its position. It is
fitted so that at least one occurrence of each value outscores the document's other text. `Total`
then outranks `Cash`, because it precedes the value in every receipt and `Cash` only in some.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from ...geometry.boxes import Floats, Ints, find_run_starts
from .conventions import DocumentValues
from .locator import Value
from .search_index import SearchIndex, Tokens, fold_text

_MAX_NEGATIVE_SAMPLES = 80
_CONTEXT_WORD_COUNT = 4
_MIN_CAPTION_LETTERS = 3
_L2_PENALTY = 1.0
_MAX_ITERATIONS = 60
# Prior log odds: for a word of the label's name next to a path, and for each unit of match cost.
_LABEL_NAME_PRIOR = 1.5
_MATCH_COST_PRIOR = -2.0


class _FeatureExtractor:
    """Computes the context features of the paths of one document."""

    def __init__(self, index: SearchIndex) -> None:
        self.index = index
        self._line_words = [self._get_words(line) for line in index.lines]
        left_captions = self._find_captions(index.left_lines)
        upper_captions = self._find_captions(index.upper_lines)
        self._left_words = [words[-_CONTEXT_WORD_COUNT:] for words in left_captions]
        self._upper_words = [words[:_CONTEXT_WORD_COUNT] for words in upper_captions]
        self.get_features = cache(self._compute_features)

    def _get_words(self, tokens: range) -> list[str]:
        texts = (self.index.normalized_texts[token] for token in tokens)
        return [text for text in texts if text.isalpha()]

    def _find_captions(self, neighbors: list[int]) -> list[list[str]]:
        """Return, for each line, the words of the first non-numeric line along `neighbors`."""
        captions: dict[int, list[str]] = {-1: []}
        for start_line in range(len(neighbors)):
            line = start_line
            visited_lines = []
            while line not in captions:
                captions[line] = []
                visited_lines.append(line)
                line = neighbors[line]
                if line >= 0 and _is_caption(self._line_words[line]):
                    captions.update(dict.fromkeys(visited_lines, self._line_words[line]))
                    break
            else:
                captions.update(dict.fromkeys(visited_lines, captions[line]))
        return [captions[line] for line in range(len(neighbors))]

    def _compute_features(self, tokens: Tokens) -> list[str]:
        index, first, last = self.index, tokens[0], tokens[-1]
        first_line, last_line = index.line_indices[first], index.line_indices[last]
        line_start, line_end = index.lines[first_line].start, index.lines[last_line].stop
        key_words = self._get_words(range(max(line_start, first - 4 * _CONTEXT_WORD_COUNT), first))
        if not _is_caption(key_words):
            key_words = self._left_words[first_line] + key_words
        key_words = key_words[-_CONTEXT_WORD_COUNT:]
        upper_line = index.upper_lines[first_line]
        upper_key_words = self._left_words[upper_line] if upper_line >= 0 else []
        next_words = self._get_words(range(last + 1, min(line_end, last + 4)))
        left = index.relative_boxes[first, 0]
        _, top, right, _ = index.relative_boxes[last]
        shape = re.sub(r"[^\W\d]+", "a", re.sub(r"\d", "0", index.get_text(tokens[:6])))
        page = index.page_indices[first]
        return [
            *(f"key {word}" for word in key_words),
            *(f"heading {word}" for word in self._upper_words[first_line]),
            *(f"above {word}" for word in upper_key_words),
            *(f"after {word}" for word in next_words),
            f"keys {' '.join(key_words)}",
            f"shape {re.sub(r'^0+', '0', shape)}",
            f"ends {first == line_start} {last + 1 == line_end}",
            f"alone {index.left_lines[first_line] < 0} {index.right_lines[last_line] < 0}",
            f"page {page == index.page_indices[0]} {page == index.page_indices[-1]}",
            f"height {round(4 * (index.boxes[first, 3] - index.boxes[first, 1]))}",
            f"left {int(8 * left)}",
            f"right {int(8 * right)}",
            f"top {int(10 * top)}",
            f"third {int(3 * top)}",
        ]


def _is_caption(words: list[str]) -> bool:
    return sum(map(len, words)) >= _MIN_CAPTION_LETTERS


def _generate_number_paths(index: SearchIndex) -> Iterator[Tokens]:
    """Yield, for each space-delimited word with a digit, its tokens from the first digit on."""
    for line in index.lines:
        tokens: list[int] = []
        for token in line:
            if tokens or index.texts[token].isdecimal():
                tokens.append(token)
            if tokens and index.spaces[token]:
                yield tuple(tokens)
                tokens = []


def _sample_negatives(index: SearchIndex, occurrences: Sequence[Tokens]) -> list[Tokens]:
    """Return evenly spaced paths outside `occurrences`: numbers if those are, or else lines."""
    is_numeric = index.texts[occurrences[0][-1]].isdecimal()
    paths = _generate_number_paths(index) if is_numeric else map(tuple, index.lines)
    used_tokens = {token for tokens in occurrences for token in tokens}
    negatives = [tokens for tokens in paths if used_tokens.isdisjoint(tokens)]
    return negatives[:: len(negatives) // _MAX_NEGATIVE_SAMPLES + 1]


def score_occurrences(documents: Sequence[DocumentValues]) -> None:
    """Set the `scores` of every value that has occurrences."""
    values_by_label: dict[str, dict[_FeatureExtractor, list[Value]]] = {}
    for index, values in documents:
        extractor = _FeatureExtractor(index)
        for value in values:
            if value.occurrences:
                values_by_label.setdefault(value.label, {}).setdefault(extractor, []).append(value)
    for label, values_by_document in values_by_label.items():
        _score_label(label, values_by_document)


def _score_label(label: str, documents: dict[_FeatureExtractor, list[Value]]) -> None:
    # One row for each path. A group is a value's occurrences, or a document's negative samples.
    rows: list[list[str]] = []
    costs: list[float] = []
    group_sizes: list[int] = []
    # The group of each value, with the group of its document's negative samples.
    group_pairs: list[tuple[int, int]] = []
    value_rows: list[tuple[list[Value], slice]] = []
    for extractor, values in documents.items():
        values_by_text: dict[str, list[Value]] = {}
        for value in values:
            values_by_text.setdefault(value.text, []).append(value)
        paths = [
            match.tokens for value, *_ in values_by_text.values() for match in value.occurrences
        ]
        negatives = _sample_negatives(extractor.index, paths)
        negative_group = len(group_sizes)
        # A row without features represents all other text, so that the group is never empty.
        rows += [[], *map(extractor.get_features, negatives)]
        costs += [0.0] * (len(negatives) + 1)
        group_sizes.append(len(negatives) + 1)
        for equal_values in values_by_text.values():
            occurrences = equal_values[0].occurrences
            value_rows.append((equal_values, slice(len(rows), len(rows) + len(occurrences))))
            group_pairs.append((len(group_sizes), negative_group))
            group_sizes.append(len(occurrences))
            rows += [extractor.get_features(occurrence.tokens) for occurrence in occurrences]
            costs += [occurrence.cost for occurrence in occurrences]

    label_words = map(fold_text, re.findall(r"[^\W_]+", label.rpartition(".")[2]))
    name_features = {f"{side} {word}" for word in label_words for side in ("key", "heading")}
    name_counts = [min(len(name_features.intersection(row)), 2) for row in rows]
    priors = _MATCH_COST_PRIOR * np.array(costs) + _LABEL_NAME_PRIOR * np.array(name_counts)
    matrix = _build_feature_matrix(rows)
    groups = np.repeat(np.arange(len(group_sizes)), group_sizes)
    scores = priors + matrix @ _fit_weights(matrix, priors, groups, np.array(group_pairs))
    for equal_values, row_slice in value_rows:
        value_scores = scores[row_slice].tolist()
        for value in equal_values:
            value.scores = value_scores


def _build_feature_matrix(rows: list[list[str]]) -> csr_array:
    """Return the (rows, features) counts. A feature that occurs once would only overfit."""
    counts = Counter(feature for row in rows for feature in row)
    features = [feature for feature, count in counts.items() if count > 1]
    columns = {feature: column for column, feature in enumerate(features)}
    row_columns = [[columns[feature] for feature in row if feature in columns] for row in rows]
    indices = np.array([column for row in row_columns for column in row], int)
    row_starts = np.cumsum([0, *map(len, row_columns)])
    # The extra column gives the optimizer a parameter even if there is no feature.
    return csr_array((np.ones(len(indices)), indices, row_starts), (len(rows), len(columns) + 1))


def _fit_weights(matrix: csr_array, priors: Floats, groups: Ints, group_pairs: Ints) -> Floats:
    """Maximize the probability of each positive group against its negative group.

    Args:
        matrix: (rows, features). The feature counts.
        priors: (rows,). A fixed term of each row's score.
        groups: (rows,). The group of each row, in ascending order.
        group_pairs: (values, 2). A positive group and its negative group.
    """
    group_starts = find_run_starts(groups)
    group_count = len(group_starts)
    positives, negatives = group_pairs.T

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        scores = priors + matrix @ weights
        group_scores = np.logaddexp.reduceat(scores, group_starts)
        losses = np.logaddexp(0, group_scores[negatives] - group_scores[positives])
        error_probs = -np.expm1(-losses)
        group_gradient = np.bincount(negatives, error_probs, group_count)
        group_gradient -= np.bincount(positives, error_probs, group_count)
        gradient = matrix.T @ (group_gradient[groups] * np.exp(scores - group_scores[groups]))
        return losses.sum() + _L2_PENALTY * weights @ weights / 2, gradient + _L2_PENALTY * weights

    initial_weights = np.zeros(matrix.shape[1])
    options = {"maxiter": _MAX_ITERATIONS}
    return minimize(compute_loss, initial_weights, jac=True, method="L-BFGS-B", options=options).x
