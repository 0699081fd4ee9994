from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.values.rows import Band, group_rows


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0, 30), st.floats(0, 3))))
def test_every_cell_is_in_one_row_and_no_row_repeats_a_column(cells):
    columns = [column for column, *_ in cells]
    rows = group_rows(columns, [Band(top, top + height) for _, top, height in cells])
    assert sorted(cell for row in rows for cell in row) == list(range(len(cells)))
    assert all(len({columns[cell] for cell in row}) == len(row) for row in rows)


@given(st.integers(1, 30), st.floats(-0.9, 0.9))
def test_shifted_column_keeps_its_rows(row_count, shift):
    y_centers = [2 * row + offset for row in range(row_count) for offset in (0, shift)]
    rows = group_rows("np" * row_count, [Band(y, y) for y in y_centers])
    assert list(map(sorted, rows)) == [[2 * row, 2 * row + 1] for row in range(row_count)]
