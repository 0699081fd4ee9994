"""Find a text as a token path, across line wraps and OCR errors.

Only letters and digits are compared. The search starts at the occurrences of the text's rarest
trigrams and extends the cheapest path in both directions, so it does not scan the whole document.
"""

import math
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import batched, pairwise

import regex
from rapidfuzz.distance import Levenshtein

from .search_index import BACKWARD, FORWARD, Occurrence, SearchIndex, fold_text

# The cost of a path, and its tokens.
_Match = tuple[float, list[int]]
# The number of characters that remain to be matched, and the last matched token.
_State = tuple[int, int]

_CONFUSABLE_CHARACTERS = str.maketrans("01l58", "oiisb")
_AFFIXES = regex.compile(r"([^\p{L}\p{N}]*).*?([^\p{L}\p{N}\p{M}]*)", regex.DOTALL)
# The digits that distinguish `1.5 kg` from `15 kg`.
_DECIMALS = regex.compile(r"(?<=\d[.,:])\d{1,2}(?![.,]?\d)")
_MIN_FUZZY_LENGTH = 6
_ANCHOR_TRIGRAM_COUNT = 4
# The limit on the occurrences of an anchor trigram, and on the tokens at which a line is entered.
_MAX_CANDIDATES = 40
_MAX_STATES_PER_CHARACTER = 40
# A wrong letter costs 1. A step to another line costs more for each end that is inside a line.
_WRAP_COST = 0.05
_MID_LINE_COST = 0.4
_INITIAL_STATE = (-1, -1)


