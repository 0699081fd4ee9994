"""Splits a page's words into tokens and gives each token a box.

OCR often omits spaces (`Date:12/3`), so an entity can end inside a word. Words are therefore split
at punctuation, at letter-digit and camelCase boundaries, and where character boxes show a gap.
A leader, such as the dots between a key and its value, is one token and a word of its own.
"""

from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import regex

from ..errors import ReadError
from ..geometry.boxes import (
    Bools,
    Floats,
    Ints,
    compute_sizes,
    concatenate_ranges,
    enclose_runs,
    find_run_starts,
    rotate_upright,
    sort_corners,
)
from ..geometry.lines import RIGHT_TO_LEFT, encode_line_ids, has_right_to_left
from .page import Page, check_word_limit

MAX_TOKENS = 500_000

MIN_LEADER_LENGTH = 4
_LEADER_CODE_POINTS = np.array(list(map(ord, ".…·_-")))
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_TOKEN = regex.compile(
    r"\p{Lu}?\p{M}*\p{Ll}[\p{Ll}\p{M}]*"  # A lowercase or capitalized word.
    r"|\p{Nd}+"  # Digits.
    r"|\p{Lu}[\p{Lu}\p{M}]*(?![\p{Ll}\p{M}])"  # Capitals, up to the next capitalized word.
    rf"|[\p{{Lo}}--{_UNSPACED}][[\p{{Lo}}\p{{Lm}}\p{{M}}]--{_UNSPACED}]*"  # A caseless word.
    rf"|[.…]{{{MIN_LEADER_LENGTH},}}"  # A leader of dots.
    rf"|(?<!\.)([.·])(?: \1){{{MIN_LEADER_LENGTH - 1},}}(?!\.)"  # A spaced leader.
    r"|([^\s\p{L}])\2*\p{M}*"  # A run of one symbol.
    r"|\S\p{M}*",  # Any other character, as in scripts without spaces.
    regex.VERSION1,
)
_CONTROL_OR_SURROGATE = regex.compile(r"[\p{Cc}\p{Cs}]")

# Approximate relative widths of Latin-1 glyphs in a proportional font. The last entry stands for
# all other code points.
_GLYPH_WIDTHS = np.ones(257)
_GLYPH_WIDTHS[ord("A") : ord("Z") + 1] = 1.25
_GLYPH_WIDTHS[list(b" !'(),-./:;I[]fijlrt|")] = 0.55
_GLYPH_WIDTHS[list(b"%@MWmw")] = 1.6

# A character advance above this multiple of the line's median indicates an omitted space.
_MIN_SPACE_RATIO = 1.6
# The advance divided by the glyph width must also exceed this multiple, which excludes an "m".
_MIN_NORMALIZED_SPACE_RATIO = 1.4


@dataclass(frozen=True)
class PageTokens:
    """The tokens of a page, in the order of its words.

    Attributes:
        texts: The text of each token.
        boxes: The box of each token on the page as displayed, of shape (tokens, 4).
        offsets: Each token's start offset in the concatenation of `Page.texts`.
        source_indices: Each token's index into `Page.texts`.
        word_starts: The index of the first token of each whitespace-separated word.
        word_texts: The text of each of those words.
    """

    texts: list[str]
    boxes: Floats
    offsets: Ints
    source_indices: Ints
    word_starts: Ints
    word_texts: list[str]


def tokenize_page(page: Page) -> PageTokens:
    """Split the page's words into tokens.

    Raises:
        ReadError: If the page has more than `MAX_TOKENS` tokens or `MAX_WORDS` words.
    """
    text = "\n".join(page.texts)
    if not "".join(page.texts).isprintable():
        text = "\n".join(map(_replace_control_characters, page.texts))
    spans = [match.span() for match in islice(_TOKEN.finditer(text), MAX_TOKENS + 1)]
    if len(spans) > MAX_TOKENS:
        raise ReadError(
            f"page {page.number} has more than {MAX_TOKENS:,} tokens, the limit for one "
            "page. Split it into pages."
        )
    starts, ends = np.fromiter(chain.from_iterable(spans), int).reshape(-1, 2).T
    if not spans:
        return PageTokens([], np.zeros((0, 4)), starts, starts, starts, [])

    # A "source" is an element of `page.texts`. In `text`, a newline follows each but the last.
    source_lengths = np.fromiter(map(len, page.texts), int, len(page.texts))
    source_starts = np.cumsum(source_lengths + 1) - source_lengths - 1
    char_to_source = np.repeat(np.arange(len(source_lengths)), source_lengths + 1)
    code_points = np.frombuffer((text + " ").encode("utf-32-le"), np.uint32)
    glyph_widths = _GLYPH_WIDTHS[np.minimum(code_points, len(_GLYPH_WIDTHS) - 1)]
    boxes = np.full((len(starts), 4), np.nan)
    if page.char_boxes is not None:
        char_boxes = np.full((len(code_points), 4), np.nan)
        char_boxes[concatenate_ranges(source_starts, source_lengths)] = sort_corners(
            page.char_boxes
        )
        is_text = ~_find_leaders(code_points, starts, ends)
        splits = _find_omitted_spaces(
            page, char_boxes, glyph_widths, char_to_source, starts[is_text], ends[is_text]
        )
        starts, ends = np.sort(np.append(starts, splits)), np.sort(np.append(ends, splits))
        lengths = ends - starts
        boxes = enclose_runs(
            char_boxes[concatenate_ranges(starts, lengths)], np.cumsum(lengths) - lengths
        )

    source_indices = char_to_source[starts]
    is_box_missing = np.isnan(boxes).any(1)
    if is_box_missing.any():
        cumulative_widths = np.append(0, np.cumsum(glyph_widths))
        origins = cumulative_widths[source_starts]
        source_widths = cumulative_widths[source_starts + source_lengths] - origins
        token_edges = cumulative_widths[np.stack([starts, ends], 1)] - origins[source_indices, None]
        fractions = token_edges / source_widths[source_indices, None]
        boxes[is_box_missing] = _divide_boxes(page, text, source_indices, fractions)[is_box_missing]
    is_leader = _find_leaders(code_points, starts, ends)
    follows_space = starts != np.append(-1, ends[:-1])
    word_starts = np.flatnonzero(follows_space | is_leader | np.append(False, is_leader[:-1]))
    check_word_limit(len(word_starts), page=page.number)
    word_ends = ends[np.append(word_starts[1:], len(ends)) - 1]
    return PageTokens(
        _slice_text(text, starts, ends),
        boxes,
        starts - source_indices,
        source_indices,
        word_starts,
        _slice_text(text, starts[word_starts], word_ends),
    )


