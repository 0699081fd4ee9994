"""Collate pages into padded batches of windows, the input of a transformer."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ...geometry.boxes import (
    Floats,
    Ints,
    compute_centers,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
)
from ..batching import split_by_budget
from ..collation import compute_offsets
from ..pages import PageFeatures, compute_page_fractions
from .options import SPECIAL_TOKEN_COUNT, TransformerOptions
from .page_images import render_page_image
from .windows import compute_windows
from .word_pieces import WordPieces, WordPieceSplitter

# A CPU compiles a bfloat16 kernel for each new shape, so lengths are padded to a multiple of this.
LENGTH_MULTIPLE = 32
# A line joins a row if its centre is within this many line heights of the row's first line.
_ROW_TOLERANCE = 0.5
# The number of surrounding lines that are searched for a line's nearest neighbours.
_LINE_NEIGHBOR_COUNT = 64


class WindowBatch[Array](NamedTuple):
    """Windows that are padded to one length. Indices are -1 at special tokens and padding.

    Attributes:
        window_indices: (windows,), each window's index in page order.
        piece_ids: (windows, length), the vocabulary ids.
        position_ids: (windows, length), the 1D positions. The first special token has position 0.
        attention_mask: (windows, length), false at padding.
        boxes: (windows, length, 4), as fractions of the page.
        token_indices: (windows, length), the token in which each piece starts.
        window_lines: (windows, lines), the lines that occur in each window, padded with 0.
        line_indices: (windows, length), each piece's index into its row of `window_lines`.
        images: (windows, size, size, 3), each window's page. `size` is 0 if the model takes none.
    """

    window_indices: Array
    piece_ids: Array
    position_ids: Array
    attention_mask: Array
    boxes: Array
    token_indices: Array
    window_lines: Array
    line_indices: Array
    images: Array


class TransformerInputs[Array](NamedTuple):
    """The input for several pages. Tokens and lines are numbered through all of them.

    Attributes:
        token_features: (tokens, features), the geometry features of each token and of its line.
        line_geometry: (8, lines), each line's box and the gaps to its nearest neighbours.
        window_pages: (windows,), the page of each window, in page order.
        batches: Every window, in exactly one batch.
        aligned_tokens: (pairs,), each token's index, once for each of its pieces.
        aligned_positions: (pairs,), the index of that piece among the positions of all `batches`,
            flattened and concatenated.
    """

    token_features: Array
    line_geometry: Array
    window_pages: Array
    batches: list[WindowBatch[Array]]
    aligned_tokens: Array
    aligned_positions: Array


class _PieceLayout(NamedTuple):
    """For each piece: its box, its line, its 1-based position in that line, and its page."""

    boxes: Floats
    line_indices: Ints
    line_positions: Ints
    page_indices: Ints


@dataclass(frozen=True, kw_only=True)
class WindowCollator:
    """Builds the `TransformerInputs` of one pretrained model.

    Attributes:
        separator_coordinate: The value of each coordinate of the separator token's box.
        image_size: The side of the page image in pixels, or 0 if the model takes none.
    """

    options: TransformerOptions
    splitter: WordPieceSplitter
    separator_coordinate: float
    image_size: int

    def collate_pages(
        self, pages: Sequence[PageFeatures], *, is_train: bool, budget: int, bucket_width: int
    ) -> TransformerInputs[np.ndarray]:
        """Return the inputs for one or more pages.

        Args:
            pages: The pages, each with at least one token.
            is_train: Whether to mask a random `word_masking` fraction of the tokens.
            budget: The maximum position count of a batch with several windows.
            bucket_width: Windows are batched if their lengths round up to one multiple of this.
        """
        token_lines = _number_lines(pages)
        pieces = self._split_pages(pages)
        if is_train:
            is_masked = np.random.random(len(token_lines)) < self.options.word_masking
            pieces.ids[is_masked[pieces.token_indices]] = self.splitter.special_ids.mask
        layout = self._compute_piece_layout(pages, pieces, token_lines)
        starts, lengths, piece_windows = compute_windows(
            layout.page_indices,
            pieces.token_indices,
            max_length=self.options.window - SPECIAL_TOKEN_COUNT,
            overlap=self.options.overlap,
        )

        batches, window_offsets, position_count = [], np.zeros_like(starts), 0
        for indices in _batch_windows(lengths + SPECIAL_TOKEN_COUNT, budget, bucket_width):
            batch = self._pad_windows(
                indices, starts[indices], lengths[indices], pages, pieces, layout
            )
            window_length = batch.piece_ids.shape[1]
            window_offsets[indices] = position_count + window_length * np.arange(len(indices))
            position_count += batch.piece_ids.size
            batches.append(batch)
        # A window's first piece follows the classification token.
        positions = (window_offsets + 1 - starts)[piece_windows] + np.arange(len(pieces.ids))
        line_graphs = [page.get_line_graph(_LINE_NEIGHBOR_COUNT) for page in pages]
        line_features = np.concatenate([graph.features for graph in line_graphs])
        token_features = np.concatenate([page.token_features for page in pages])
        return TransformerInputs(
            token_features=np.hstack([token_features, line_features[token_lines] / 2]),
            line_geometry=np.concatenate([graph.geometry for graph in line_graphs], axis=1),
            window_pages=layout.page_indices[starts],
            batches=batches,
            aligned_tokens=pieces.alignment[:, 0].copy(),
            aligned_positions=positions[pieces.alignment[:, 1]],
        )

    def _split_pages(self, pages: Sequence[PageFeatures]) -> WordPieces:
        """Return the pieces in the order in which the model reads them."""
        texts = [text for page in pages for text in page.texts]
        spaces = np.concatenate([page.spaces for page in pages])
        page_orders: list[Ints]
        if self.options.positions == "file":
            page_orders = [np.argsort(page.token_indices) for page in pages]
        else:
            page_orders = [_sort_tokens_by_row(page) for page in pages]
        page_starts = np.repeat(compute_offsets(pages)[:-1], list(map(len, pages)))
        order = page_starts + np.concatenate(page_orders)
        ids, token_indices, alignment = self.splitter.split_tokens(
            [texts[index] for index in order.tolist()], spaces[order]
        )
        alignment[:, 0] = order[alignment[:, 0]]
        return WordPieces(ids, order[token_indices], alignment)

    def _compute_piece_layout(
        self, pages: Sequence[PageFeatures], pieces: WordPieces, token_lines: Ints
    ) -> _PieceLayout:
        box_indices = token_lines
        if self.options.boxes == "word":
            # The models were pretrained on the boxes of whole words, not of our finer tokens.
            is_word_start = np.roll(np.concatenate([page.spaces for page in pages]), 1)
            box_indices = is_word_start.cumsum() - 1
        token_boxes = np.concatenate([compute_page_fractions(page) for page in pages])
        boxes = enclose_runs(token_boxes, find_run_starts(box_indices))[
            box_indices[pieces.token_indices]
        ]
        line_indices = token_lines[pieces.token_indices]
        line_lengths = np.diff(find_run_starts(line_indices), append=len(line_indices))
        token_pages = np.repeat(np.arange(len(pages)), [len(page) for page in pages])
        return _PieceLayout(
            boxes,
            line_indices,
            concatenate_ranges(np.ones_like(line_lengths), line_lengths),
            token_pages[pieces.token_indices],
        )

    def _pad_windows(
        self,
        window_indices: Ints,
        starts: Ints,
        lengths: Ints,
        pages: Sequence[PageFeatures],
        pieces: WordPieces,
        layout: _PieceLayout,
    ) -> WindowBatch[np.ndarray]:
        padded_length = _round_up(lengths.max() + SPECIAL_TOKEN_COUNT, LENGTH_MULTIPLE)
        columns = np.arange(min(padded_length, self.options.window))
        is_piece = (columns >= 1) & (columns <= lengths[:, None])
        is_separator = columns == lengths[:, None] + 1
        attention_mask = columns <= lengths[:, None] + 1
        piece_indices = np.where(is_piece, starts[:, None] + columns - 1, 0)

        special_ids = self.splitter.special_ids
        piece_ids = np.where(is_piece, pieces.ids[piece_indices], special_ids.pad)
        piece_ids[:, 0], piece_ids[is_separator] = special_ids.cls, special_ids.sep
        boxes = np.where(is_piece[..., None], layout.boxes[piece_indices], 0).astype(np.float32)
        boxes[is_separator] = self.separator_coordinate
        if self.options.positions == "local":
            # A line that began before the window counts from the window's start.
            position_ids = is_piece * np.minimum(layout.line_positions[piece_indices], columns)
        elif self.options.positions == "none":
            position_ids = is_piece.astype(int)
        else:
            position_ids = attention_mask * columns

        window_lines, line_indices = _index_window_lines(
            np.where(is_piece, layout.line_indices[piece_indices], -1)
        )
        images = np.zeros((len(starts), self.image_size, self.image_size, 3), np.uint8)
        if self.image_size:
            for row, page_index in enumerate(layout.page_indices[starts]):
                images[row] = render_page_image(pages[page_index], self.image_size)
        return WindowBatch(
            window_indices=window_indices,
            piece_ids=piece_ids,
            position_ids=position_ids,
            attention_mask=attention_mask,
            boxes=boxes,
            token_indices=np.where(is_piece, pieces.token_indices[piece_indices], -1),
            window_lines=window_lines,
            line_indices=line_indices,
            images=images,
        )


def _number_lines(pages: Sequence[PageFeatures]) -> Ints:
    """Return each token's line index, counted through all `pages`."""
    is_line_start = [np.diff(page.line_indices, prepend=-1) != 0 for page in pages]
    return np.concatenate(is_line_start).cumsum() - 1


