"""The totals of an invoice, as fields and as a callout."""

from dataclasses import replace
from decimal import Decimal

from ..blocks import Block, create_rule, merge_blocks, stack_blocks
from ..context import Field
from ..key_values import sample_list_style, typeset_aligned_row
from ..typesetting import Align
from .context import InvoiceContext
from .fields import typeset_inline_rows, typeset_stacked_field
from .markup import mark_role

# The value type in token tags of each role that is not of type "extra".
_VALUE_TYPES = {"subtotal": "sum", "net_total": "sum", "total": "total", "amount_due": "total"}


class _TotalsBuilder:
    """Collects the rows of the totals in one format."""

    def __init__(self, ctx: InvoiceContext, colon: str) -> None:
        self.ctx, self.colon = ctx, colon
        self.fields: list[Field] = []
        self._has_currency = ctx.has_chance(0.3 if ctx.document_type == "receipt" else 0.8)
        self._omits_zeros = ctx.has_chance(0.2)
        self._total_has_currency = self._has_currency or ctx.has_chance(0.4)

    def add_row(self, name: str, role: str, value: Decimal, key: str = "") -> None:
        """Append `value` with `key`, by default one of the phrases `name`."""
        ctx, value_type = self.ctx, _VALUE_TYPES.get(role, "extra")
        has_currency = self._total_has_currency if value_type == "total" else self._has_currency
        text = mark_role(role, ctx.money.format_amount(value, has_currency))
        if not value and role in ("discount", "charge", "paid") and self._omits_zeros:
            text = ""
        value_type = "tender" if name in ("tendered", "change") else value_type
        key = key or ctx.sample_key(name)
        self.fields.append(ctx.build_field(key, text, value_type, self.colon))

    def add_taxes(self, is_included: bool = False) -> None:
        """Append the tax at each rate, their sum, or both."""
        ctx, taxes = self.ctx, self.ctx.amounts.taxes
        name = "included_tax" if is_included else "tax_at_rate"
        has_parts = ctx.has_chance(0.75 if len(taxes) > 1 else 0.66) or is_included
        if len(taxes) == 1 and taxes[0].tax and "tax_pair" in ctx.phrases and ctx.has_chance(0.2):
            # Two authorities tax the same base.
            first = round(taxes[0].tax / 2, ctx.amounts.precision)
            rate_text = ctx.money.format_rate(taxes[0].rate / 2)
            names = ctx.sample_phrase("tax_pair").split(";")
            for tax_name, tax in zip(names, (first, taxes[0].tax - first), strict=True):
                self.add_row(name, "tax_part", tax, f"{tax_name} {rate_text}")
        elif has_parts:
            pattern = ctx.sample_key(name, rate="{0}", base="{1}")
            for rate, base, tax in taxes:
                key = pattern.format(ctx.money.format_rate(rate), ctx.money.format_amount(base))
                self.add_row(name, "tax_part" if len(taxes) > 1 else "tax_total", tax, key)
        elif len(taxes) == 1 and ctx.has_chance(0.15):
            rate_text, key = ctx.money.format_rate(taxes[0].rate), ctx.sample_key("column_tax_rate")
            self.fields.append(ctx.build_field(key, rate_text, "percent", self.colon))
        if not has_parts or (len(taxes) > 1 and ctx.has_chance(0.3)):
            self.add_row("tax_total", "tax_total", ctx.amounts.tax_total)


