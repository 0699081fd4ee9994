"""Decode the scores of `TableHead` into grids.

Segments are grouped into tables and cells. The assignment solver then chains the cells into row and
column paths along confident steps, and the remaining pairwise evidence joins those paths.
"""

from itertools import product

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ..document.grids import CELL_ROLES, ROW_ROLES, Grid, GridCell
from ..features.tables import (
    CELL,
    NEXT_IN_ROW,
    PREVIOUS_IN_ROW,
    SAME_CELL,
    SAME_COLUMN,
    SAME_ROW,
    SAME_TABLE,
    TITLE,
    SegmentGraph,
    SegmentScores,
)
from ..geometry.boxes import Bools, Floats, Ints, enclose_runs
from .clusters import merge_clusters, sum_by_pair
from .table_axes import (
    CONFIDENT_LOGIT,
    MAX_LOGIT,
    PairEdges,
    compute_agreement,
    decode_axis,
    find_ruled_spans,
)

# A segment joins a table through its edges if it is a cell with at least this probability.
_MIN_CELL_PROBABILITY = 0.15
# The minimum mean of that probability over a table.
_MIN_TABLE_PROBABILITY = 0.6
# In the vote on a column's role, a header cell counts as this many cells.
_HEADER_WEIGHT = 3.0
_HEADER, _DATA, _ITEM = map(ROW_ROLES.index, ("header", "data", "item"))
# The relations as seen from the other end of an edge.
_REVERSED_RELATIONS = [
    0,
    1,
    2,
    3,
    PREVIOUS_IN_ROW,
    PREVIOUS_IN_ROW + 1,
    NEXT_IN_ROW,
    NEXT_IN_ROW + 1,
]


def decode_grids(graph: SegmentGraph, scores: SegmentScores) -> list[Grid]:
    """Return the tables of one page from the top, in that page's token indices."""
    type_probs = np.exp(scores.type_log_probs)
    is_title = type_probs[:, TITLE] > 0.5
    is_candidate = (type_probs[:, CELL] > _MIN_CELL_PROBABILITY) & ~is_title
    if not is_candidate.any():
        return []
    edges = _list_edges(graph, scores, is_candidate | is_title)
    table_ids = _cluster_segments(edges, is_candidate, SAME_TABLE)
    title_table_ids = _assign_titles(edges, is_title, table_ids)
    cell_ids = _cluster_segments(edges, is_candidate, SAME_CELL)
    grids = []
    for table_id in np.flatnonzero(np.bincount(table_ids[is_candidate]) > 1).tolist():
        is_member = table_ids == table_id
        if type_probs[is_member, CELL].mean() < _MIN_TABLE_PROBABILITY:
            continue
        table_cell_ids = np.full(len(cell_ids), -1)
        table_cell_ids[is_member] = np.unique(cell_ids[is_member], return_inverse=True)[1]
        if grid := _build_grid(graph, scores, edges.pool(table_cell_ids), table_cell_ids):
            title = _list_tokens(graph, np.flatnonzero(title_table_ids == table_id).tolist())
            grids.append(grid._replace(title=title))
    return sorted(grids, key=lambda grid: min(cell.tokens[0] for cell in grid.cells))


def _list_edges(graph: SegmentGraph, scores: SegmentScores, is_used: Bools) -> PairEdges:
    """Return the edges between used segments, averaged over their two directions."""
    sources, ranks = np.nonzero(is_used[:, None] & is_used[graph.neighbors])
    targets = graph.neighbors[sources, ranks]
    logits = scores.relation_logits[sources, ranks].clip(-MAX_LOGIT, MAX_LOGIT)
    all_logits = np.concatenate([logits, logits[:, _REVERSED_RELATIONS]])
    edges = PairEdges(np.append(sources, targets), np.append(targets, sources), all_logits)
    return edges.pool(np.arange(len(is_used)))


def _cluster_segments(edges: PairEdges, is_member: Bools, relation: int) -> Ints:
    """Return the cluster of each member under `relation`, and -1 for other segments."""
    mask = is_member[edges.sources] & is_member[edges.targets]
    sources, targets, logits = (
        edges.sources[mask],
        edges.targets[mask],
        edges.logits[mask, relation],
    )
    is_confident = logits > CONFIDENT_LOGIT
    entries = logits[is_confident], (sources[is_confident], targets[is_confident])
    _, cluster_ids = connected_components(coo_array(entries, (len(is_member),) * 2), directed=False)
    return np.where(is_member, merge_clusters(cluster_ids, sources, targets, logits), -1)


def _assign_titles(edges: PairEdges, is_title: Bools, table_ids: Ints) -> Ints:
    """Return the table of each title segment, and -1 for other segments."""
    if not is_title.any():
        return np.full(len(is_title), -1)
    title_ids = _cluster_segments(edges, is_title, SAME_CELL)
    mask = is_title[edges.sources] & (table_ids[edges.targets] >= 0)
    titles, tables, sums, _ = sum_by_pair(
        title_ids[edges.sources[mask]],
        table_ids[edges.targets[mask]],
        edges.logits[mask, SAME_TABLE],
    )
    title_to_table = np.full(len(is_title) + 1, -1)
    # The highest sum of each title is written last.
    for index in np.argsort(sums).tolist():
        if sums[index] > 0:
            title_to_table[titles[index]] = tables[index]
    return title_to_table[title_ids]


