"""Transfer character-level labels to the tokens of a Doc."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.builder import make_aligned_doc
from ...document.entities import TokenPath, find_consecutive_runs, set_paths
from ...document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL, IndexLink, set_index_links
from ...document.page import Page
from ...document.storage import get_token_offsets
from ...geometry.boxes import Ints, concatenate_ranges

_LINK_RANKS = {HEADER_LABEL: 0, KEY_LABEL: 1, VALUE_LABEL: 2}


def get_link_rank(label: str) -> int:
    """Return the rank of `label`. Links run to a higher rank: header, question, answer."""
    return _LINK_RANKS.get(label, _LINK_RANKS[KEY_LABEL])


class CharacterLabeller:
    """Tokenizes a page into `doc`, and labels it by character.

    A character is identified by its index in `"".join(page.texts)`.
    """

    def __init__(self, page: Page, vocab: Vocab, *, source: str, split_lines: bool = True) -> None:
        self.doc: Doc
        self.doc, offsets = make_aligned_doc([page], vocab, source=source, split_lines=split_lines)
        starts, ends = get_token_offsets(self.doc)
        lengths = ends - starts
        # Each character's token and its offset in `doc.text`. Both are -1 for whitespace.
        char_to_token, char_to_offset = np.full((2, sum(map(len, page.texts))), -1)
        characters = concatenate_ranges(offsets, lengths)
        char_to_token[characters] = np.repeat(np.arange(len(self.doc)), lengths)
        char_to_offset[characters] = concatenate_ranges(starts, lengths)
        # Entities are short, so lists are faster than arrays.
        self._char_to_token: list[int] = char_to_token.tolist()
        self._char_to_offset: list[int] = char_to_offset.tolist()
        self._token_spans = list(map(range, starts.tolist(), ends.tolist()))

    def get_token_indices(self, characters: Sequence[int]) -> Ints:
        """Return the token index of each of `characters` that is not whitespace."""
        tokens = np.array([self._char_to_token[index] for index in characters], int)
        return tokens[tokens >= 0]

    def set_entities(
        self,
        entities: Mapping[int, tuple[str, Sequence[int]]],
        links: Iterable[Sequence[int]] | None = None,
    ) -> None:
        """Set the entities and links of `doc`.

        Args:
            entities: The label and the character indices of each entity id.
            links: Pairs of entity ids in either direction, or None if links are not labelled.
        """
        assigned_tokens: set[int] = set()
        paths = {
            entity_id: self._make_path(label, characters, assigned_tokens)
            for entity_id, (label, characters) in entities.items()
        }
        # A Doc returns the entities without tokens last, and links refer to that order.
        entity_ids = sorted(paths, key=lambda entity_id: not paths[entity_id].tokens)
        set_paths(self.doc, [paths[entity_id] for entity_id in entity_ids])
        if links is None:
            return
        indices = {entity_id: index for index, entity_id in enumerate(entity_ids)}
        edges: dict[frozenset[int], IndexLink] = {}
        for link in links:
            if len(set(link) & paths.keys()) == 2:
                head, tail = sorted(link, key=lambda end: get_link_rank(paths[end].label))
                edges.setdefault(frozenset(link), IndexLink(indices[head], indices[tail]))
        set_index_links(self.doc, edges.values())

    def select_tokens(self, characters: Sequence[int], assigned_tokens: set[int]) -> list[int]:
        """Return the tokens of `characters` in order, and add them to `assigned_tokens`.

        A token that two entities or cells share goes to the first with half of its characters.
        """
        character_counts = Counter(self._char_to_token[index] for index in characters)
        character_counts.pop(-1, None)
        tokens = [
            token
            for token, count in character_counts.items()
            if 2 * count >= len(self._token_spans[token]) and token not in assigned_tokens
        ]
        assigned_tokens.update(tokens)
        return tokens

    def _make_path(
        self, label: str, characters: Sequence[int], assigned_tokens: set[int]
    ) -> TokenPath:
        """Return the entity with these `characters`, and add its tokens to `assigned_tokens`."""
        offsets = [offset for index in characters if (offset := self._char_to_offset[index]) >= 0]
        if not offsets:
            # An entity of only whitespace cannot be predicted, but it counts in the evaluation.
            return TokenPath(label, [], characters=[(0, 0)])
        tokens = self.select_tokens(characters, assigned_tokens)
        if offsets == [offset for token in tokens for offset in self._token_spans[token]]:
            return TokenPath(label, tokens)
        return TokenPath(label, tokens, characters=find_consecutive_runs(offsets))
