"""Cover each page's word pieces with overlapping windows."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...geometry.boxes import Ints, find_run_starts


class Windows(NamedTuple):
    """Ranges of word pieces, without special tokens, in page order.

    Attributes:
        starts: (windows,), the index of each window's first piece.
        lengths: (windows,), each window's piece count.
        piece_windows: (pieces,), the window from which each piece takes its vector.
    """

    starts: Ints
    lengths: Ints
    piece_windows: Ints


def compute_windows(
    page_indices: Ints, token_indices: Ints, *, max_length: int, overlap: int
) -> Windows:
    """Return the fewest and shortest windows that cover every piece. None spans two pages.

    Args:
        page_indices: (pieces,), each piece's page.
        token_indices: (pieces,), each piece's token.
        max_length: The maximum piece count of a window.
        overlap: The minimum piece count that consecutive windows of a page have in common.
    """
    windows = []
    for page_start, page_end in pairwise(
        [*find_run_starts(page_indices).tolist(), len(page_indices)]
    ):
        piece_count = page_end - page_start
        window_count = max(math.ceil((piece_count - overlap) / (max_length - overlap)), 1)
        length = math.ceil((piece_count + (window_count - 1) * overlap) / window_count)
        for index in range(window_count):
            offset = (piece_count - length) * index // max(window_count - 1, 1)
            windows.append((page_start + offset, length))
    starts, lengths = np.array(windows).T
    ends = starts + lengths

    # All pieces of a token use the window in which the token's centre has the most context.
    overlap_centres = (ends[:-1] + starts[1:] - 1) / 2
    token_starts = find_run_starts(token_indices)
    piece_counts = np.diff(token_starts, append=len(token_indices))
    token_windows = np.searchsorted(overlap_centres, token_starts + (piece_counts - 1) / 2)
    piece_windows = np.repeat(token_windows, piece_counts)
    # A token that is longer than the overlap may extend beyond that window.
    pieces = np.arange(len(token_indices))
    is_outside = (pieces < starts[piece_windows]) | (pieces >= ends[piece_windows])
    piece_windows[is_outside] = np.searchsorted(overlap_centres, pieces[is_outside])
    return Windows(starts, lengths, piece_windows)
