"""The parts below an invoice's lines: totals, payment details, notes and the signature."""

from collections.abc import Iterator
from dataclasses import replace

from .. import form_fields
from ..blocks import Block, join_columns, stack_blocks
from .context import InvoiceContext, InvoicePart
from .fields import (
    build_titled_part,
    decorate_block,
    typeset_field_list,
    typeset_field_row,
    typeset_key_row,
    typeset_stacked_field,
)
from .markup import mark_role, typeset_markup
from .metadata import build_number_field
from .parties import create_plain_context, list_bank_fields, list_tax_fields
from .side_tables import (
    build_adjustments_table,
    build_payments_table,
    build_shipments_table,
    build_tax_summary,
)
from .totals import build_amount_callout, build_totals_list, list_totals

_NOTE_SEQUENCES = (
    *("payment", "payment", "payment", "notice", "payment notice", "payment payment"),
    "notice payment notice",
)


def build_payment_fields(ctx: InvoiceContext, width: float) -> Block:
    """Return the bank account, with some of the terms, the due date and the reference."""
    colon = ctx.sample_colon(3)
    fields = list_bank_fields(ctx, colon) if ctx.has_chance(0.85) else []
    others = []
    for name in "method", "terms":
        if ctx.has_chance(0.25):
            others.append(ctx.build_named_field(name, name, colon, ctx.sample_text(name)))
    if ctx.document_type != "other" and ctx.has_chance(0.1 if "due_date" in ctx.printed else 0.4):
        others.append(ctx.build_named_field("due_date", "date", colon))
    fields = others + fields if ctx.has_chance(0.6) else fields + others
    if ctx.has_chance(0.12):
        fields.append(build_number_field(ctx, colon))
    if ctx.has_chance(0.1):
        fields.append(ctx.build_named_field("amount_due", "total", colon, ctx.values["payable"]))
    if "seller_tax_id" not in ctx.printed and ctx.has_chance(0.1):
        fields += list_tax_fields(ctx, "seller", colon)
    if width > 350 and ctx.has_chance(0.2):
        return typeset_field_row(ctx, fields, width)
    return typeset_field_list(ctx, fields, width)


def build_payment_details(ctx: InvoiceContext, width: float) -> Block:
    if ctx.has_chance(0.35):
        return build_payment_fields(ctx, width)
    block = build_titled_part(ctx, width, ctx.sample_key("section_payment"), build_payment_fields)
    return decorate_block(ctx, block, width, 0.12)


def build_notes(ctx: InvoiceContext, width: float) -> Block:
    """Return sentences about the payment and legal notices, sometimes below a key."""
    names = ctx.rng.choice(_NOTE_SEQUENCES).split()
    if ctx.document_type == "other":
        names = ["notice"]
    text = ctx.rng.choice(" \n").join(dict.fromkeys(ctx.sample_phrase(name, 1) for name in names))
    if ctx.has_chance(0.12):
        prose = [" ".join(ctx.sampler.sample_prose(6, 25)) for _ in range(2)]
        text = f"{ctx.sample_optional(prose[0], 0.5)} {text} {prose[1]}"
    if ctx.has_chance(0.3):
        field = ctx.build_named_field(
            ctx.rng.choice(["section_notes", "terms"]), "text", ctx.sample_colon(), text
        )
        return typeset_stacked_field(replace(ctx, key_style=ctx.party_style), field, width, "left")
    return typeset_markup(ctx.sample_style(0.85, 1), text, width, ctx.sample_align("center", 0.12))


def build_titled_tax_summary(ctx: InvoiceContext, width: float) -> Block:
    if ctx.has_chance(0.6):
        return build_tax_summary(ctx, width)
    return build_titled_part(ctx, width, ctx.sample_key("section_taxes"), build_tax_summary, True)