def _build_grid(
    graph: SegmentGraph, scores: SegmentScores, edges: PairEdges, cell_ids: Ints
) -> Grid | None:
    """Return the grid of one table, or None if it has one column. `edges` are between its cells."""
    segments = np.flatnonzero(cell_ids >= 0)
    segments = segments[np.argsort(cell_ids[segments], kind="stable")]
    segment_counts = np.bincount(cell_ids[segments])
    offsets = np.cumsum(segment_counts) - segment_counts

    def average_by_cell(values: Floats) -> Floats:
        return np.add.reduceat(values[segments], offsets) / segment_counts[:, None]

    boxes = enclose_runs(graph.geometry[:4].T[segments], offsets)
    is_spanning = average_by_cell(scores.spanning_logits) > 0
    rulings = graph.geometry[8:].T[segments]
    frames = enclose_runs(rulings[:, [2, 3, 0, 1]], offsets)
    for axis in (0, 1):
        is_covering = find_ruled_spans(edges, boxes, frames, axis)
        is_spanning[edges.sources[is_covering], axis] = True
        edges.logits[is_covering, SAME_ROW + axis] = MAX_LOGIT
        edges.logits[is_covering, SAME_COLUMN - axis] = -MAX_LOGIT
    rows, row_ends = decode_axis(edges, boxes, is_spanning[:, 0], 0)
    columns, column_ends = decode_axis(edges, boxes, is_spanning[:, 1], 1)
    if column_ends.max() < 2:
        return None
    row_role_ids = _vote_row_roles(rows, average_by_cell(np.exp(scores.row_role_log_probs)))
    weights = np.where(row_role_ids[rows] == _HEADER, _HEADER_WEIGHT, 1.0)
    weights[(row_role_ids[rows] > _ITEM) | (column_ends - columns > 1)] = 0.1
    column_votes = np.zeros((column_ends.max(), len(CELL_ROLES)))
    cell_role_probs = average_by_cell(np.exp(scores.cell_role_log_probs))
    np.add.at(column_votes, columns, cell_role_probs * weights[:, None])
    column_roles = [CELL_ROLES[index] for index in column_votes.argmax(1).tolist()]
    cell_scores = np.minimum.reduce(
        [
            average_by_cell(np.exp(scores.type_log_probs))[:, CELL],
            compute_agreement(edges, rows, row_ends, SAME_ROW),
            compute_agreement(edges, columns, column_ends, SAME_COLUMN),
        ]
    )

    cell_segments = [part.tolist() for part in np.split(segments, offsets[1:])]
    extents = np.stack([rows, columns, row_ends, column_ends], 1).tolist()
    cells = [
        GridCell(
            row,
            column,
            _list_tokens(graph, members),
            row_span,
            column_span,
            column_roles[column],
            score,
        )
        for (row, column), (row_span, column_span), members, score in _resolve_overlaps(
            extents, cell_segments, cell_scores.tolist()
        )
    ]
    return Grid(cells, [ROW_ROLES[index] for index in row_role_ids.tolist()])


def _vote_row_roles(rows: Ints, probs: Floats) -> Ints:
    """Return the role of each row. Headers come first, and items and data do not mix."""
    votes = np.zeros((rows.max() + 1, len(ROW_ROLES)))
    np.add.at(votes, rows, probs)
    winner, loser = (
        (_ITEM, _DATA) if probs[:, _ITEM].sum() > probs[:, _DATA].sum() else (_DATA, _ITEM)
    )
    votes[:, winner] += votes[:, loser]
    votes[:, loser] = 0
    is_body = np.maximum.accumulate(votes.argmax(1) == winner)
    votes[is_body, _HEADER] = 0
    return votes.argmax(1)


def _resolve_overlaps(
    extents: list[list[int]], cell_segments: list[list[int]], scores: list[float]
) -> list[tuple[tuple[int, int], tuple[int, int], list[int], float]]:
    """Give each grid position to one cell. Cells that compete for a position are merged.

    Returns:
        The position, the row and column span, the segments and the score of each cell, by row.
    """
    owners: dict[tuple[int, int], int] = {}
    placements = {}

    def get_area(index: int) -> int:
        row, column, row_end, column_end = extents[index]
        return (row_end - row) * (column_end - column)

    for index in sorted(range(len(extents)), key=get_area):
        row, column, row_end, column_end = extents[index]
        positions = list(product(range(row, row_end), range(column, column_end)))
        free_positions = [position for position in positions if position not in owners]
        if not free_positions:
            owner = owners[row, column]
            cell_segments[owner] += cell_segments[index]
            scores[owner] = min(scores[owner], scores[index])
            continue
        if len(free_positions) < len(positions):
            # A span that is partly occupied shrinks to one position.
            positions = free_positions[:1]
        (row, column), (last_row, last_column) = positions[0], positions[-1]
        owners.update(dict.fromkeys(positions, index))
        placements[index] = (row, column), (last_row - row + 1, last_column - column + 1)
    return sorted((*placements[index], cell_segments[index], scores[index]) for index in placements)


def _list_tokens(graph: SegmentGraph, segments: list[int]) -> list[int]:
    """Return the tokens of `segments`, line by line and from the left."""
    if len(segments) > 1:
        boxes = {segment: graph.geometry[:4, segment].tolist() for segment in segments}
        line_indices, line_index, line_center = {}, 0, -np.inf
        for segment in sorted(segments, key=lambda index: boxes[index][1] + boxes[index][3]):
            _, top, _, bottom = boxes[segment]
            if top > line_center:
                line_index, line_center = line_index + 1, (top + bottom) / 2
            line_indices[segment] = line_index
        segments = sorted(segments, key=lambda index: (line_indices[index], boxes[index][0]))
    return [
        token
        for segment in segments
        for token in range(graph.starts[segment], graph.last_tokens[segment] + 1)
    ]
