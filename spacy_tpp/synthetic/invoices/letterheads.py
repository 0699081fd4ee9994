"""The seller and the buyer without keys: letterheads, address windows and footers."""

from ..blocks import Block, join_columns, split_width, stack_blocks
from ..typesetting import Align, typeset_rows
from .context import InvoiceContext
from .fields import typeset_flow, typeset_inline_rows
from .markup import parse_markup, remove_marks, typeset_markup
from .parties import (
    build_party_details,
    create_plain_context,
    get_name_and_address,
    list_bank_fields,
    list_contact_fields,
    list_tax_fields,
    sample_address_rows,
)


def build_logo(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the seller's name in a large font, sometimes above a slogan."""
    style, name = ctx.sample_style(1.1, 2.4, bold_rate=0.8), ctx.use_value("seller_name")
    name = name.upper() if ctx.has_chance(0.2) else name
    slogan = ctx.sampler.sample_phrase("prose", "slogan") if ctx.has_chance(0.2) else ""
    name_block = typeset_markup(style, name, width, align, value_type="company")
    return stack_blocks([name_block, typeset_markup(ctx.style, slogan, width, align)])


def build_letterhead(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the seller without a key."""
    name, address = get_name_and_address(ctx, "seller")
    if len(words := name.split()) > 3 and ctx.has_chance(0.2):
        name = f"{' '.join(words[:2])}\n{' '.join(words[2:])}"
    if ctx.has_chance(0.45):
        blocks = [build_logo(ctx, width, align).add_margin(ctx.sample_ems(0.5, 3, probability=0.3))]
    else:
        style = ctx.style.make_bold() if ctx.has_chance(0.6) else ctx.style
        blocks = [typeset_markup(style, name, width, align, value_type="company")]
        if ctx.has_chance(0.12):
            # A brand without the legal form is not the seller's name.
            brand = remove_marks(name).split()[0].strip(",")
            logo = typeset_markup(ctx.sample_style(1.6, 2.8, 0.8), brand, width, align)
            blocks.insert(0, logo.add_margin(ctx.sample_ems(0, 2)))
    if ctx.has_chance(0.12):
        text = (
            ctx.values["seller_contact"] if ctx.has_chance(0.6) else ctx.sample_text("department")
        )
        blocks.append(typeset_markup(ctx.style, text, width, align))
    if ctx.has_chance(0.7 if width > 300 and align == "center" else 0.1):
        address = address.replace("\n", ctx.rng.choice([", ", ", ", " · ", " | ", " - "]))
    if ctx.has_chance(0.9):
        blocks.append(typeset_markup(ctx.style, address, width, align, value_type="address"))
    details = build_party_details(ctx, width, "seller", align)
    return stack_blocks([*blocks, details.translate(y=ctx.sample_ems(0, 1.2, 0.4))])


def build_sender_line(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the seller's name and address on one line, as above an envelope's window."""
    separator = ctx.rng.choice([" · ", " • ", " | ", " - ", ", ", " – ", " * "])
    text = "\n".join(get_name_and_address(ctx, "seller")).replace("\n", separator)
    return typeset_markup(
        create_plain_context(ctx, ctx.rng.uniform(0.6, 0.85)).style, text, width, align
    )


def build_recipient(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the buyer without a key."""
    rows, annotation = parse_markup(sample_address_rows(ctx, "buyer"), value_type="recipient")
    name_style = ctx.style.make_bold() if ctx.has_chance(0.25) else ctx.style
    blocks = [
        typeset_rows(name_style, rows[:1], width, align, annotation),
        typeset_rows(ctx.style, rows[1:], width, align, annotation),
    ]
    if ctx.has_chance(0.1):
        blocks = [typeset_rows(ctx.style, [row], width, align, annotation) for row in rows]
        blocks = [block.add_margin(ctx.sample_ems(0.5, 1.3, 0.6)) for block in blocks]
    if ctx.has_chance(0.08):
        blocks.insert(0, typeset_markup(ctx.style, ctx.sample_phrase("honorific"), width, align))
    if ctx.has_chance(0.35):
        blocks.append(build_party_details(ctx, width, "buyer", align))
    return stack_blocks(blocks)


def build_window(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the buyer below the return address."""
    blocks = [build_sender_line(ctx, width), build_recipient(ctx, width)]
    return stack_blocks(blocks, ctx.sample_ems(0.3, 2.5))


def build_company_footer(ctx: InvoiceContext, width: float) -> Block:
    """Return the seller's address, identifiers and bank account, inline or in columns."""
    ctx, rng = create_plain_context(ctx, ctx.rng.uniform(0.65, 0.95)), ctx.rng
    colon = ctx.sample_colon(3)
    legal = [
        ctx.sample_plain_field("legal", ("regid", "name", "city"), colon)
        for _ in range(rng.randint(0, 2))
    ]
    groups = [list_contact_fields(ctx, colon, 3)] if ctx.has_chance(0.6) else []
    if ctx.has_chance(0.7):
        groups.append(list_bank_fields(ctx, colon))
    if ctx.has_chance(0.75) or not groups:
        groups.insert(
            rng.randint(len(groups) // 2, len(groups)),
            legal + list_tax_fields(ctx, "seller", colon),
        )
    sender = ""
    if "seller_name" not in ctx.printed or ctx.has_chance(0.65):
        sender = "\n".join(get_name_and_address(ctx, "seller"))
    if ctx.has_chance(0.5):
        sender = sender.replace("\n", rng.choice([", ", " · ", " | ", " - "]))
        blocks = [typeset_markup(ctx.style, sender, width)] if sender else []
        blocks += [typeset_inline_rows(ctx, [field], width) for group in groups for field in group]
        return typeset_flow(ctx, blocks, width, ctx.sample_align("center", 0.7))
    gap = ctx.sample_ems(1, 2)
    widths = split_width(width, [1] * (len(groups) + bool(sender)), gap)
    columns = [typeset_markup(ctx.style, sender, widths[0])] if sender else []
    columns += [typeset_inline_rows(ctx, group, widths[0]) for group in groups]
    return join_columns(columns, widths, gap)
