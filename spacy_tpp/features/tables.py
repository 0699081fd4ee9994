"""The inputs and targets of `TableHead`. Its nodes are segments: parts of a line in one cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from spacy.training import Example

from ..document.grids import CELL_ROLES, ROW_ROLES, Grid, get_grids, has_grids
from ..geometry.boxes import Bools, Floats, Ints
from .appearance import compute_ruling_proximities, find_nearest_rulings
from .collation import compute_offsets, concatenate_indices
from .graphs import NODE_FEATURE_COUNT, NodeGraph, build_graph, select_directional_neighbors
from .labels import locate_tokens
from .noise import sample_false_boundaries
from .pages import PageFeatures
from .pairs import Array

SEGMENT_FEATURE_COUNT = NODE_FEATURE_COUNT + 4
# The types of a segment.
OUTSIDE, TITLE, CELL = range(3)
# The relations of a segment to a neighbour. A row is a path of NEXT_IN_ROW steps between its cells.
SAME_TABLE, SAME_CELL, SAME_ROW, SAME_COLUMN = range(4)
NEXT_IN_ROW, NEXT_IN_COLUMN, PREVIOUS_IN_ROW, PREVIOUS_IN_COLUMN = range(4, 8)
RELATION_COUNT = 8
UNKNOWN_ROLE = -1

# A line is always split at a gap above both of these, in line heights and in median word gaps.
_MIN_GAP, _MIN_RELATIVE_GAP = 0.42, 1.35
_MAX_WORD_GAP = 0.7


class SegmentGraph(NamedTuple):
    """The segments of one page or, concatenated, of a batch.

    Attributes:
        starts: (segments,), the first token of each segment.
        last_tokens: (segments,).
        geometry: (12, segments), `NodeGraph.geometry` and then the nearest ruling lines.
        features: (segments, SEGMENT_FEATURE_COUNT).
        neighbors: (segments, 4 * degree), the nearest segments in each direction. A segment
            without enough neighbours lists itself.
    """

    starts: Array
    last_tokens: Array
    geometry: Array
    features: Array
    neighbors: Array


class SegmentScores(NamedTuple):
    """The output of the model.

    Attributes:
        type_log_probs: (segments, 3).
        row_role_log_probs: (segments, len(ROW_ROLES)).
        cell_role_log_probs: (segments, len(CELL_ROLES)).
        spanning_logits: (segments, 2), that the cell spans several rows, and several columns.
        relation_logits: (segments, neighbours, RELATION_COUNT).
    """

    type_log_probs: Array
    row_role_log_probs: Array
    cell_role_log_probs: Array
    spanning_logits: Array
    relation_logits: Array


class TableTargets(NamedTuple):
    """The targets of one page or, concatenated, of a batch.

    Attributes:
        is_boundary: (tokens,), whether a cell ends after each token.
        boundary_mask: (tokens,), whether `is_boundary` counts in the loss.
        allowed_types: (segments, 3), the correct types of each segment.
        roles: (segments, 2), indices into `ROW_ROLES` and `CELL_ROLES`, or `UNKNOWN_ROLE`.
        is_spanning: (segments, 2), whether the cell spans several rows, and several columns.
        relations: (segments, neighbours, RELATION_COUNT).
    """

    segments: SegmentGraph
    is_boundary: Array
    boundary_mask: Array
    allowed_types: Array
    roles: Array
    is_spanning: Array
    relations: Array


def extract_table_labels(
    example: Example, pages: Sequence[PageFeatures], labels: Sequence[str]
) -> list[list[Grid]] | None:
    """Return each page's gold grids, or None if the example has no table annotation."""
    if not has_grids(example.reference):
        return None
    page_indices, local_indices = (indices.tolist() for indices in locate_tokens(pages))

    def localize_tokens(tokens: Sequence[int], page_index: int) -> list[int]:
        return [local_indices[token] for token in tokens if page_indices[token] == page_index]

    page_grids: list[list[Grid]] = [[] for _ in pages]
    for cells, row_roles, title in get_grids(example.reference):
        for page_index in {page_indices[cell.tokens[0]] for cell in cells}:
            page_cells = [
                cell._replace(tokens=tokens)
                for cell in cells
                if (tokens := localize_tokens(cell.tokens, page_index))
            ]
            page_title = title and localize_tokens(title, page_index)
            page_grids[page_index].append(Grid(page_cells, row_roles, page_title))
    return page_grids


