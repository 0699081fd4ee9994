"""An invoice's title, numbers and dates."""

from dataclasses import replace

from ...document.links import HEADER_LABEL
from ..blocks import Block, join_columns, merge_blocks, stack_blocks
from ..context import Field
from ..typesetting import Align
from . import letterheads, parties
from .context import InvoiceContext
from .fields import (
    align_block,
    build_titled_part,
    decorate_block,
    typeset_field_list,
    typeset_field_row,
    typeset_flow,
    typeset_inline_rows,
)
from .markup import mark_role, typeset_markup
from .totals import build_amount_callout

# The probability and the value type of each field without a role.
_OTHER_FIELDS = {
    "other_date": (0.27, "date"),
    "period": (0.1, "period"),
    "person": (0.13, "name"),
    "terms": (0.17, "terms"),
    "method": (0.1, "method"),
    "subject": (0.05, "subject"),
}
# The type codes are those of UNTDID 1001.
_TITLE_QUALIFIERS = ("(380)", "({38#})", "({38#})", "({word})", "{goods}", "({product})")
# The values that electronic invoicing adds: type codes, specifications, files and system ids.
_SYSTEM_PATTERNS = (
    *(
        "{38#}",
        "{38#} - {word}",
        "{#.#}",
        "urn:{slug}:{####}",
        "{slug}.xml",
        "{AA##ZZZ###########}",
    ),
    *("{#A##A#A#-##A#-4###-A###-##A###A####A}", "{##########-########-##A#AA######-#A}"),
)


def sample_title(ctx: InvoiceContext) -> str:
    """Return the marked title."""
    title = ctx.sample_key(f"{ctx.document_type}_title")
    title = title.upper() if ctx.has_chance(0.35) else title
    roles = {"credit_note": "credit_note_title", "other": "other_title"}
    return mark_role(roles.get(ctx.document_type, "invoice_title"), title)


def build_number_field(ctx: InvoiceContext, colon: str) -> Field:
    names = {"invoice": "number", "credit_note": "credit_number", "receipt": "receipt_number"}
    prefix = "#" if ctx.has_chance(0.7) else f"{ctx.sample_key('number_sign')} "
    text = ctx.sample_optional(prefix, 0.09) + ctx.use_value("number")
    return ctx.build_named_field(names.get(ctx.document_type, "plain_number"), "code", colon, text)


def build_date_field(ctx: InvoiceContext, colon: str) -> Field:
    text = ctx.use_value("issue_date") + ctx.sample_optional(f" {ctx.sample_text('time')}", 0.04)
    name = "issue_date" if ctx.document_type == "invoice" else "plain_date"
    return ctx.build_named_field(name, "date", colon, text)


def build_system_field(ctx: InvoiceContext, colon: str) -> Field:
    text = ctx.sampler.expand_phrase(ctx.rng.choice(_SYSTEM_PATTERNS))
    return ctx.build_named_field("system_code", "code", colon, text)


def list_metadata(ctx: InvoiceContext, other_factor: float = 1) -> list[Field]:
    """Return the numbers and dates. `other_factor` scales the rate of fields without a role."""
    rng, colon, fields = ctx.rng, ctx.sample_colon(1.5), []
    if ctx.has_chance(0.2 if "number" in ctx.printed else 0.97):
        fields.append(build_number_field(ctx, colon))
    if ctx.has_chance(0.15 if "issue_date" in ctx.printed else 0.97):
        fields.insert(len(fields) if ctx.has_chance(0.75) else 0, build_date_field(ctx, colon))
    fixed_count = len(fields) if ctx.has_chance(0.75) else 0
    if ctx.document_type != "other" and ctx.has_chance(0.62):
        fields.append(ctx.build_named_field("due_date", "date", colon))
    if ctx.has_chance(0.5):
        fields.append(ctx.build_named_field("order_number", "code", colon))
    if ctx.has_chance(0.03):
        fields.append(ctx.build_named_field("buyer", "company", colon, ctx.use_value("buyer_name")))
    if ctx.has_chance(0.08 * other_factor):
        fields.append(ctx.build_named_field("currency", "currency", colon))
    if ctx.has_chance(0.06):
        text = ctx.use_value("buyer_tax_id")
        fields.append(ctx.build_named_field("buyer_vat_id", "taxid", colon, text))
    elif ctx.has_chance(0.04):
        fields += parties.list_tax_fields(ctx, "seller", colon)[:1]
    if ctx.has_chance(0.45 * other_factor):
        fields.append(ctx.build_named_field("other_code", "code", colon))
    for name, (rate, value_type) in [*_OTHER_FIELDS.items(), ("other_code", (0.15, "code"))]:
        if ctx.has_chance(rate * other_factor):
            fields.append(
                ctx.build_named_field(name, value_type, colon, ctx.sample_text(value_type))
            )
    if ctx.has_chance(0.1 * other_factor**2):
        fields.append(build_system_field(ctx, colon))
    if ctx.has_chance(0.08):
        fields.append(
            ctx.sample_plain_field("bill", ("status", "page", "short_code", "text"), colon)
        )
    return fields[:fixed_count] + rng.sample(fields[fixed_count:], len(fields) - fixed_count)


