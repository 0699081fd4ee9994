"""Templates of articles, reports and slides, and their multi-column parts.

Each column is read to its end, including its figures, tables and footnotes. A part that spans
columns is read after all columns above it. Sidebars and panels are read from left to right.
"""

from collections.abc import Iterator

from . import prose
from .blocks import Block, join_columns, split_width, stack_blocks
from .context import FlowPart, PageContext
from .figures import build_figure
from .headings import build_article_heading, build_article_title, build_authors
from .key_values import build_key_value_list
from .table_contents import build_data_table
from .typesetting import Align, typeset_text

PartWeights = dict[FlowPart, float]

_FLOATS = (build_figure, build_data_table)
_COLUMN_PART_WEIGHTS: PartWeights = {
    prose.build_paragraph: 10,
    prose.build_list: 1.5,
    build_figure: 1.5,
    build_data_table: 1,
    prose.build_equation: 0.5,
    prose.build_quotation: 0.3,
    prose.build_references: 0.2,
    lambda ctx, width, max_height: build_key_value_list(ctx, width): 0.1,
}
# The area of an average word and its space, in square ems at a leading of 1.
_WORD_AREA = 3.0


def _fill_column(ctx: PageContext, width: float, height: float, weights: PartWeights) -> Block:
    """Stack random parts until `height` is used. Text continues from the previous column."""
    rng, line_height = ctx.rng, ctx.style.line_height
    blocks: list[Block] = []
    while height >= line_height:
        part, has_pending_words = rng.choose_weighted(weights), bool(ctx.sampler.pending_words)
        # Only a figure or a table may interrupt a paragraph.
        if width < 12 * ctx.style.size or (has_pending_words and part not in _FLOATS):
            part = prose.build_paragraph
        if not has_pending_words and height > 7 * line_height and rng.random() < 0.22:
            margin = ctx.sample_ems(0.3, 1.5) if blocks else 0
            heading = build_article_heading(ctx, width).translate(y=margin)
            heading = heading.add_margin(ctx.sample_ems(0.1, 0.9))
            if heading.height < height - 2 * line_height:
                blocks.append(heading)
                height -= heading.height
        block = Block()
        if part is not prose.build_paragraph:
            margin = ctx.sample_ems(0.8, 2) if part in _FLOATS else ctx.sample_ems(0.2, 0.8)
            block = part(ctx, width, height).translate(y=margin if blocks else 0)
            block = block.add_margin(margin)
        if block.height > height or not block.lines:
            block = prose.build_paragraph(ctx, width, height)
        blocks.append(block.add_margin(ctx.paragraph_gap * ctx.style.size))
        height -= blocks[-1].height
    return stack_blocks(blocks)


def build_text_columns(
    ctx: PageContext, width: float, height: float, weights: PartWeights, column_count: int
) -> Block:
    """Return columns of continuous text. The last one may be shorter."""
    rng, gap = ctx.rng, ctx.sample_ems(1.1, 3.5)
    column_count = max(1, min(column_count, int(width / ctx.style.size / 11)))
    max_ratio = 1.9 if column_count < 4 and rng.random() < 0.2 else 1
    widths = split_width(width, [rng.uniform(1, max_ratio) for _ in range(column_count)], gap)
    heights, columns = [height] * column_count, []
    if column_count > 1 and rng.random() < 0.3:
        heights[-1] = max(2 * ctx.style.line_height, height * rng.uniform(0.2, 1))
    footnote_rate = 0.7 if column_count > 1 and rng.random() < 0.08 else 0
    for column_width, column_height in zip(widths, heights, strict=True):
        footnotes = Block()
        if rng.random() < footnote_rate:
            footnotes = prose.build_footnotes(ctx, column_width, column_height / 3)
        body = _fill_column(ctx, column_width, column_height - footnotes.height, weights)
        columns.append(stack_blocks([body, footnotes], ctx.style.size))
    return join_columns(columns, widths, gap)


def _build_card(
    ctx: PageContext, width: float, align: Align = "left", max_length: int = 25
) -> Block:
    """Return a short heading above a few sentences or a list."""
    heading = typeset_text(ctx.sample_style(1, 1.4), ctx.sampler.sample_title(1, 4), width, align)
    if align == "left" and width > 12 * ctx.style.size and ctx.rng.random() < 0.3:
        body = prose.build_list(ctx, width, 8 * ctx.style.line_height)
    else:
        body = typeset_text(ctx.style, ctx.sampler.sample_prose(4, max_length), width, align)
    return stack_blocks([heading, body], ctx.sample_ems(0.1, 0.7))