def build_totals(ctx: InvoiceContext, width: float) -> Block:
    """Return the totals, sometimes with another part to their left."""
    if ctx.has_chance(0.08):
        return typeset_key_row(ctx, list_totals(ctx, ""), width, is_numeric=True)
    totals_width = width if ctx.has_chance(0.12) else min(ctx.sample_ems(16, 30), 0.62 * width)
    if ctx.has_chance(0.06):
        return build_totals_list(ctx, totals_width)
    left, left_width = Block(), width - totals_width
    if left_width and ctx.has_chance(0.28):
        parts: list[InvoicePart] = [build_payment_details, build_notes]
        if ctx.amounts.tax_total:
            parts.append(build_titled_tax_summary)
        left = ctx.rng.choice(parts)(ctx, left_width - 2.5 * ctx.style.size)
        left = left.translate(y=ctx.sample_ems(0, 2))
    return join_columns([left, build_totals_list(ctx, totals_width)], [left_width, totals_width])


def _build_payment_slip(ctx: InvoiceContext, width: float) -> Block:
    """Return a slip that repeats the account, the parties and the amount below their keys."""
    ctx, values = create_plain_context(ctx, 0.85), ctx.values
    ctx = replace(ctx, key_style=ctx.style.make_bold())
    account = "\n".join(values[name] for name in ("iban", "seller_name", "seller_address"))
    buyer = f"{values['buyer_name']}\n{values['buyer_address']}"
    amount = mark_role("amount_due", ctx.money.format_amount(ctx.amounts.amount_due, False))
    fields = [
        ctx.build_named_field("holder", "address", "", account),
        ctx.build_named_field("other_code", "code", "", ctx.sample_text("account")),
        ctx.build_named_field("buyer", "address", "", buyer),
        ctx.build_named_field("currency", "currency", ""),
        ctx.build_named_field("amount_due", "total", "", amount),
    ]
    blocks = [typeset_stacked_field(ctx, field, width / 3, "left") for field in fields]
    columns = [stack_blocks(blocks[:3], 6), join_columns(blocks[3:], [width / 4] * 2)]
    return join_columns(columns, [0.4 * width] * 2)


def _build_closing(ctx: InvoiceContext, width: float) -> Block:
    name = ctx.values["seller_name"] if ctx.has_chance(0.5) else ctx.sample_text("name")
    rows = [ctx.sampler.sample_phrase("letter", "closing"), name]
    return stack_blocks(
        [typeset_markup(ctx.style, row, width) for row in rows], ctx.sample_ems(0, 2.5)
    )


def compose_ending(ctx: InvoiceContext, width: float) -> Iterator[Block]:
    """Yield some of the parts that follow the totals."""
    rng = ctx.rng
    if ctx.amounts.tax_total and "tax_summary" not in ctx.printed and ctx.has_chance(0.16):
        yield build_titled_tax_summary(ctx, width * rng.choice([0.5, 0.65, 1]))
    if ctx.has_chance(0.15):
        yield build_adjustments_table(ctx, width)
    elif ctx.has_chance(0.02):
        yield build_shipments_table(ctx, width)
    if ctx.has_chance(0.04):
        yield build_amount_callout(ctx, width, ctx.sample_align("right", 0.6))
    if ctx.has_chance(0.06):
        words = ctx.rng.choices(ctx.phrases["number_word"], k=ctx.rng.randint(3, 8))
        field = ctx.build_named_field("amount_in_words", "text", ":", " ".join(words))
        yield typeset_field_list(ctx, [field], width)
    if ctx.has_chance(0.05):
        yield build_titled_part(
            ctx, width, ctx.sample_key("section_payment"), build_payments_table, True
        )
    parts: list[InvoicePart] = [build_notes] if ctx.has_chance(0.62) else []
    if "iban" not in ctx.printed and ctx.has_chance(0.36):
        parts.insert(rng.randint(0, 1), build_payment_details)
    yield from (part(ctx, width * rng.choice([0.6, 1, 1])) for part in parts)
    if ctx.has_chance(0.04):
        yield typeset_markup(
            ctx.sample_style(0.7, 0.9), " ".join(ctx.sampler.sample_prose(15, 50)), width
        )
    if ctx.has_chance(0.1):
        yield _build_closing(ctx, width)
    elif ctx.has_chance(0.3 if ctx.document_type == "other" else 0.04):
        yield form_fields.build_signatures(ctx, width)
    elif ctx.has_chance(0.025):
        yield build_titled_part(ctx, width, ctx.sample_key("section_payment"), _build_payment_slip)