def _replace_control_characters(text: str) -> str:
    """Replace control characters by spaces, and lone surrogates, which spaCy cannot store."""
    return _CONTROL_OR_SURROGATE.sub(lambda match: "\ufffd" if match[0] > "\xff" else " ", text)


def _find_leaders(code_points: Ints, starts: Ints, ends: Ints) -> Bools:
    is_leader_character = (code_points[starts, None] == _LEADER_CODE_POINTS).any(1)
    return is_leader_character & (ends - starts >= MIN_LEADER_LENGTH)


def _slice_text(text: str, starts: Ints, ends: Ints) -> list[str]:
    spans = zip(starts.tolist(), ends.tolist(), strict=True)
    return [text[start:end].replace(" ", "") for start, end in spans]


def _divide_boxes(page: Page, text: str, source_indices: Ints, fractions: Floats) -> Floats:
    """Return each token's part of its source's box.

    `fractions` has shape (tokens, 2): the token's start and end as fractions of the source's text.
    """
    boxes = sort_corners(page.boxes)
    # The text direction is 0 for rightward, 1 for downward, 2 for leftward and 3 for upward.
    directions = page.orientation + _infer_rotations(page, boxes)
    if has_right_to_left(text):
        directions += 2 * np.array([bool(RIGHT_TO_LEFT.search(word)) for word in page.texts])
    directions, boxes = directions[source_indices] % 4, boxes[source_indices]
    fractions = np.where(directions[:, None] < 2, fractions, 1 - fractions[:, ::-1])
    rows, axes = np.arange(len(boxes)), directions % 2
    starts, lengths = boxes[rows, axes], compute_sizes(boxes)[rows, axes]
    boxes[rows, axes], boxes[rows, axes + 2] = starts + lengths * fractions.T
    return boxes


def _infer_rotations(page: Page, boxes: Floats) -> Ints:
    """Return `Style.rotation` of each source, or an estimate from its box if that is unknown."""
    widths, heights = compute_sizes(rotate_upright(boxes, 90 * page.orientation)).T
    # A tall, narrow box with more than three characters contains vertical text.
    is_vertical = (np.fromiter(map(len, page.texts), int) > 3) & (heights > 2 * widths)
    if page.styles is None:
        return is_vertical.astype(int)
    return np.where(page.styles[:, 3] > 0, page.styles[:, 3], is_vertical).astype(int)


def _find_omitted_spaces(
    page: Page,
    char_boxes: Floats,
    glyph_widths: Floats,
    char_to_source: Ints,
    starts: Ints,
    ends: Ints,
) -> Ints:
    """Return the offsets inside tokens that follow an unusually long advance for their line."""
    offsets = concatenate_ranges(starts, ends - starts - 1)
    left_edges = rotate_upright(char_boxes, 90 * page.orientation)[:, 0]
    advances = left_edges[offsets + 1] - left_edges[offsets]
    offsets, advances = offsets[advances > 0], advances[advances > 0]
    if not len(offsets):
        return offsets
    lines = encode_line_ids(page.lines)[char_to_source[offsets]]
    is_space = _is_above_median(advances, lines, _MIN_SPACE_RATIO)
    is_space &= _is_above_median(
        advances / glyph_widths[offsets], lines, _MIN_NORMALIZED_SPACE_RATIO
    )
    return offsets[is_space] + 1


def _is_above_median(values: Floats, groups: Ints, ratio: float) -> Bools:
    """Return whether each value exceeds `ratio` times the lower median of its group."""
    order = np.lexsort((values, groups))
    starts = find_run_starts(groups[order])
    counts = np.diff(starts, append=len(order))
    medians = np.empty(len(order))
    medians[order] = np.repeat(values[order][starts + (counts - 1) // 2], counts)
    return values > ratio * medians
