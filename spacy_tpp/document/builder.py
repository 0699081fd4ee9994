"""Builds a Doc, with its layout, from pages."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..errors import ReadError
from ..geometry.boxes import Bools, Floats, Ints, concatenate_ranges, enclose_runs, rotate_upright
from ..geometry.lines import encode_line_ids, estimate_skew, infer_rotated_lines, sort_words
from .invoices import set_embedded_invoices
from .layout import Layout, PageInfo
from .page import Page
from .storage import set_layout
from .tokens import tokenize_page


class _PageLayout(NamedTuple):
    """One page's tokens in Doc order, and the clockwise angle of its text in degrees."""

    texts: list[str]
    spaces: Bools
    boxes: Floats
    lines: Ints
    offsets: Ints
    words: Ints
    styles: Floats
    angle: float


def make_doc(pages: Iterable[Page], vocab: Vocab, *, source: str = "") -> Doc:
    """Return one Doc with the tokens and layout of all `pages`. `source` is the file name."""
    doc, _ = make_aligned_doc(pages, vocab, source=source)
    return doc


def make_aligned_doc(
    pages: Iterable[Page], vocab: Vocab, *, source: str = "", split_lines: bool = True
) -> tuple[Doc, Ints]:
    """Build a Doc as `make_doc` does, and align its tokens with the characters of `pages`.

    Args:
        pages: The pages, in order.
        vocab: The Doc's vocabulary.
        source: The file name.
        split_lines: Whether to split lines at wide gaps.

    Returns:
        The Doc, and each token's start offset in the concatenation of all `Page.texts`.

    Raises:
        ReadError: If a page has too many words or tokens, or most of its words lie outside it.
    """
    page_infos: list[PageInfo] = []
    layouts = []
    ruling_lines, fills = [np.zeros((0, 5))], [np.zeros((0, 5))]
    character_count = line_count = word_count = 0
    embedded_invoices: list[Mapping[str, Sequence[str]]] = []
    for page in pages:
        embedded_invoices += page.embedded_invoices
        layout = _lay_out_page(page, split_lines)
        ruling_lines.append(np.insert(page.ruling_lines, 0, len(page_infos), 1))
        fills.append(np.insert(page.fills, 0, len(page_infos), 1))
        page_infos.append(PageInfo(page.number, page.width, page.height, layout.angle))
        layouts.append(
            layout._replace(
                lines=layout.lines + line_count,
                offsets=layout.offsets + character_count,
                words=layout.words + word_count,
            )
        )
        character_count += sum(map(len, page.texts))
        word_count += len(page.texts)
        line_count += layout.lines.max(initial=-1) + 1
    token_counts = np.array([len(layout.texts) for layout in layouts], int)
    layouts = layouts or [_create_empty_layout()]
    texts = [text for layout in layouts for text in layout.texts]
    spaces = np.concatenate([layout.spaces for layout in layouts])
    spaces[-1:] = False
    boxes = np.concatenate([layout.boxes for layout in layouts])
    lines = np.concatenate([layout.lines for layout in layouts])
    page_indices = np.repeat(np.arange(len(page_infos)), token_counts)
    doc = Doc(vocab, words=texts, spaces=spaces.tolist())
    styles = np.concatenate([layout.styles for layout in layouts])
    doc_layout = Layout(
        source,
        page_infos,
        boxes,
        lines,
        page_indices,
        styles=styles if styles.any() else None,
        ruling_lines=np.concatenate(ruling_lines),
        fills=np.concatenate(fills),
        words=np.concatenate([layout.words for layout in layouts]),
        word_count=word_count,
    )
    set_layout(doc, doc_layout)
    if embedded_invoices:
        set_embedded_invoices(doc, embedded_invoices)
    return doc, np.concatenate([layout.offsets for layout in layouts])


def _create_empty_layout() -> _PageLayout:
    indices, rows = np.zeros(0, int), np.zeros((0, 4))
    return _PageLayout([], np.zeros(0, bool), rows, indices, indices, indices, rows, 0)


def _lay_out_page(page: Page, split_lines: bool) -> _PageLayout:
    tokens = tokenize_page(page)
    if not tokens.texts:
        return _create_empty_layout()
    boxes = _clip_to_page(tokens.boxes, page)
    word_starts, word_texts = tokens.word_starts, tokens.word_texts
    word_lengths = np.diff(word_starts, append=len(boxes))
    word_boxes = enclose_runs(boxes, word_starts)
    rotation = 90 * page.orientation
    word_styles = np.zeros((len(page.texts), 4)) if page.styles is None else page.styles
    word_rotations = word_styles[tokens.source_indices[word_starts], 3].astype(int)

    lines = encode_line_ids(page.lines)[tokens.source_indices[word_starts]]
    is_inferred = lines < 0
    if is_inferred.any():
        # Sorting by text makes the lines of words with equal boxes independent of the input order.
        indices = sorted(np.flatnonzero(is_inferred).tolist(), key=lambda index: word_texts[index])
        upright_boxes = rotate_upright(word_boxes[indices], rotation)
        inferred_lines = infer_rotated_lines(upright_boxes, word_rotations[indices])
        lines[indices] = lines.max() + 1 + inferred_lines
    angle = rotation + estimate_skew(
        rotate_upright(boxes, rotation), np.repeat(lines, word_lengths)
    )

    word_order, lines = sort_words(
        word_texts,
        rotate_upright(word_boxes, angle),
        lines,
        is_inferred=is_inferred,
        split_lines=split_lines,
        rotations=word_rotations,
        ruling_lines=rotate_upright(page.ruling_lines, angle),
    )
    sorted_lengths = word_lengths[word_order]
    token_order = concatenate_ranges(word_starts[word_order], sorted_lengths)
    spaces = np.zeros(len(token_order), bool)
    spaces[np.cumsum(sorted_lengths) - 1] = True
    return _PageLayout(
        [tokens.texts[index] for index in token_order.tolist()],
        spaces,
        boxes[token_order],
        np.repeat(lines, sorted_lengths),
        tokens.offsets[token_order],
        tokens.source_indices[token_order],
        word_styles[tokens.source_indices[token_order]],
        angle,
    )


def _clip_to_page(boxes: Floats, page: Page) -> Floats:
    size = np.array([page.width, page.height])
    is_outside = ((boxes[:, :2] > size) | (boxes[:, 2:] < 0)).any(1)
    # Clipping this many boxes would collapse the text onto the edge of the page.
    if is_outside.sum() > max(3, len(boxes) / 2):
        raise ReadError(
            f"page {page.number}: most words lie outside the {page.width:g} x "
            f"{page.height:g} page. Give the boxes and the page size in the same units."
        )
    return boxes.clip(0, np.tile(size, 2))
