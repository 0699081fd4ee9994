import numpy as np
import pytest
from spacy.training import Example

from spacy_tpp.decoding.clusters import merge_clusters
from spacy_tpp.decoding.table_headers import split_repeated_columns, widen_group_headers
from spacy_tpp.decoding.tables import decode_grids
from spacy_tpp.document.grids import CELL_ROLES, ROW_ROLES, get_grids
from spacy_tpp.features.pages import get_page_features
from spacy_tpp.features.tables import SegmentScores, TableFeaturizer, extract_table_labels
from tests.table_pages import make_table_doc

SPANNING_TABLE = """
roles | other | name | amount | tax
title | Charges
header | Site | Work | Price | <
header | ^ | ^ | Net | Tax
item | Harbour Road | Windows | 90.00 | 9.00
item | ^ | Carpets | 140.00 |
item | Mill Lane | Floors | 115.00 | 11.50
total | Total | < | 345.00 | 20.50
Thank you for your order
roles | date | amount
header | Date | Paid
| 1 May | 100.00
"""


def make_long_table(row_count, seed):
    """Return a table whose third column has values in its first and last row only."""
    rng = np.random.default_rng(seed)
    lines = ["roles | name | debit | credit | balance", "header | Text | Out | In | Balance"]
    for row in range(row_count):
        credit = "5.00" if row in (0, row_count - 1) else ""
        debit = "" if credit or rng.random() < 0.2 else "7.00"
        lines.append(f"| Entry {row} | {debit} | {credit} | {row}.00")
    return "\n".join(lines)


def score_perfectly(text):
    """Return the page's gold grids, its segments, and the scores of a perfect model."""
    np.random.seed(0)
    doc = make_table_doc(text)
    (page,) = get_page_features(doc)
    (grids,) = extract_table_labels(Example(doc, doc), [page], [])
    targets = TableFeaturizer(reach=96, degree=5).build_targets(page, grids, [])
    types = np.eye(3)[targets.allowed_types.argmax(1)]
    row_roles = np.eye(len(ROW_ROLES))[targets.roles[:, 0]]
    cell_roles = np.eye(len(CELL_ROLES))[targets.roles[:, 1]]
    log_probs = [np.log(values + 1e-6) for values in (types, row_roles, cell_roles)]
    logits = [np.where(values, 6.0, -6.0) for values in (targets.is_spanning, targets.relations)]
    return grids, targets.segments, SegmentScores(*log_probs, *logits)


def describe_grids(grids):
    return [
        (sorted(cell[:5] for cell in grid.cells), list(grid.row_roles), list(grid.title or ()))
        for grid in grids
    ]


def test_perfect_scores_give_the_gold_spans_roles_and_title():
    grids, segments, scores = score_perfectly(SPANNING_TABLE)
    actual = decode_grids(segments, scores)
    assert describe_grids(actual) == describe_grids(grids)
    assert [cell.role for cell in actual[0].cells if cell.row == 2] == [
        "other",
        "name",
        "amount",
        "tax",
    ]


@pytest.mark.parametrize("row_count", [2, 60, 500])
def test_a_sparse_column_stays_one_column_at_any_length(row_count):
    grids, segments, scores = score_perfectly(make_long_table(row_count, seed=0))
    assert describe_grids(decode_grids(segments, scores)) == describe_grids(grids)


@pytest.mark.parametrize("seed", range(5))
def test_isolated_wrong_edges_do_not_change_the_grid(seed):
    grids, segments, scores = score_perfectly(make_long_table(20, seed))
    is_wrong = np.random.default_rng(seed).random(scores.relation_logits.shape) < 0.01
    is_wrong[..., 1] = False
    scores.relation_logits[is_wrong] *= -0.3
    assert describe_grids(decode_grids(segments, scores)) == describe_grids(grids)


