"""Line breaking, alignment and leaders."""

from collections.abc import Iterable
from typing import Literal

from .blocks import Annotation, Block, Line, Words, create_rule, stack_blocks
from .fonts import TextStyle

Align = Literal["left", "center", "right", "justify"]

# The fraction of a line's unused width that precedes its text.
ALIGN_OFFSETS = {"left": 0.0, "justify": 0.0, "center": 0.5, "right": 1.0}


def wrap_text(
    style: TextStyle,
    words: Words,
    width: float,
    align: Align = "left",
    annotation: Annotation | None = None,
    *,
    indent: float = 0,
    max_line_count: int = 1000,
) -> tuple[Block, Words]:
    """Break `words` into lines, at a smaller font size if a word is wider than a line.

    `indent` is the offset of the first line, and is negative for a hanging indent.

    Returns:
        The block, and the words that did not fit in `max_line_count` lines.
    """
    if not words:
        return Block(), []
    words, word_ems = list(words), list(map(style.measure_ems, words))
    max_em_width = min(width / max(word_ems), (width - indent) / word_ems[0])
    if style.em_width > max_em_width:
        style = style.scale(0.99 * max_em_width / style.em_width)
    space_ems, word_count, end = style.space_width / style.em_width, len(words), 0
    lines: list[Line] = []
    while end < word_count and len(lines) < max_line_count:
        x = 0 if lines else indent
        free_ems = (width - x) / style.em_width - word_ems[end]
        start, end = end, end + 1
        while end < word_count and space_ems + word_ems[end] <= free_ems:
            free_ems -= space_ems + word_ems[end]
            end += 1
        line_words = words[start:end]
        if style.hyphenate and end < word_count and (word := words[end])[:-1].isalpha():
            split = min(int(len(word) * (free_ems - space_ems) / word_ems[end]) - 1, len(word) - 3)
            prefix = word[:split] + "-"
            if split >= 3 and (prefix_ems := space_ems + style.measure_ems(prefix)) <= free_ems:
                line_words.append(prefix)
                free_ems -= prefix_ems
                words[end], word_ems[end] = word[split:], style.measure_ems(word[split:])
        free_width, word_gap = free_ems * style.em_width, style.space_width
        if align == "justify" and end < word_count and (gap_count := len(line_words) - 1):
            extra_gap = min(free_width / gap_count, 1.2 * style.size)
            word_gap, free_width = word_gap + extra_gap, free_width - extra_gap * gap_count
        left, y = x + free_width * ALIGN_OFFSETS[align], len(lines) * style.line_height
        lines.append(Line(line_words, left, y, width - x - free_width, word_gap, style, annotation))
    return Block(lines, len(lines) * style.line_height), words[end:]


def typeset_text(
    style: TextStyle,
    words: Words,
    width: float,
    align: Align = "left",
    annotation: Annotation | None = None,
) -> Block:
    """Return all of `words`, wrapped to `width`."""
    # Most texts fit on one line, which is much faster than line breaking.
    if words and (text_width := style.measure_line(words)) <= width + 1e-6:
        x = (width - text_width) * ALIGN_OFFSETS[align]
        line = Line(words, x, 0, text_width, style.space_width, style, annotation)
        return Block([line], style.line_height)
    return wrap_text(style, words, width, align, annotation)[0]


def typeset_rows(
    style: TextStyle,
    rows: Iterable[Words],
    width: float,
    align: Align = "left",
    annotation: Annotation | None = None,
) -> Block:
    """Return `rows`, each wrapped to `width` and starting on a new line."""
    return stack_blocks([typeset_text(style, row, width, align, annotation) for row in rows])


def typeset_line(style: TextStyle, words: Words, width: float, align: Align = "left") -> Block:
    """Return as many of `words` as fit on one line."""
    return wrap_text(style, words, width, align, max_line_count=1)[0]


def typeset_rotated(
    style: TextStyle,
    words: Words,
    width: float,
    align: Align = "center",
    annotation: Annotation | None = None,
) -> Block:
    """Return `words` on lines that run upwards, aligned in `width`."""
    length = max(style.measure_line(words), style.size)
    if length > 7 * style.size:
        wrapped = typeset_text(style, words, max(0.65 * length, *map(style.measure_word, words)))
    if length <= 7 * style.size or wrapped.height > width + 1e-6:
        wrapped = typeset_text(style, words, length)
    left, height = (width - wrapped.height) * ALIGN_OFFSETS[align], wrapped.text_right
    lines = [
        Line(line.words, left + line.y, height - line.width, style.size, line.word_gap, style)
        for line in wrapped.lines
    ]
    for line in lines:
        line.annotation, line.is_rotated = annotation, True
    return Block(lines, height)


def typeset_leader(style: TextStyle, pattern: str, start: float, end: float, line: Line) -> Block:
    """Return a leader from `start` to `end` on the baseline of `line`. The block's height is 0.

    `pattern` is the character to repeat, "-" for a rule, " ." for spaced dots or "" for nothing.
    """
    if not pattern:
        return Block()
    if pattern == "-":
        return create_rule(start, end, line.y + 1.05 * line.style.size)
    glyph_width = style.measure_word(pattern[-1])
    step = glyph_width + style.space_width * (len(pattern) - 1)
    if (count := int((end - start) / step)) < 3:
        return Block()
    words = ["."] * count if len(pattern) > 1 else [pattern * count]
    width = (count - 1) * step + glyph_width
    leader = Line(words, end - width, 0, width, step - glyph_width, style)
    return Block(Block([leader]).align_baseline(line).lines)