def _build_columns_with_sidebar(
    ctx: PageContext, width: float, height: float, weights: PartWeights, column_count: int
) -> Block:
    rng, gap, sidebar_ctx = ctx.rng, ctx.sample_ems(1.8, 4), ctx.scale(ctx.rng.uniform(0.75, 0.95))
    widths = split_width(width, [rng.uniform(1.9, 4), 1], gap)
    y = height * rng.uniform(0, 0.4) if rng.random() < 0.4 else 0
    cards = (_build_card(sidebar_ctx, widths[1]) for _ in range(rng.randint(1, 4)))
    blocks = [
        build_text_columns(ctx, widths[0], height, weights, min(column_count, 2)),
        stack_blocks(cards, ctx.sample_ems(1, 4), height - y).translate(y=y),
    ]
    direction = rng.choice([1, -1])
    return join_columns(blocks[::direction], widths[::direction], gap)


def build_margin_headings(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return paragraphs, each with a heading in the left margin."""
    gap, heading_style = ctx.sample_ems(1.5, 3), ctx.sample_style(1, 1.3)
    widths = split_width(width, [1, ctx.rng.uniform(2, 4)], gap)

    def typeset_row() -> Block:
        heading = typeset_text(heading_style, ctx.sampler.sample_title(1, 4), widths[0])
        body = typeset_text(ctx.style, ctx.sampler.sample_prose(8, 50), widths[1], ctx.align)
        return join_columns([heading, body], widths, gap)

    rows = (typeset_row() for _ in range(ctx.rng.randint(2, 6)))
    return stack_blocks(rows, ctx.sample_ems(1, 2.5), max_height)


def build_panels(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a figure beside another figure, a table or text."""
    gap = ctx.sample_ems(2, 4)
    widths = split_width(width, [1, ctx.rng.choice([1, 1, 0.7, 1.4])], gap)
    candidates: list[FlowPart] = [build_figure, *_FLOATS, prose.build_list, prose.build_quotation]
    left, right = ctx.rng.sample([candidates[0], ctx.rng.choice(candidates)], 2)
    blocks = [left(ctx, widths[0], max_height), right(ctx, widths[1], max_height)]
    return join_columns(blocks, widths, gap)


def build_card_grid(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return rows of cards, each sometimes below a large number or an image."""
    rng, gap, align = ctx.rng, ctx.sample_ems(1.8, 4), ctx.sample_align("center", 0.33)
    column_count = rng.randint(2, max(2, min(5, int(width / ctx.style.size / 12))))
    widths, max_length = split_width(width, [1] * column_count, gap), rng.choice([6, 12, 25])
    has_numbers, image_height = rng.random() < 0.35, ctx.sample_ems(3, 8, probability=0.3)
    style, sample_number = ctx.sample_style(1.5, 2.8), ctx.sampler.formatter.create_number_sampler()

    def typeset_cell(cell_width: float) -> Block:
        top = Block(height=image_height)
        if has_numbers:
            top = typeset_text(style, sample_number().split(), cell_width, align)
        return stack_blocks([top, _build_card(ctx, cell_width, align, max_length)])

    row_count = rng.randint(1, 3)
    rows = (join_columns([*map(typeset_cell, widths)], widths, gap) for _ in range(row_count))
    return stack_blocks(rows, ctx.sample_ems(2, 4), max_height)


def build_passage(ctx: PageContext, width: float, max_height: float) -> Block:
    height = min(max_height, ctx.style.line_height * ctx.rng.randint(2, 9))
    block = _fill_column(ctx, width, height, {prose.build_paragraph: 1})
    ctx.sampler.pending_words = []
    return block


def compose_article(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield up to three regions of text columns, separated by parts that span the columns."""
    rng, gap, blocks = ctx.rng, ctx.sample_ems(1.2, 3), []
    # Each real page uses a few parts much more often than the others.
    weights = {
        part: weight * rng.lognormvariate(0, 1) for part, weight in _COLUMN_PART_WEIGHTS.items()
    }
    column_count = rng.choose_weighted({1: 26, 2: 52, 3: 16, 4: 6})
    if column_count > 1:
        max_size = max(6, width / (column_count * rng.uniform(10, 16) + 14))
        ctx = ctx.scale(min(1, max_size / ctx.style.size))
    has_footnotes, line_height = rng.random() < 0.2, ctx.style.line_height
    footnotes = prose.build_footnotes(ctx, width, ctx.body_height / 4) if has_footnotes else Block()
    free_height = ctx.body_height - footnotes.height - 2 * gap

    def add_part(part: FlowPart, max_fraction: float) -> bool:
        """Append the part if it leaves five free lines, and return whether it does."""
        nonlocal free_height
        block = part(ctx, width, free_height * max_fraction)
        if not block.lines or block.height > free_height - 5 * line_height:
            return False
        blocks.append(block)
        free_height -= block.height + gap
        return True

    if rng.random() < 0.25:
        add_part(build_article_title, 0.3)
        for part, rate in (build_authors, 0.3), (prose.build_quotation, 0.4):
            if rng.random() < rate:
                add_part(part, 0.3)
    elif rng.random() < 0.5:
        ctx.sampler.pending_words = ctx.sampler.sample_prose(10, 50)[3:]
    spanning_parts: list[FlowPart] = [*_FLOATS, *_FLOATS, build_panels]
    if rng.random() < 0.25:
        add_part(rng.choice(spanning_parts), 0.5)
    # Most pages have little text, because training time grows with the word count.
    text_height = rng.lognormvariate(6.15, 0.6) * _WORD_AREA * ctx.style.size * line_height / width
    region_count = rng.choose_weighted({1: 65, 2: 28, 3: 7})
    region_height = min(max(text_height, 6 * line_height), free_height) / region_count
    for index in range(region_count):
        build_region = _build_columns_with_sidebar if rng.random() < 0.12 else build_text_columns
        height = max(min(region_height, free_height), 3 * line_height)
        blocks.append(build_region(ctx, width, height, weights, column_count))
        free_height -= blocks[-1].height + gap
        if index == region_count - 1:
            if rng.random() < 0.25:
                add_part(rng.choice(spanning_parts), 0.9)
        # Adjacent regions with equal column counts would look like one region.
        elif rng.random() < 0.3 and free_height > 5 * line_height:
            column_count = 1 if column_count > 1 else rng.choice([2, 2, 3])
        elif not add_part(rng.choice([*spanning_parts, build_article_title]), 0.6):
            break
    if footnotes.lines and rng.random() < 0.7:
        footnotes = footnotes.translate(y=max(0, free_height))
    yield stack_blocks([*blocks, footnotes], gap)


def iterate_parts(
    ctx: PageContext, width: float, free_height: float, weights: PartWeights, max_count: int
) -> Iterator[Block]:
    """Yield up to `max_count` random parts, some of them below a heading."""
    for _ in range(ctx.rng.randint(1, max_count)):
        heading = build_article_heading(ctx, width) if ctx.rng.random() < 0.3 else Block()
        max_height = free_height - heading.height - ctx.style.size
        if (block := ctx.rng.choose_weighted(weights)(ctx, width, max_height)).lines:
            yield stack_blocks([heading.assign_title(block), block], ctx.style.size)
            free_height -= heading.height + block.height + 3 * ctx.style.size


def compose_report(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield one column of mostly tables, figures and lists, or a table of contents."""
    if ctx.rng.random() < 0.15:
        yield (title := build_article_title(ctx, width, ctx.body_height))
        max_height = ctx.body_height - title.height - 4 * ctx.style.size
        yield prose.build_table_of_contents(ctx, width, max_height)
        return
    weights: PartWeights = {
        **{build_data_table: 6, build_passage: 4, build_figure: 3, prose.build_list: 2},
        **{build_panels: 2, build_card_grid: 1, build_margin_headings: 1},
        **{prose.build_wrapped_image: 1, prose.build_references: 0.4},
    }
    yield from iterate_parts(ctx, width, ctx.body_height, weights, 6)


def compose_slide(ctx: PageContext, width: float) -> Iterator[Block]:
    ctx = ctx.scale(ctx.rng.uniform(1, 1.7))
    yield (title := build_article_title(ctx, width, ctx.body_height))
    weights: PartWeights = {
        **{build_card_grid: 5, build_panels: 3, prose.build_list: 2, build_data_table: 2},
        **{build_margin_headings: 1, build_figure: 1},
    }
    free_height = ctx.body_height - title.height - 3 * ctx.style.size
    yield from iterate_parts(ctx, width, free_height, weights, 3)
