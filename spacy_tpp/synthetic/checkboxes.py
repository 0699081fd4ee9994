"""Check boxes: groups of options after a prompt, and single boxes."""

from typing import NamedTuple

from ..document.links import KEY_LABEL, VALUE_LABEL
from .blocks import Annotation, Block, Words, merge_blocks, stack_blocks
from .context import PageContext, append_colon
from .typesetting import typeset_text

# The text of a checked and of an unchecked box, with its weight. OCR loses a drawn box.
_MARK_WEIGHTS = {
    **{("☑", "☐"): 40, ("☒", "☐"): 28, ("X", ""): 9, ("x", ""): 2, ("X", "____"): 4},
    **{("[X]", "[ ]"): 5, ("(X)", "( )"): 5, ("( x )", "( )"): 4, ("●", "○"): 3},
}


class _BoxStyle(NamedTuple):
    """The marks of a part, the width that they take, and their distance from their captions."""

    checked_mark: str
    unchecked_mark: str
    width: float
    gap: float
    is_box_last: bool


def _typeset_option(
    ctx: PageContext, box_style: _BoxStyle, caption: Block, is_checked: bool, key: Annotation | None
) -> Block:
    """Return a box beside `caption`. With `key`, the mark is that key's value."""
    text = box_style.checked_mark if is_checked else box_style.unchecked_mark
    # A blank line to write a mark on is not a value.
    annotation = Annotation(VALUE_LABEL, (key,), "mark") if key and text != "____" else None
    mark = typeset_text(ctx.key_style, text.split(), box_style.width, "center", annotation)
    # A point reserves the width of a box without text.
    point = Block(rules=[(box_style.width, 0, box_style.width, 0)])
    box = merge_blocks([mark.align_baseline(caption.lines[0]), point])
    if box_style.is_box_last:
        return merge_blocks([caption, box.translate(caption.text_right + box_style.gap)])
    return merge_blocks([box, caption.translate(box_style.width + box_style.gap)])


def _sample_captions(ctx: PageContext, layout: str) -> tuple[str, list[Words]]:
    """Return a prompt and the captions of its options."""
    rng, sampler = ctx.rng, ctx.sampler
    prompt, captions = sampler.sample_choices()
    if layout == "right" or rng.random() < 0.25:
        prompt = sampler.sample_key("question", ("yesno",))[0]
        captions = sampler.lexicon["choice"]["pair"]
    if layout in ("column", "inline") and rng.random() < 0.4:
        prompt = sampler.sample_key(ctx.topic)[0]
    if layout in ("list", "single") and rng.random() < 0.4:
        return prompt, [sampler.sample_fragment(2, 12) for _ in range(rng.randint(2, 4))]
    return prompt, [caption.split() for caption in captions[: rng.randint(3, 6)]]


def build_checkboxes(ctx: PageContext, width: float) -> Block:
    """Return groups of options beside or below their prompts, or boxes without a prompt."""
    rng, style = ctx.rng, ctx.key_style
    marks = rng.choose_weighted(_MARK_WEIGHTS)
    box_width = max(style.size, *(style.measure_line(mark.split() or [""]) for mark in marks))
    box_style = _BoxStyle(*marks, box_width, ctx.sample_ems(0.25, 1), rng.random() < 0.18)
    weights = {"inline": 25, "column": 22, "below": 15, "list": 13, "right": 15, "single": 10}
    layout, gap = rng.choose_weighted(weights), ctx.sample_ems(1.2, rng.choice([2, 6]))
    colon, indent, groups = ctx.sample_colon(2), ctx.sample_ems(0, 2.5), []
    caption_style, column_x = rng.choice([style, ctx.style]), width * rng.uniform(0.2, 0.4)
    caption_width = width - indent - box_width - box_style.gap
    for _ in range(1 if layout in ("list", "single") else rng.randint(1, 4)):
        prompt, captions = _sample_captions(ctx, layout)
        checked_count = rng.choice([1] * 7 + [2]) if len(captions) > 2 else 1
        checked = rng.sample(
            range(len(captions)), checked_count if rng.random() < ctx.fill_rate else 0
        )
        key, options = Annotation(KEY_LABEL, ctx.parents), []
        for index, words in enumerate(captions[: rng.randint(1, 2) if layout == "single" else 6]):
            if layout == "single":
                annotation = mark_key = Annotation(KEY_LABEL, ctx.parents, "mark")
            else:
                annotation, mark_key = Annotation(VALUE_LABEL * (index in checked), (key,)), None
            caption = typeset_text(caption_style, words, caption_width, "left", annotation)
            options.append(_typeset_option(ctx, box_style, caption, index in checked, mark_key))
        words = (prompt if prompt[-1] == "." else append_colon(prompt, colon)).split()
        prompt_width = {"right": 0.6 * width, "column": column_x - style.size}.get(layout, width)
        group = typeset_text(style, [] if layout == "single" else words, prompt_width, "left", key)
        left = column_x if layout == "column" else indent
        x, y = left, group.height * 1.15
        if layout in ("inline", "right", "column"):
            x, y = group.lines[-1].right + gap / 2, group.lines[-1].y
        if layout == "right":
            x = max(x, width - sum(option.right + gap for option in options))
        elif layout == "column":
            x = left
        for index, option in enumerate(options):
            if x + option.right > width or (layout in ("list", "single") and index):
                x = left if left + option.right < width else indent
                y = max(group.height, y + style.line_height) + ctx.sample_row_gap(0.15, 0.15)
            group = merge_blocks([group, option.translate(x, y)])
            x += option.right + gap
        groups.append(group)
    return stack_blocks(groups, ctx.sample_row_gap(0.3, 1.1))