def list_totals(ctx: InvoiceContext, colon: str) -> list[Field]:
    """Return the rows from the subtotal to the amount due, or to the change on a receipt."""
    amounts, builder = ctx.amounts, _TotalsBuilder(ctx, colon)
    is_receipt, is_adjusted = ctx.document_type == "receipt", amounts.discount or amounts.charge
    has_tax = bool(amounts.tax_total) or ctx.has_chance(0.35)
    has_zero_rows, is_gross = ctx.has_chance(0.17), amounts.is_gross and bool(amounts.tax_total)
    is_tax_included = is_gross and ctx.has_chance(0.75)
    has_net_row = has_tax and not is_tax_included
    has_net_row &= is_gross or ctx.has_chance(0.55 if is_adjusted or has_zero_rows else 0.08)
    if is_adjusted or ctx.has_chance(0.95 if has_tax and not is_gross else 0.4):
        is_net = not (is_adjusted or is_gross or has_net_row)
        name = "net_total" if is_net and has_tax and ctx.has_chance(0.5) else "subtotal"
        builder.add_row(name, "net_total" if is_net else "subtotal", amounts.subtotal)
    if amounts.discount or (has_zero_rows and ctx.has_chance(0.7)):
        builder.add_row("discount", "discount", amounts.discount * ctx.rng.choice([1, -1]))
    has_charge = bool(amounts.charge) or (has_zero_rows and ctx.has_chance(0.5))
    is_charge_last = not has_net_row and not is_gross and ctx.has_chance(0.4)
    if has_charge and not is_charge_last:
        builder.add_row("charge", "charge", amounts.charge)
    if has_net_row:
        builder.add_row("net_total", "net_total", amounts.net_total)
    if has_tax and not is_tax_included:
        builder.add_taxes()
    if has_charge and is_charge_last:
        builder.add_row("charge", "charge", amounts.charge)
    total_name = "receipt_total" if is_receipt else "total"
    if amounts.rounding is not None:
        if is_receipt and ctx.has_chance(0.7):
            unrounded = amounts.total - amounts.rounding
            is_sum = unrounded == amounts.subtotal and not builder.fields
            builder.add_row(total_name, "subtotal" if is_sum else "", unrounded)
            total_name = "rounded_total"
        builder.add_row("rounding", "charge", amounts.rounding)
    has_due_row = amounts.amount_due != amounts.total or (not is_receipt and ctx.has_chance(0.14))
    if not (has_due_row or is_receipt) and ctx.has_chance(0.22):
        total_name = "amount_due"
    builder.add_row(total_name, "total", amounts.total)
    if is_tax_included and ctx.has_chance(0.45 if is_receipt else 0.9):
        builder.add_taxes(is_included=True)
        if ctx.has_chance(0.35):
            builder.add_row("net_total", "net_total", amounts.net_total)
    if has_due_row:
        sign = ctx.rng.choice([1, -1])
        if amounts.previous_balance:
            builder.add_row("previous_balance", "", amounts.previous_balance)
        elif amounts.withholding:
            builder.add_row("withholding", "paid", sign * amounts.withholding)
        elif amounts.paid or ctx.has_chance(0.5):
            builder.add_row("paid", "paid", sign * amounts.paid)
        builder.add_row("amount_due", "amount_due", amounts.amount_due)
    if is_receipt and ctx.has_chance(0.12):
        builder.add_row("savings", "", amounts.discount)
    if is_receipt and ctx.has_chance(0.92):
        note = ctx.rng.choice([0, 0, 1, 5, 10, 50, 100])
        tendered = (amounts.total // note + 1) * note if note else amounts.total
        builder.add_row("tendered", "paid", -tendered if ctx.has_chance(0.04) else tendered)
        if note or ctx.has_chance(0.5):
            builder.add_row("change", "", tendered - amounts.total)
    return builder.fields


def build_totals_list(ctx: InvoiceContext, width: float) -> Block:
    """Return the totals one below the other. The total is often emphasized."""
    fields = list_totals(ctx, ctx.sample_colon())
    if ctx.has_chance(0.1):
        return typeset_inline_rows(ctx, fields, width, ctx.sample_align("right", 0.7))
    style = sample_list_style(ctx)
    style = replace(
        style,
        fills_width=True,
        value_align="right" if ctx.has_chance(0.9) else "left",
        aligns_currency=ctx.has_chance(0.08),
        key_align=ctx.sample_align("right", 0.42),
        key_leader="",
        aligns_colons=False,
    )
    if ctx.has_chance(0.6):
        ctx = replace(ctx, key_style=ctx.value_style)
    bold = ctx.value_style.make_bold().scale(ctx.rng.choice([1, 1, 1, 1.15, 1.4]))
    total_ctx = replace(ctx, key_style=bold, value_style=bold) if ctx.has_chance(0.75) else ctx
    decoration, rows = ctx.rng.choice(["", "", "rule", "rule", "fill"]), []
    if ctx.document_type == "receipt":
        decoration, style = "", replace(style, frame_padding=0)
    value_width = max(field.measure_value(bold) for field in fields) + ctx.sample_ems(0.5, 4)
    key_width = max(width - value_width - style.column_gap, 0.4 * width)
    for field in fields:
        is_total = field.value_type == "total"
        row = typeset_aligned_row(
            total_ctx if is_total else ctx,
            field,
            key_width,
            width - key_width - style.column_gap,
            style,
        )
        if is_total and decoration == "rule":
            row = merge_blocks([create_rule(0, width, 0), row.translate(y=3)])
        rows.append(row.add_fill(width, 3) if is_total and decoration == "fill" else row)
    return stack_blocks(rows, style.row_gap)


def build_amount_callout(ctx: InvoiceContext, width: float, align: Align = "left") -> Block:
    """Return the total or the amount due in a large font."""
    role = "total" if ctx.has_chance(0.35) else "amount_due"
    value = ctx.amounts.total if role == "total" else ctx.amounts.amount_due
    text = mark_role(role, ctx.money.format_amount(value))
    field = ctx.build_named_field(role, "total", ctx.sample_colon(), text)
    ctx = replace(ctx, value_style=ctx.sample_style(1, 2, bold_rate=0.9))
    if ctx.has_chance(0.5):
        return typeset_stacked_field(ctx, field, width, align)
    return typeset_inline_rows(ctx, [field], width, align)