@dataclass(frozen=True)
class TableFeaturizer:
    """The attributes are options of `spacy_tpp.TableHead.v1`."""

    reach: int
    degree: int

    def build_segments(self, page: PageFeatures, is_boundary: Bools) -> SegmentGraph:
        """Split the lines of `page` at gaps, at ruling lines and where `is_boundary` is set."""
        starts = np.flatnonzero(np.roll(is_boundary | _find_visible_boundaries(page), 1))
        nodes: NodeGraph = build_graph(page.boxes, np.arange(len(page)), starts, self.reach)
        boxes = nodes.geometry[:4].T
        rulings = find_nearest_rulings(boxes, page.ruling_lines)
        return SegmentGraph(
            starts=starts,
            last_tokens=nodes.last_tokens,
            geometry=np.concatenate([nodes.geometry, rulings.T]),
            features=np.concatenate(
                [nodes.features, compute_ruling_proximities(boxes, rulings)], 1
            ),
            neighbors=select_directional_neighbors(nodes, self.degree),
        )

    def collate_segments(
        self, pages: Sequence[PageFeatures], graphs: Sequence[SegmentGraph]
    ) -> SegmentGraph:
        starts, last_tokens, geometry, features, neighbors = zip(*graphs, strict=True)
        token_offsets, segment_offsets = compute_offsets(pages), compute_offsets(starts)
        return SegmentGraph(
            concatenate_indices(starts, token_offsets),
            concatenate_indices(last_tokens, token_offsets),
            np.concatenate(geometry, 1),
            np.concatenate(features),
            concatenate_indices([array.T for array in neighbors], segment_offsets).T.copy(),
        )

    def build_targets(
        self, page: PageFeatures, gold: Sequence[Grid], labels: Sequence[str]
    ) -> TableTargets:
        token_to_cell, cells = _index_cells(len(page), gold)
        is_boundary = token_to_cell != np.roll(token_to_cell, -1)
        is_false_boundary = sample_false_boundaries(page) & (np.random.random(len(page)) < 0.3)
        segments = self.build_segments(page, is_boundary | is_false_boundary)
        cell_ids = token_to_cell[segments.starts]
        types = cells.types[cell_ids]
        allowed_types = np.eye(3, dtype=bool)[types]
        if any(grid.title is None for grid in gold):
            allowed_types[types == OUTSIDE, TITLE] = True
        return TableTargets(
            segments=segments,
            is_boundary=is_boundary,
            boundary_mask=~_find_visible_boundaries(page),
            allowed_types=allowed_types,
            roles=cells.roles[cell_ids],
            is_spanning=(cells.ends - cells.starts)[cell_ids] > 1,
            relations=_compute_relations(cells, cell_ids[:, None], cell_ids[segments.neighbors]),
        )

    def collate(
        self, pages: Sequence[PageFeatures], targets: Sequence[TableTargets], on_gpu: bool
    ) -> TableTargets:
        graphs, *arrays = zip(*targets, strict=True)
        return TableTargets(self.collate_segments(pages, graphs), *map(np.concatenate, arrays))


def _find_visible_boundaries(page: PageFeatures) -> Bools:
    """Return whether the end of the line, a wide gap or a ruling line follows each token."""
    gaps: Floats = np.roll(page.boxes[:, 0], -1) - page.boxes[:, 2]
    word_gaps = gaps[page.spaces & ~page.is_line_end]
    word_gap = min(float(np.median(word_gaps)), _MAX_WORD_GAP) if len(word_gaps) else 0
    is_wide_gap = page.spaces & (gaps > max(_MIN_GAP, _MIN_RELATIVE_GAP * word_gap))
    return page.is_line_end | is_wide_gap | (page.spaces & (page.appearance_features[:, 0] > 0))


class _GoldCells(NamedTuple):
    """The cells and titles of a page. Entry 0 stands for all text outside tables.

    Attributes:
        starts: (cells, 2), the first row and the first column.
        ends: (cells, 2), the exclusive ends.
        step_ids: For rows and for columns, `source * cells + target` of each step of their paths.
    """

    types: Ints
    table_ids: Ints
    starts: Ints
    ends: Ints
    roles: Ints
    step_ids: tuple[list[int], list[int]]


def _index_cells(token_count: int, grids: Sequence[Grid]) -> tuple[Ints, _GoldCells]:
    """Return the index of each token's cell, and the cells."""
    token_to_cell = np.zeros(token_count, int)
    no_cell = (0, 0, 0, 0, UNKNOWN_ROLE, UNKNOWN_ROLE)
    records = [(OUTSIDE, -1, *no_cell)]
    steps = []
    for table_id, grid in enumerate(grids):
        token_to_cell[list(grid.title or ())] = len(records)
        records.append((TITLE, table_id, *no_cell))
        offset = len(records)
        steps += [
            (axis, offset + first, offset + second) for axis, first, second in grid.list_steps()
        ]
        for cell in grid.cells:
            token_to_cell[list(cell.tokens)] = len(records)
            row_end, column_end = cell.row + cell.row_span, cell.column + cell.column_span
            row_role = grid.row_roles[cell.row]
            row_role_id = ROW_ROLES.index(row_role) if row_role else UNKNOWN_ROLE
            role_id = CELL_ROLES.index(cell.role) if cell.role else UNKNOWN_ROLE
            records.append(
                (CELL, table_id, cell.row, cell.column, row_end, column_end, row_role_id, role_id)
            )
    step_ids: tuple[list[int], list[int]] = ([], [])
    for axis, source, target in steps:
        step_ids[axis].append(source * len(records) + target)
    array = np.array(records)
    cells = _GoldCells(
        array[:, 0], array[:, 1], array[:, 2:4], array[:, 4:6], array[:, 6:], step_ids
    )
    return token_to_cell, cells


def _compute_relations(cells: _GoldCells, sources: Ints, targets: Ints) -> Bools:
    """Return (..., RELATION_COUNT) for the broadcast cell indices `sources` and `targets`."""
    relations = np.zeros((*targets.shape, RELATION_COUNT), bool)
    is_same_table = (cells.table_ids[sources] == cells.table_ids[targets]) & (sources > 0)
    relations[..., SAME_TABLE] = is_same_table
    relations[..., SAME_CELL] = (sources == targets) & (sources > 0)
    overlaps = (cells.starts[sources] < cells.ends[targets]) & is_same_table[..., None]
    overlaps &= cells.starts[targets] < cells.ends[sources]
    relations[..., SAME_ROW : SAME_COLUMN + 1] = overlaps
    cell_count = len(cells.types)
    for axis, step_ids in enumerate(cells.step_ids):
        relations[..., NEXT_IN_ROW + axis] = np.isin(sources * cell_count + targets, step_ids)
        relations[..., PREVIOUS_IN_ROW + axis] = np.isin(targets * cell_count + sources, step_ids)
    return relations