@pytest.mark.parametrize("seed", range(20))
def test_random_scores_give_grids_without_shared_tokens_or_positions(seed):
    _, segments, scores = score_perfectly(SPANNING_TABLE)
    rng = np.random.default_rng(seed)
    noisy_logits = [values + rng.normal(0, 6, values.shape) for values in scores[3:]]
    grids = decode_grids(segments, SegmentScores(*scores[:3], *noisy_logits))
    tokens = [token for grid in grids for cell in grid.cells for token in cell.tokens]
    assert tokens and len(tokens) == len(set(tokens))
    for grid in grids:
        positions = [
            (row, column)
            for cell in grid.cells
            for row in range(cell.row, cell.row + cell.row_span)
            for column in range(cell.column, cell.column + cell.column_span)
        ]
        assert len(positions) == len(set(positions))
        assert max(positions)[0] < len(grid.row_roles)
        assert all(0 <= cell.score <= 1 for cell in grid.cells)


def test_one_positive_edge_does_not_join_clusters_that_other_edges_separate():
    sources, targets = np.array([[0, 2, 1, 0], [1, 3, 2, 3]])
    cluster_ids = merge_clusters(np.arange(4), sources, targets, np.array([5.0, 5, 1, -3]))
    assert cluster_ids.tolist() == [0, 0, 1, 1]


def test_ruling_lines_give_a_centered_cell_its_row_span():
    _, segments, scores = score_perfectly("| | a\n| Site | b\n| | c\n| Yard | d")
    tops = np.array([0, 1.6, 1.6, 3.2, 4.8, 4.8])[segments.starts] - 0.3
    is_site = segments.starts == 1
    segments.geometry[11] = np.where(is_site, -0.3, tops)
    segments.geometry[9] = np.where(is_site, 4.5, tops + 1.6)
    (grid,) = decode_grids(segments, scores)
    spans = {cell.tokens[0]: (cell.row, cell.row_span) for cell in grid.cells if cell.column == 0}
    assert spans == {1: (0, 3), 4: (3, 1)}


@pytest.mark.parametrize(("last_header", "expected_row_counts"), [("Sum", [3, 2]), ("Tax", [3])])
def test_a_grid_is_split_only_where_its_whole_header_repeats(last_header, expected_row_counts):
    doc = make_table_doc(f"header | Text | Sum | Text | {last_header}\n| a | 1 | b | 2\n| c | 3")
    (page,) = get_page_features(doc)
    parts = split_repeated_columns(get_grids(doc)[0], page)
    assert [len(part.row_roles) for part in parts] == expected_row_counts
    assert sum(len(part.cells) for part in parts) == 10


@pytest.mark.parametrize(("shift", "expected"), [(0, (1, 1)), (10, (1, 2)), (-10, (0, 2))])
def test_an_upper_header_spans_the_columns_above_which_it_is_centered(shift, expected):
    doc = make_table_doc("header | | Tax |\nheader | Net | Rate | Sum\n| 100 | 9% | 9.0")
    (page,) = get_page_features(doc)
    page.boxes[0, [0, 2]] += shift
    cell = widen_group_headers(get_grids(doc)[0], page).cells[0]
    assert (cell.column, cell.column_span) == expected


@pytest.mark.parametrize(("shift", "expected"), [(0, (1, 0, [0, 2])), (10, (0, 0, [0]))])
def test_a_group_header_is_detached_from_a_cell_that_it_is_not_aligned_with(shift, expected):
    doc = make_table_doc("header | ?Old | | New\nheader | Net | Sum | Tax\n| 100 | 200 | 300")
    (page,) = get_page_features(doc)
    page.boxes[0, [0, 2]] += shift
    (grid,) = get_grids(doc)
    cells = [cell._replace(tokens=[0, 2]) if cell.tokens == [2] else cell for cell in grid.cells]
    corrected = widen_group_headers(grid._replace(cells=cells), page)
    assert next(cell for cell in corrected.cells if 0 in cell.tokens)[:3] == expected
