"""The template of statements, payslips and utility bills, and the metadata of documents."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from . import form_fields, key_values, page_furniture, prose, table_contents
from .blocks import Block, join_columns, stack_blocks
from .context import PageContext, Part
from .headings import build_document_title, build_row, build_section
from .key_values import build_inline_fields, build_key_value_list
from .page_furniture import build_empty


def build_metadata(ctx: PageContext, width: float) -> Block:
    """Return the document's numbers and dates, for part of the page's width."""
    align_right = ctx.rng.random() < 0.4
    weights: dict[Part, float] = {
        partial(build_key_value_list, align_right=align_right): 74,
        partial(key_values.build_stacked_fields, align_right=align_right): 14,
        table_contents.build_record_table: 8,
        partial(form_fields.build_boxed_fields, row_count=ctx.rng.randint(1, 2)): 4,
    }
    return ctx.build_random_part(weights, width)


def build_metadata_row(ctx: PageContext, width: float) -> Block:
    """Return the document's numbers and dates, for the full width."""
    weights: dict[Part, float] = {
        table_contents.build_record_table: 35,
        partial(form_fields.build_boxed_fields, row_count=1): 25,
        key_values.build_key_value_columns: 22,
        partial(build_inline_fields, groups=[ctx.topic] * ctx.rng.randint(2, 4)): 10,
        build_key_value_list: 8,
    }
    return ctx.build_random_part(weights, width)


def _build_title_with_metadata(ctx: PageContext, width: float) -> Block:
    blocks = [build_document_title(ctx, width), build_metadata(ctx, width)]
    return stack_blocks(blocks, ctx.sample_row_gap(0.3, 1.5))


def _compose_opening(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield the sender, the recipient, the title and the metadata."""
    rng = ctx.rng
    corner: Part = rng.choose_weighted(
        {
            build_document_title: 35,
            _build_title_with_metadata: 25,
            build_metadata: 15,
            build_empty: 25,
        }
    )
    has_sender = corner is build_empty or rng.random() < 0.8
    sender = page_furniture.build_letterhead if has_sender else build_empty
    if corner is build_empty and rng.random() < 0.4:
        yield sender(ctx, width)
    else:
        yield build_row(ctx, width, [sender, corner], reverse_rate=0.35)
    parts: list[Part] = [page_furniture.build_recipient]
    if rng.random() < 0.62:
        parts = [page_furniture.build_party] * rng.choice([1, 1, 2])
    has_metadata = corner in (build_metadata, _build_title_with_metadata)
    if rng.random() < (0.3 if has_metadata else 0.8):
        parts.append(build_metadata)
        has_metadata = True
    elif rng.random() < 0.25:
        parts.append(rng.choice([key_values.build_amount_callout, prose.build_note]))
    yield build_row(ctx, width, parts if len(parts) > 1 else [*parts, build_empty])
    if corner not in (build_document_title, _build_title_with_metadata):
        yield build_document_title(ctx, width)
    if not has_metadata or rng.random() < 0.32:
        yield build_section(ctx, width, build_metadata_row, heading_rate=0.12)


def _build_bank_details(ctx: PageContext, width: float) -> Block:
    part: Part = partial(build_key_value_list, field_count=ctx.rng.randint(2, 4))
    if ctx.rng.random() < 0.11:
        part = key_values.build_stacked_fields
    return build_section(replace(ctx, topic="bank"), width, part, heading_rate=0.5)


def _build_totals(ctx: PageContext, width: float) -> Block:
    """Return the totals, sometimes with another part to their left."""
    rng = ctx.rng
    if rng.random() < 0.1:
        return table_contents.build_totals_row(ctx, width)
    totals_width = width if rng.random() < 0.12 else min(ctx.sample_ems(16, 30), 0.6 * width)
    left, left_width = Block(), width - totals_width
    if left_width and rng.random() < 0.3:
        parts: list[Part] = [_build_bank_details, key_values.build_remarks, prose.build_note]
        part = rng.choice([*parts, table_contents.build_tax_summary])
        left = part(ctx, left_width - 2.5 * ctx.style.size).translate(y=ctx.sample_ems(0, 2))
    totals = table_contents.build_totals_list(ctx, totals_width)
    return join_columns([left, totals], [left_width, totals_width])


def compose_statement(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield the summary and transactions of a bank statement, a payslip or a utility bill."""
    yield from _compose_opening(ctx, width)
    build_table, build_charges = table_contents.build_topic_table, table_contents.build_charges

    def choose_section(weights: dict[Part, float], heading_rate: float) -> Part:
        part = ctx.rng.choose_weighted(weights)
        return partial(build_section, part=part, heading_rate=heading_rate)

    summary = choose_section({build_key_value_list: 3, build_charges: 2}, 0.8)
    neighbor = ctx.rng.choice([summary, summary, key_values.build_amount_callout, prose.build_note])
    half_table = choose_section({build_table: 1, build_charges: 1}, 0.7)
    rates: dict[Part, float] = {
        partial(build_row, parts=[summary, neighbor]): 0.4,
        choose_section({build_table: 7, table_contents.build_matrix: 3}, 0.4): 1,
        choose_section({build_table: 1}, 0.8): 0.15,
        partial(build_row, parts=[half_table, half_table]): 0.5 if ctx.topic == "pay" else 0.1,
        _build_totals: 0.5,
        build_metadata_row: 0.25,
        prose.build_note: 0.3,
        prose.build_small_print: 0.25,
    }
    yield from ctx.build_optional_parts(rates, width)