def build_metadata(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    def build_list(ctx: InvoiceContext, width: float) -> Block:
        return typeset_field_list(ctx, list_metadata(ctx), width, align == "right")

    if align == "left" and ctx.has_chance(0.12):
        return build_titled_part(ctx, width, ctx.sample_key("section_details"), build_list)
    block = decorate_block(ctx, build_list(ctx, width), width, 0.08)
    callout = build_amount_callout(ctx, width, align) if ctx.has_chance(0.08) else Block()
    return stack_blocks([block, callout], ctx.sample_ems(0.2, 1.2))


def build_customer_metadata(ctx: InvoiceContext, width: float, align: Align) -> Block:
    """Return the buyer as fields among the numbers and dates."""
    colon, address = ctx.sample_colon(3), ctx.use_value("buyer_address").replace("\n", ", ")
    fields = [ctx.build_named_field("buyer", "company", colon, ctx.use_value("buyer_name"))]
    if ctx.has_chance(0.7):
        fields.append(ctx.build_named_field("address", "address", colon, address))
    others = list_metadata(ctx)
    fields = fields + others if ctx.has_chance(0.6) else others + fields
    if width > 350:
        return typeset_field_row(ctx, fields, width)
    return typeset_field_list(ctx, fields, width, align == "right")


def build_metadata_row(ctx: InvoiceContext, width: float, align: Align) -> Block:
    return typeset_field_row(ctx, list_metadata(ctx), width)


def build_title(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the title, often with the number and sometimes with the date."""
    title, draw, sign = sample_title(ctx), ctx.rng.random(), ctx.sample_phrase("number_sign")
    if draw < 0.04:
        return Block()
    if draw < 0.32:
        style = ctx.sample_style(1, 1.9, bold_rate=0.8)
        ctx = replace(ctx, style=style, key_style=style, value_style=style)
        number = ctx.use_value("number")
        if sign == "#" and ctx.has_chance(0.7):
            sign, number = "", f"#{number}"
        if ctx.has_chance(0.15):
            title += " " + ctx.sampler.expand_phrase(ctx.rng.choice(_TITLE_QUALIFIERS))
        key = f"{title} {sign}" if sign and ctx.has_chance(0.7) else title
        fields = [ctx.build_field(key, number, "code", ctx.sample_colon(0.1))]
        if ctx.has_chance(0.3):
            fields.append(
                ctx.build_field(ctx.sample_phrase("dated"), ctx.use_value("issue_date"), "date")
            )
        first, *others = (typeset_inline_rows(ctx, [field], width) for field in fields)
        x = first.right + style.space_width
        if others and x + others[0].right < width and first.height < 1.5 * style.line_height:
            first, others = merge_blocks([first, others[0].translate(x)]), []
        return stack_blocks([align_block(block, width, align) for block in [first, *others]])
    if ctx.has_chance(0.025) and " " not in title:
        title = " ".join(title)
    elif ctx.has_chance(0.06):
        title += " " + ctx.sample_phrase("title_suffix")
    style = ctx.sample_style(1.1, 1.5 if ctx.style.is_monospaced else 3, bold_rate=0.8)
    heading = typeset_markup(style, title, width, align, HEADER_LABEL)
    if draw > 0.55:
        return decorate_block(ctx, heading, width, 0.08)
    style, number = ctx.sample_style(0.95, 1.4, bold_rate=0.3), ctx.use_value("number")
    ctx = replace(ctx, key_style=style, value_style=style)
    is_beside = align == "left" and width > 300 and ctx.has_chance(0.4)
    align = "right" if is_beside else align
    if ctx.has_chance(0.5):
        blocks = [typeset_inline_rows(ctx, [ctx.build_field(sign, number, "code")], width, align)]
    else:
        blocks = [typeset_markup(style, ctx.sample_optional("#", 0.55) + number, width, align)]
    if ctx.has_chance(0.22):
        blocks.append(typeset_markup(ctx.style, ctx.use_value("issue_date"), width, align))
    if is_beside and heading.right < min(line.x for block in blocks for line in block.lines) - 20:
        return merge_blocks([heading, stack_blocks(blocks)])
    return stack_blocks([heading, *blocks], ctx.sample_ems(0, 0.4))


def build_dateline(ctx: InvoiceContext, width: float, align: Align) -> Block:
    city = ctx.sample_optional(f"{ctx.sample_text('city')}, ", 0.6)
    return typeset_markup(ctx.style, city + ctx.use_value("issue_date"), width, align)


def build_running_header(ctx: InvoiceContext, width: float, page_number: str) -> Block:
    """Return the top of a later page, which may repeat the seller, the number and the date."""
    colon = ctx.sample_colon(2)
    fields = [build_number_field(ctx, colon)]
    if ctx.has_chance(0.4):
        key = f"{sample_title(ctx)} {ctx.sample_phrase('number_sign')}"
        fields = [ctx.build_field(key, ctx.use_value("number"), "code")]
    if ctx.has_chance(0.5):
        fields.append(build_date_field(ctx, colon))
    half = width / 2 - ctx.style.size
    left = letterheads.build_logo(ctx, half) if ctx.has_chance(0.35) else Block()
    if ctx.has_chance(0.5):
        blocks = [typeset_inline_rows(ctx, [field], width) for field in fields]
        blocks += [typeset_markup(ctx.style, page_number, width)] if page_number else []
        return stack_blocks([left, typeset_flow(ctx, blocks, width)], ctx.style.size)
    right = [
        typeset_field_list(ctx, fields, half, True),
        typeset_markup(ctx.style, page_number, half, "right"),
    ]
    return join_columns([left, stack_blocks(right)], [half, half], width - 2 * half)


def build_order_row(ctx: InvoiceContext, width: float) -> Block:
    """Return the order number among fields without a role."""
    fields = []
    for name in ctx.rng.sample(list(_OTHER_FIELDS), ctx.rng.randint(2, 4)):
        value_type = _OTHER_FIELDS[name][1]
        fields.append(ctx.build_named_field(name, value_type, "", ctx.sample_text(value_type)))
    fields.insert(ctx.rng.randint(0, 2), ctx.build_named_field("order_number", "code", ""))
    return typeset_field_row(ctx, fields, width)
