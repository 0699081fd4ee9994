"""Figures: the empty area of an image, charts, and captions."""

from typing import Literal

from .blocks import Block, Words, stack_blocks
from .charts import build_charts
from .context import PageContext
from .prose import typeset_list_item
from .typesetting import Align, typeset_text


def add_caption(
    ctx: PageContext,
    body: Block,
    width: float,
    caption_type: Literal["figure", "table"],
    title: Words | None = None,
) -> Block:
    """Return `body` with a caption and notes, each optional. The default `title` is random."""
    rng, sampler, is_table = ctx.rng, ctx.sampler, caption_type == "table"
    figure_term, table_term, source_term = sampler.lexicon["term"]["caption"]
    style, blocks = ctx.sample_style(0.8, 1), [body]
    if rng.random() < 0.85:
        number = sampler.formatter.sample_count() + rng.choice([".", ":", "", ".1", ".2."])
        words = [table_term if is_table else figure_term, number]
        is_above = rng.random() < (0.85 if is_table else 0.4)
        title_style = ctx.sample_style(0.85, 1.2, bold_rate=0.6)
        if is_above and rng.random() < 0.3:
            words, title_style = [], title_style.make_bold()
        if not title:
            title = sampler.sample_title(2, 9) if rng.random() < 0.7 else sampler.sample_sentence()
        if words and rng.random() < 0.2:
            indent = ctx.sample_ems(5, 8)
            caption = typeset_list_item(title_style, words, title, width, indent)
        else:
            align: Align = rng.choice(["left", "center", ctx.align])
            caption = typeset_text(title_style, words + title, width, align)
        blocks.insert(0 if is_above else 1, caption.assign_title(body))
    if rng.random() < 0.4:
        markers = [f"{source_term}:", rng.choice(["*", "a", "(1)", "1"]), rng.choice(["**", "b"])]
        style, indent = style.scale(rng.uniform(0.8, 1)), ctx.sample_ems(1, 5, probability=0.3)
        notes = [
            typeset_list_item(style, [marker], sampler.sample_fragment(1, 12), width, indent)
            for marker in rng.sample(markers, rng.choice([1, 1, 2, 3]))
        ]
        blocks.append(stack_blocks(notes))
    return stack_blocks(blocks, ctx.sample_ems(0.2, 1.3))


def build_figure(ctx: PageContext, width: float, max_height: float) -> Block:
    rng, line_height = ctx.rng, ctx.style.line_height
    height = min(max_height - 6 * line_height, width * rng.uniform(0.3, 0.9))
    if height < 3 * line_height:
        return Block()
    body = Block(height=height)
    if width > 14 * ctx.style.size and rng.random() < 0.8:
        body = build_charts(ctx, width, max_height - 6 * line_height)
    return add_caption(ctx, body, width, "figure")
