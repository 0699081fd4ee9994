"""A Doc's tokens, layout and annotations as plain values that can be filtered and reordered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from spacy.attrs import SPACY
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..geometry.boxes import Bools, Ints, concatenate_ranges
from .entities import TokenPath, has_entities, read_entities, set_paths
from .grids import Grid, get_grids, has_grids, set_grids
from .known_values import KnownValues, get_known_values, set_known_values
from .layout import Layout
from .links import IndexLink, build_index_links, has_links, set_index_links
from .order import get_order, get_successions, set_order, set_successions
from .roles import Roles, get_roles, set_roles
from .storage import get_layout, set_layout
from .text import get_token_texts


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An immutable copy of a Doc. An annotation that the Doc does not have is None.

    Attributes:
        texts: The text of each token.
        spaces: Whether a space follows each token.
        layout: The pages, and the box and line of each token.
        paths: The entities.
        edges: The links, as indices into `paths`.
        order: The token indices in reading order.
        successions: The line successions as token indices, of shape (pairs, 2).
        known_values: The reference values from `annotate`.
        grids: The tables.
        roles: The gold invoice roles.
    """

    texts: list[str]
    spaces: Bools
    layout: Layout
    paths: list[TokenPath] | None = None
    edges: list[IndexLink] | None = None
    order: Ints | None = None
    successions: Ints | None = None
    known_values: KnownValues | None = None
    grids: list[Grid] | None = None
    roles: Roles | None = None

    @classmethod
    def from_doc(cls, doc: Doc) -> "Snapshot":
        """Return the snapshot of a Doc that has a layout."""
        entities = read_entities(doc)
        return cls(
            get_token_texts(doc),
            doc.to_array(SPACY) > 0,
            get_layout(doc),
            list(entities.paths.values()) if has_entities(doc) else None,
            build_index_links(entities) if has_links(doc) else None,
            get_order(doc),
            get_successions(doc),
            get_known_values(doc),
            get_grids(doc) if has_grids(doc) else None,
            get_roles(doc),
        )

    def to_doc(self, vocab: Vocab) -> Doc:
        """Return a new Doc with the snapshot's tokens, layout and annotations."""
        doc = Doc(vocab, words=self.texts, spaces=self.spaces.tolist())
        set_layout(doc, self.layout)
        if self.paths is not None:
            set_paths(doc, self.paths)
        if self.edges is not None:
            set_index_links(doc, self.edges)
        if self.order is not None:
            set_order(doc, self.order)
        if self.successions is not None:
            set_successions(doc, self.successions)
        if self.known_values is not None:
            set_known_values(doc, self.known_values)
        if self.grids is not None:
            set_grids(doc, self.grids)
        if self.roles is not None:
            set_roles(doc, self.roles)
        return doc

    def replace_lines(self, is_line_start: Bools) -> "Snapshot":
        """Return a copy in which a new line starts at each token where `is_line_start` is true."""
        return replace(self, layout=replace(self.layout, lines=np.cumsum(is_line_start) - 1))

    def select_tokens(self, indices: Ints) -> "Snapshot":
        """Return a copy with the tokens at `indices`, in that order.

        An index may be omitted, or repeated consecutively. Entities lose their `characters`, and
        entities without a remaining token are removed together with their links.
        """
        # The copies of old token `i` are `new_indices[bounds[i] : bounds[i + 1]]`.
        copy_counts = np.bincount(indices, minlength=len(self.texts))
        bounds = np.append(0, np.cumsum(copy_counts))
        new_indices = np.argsort(indices, kind="stable")
        new_index_list = new_indices.tolist()
        copies = [new_index_list[start:end] for start, end in pairwise(bounds.tolist())]

        texts = [self.texts[index] for index in indices.tolist()]
        spaces = self.spaces[indices] | (np.diff(indices, append=-1) != 1)
        spaces[-1:] = False
        layout = self.layout.select_tokens(indices)
        paths = edges = order = successions = known_values = grids = roles = None
        if self.paths is not None:
            remaining_paths = _remap_paths(self.paths, copies)
            paths = list(remaining_paths.values())
            if self.edges is not None:
                new_ids = {old_id: new_id for new_id, old_id in enumerate(remaining_paths)}
                edges = [
                    IndexLink(new_ids[head], new_ids[tail], score)
                    for head, tail, score in self.edges
                    if head in new_ids and tail in new_ids
                ]
        if self.order is not None:
            order = new_indices[concatenate_ranges(bounds[self.order], copy_counts[self.order])]
        if self.successions is not None:
            line_ends, line_starts = self.successions[copy_counts[self.successions].all(1)].T
            successions = new_indices[np.stack([bounds[line_ends + 1] - 1, bounds[line_starts]], 1)]
        if self.known_values is not None:
            alternatives = list(_remap_paths(self.known_values.alternatives, copies).values())
            known_values = self.known_values._replace(alternatives=alternatives)
        if self.grids is not None:
            grids = [_remap_grid(grid, copies) for grid in self.grids]
            grids = [grid for grid in grids if grid.cells]
        if self.roles is not None:
            roles = self.roles._replace(paths=list(_remap_paths(self.roles.paths, copies).values()))
        return Snapshot(
            texts, spaces, layout, paths, edges, order, successions, known_values, grids, roles
        )


def _remap_grid(grid: Grid, copies: list[list[int]]) -> Grid:
    """Replace each token by its copies, and remove the cells that become empty."""
    cells = [
        cell._replace(tokens=tokens)
        for cell in grid.cells
        if (tokens := [copy for token in cell.tokens for copy in copies[token]])
    ]
    title = grid.title and [copy for token in grid.title for copy in copies[token]]
    return Grid(cells, grid.row_roles, title)


def _remap_paths(paths: Sequence[TokenPath], copies: list[list[int]]) -> dict[int, TokenPath]:
    """Replace each token by its copies, and return the non-empty paths by their old index."""
    return {
        index: TokenPath(path.label, tokens, path.score)
        for index, path in enumerate(paths)
        if (tokens := [copy for token in path.tokens for copy in copies[token]])
    }
