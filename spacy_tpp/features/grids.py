"""The targets of the paper's grid heads, which score every pair of a page's tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from ..errors import TppError
from ..geometry.boxes import Ints
from .collation import compute_offsets
from .labels import EntityLabels, LinkLabels, OrderLabels
from .line_steps import derive_line_steps
from .pages import PageFeatures
from .pairs import Array


class TokenGroups(NamedTuple):
    """Lists of tokens, concatenated, and where each list starts."""

    token_indices: Array
    starts: Array

    @classmethod
    def from_lists(cls, token_lists: Sequence[Sequence[int] | Ints]) -> "TokenGroups":
        token_indices = np.array([token for tokens in token_lists for token in tokens], int)
        return cls(token_indices, compute_offsets(token_lists)[:-1])


class GridTargets(NamedTuple):
    """The targets of one page.

    Attributes:
        cells: (3, positives), the grid, source and target of each true pair, without duplicates.
        ignored_mask: (tokens, tokens), the pairs that do not count as negatives.
        entities: The tokens of each entity, if a classifier predicts the labels.
        label_ids: (entities,), the label of each of `entities`.
    """

    token_count: int
    cells: Array
    ignored_mask: Array | None = None
    entities: TokenGroups | None = None
    label_ids: Array | None = None


def list_path_cells(path: list[int]) -> tuple[list[int], list[int]]:
    """Return the rows and columns that mark `path` in a grid. One token is a self-loop."""
    return (path[:-1], path[1:]) if len(path) > 1 else (path, path)


def _stack_cells(cells: set[tuple[int, int, int]]) -> Ints:
    return np.array(sorted(cells), int).reshape(-1, 3).T


@dataclass(frozen=True)
class GridFeaturizer:
    """The base class. Subclass attributes are options of the architectures."""

    max_tokens: int

    def check_token_limit(self, page: PageFeatures) -> None:
        if len(page) > self.max_tokens:
            raise TppError(
                f"Page {page.page.number} has {len(page):,} tokens, and the grid head's max_tokens "
                f"is {self.max_tokens:,}. Its memory grows quadratically: raise max_tokens, or use "
                "the default head."
            )

    def collate(
        self, pages: Sequence[PageFeatures], targets: Sequence[GridTargets], on_gpu: bool
    ) -> list[GridTargets]:
        return list(targets)


@dataclass(frozen=True)
class GridEntityFeaturizer(GridFeaturizer):
    grid_per_type: bool
    self_loops: bool

    def build_targets(
        self, page: PageFeatures, gold: EntityLabels, labels: Sequence[str]
    ) -> GridTargets:
        self.check_token_limit(page)
        paths = gold.get_complete_paths()
        label_ids = [labels.index(path.label) for path in paths]
        cells = {
            (label_id if self.grid_per_type else 0, source, target)
            for label_id, path in zip(label_ids, paths, strict=True)
            for source, target in zip(*list_path_cells(list(path.tokens)), strict=True)
            if self.self_loops or source != target
        }
        ignored_mask = None if self.self_loops else np.eye(len(page), dtype=bool)
        targets = GridTargets(len(page), _stack_cells(cells), ignored_mask)
        if self.grid_per_type or not paths:
            return targets
        entities = TokenGroups.from_lists([path.tokens for path in paths])
        return targets._replace(entities=entities, label_ids=np.array(label_ids))


@dataclass(frozen=True)
class GridLinkFeaturizer(GridFeaturizer):
    def build_targets(
        self, page: PageFeatures, gold: LinkLabels, labels: Sequence[str]
    ) -> GridTargets:
        """Mark every pair of a token of the link's head and a token of its tail."""
        self.check_token_limit(page)
        cells = {
            cell
            for head, tail, _ in gold.edges
            for cell in product([0], gold.paths[head].tokens, gold.paths[tail].tokens)
        }
        return GridTargets(len(page), _stack_cells(cells))


@dataclass(frozen=True)
class GridOrderFeaturizer(GridFeaturizer):
    def build_targets(
        self, page: PageFeatures, gold: OrderLabels, labels: Sequence[str]
    ) -> GridTargets:
        """Mark the steps of the reading order. The index `len(page)` is the start token."""
        self.check_token_limit(page)
        if gold.order is not None:
            path = np.append(len(page), gold.order)
            return GridTargets(len(page), np.stack([np.zeros(len(page), int), path[:-1], path[1:]]))

        # Without a total order, only steps within lines and the derived line steps are known.
        line_steps = derive_line_steps(page, gold)
        first_tokens, last_tokens = page.line_starts, np.flatnonzero(page.is_line_end)
        inner_tokens = np.flatnonzero(~page.is_line_end)
        sources = np.append(inner_tokens, last_tokens[line_steps.steps[:, 0]])
        targets = np.append(inner_tokens + 1, first_tokens[line_steps.steps[:, 1]])
        successor_mask, predecessor_mask = np.ones((2, len(page) + 1), bool)
        successor_mask[last_tokens], successor_mask[-1] = line_steps.successor_mask, False
        predecessor_mask[first_tokens] = line_steps.predecessor_mask
        cells = np.unique(np.stack([np.zeros_like(sources), sources, targets]), axis=1)
        return GridTargets(len(page), cells, ~(successor_mask[:, None] | predecessor_mask))
