"""The template of pages with tables, among parts that resemble tables and are none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from . import prose, publication_templates
from .blocks import Block, join_columns, split_width
from .context import FlowPart, PageContext
from .figures import build_figure
from .key_values import build_key_value_list
from .publication_templates import PartWeights, build_passage, build_text_columns, iterate_parts
from .real_tables import TableRecord, build_real_table
from .table_contents import build_data_table


def _build_row(ctx: PageContext, width: float, max_height: float, parts: list[FlowPart]) -> Block:
    """Return two or three of `parts` side by side."""
    gap, weights = ctx.sample_ems(1.2, 5), [1, ctx.rng.choice([1, 1, 0.7, 1.4])]
    if ctx.rng.random() < 0.25:
        ctx, weights = ctx.scale(0.75), [1, 1, 1]
    widths = split_width(width, weights, gap)
    pairs = zip(ctx.rng.sample(parts, len(widths)), widths, strict=True)
    blocks = [part(ctx, part_width, max_height) for part, part_width in pairs]
    return join_columns(blocks, widths, gap)


def _build_twin_tables(ctx: PageContext, width: float, max_height: float, table: FlowPart) -> Block:
    """Return copies of one table side by side, so that only the gap separates their rows."""
    gap, count = ctx.sample_ems(2, 5), ctx.rng.choice([2, 2, 3])
    widths = split_width(width, [1] * count, gap)
    block, copies = table(ctx.scale(1.2 - 0.15 * count), widths[0], max_height), []
    for identity in (object() for _ in widths):
        lines = [
            replace(line, cell=line.cell and line.cell._replace(table=identity))
            for line in block.lines
        ]
        copies.append(replace(block, lines=lines))
    return join_columns(copies, widths, gap)


def _build_text_box(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a paragraph or a list in a frame or on a fill."""
    part: FlowPart = ctx.rng.choice([build_passage, prose.build_list])
    block, padding = part(ctx, width, max_height - 2 * ctx.style.size), ctx.sample_ems(0.3, 1)
    return ctx.rng.choice([block.add_frame, block.add_fill])(width, padding)


def compose_table_report(
    ctx: PageContext, width: float, tables: Sequence[TableRecord]
) -> Iterator[Block]:
    """Yield tables with the contents of `tables` or random ones, among text, lists and charts."""
    rng, height = ctx.rng, ctx.body_height
    table: FlowPart = build_data_table
    if tables and rng.random() < 0.93:
        table = partial(build_real_table, tables=tables)
        if rng.random() < 0.14:
            yield (block := build_real_table(ctx, width, height, tables=tables, is_continued=True))
            if block.lines and rng.random() < 0.6:
                return
            height -= block.height + 2 * ctx.style.size
    if width > 44 * ctx.style.size and rng.random() < 0.1:
        weights: PartWeights = {prose.build_paragraph: 3, table: 4, build_figure: 1}
        height = min(height, ctx.style.line_height * rng.randint(12, 28))
        yield build_text_columns(ctx, width, height, weights | {prose.build_list: 1}, 2)
        return
    if rng.random() < 0.04:
        yield prose.build_table_of_contents(ctx, width, height)
        return
    weights = {
        table: 0 if rng.random() < 0.08 else 18,
        partial(_build_row, parts=[table, table, table, build_figure, build_passage]): 3,
        partial(_build_twin_tables, table=table): 1.5,
        build_passage: 4,
        build_figure: 7,
        prose.build_list: 2,
        _build_text_box: 0.7,
        publication_templates.build_panels: 0.5,
        publication_templates.build_card_grid: 0.4,
        publication_templates.build_margin_headings: 0.4,
        prose.build_references: 0.2,
        prose.build_footnotes: 0.6,
        prose.build_equation: 0.2,
        lambda ctx, width, max_height: build_key_value_list(ctx, width): 0.6,
    }
    yield from iterate_parts(ctx, width, height, weights, 5)
