"""Pages of titled sections, with which viewers display an electronic invoice."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..blocks import Block
from . import endings, letterheads, metadata, parties, side_tables
from .context import InvoiceContext, InvoicePart
from .fields import build_titled_part, typeset_field_list
from .items import build_item_table
from .totals import build_totals_list

_MAX_HEIGHT = 580


def _build_details(ctx: InvoiceContext, width: float) -> Block:
    return typeset_field_list(ctx, metadata.list_metadata(ctx, other_factor=2), width)


def _build_totals(ctx: InvoiceContext, width: float) -> Block:
    totals_width = width * ctx.rng.choice([0.55, 0.7, 1])
    return build_totals_list(ctx, totals_width).translate(width - totals_width)


def _add_title(name: str, part: InvoicePart, is_caption: bool = False) -> InvoicePart:
    """Return `part` below a heading from the phrases `name`."""
    return lambda ctx, width: build_titled_part(ctx, width, ctx.sample_key(name), part, is_caption)


def compose_sections(ctx: InvoiceContext, width: float) -> Iterator[Block]:
    """Yield a run of the sections that fills at most one page."""
    rng = ctx.rng
    ctx = replace(ctx, party_layout="list" if ctx.has_chance(0.65) else ctx.party_layout)
    names = ["buyer", "seller"] if ctx.has_chance(0.25) else ["seller", "buyer"]
    if ctx.has_chance(0.3):
        names.append("other_party")
    head: list[InvoicePart] = [partial(parties.build_party, party=name) for name in names]
    details = (
        _add_title("section_details", _build_details) if ctx.has_chance(0.6) else _build_details
    )
    head.insert(rng.choice([0, 0, 0, len(head)]), details)
    if ctx.has_chance(0.3):
        notes: list[InvoicePart] = [endings.build_notes, letterheads.build_sender_line]
        head.append(_add_title("section_notes", rng.choice(notes)))
    tail = [
        _add_title("section_taxes", side_tables.build_tax_summary, True),
        _add_title("section_totals", _build_totals),
    ]
    rng.shuffle(tail)
    tail.append(_add_title("section_payment", endings.build_payment_fields))
    if ctx.has_chance(0.6):
        tail.insert(rng.randint(0, 3), _add_title("terms", side_tables.build_payments_table, True))
    tail.insert(0, _add_title("section_adjustments", side_tables.build_adjustments_table, True))
    items = _add_title("section_items", build_item_table, True)
    tail.insert(0 if ctx.has_chance(0.85) else len(tail), items)
    start = 0 if ctx.has_chance(0.5) else rng.randint(len(head) - 1, len(head) + 3)
    if not start:
        if ctx.has_chance(0.25):
            fields = [metadata.build_system_field(ctx, ":") for _ in range(rng.randint(1, 4))]
            yield typeset_field_list(ctx, fields, width)
        yield metadata.build_title(ctx, width)
    height = 0.0
    for part in (head + tail)[start:]:
        yield (block := part(ctx, width))
        if (height := height + block.height + 2 * ctx.style.size) > _MAX_HEIGHT:
            return
