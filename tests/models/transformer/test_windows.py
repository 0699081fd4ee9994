import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.features.transformer.windows import compute_windows

# For each page, the piece count of each token.
PAGES = st.lists(st.lists(st.integers(1, 25), min_size=1, max_size=30), min_size=1, max_size=3)


@given(PAGES, st.integers(1, 40), st.integers(0, 39))
def test_every_piece_is_in_a_window_of_its_page(pages, max_length, overlap):
    overlap %= max_length
    piece_counts = np.concatenate(pages)
    token_indices = np.repeat(np.arange(len(piece_counts)), piece_counts)
    page_indices = np.repeat(np.arange(len(pages)), list(map(sum, pages)))
    starts, lengths, piece_windows = compute_windows(
        page_indices, token_indices, max_length=max_length, overlap=overlap
    )
    ends, pieces = starts + lengths, np.arange(len(token_indices))
    assert lengths.max() <= max_length
    assert (page_indices[starts] == page_indices[ends - 1]).all()
    assert ((starts[piece_windows] <= pieces) & (pieces < ends[piece_windows])).all()
    assert (ends[:-1] - starts[1:] >= overlap)[np.diff(page_indices[starts]) == 0].all()


@given(st.integers(1, 300), st.integers(0, 19))
def test_token_uses_the_window_with_the_most_context(token_count, overlap):
    tokens = np.arange(token_count)
    starts, lengths, piece_windows = compute_windows(
        np.zeros(token_count, int), tokens, max_length=20, overlap=overlap
    )
    context = np.minimum(tokens[:, None] - starts, starts + lengths - 1 - tokens[:, None])
    assert (context[tokens, piece_windows] == context.max(1)).all()


def test_pieces_of_one_token_use_one_window():
    token_indices = np.repeat(np.arange(5), 3)
    windows = compute_windows(np.zeros(15, int), token_indices, max_length=10, overlap=5)
    assert windows.piece_windows.tolist() == [0] * 9 + [1] * 6