def _sort_tokens_by_row(page: PageFeatures) -> Ints:
    """Return the token indices row by row. Sorting by y alone would shuffle a skewed row."""
    line_starts = page.line_starts
    line_boxes = enclose_runs(page.boxes, line_starts)
    y_centres = compute_centers(line_boxes)[:, 1]
    row_positions, row_y = np.zeros(len(line_starts)), -np.inf
    for line in np.argsort(y_centres):
        if y_centres[line] > row_y + _ROW_TOLERANCE:
            row_y = float(y_centres[line])
        row_positions[line] = row_y
    line_order = np.lexsort([line_boxes[:, 0], row_positions])
    line_lengths = np.diff(line_starts, append=len(page))
    return concatenate_ranges(line_starts[line_order], line_lengths[line_order])


def _batch_windows(lengths: Ints, budget: int, bucket_width: int) -> Iterator[Ints]:
    """Yield the indices of windows of similar length, at most `budget` positions at a time."""
    bucket_lengths = [_round_up(length, bucket_width) for length in lengths.tolist()]
    get_length = bucket_lengths.__getitem__
    for _, bucket in groupby(np.argsort(lengths, kind="stable").tolist(), get_length):
        yield from map(np.array, split_by_budget(list(bucket), get_length, budget))


def _index_window_lines(piece_lines: Ints) -> tuple[Ints, Ints]:
    """Return `window_lines` and `line_indices` of a `WindowBatch`, given each piece's line."""
    is_line_start = (np.diff(piece_lines, prepend=-1) != 0) & (piece_lines >= 0)
    line_indices = is_line_start.cumsum(1) - 1
    line_count = _round_up(int(line_indices.max()) + 1, LENGTH_MULTIPLE)
    window_lines = np.zeros((len(piece_lines), line_count), int)
    rows, columns = is_line_start.nonzero()
    window_lines[rows, line_indices[rows, columns]] = piece_lines[rows, columns]
    return window_lines, np.where(piece_lines >= 0, line_indices, -1)


def _round_up(value: int, multiple: int) -> int:
    return math.ceil(value / multiple) * multiple