class FuzzyMatcher:
    """Searches one document for text values.

    A token's key is its normalized text, with the characters that OCR confuses made equal.
    """

    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._keys = [text.translate(_CONFUSABLE_CHARACTERS) for text in index.normalized_texts]
        # The tokens of each line that have a letter or digit, and their positions in that list.
        self._line_words = [[token for token in line if self._keys[token]] for line in index.lines]
        self._word_positions = {
            token: position for words in self._line_words for position, token in enumerate(words)
        }
        self._tokens_by_key: dict[str, list[int]] = {}
        for token, key in enumerate(self._keys):
            self._tokens_by_key.setdefault(key or index.texts[token], []).append(token)
        # The token, and the character offset in it, at which each trigram starts.
        self._trigrams: dict[str, list[tuple[int, int]]] = {}
        text = "".join(self._keys)
        characters = (
            (token, offset) for token, key in enumerate(self._keys) for offset in range(len(key))
        )
        for start, character in enumerate(characters):
            self._trigrams.setdefault(text[start : start + 3], []).append(character)
        self._next_lines = self._find_next_lines()

    def _find_next_lines(self) -> dict[int, list[list[int]]]:
        """Return, for each direction and line, the lines on which a path may continue."""
        index, line_words = self._index, self._line_words
        successors = dict(pairwise(line for line, words in enumerate(line_words) if words))
        forward: list[list[int]] = []
        backward: list[list[int]] = [[] for _ in index.lines]
        for line, continuations in enumerate(index.continuations):
            targets = [index.right_lines[line], *continuations, successors.get(line, -1)]
            forward.append(
                [target for target in dict.fromkeys(targets) if target >= 0 and line_words[target]]
            )
            if line_words[line]:
                for target in forward[line]:
                    backward[target].append(line)
        return {FORWARD: forward, BACKWARD: backward}

    def find_occurrences(self, value: str) -> list[Occurrence]:
        """Return the best non-overlapping matches of `value`, in document order."""
        normalized = fold_text(value)
        if not normalized:
            return [Occurrence((token,)) for token in self._tokens_by_key.get(value, ())]
        key = normalized.translate(_CONFUSABLE_CHARACTERS)
        # An identifier with one other character is another identifier.
        is_identifier = 2 * sum(map(str.isdecimal, normalized)) >= len(key)
        max_edits = 0 if is_identifier or len(key) < _MIN_FUZZY_LENGTH else len(key) // 5
        # An occurrence is kept if it costs at most this much more than the best one.
        tolerance = min(len(key) // 12, 2) + 0.3
        max_cost = max_edits + 0.95
        candidates = []
        matched_tokens: set[int] = set()
        for anchor, key_offset in self._find_anchors(key, is_exact=not max_edits):
            if anchor in matched_tokens:
                continue
            if (match := self._match_at_anchor(anchor, key, key_offset, max_cost)) is None:
                continue
            cost, tokens = match
            if (occurrence := self._validate_match(tokens, value, cost, max_edits)) is not None:
                candidates.append(occurrence)
                max_cost = min(max_cost, occurrence.cost + tolerance)
                if cost < 1:
                    matched_tokens.update(tokens)

        candidates.sort(key=lambda candidate: (candidate.cost, len(candidate.tokens)))
        occurrences = []
        used_tokens: set[int] = set()
        for candidate in candidates:
            is_close = candidate.cost <= candidates[0].cost + tolerance
            if is_close and used_tokens.isdisjoint(candidate.tokens):
                occurrences.append(candidate)
                used_tokens.update(candidate.tokens)
        return sorted(occurrences)

    def _find_anchors(self, key: str, *, is_exact: bool) -> Iterator[tuple[int, int]]:
        """Yield tokens that may be in the path, each with the offset in `key` of its start."""
        if len(key) < _MIN_FUZZY_LENGTH:
            for end in range(1, len(key) + 1):
                for token in self._tokens_by_key.get(key[:end], ()):
                    yield token, 0
            return
        postings = {
            start: self._trigrams[key[start : start + 3]]
            for start in range(len(key) - 2)
            if key[start : start + 3] in self._trigrams
        }

        def count_postings(start: int) -> int:
            return len(postings[start])

        # The rarest trigram of each part of the key, so that an OCR error cannot hide all anchors.
        part_size = math.ceil(len(postings) / _ANCHOR_TRIGRAM_COUNT) or 1
        parts = batched(postings, part_size)
        starts = sorted((min(part, key=count_postings) for part in parts), key=count_postings)
        for start in starts:
            if start == starts[0] or count_postings(start) <= _MAX_CANDIDATES:
                for token, offset in postings[start]:
                    if not is_exact or key.startswith(self._keys[token], start - offset):
                        yield token, max(start - offset, 0)

    def _match_at_anchor(
        self, anchor: int, key: str, key_offset: int, max_cost: float
    ) -> _Match | None:
        """Return the cheapest path that matches `key` with `anchor` at `key_offset`."""
        suffix_match = self._search_path(anchor, key[key_offset:], FORWARD, max_cost)
        if suffix_match is None or not suffix_match[1]:
            return None
        suffix_cost, suffix_tokens = suffix_match
        reversed_prefix = key[:key_offset][::-1]
        prefix_match = self._search_path(anchor, reversed_prefix, BACKWARD, max_cost - suffix_cost)
        if prefix_match is None:
            return None
        prefix_cost, prefix_tokens = prefix_match
        tokens = prefix_tokens[::-1] + suffix_tokens
        return (suffix_cost + prefix_cost, tokens) if len(set(tokens)) == len(tokens) else None

    def _search_path(self, anchor: int, key: str, direction: int, max_cost: float) -> _Match | None:
        """Return the cheapest path from `anchor` that matches `key`, by Dijkstra's algorithm.

        A forward path includes the anchor. A backward path starts before it, and `key` is reversed.
        """
        # Cost, remaining characters, last token (-1 before the anchor), and previous state.
        queue = [(0.0, len(key), -1 if direction == FORWARD else anchor, _INITIAL_STATE)]
        previous_states: dict[_State, _State] = {}
        while queue and len(previous_states) <= _MAX_STATES_PER_CHARACTER * len(key):
            cost, remaining, last_token, previous_state = heappop(queue)
            state = (remaining, last_token)
            if state in previous_states:
                continue
            previous_states[state] = previous_state
            if not remaining:
                return cost, _backtrack_path(state, previous_states)
            offset = len(key) - remaining
            # Prune paths that have many errors near their start.
            cost_limit = min(max_cost, 8 + offset / 2)
            may_edit = cost + 1 <= cost_limit
            if last_token >= 0 and may_edit:
                heappush(queue, (cost + 1, remaining - 1, last_token, state))
            steps = self._get_steps(last_token, direction) if last_token >= 0 else [(anchor, 0.0)]
            for token, step_cost in steps:
                text = self._keys[token][::direction]
                if key.startswith(text, offset):
                    if cost + step_cost <= cost_limit:
                        heappush(queue, (cost + step_cost, remaining - len(text), token, state))
                elif step_cost < _MID_LINE_COST and may_edit:
                    lengths = range(max(len(text) - 2, 0), min(len(text) + 2, remaining) + 1)
                    for length in {0, *lengths}:
                        distance = Levenshtein.distance(text, key[offset : offset + length])
                        # A word that shares a letter by chance must cost more than skipping it.
                        weight = 1.3 if 2 * distance > len(text) else 1
                        total_cost = cost + step_cost + distance * weight
                        if total_cost <= cost_limit:
                            heappush(queue, (total_cost, remaining - length, token, state))
        return None

    def _get_steps(self, token: int, direction: int) -> Iterator[tuple[int, float]]:
        """Yield the tokens that may follow `token` in `direction`, each with the step's cost."""
        index = self._index
        line = index.line_indices[token]
        next_position = self._word_positions[token] + direction
        is_mid_line = 0 <= next_position < len(self._line_words[line])
        if is_mid_line:
            yield self._line_words[line][next_position], 0.0
        for next_line in self._next_lines[direction][line]:
            upper_line, lower_line = (line, next_line)[::direction]
            targets = self._line_words[next_line][::direction][:_MAX_CANDIDATES]
            for position, target in enumerate(targets):
                mid_line_ends = int(is_mid_line) + int(position > 0)
                if not mid_line_ends:
                    yield target, _WRAP_COST
                    continue
                if lower_line not in index.continuations[upper_line][:2]:
                    break
                # Where two columns share their lines, wrapped text still returns to the left.
                upper_token, lower_token = (token, target)[::direction]
                if index.boxes[lower_token, 0] <= index.boxes[upper_token, 0] + 0.5:
                    yield target, _WRAP_COST + _MID_LINE_COST * mid_line_ends

    def _validate_match(
        self, words: list[int], value: str, cost: float, max_edits: int
    ) -> Occurrence | None:
        """Return the occurrence for a path of words, or None if it is likely another value."""
        index, expected = self._index, fold_text(value)
        actual = "".join(index.normalized_texts[token] for token in words)
        edits = Levenshtein.editops(expected, actual)
        # OCR seldom turns one number into another, so edits between digits count four times.
        digit_edit_count = 0
        for edit in edits:
            removed = "" if edit.tag == "insert" else expected[edit.src_pos]
            inserted = "" if edit.tag == "delete" else actual[edit.dest_pos]
            digit_edit_count += (removed + inserted).isdecimal()
        if cost < 1:  # All edits are between confusable characters.
            max_edits = max(max_edits, len(expected) // 3)
        if len(edits) + 3 * digit_edit_count > max_edits:
            return None
        has_mid_line_wrap = cost % 1 > _MID_LINE_COST
        if len(expected) < 8 and has_mid_line_wrap:
            return None
        tokens = tuple(self._insert_punctuation(words))
        text = index.get_text(tokens)
        if index.is_inside_number(tokens):
            return None
        if len(expected) < 12 and not edits and _DECIMALS.findall(value) != _DECIMALS.findall(text):
            return None
        if len(expected) < 4 and index.is_embedded(tokens) and text not in value:
            return None
        cost = max(cost, len(edits)) + (0.5 if index.is_inside_word(tokens) else 0)
        prefix, suffix = _AFFIXES.fullmatch(value).groups()
        return Occurrence(index.add_affixes(tokens, prefix, suffix), len(edits), cost)

    def _insert_punctuation(self, words: list[int]) -> Iterator[int]:
        """Yield `words` with the punctuation between them, also around a line wrap."""
        index = self._index
        for token, next_token in pairwise(words):
            yield token
            if index.line_indices[token] == index.line_indices[next_token]:
                yield from range(token + 1, next_token)
                continue
            for end, direction in ((token, FORWARD), (next_token, BACKWARD)):
                punctuation = []
                while (text := index.get_adjacent_text(end, direction)) and not fold_text(text):
                    end += direction
                    punctuation.append(end)
                yield from sorted(punctuation)
        yield words[-1]


def _backtrack_path(state: _State, previous_states: dict[_State, _State]) -> list[int]:
    """Return the tokens that were matched on the way to `state`."""
    tokens = []
    while (previous_state := previous_states[state]) != _INITIAL_STATE:
        # A step that skips a character of the key keeps the last token.
        if state[1] != previous_state[1]:
            tokens.append(state[1])
        state = previous_state
    return tokens[::-1]
