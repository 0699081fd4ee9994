"""The seller, the buyer and other parties with their keys, identifiers and bank details."""

from dataclasses import replace
from functools import partial

from ..blocks import Block, create_rule, merge_blocks, stack_blocks
from ..context import Field
from ..key_values import sample_list_style, typeset_aligned_fields
from ..typesetting import Align, typeset_rows
from .context import InvoiceContext
from .fields import build_titled_part, typeset_field_list, typeset_flow, typeset_inline_rows
from .markup import mark_role, remove_marks, typeset_markup


def create_plain_context(ctx: InvoiceContext, factor: float = 1) -> InvoiceContext:
    """Return a context whose keys and values have the running text's font, scaled by `factor`."""
    style = ctx.style.scale(max(factor, min(1, 6 / ctx.style.size)))
    return replace(ctx, style=style, key_style=style, value_style=style, parents=())


def list_tax_fields(ctx: InvoiceContext, party: str, colon: str) -> list[Field]:
    """Return the tax id of `party`, sometimes beside a national tax number that has no role."""
    if party == "other_party":
        return []
    if ctx.has_chance(0.06) and f"{party}_tax_id" not in ctx.printed:
        ctx.values[f"{party}_tax_id"] = mark_role(f"{party}_tax_id", ctx.sample_text("taxid"))
        return [
            ctx.build_named_field("tax_number", "taxid", colon, ctx.use_value(f"{party}_tax_id"))
        ]
    fields = [ctx.build_named_field("vat_id", "taxid", colon, ctx.use_value(f"{party}_tax_id"))]
    if ctx.has_chance(0.2):
        tax_number = ctx.build_named_field("tax_number", "code", colon, ctx.sample_text("taxid"))
        fields.insert(ctx.rng.randint(0, 1), tax_number)
    return fields


def list_bank_fields(ctx: InvoiceContext, colon: str) -> list[Field]:
    fields = [ctx.sample_plain_field("bank", ("bank",), colon)] if ctx.has_chance(0.6) else []
    if ctx.has_chance(0.28):
        name = ctx.sample_optional(ctx.values["seller_contact"], 0.3) or ctx.values["seller_name"]
        holder = ctx.build_named_field("holder", "company", colon, name)
        fields.insert(ctx.rng.randint(0, len(fields)), holder)
    has_iban = ctx.has_chance(0.5 if ctx.sampler.locale.name.startswith("en") else 0.93)
    if not has_iban or ctx.has_chance(0.12):
        fields += [
            ctx.sample_plain_field("bank", (name,), colon) for name in ("account", "routing")
        ]
    if has_iban:
        fields.append(ctx.build_named_field("iban", "iban", colon))
    if ctx.has_chance(0.65):
        bic = ctx.sample_plain_field("bank", ("bic",), colon)
        fields.insert(-1 if ctx.has_chance(0.2) else len(fields), bic)
    return fields


def list_contact_fields(ctx: InvoiceContext, colon: str, max_count: int) -> list[Field]:
    value_types = ctx.rng.sample(["phone", "email", "phone", "web"], ctx.rng.randint(1, max_count))
    return [ctx.sample_plain_field("contact", (name,), colon) for name in value_types]


def get_name_and_address(ctx: InvoiceContext, party: str) -> tuple[str, str]:
    """Return the marked texts. Those of "other_party" have no roles, and may be the buyer's."""
    if party != "other_party":
        return ctx.use_value(f"{party}_name"), ctx.use_value(f"{party}_address")
    name, address = (remove_marks(ctx.values[f"buyer_{part}"]) for part in ("name", "address"))
    if ctx.has_chance(0.6):
        address = "\n".join(map(" ".join, ctx.sampler.sample_address(include_name=False)))
    if ctx.has_chance(0.5):
        name = ctx.sample_text(ctx.rng.choice(["name", "company"]))
    return name, address


def sample_address_rows(ctx: InvoiceContext, party: str) -> str:
    """Return the marked name and address, sometimes with a contact person."""
    name, address = get_name_and_address(ctx, party)
    rows = [name, address] if ctx.has_chance(0.92) else [name]
    contact = ctx.values.get(f"{party}_contact")
    if contact and ctx.has_chance(0.35 if party == "buyer" else 0.1):
        prefix = ctx.sample_optional(f"{ctx.sample_phrase('person')} ", 0.25)
        rows.insert(1 if prefix or ctx.has_chance(0.85) else 0, prefix + contact)
    return "\n".join(rows)


def build_party_details(ctx: InvoiceContext, width: float, party: str, align: Align) -> Block:
    """Return the contact details and identifiers that follow an address."""
    ctx, colon = create_plain_context(ctx), ctx.sample_colon(3)
    is_seller = party == "seller"
    texts: list[str] = []
    fields: list[Field] = []
    if ctx.has_chance(0.3 if is_seller else 0.2):
        texts = ctx.rng.sample(
            ["email", "phone", "email" if not is_seller else "web"], ctx.rng.randint(1, 2)
        )
    elif ctx.has_chance(0.45 if is_seller else 0.13):
        fields = list_contact_fields(ctx, colon, 3 if is_seller else 2)
    if ctx.has_chance(0.42 if is_seller else 0.3):
        index = ctx.rng.choice([0, len(fields)])
        fields[index:index] = list_tax_fields(ctx, party, colon)
    elif party != "other_party" and ctx.has_chance(0.03):
        return typeset_markup(ctx.style, ctx.use_value(f"{party}_tax_id"), width, align)
    if ctx.has_chance(0.1):
        fields.append(ctx.build_named_field("party_code", "code", colon, ctx.sample_text("regid")))
    if is_seller and ctx.has_chance(0.06):
        fields += list_bank_fields(ctx, colon)
    rows = typeset_rows(ctx.style, map(ctx.sampler.sample_value, texts), width, align)
    if fields and align == "left" and ctx.has_chance(0.2):
        return stack_blocks(
            [rows, typeset_aligned_fields(ctx, fields, width, sample_list_style(ctx))]
        )
    if align == "center" and width > 300:
        blocks = [typeset_inline_rows(ctx, [field], width) for field in fields]
        return stack_blocks([rows, typeset_flow(ctx, blocks, width, align)])
    return stack_blocks([rows, typeset_inline_rows(ctx, fields, width, align)])


def build_party_list(ctx: InvoiceContext, width: float, party: str) -> Block:
    """Return a party whose name, address and identifiers each have a key."""
    colon, (name, address) = ctx.sample_colon(3), get_name_and_address(ctx, party)
    fields = [ctx.build_named_field("name", "company", colon, name)]
    if ctx.has_chance(0.15):
        contact = ctx.sample_text("name")
        fields.append(ctx.build_named_field("person", "name", colon, contact))
    if ctx.has_chance(0.7):
        fields.append(ctx.build_named_field("address", "address", colon, address))
    else:
        role = "" if party == "other_party" else f"{party}_address"
        for part in ["street", "postcode", "city", "country"][: ctx.rng.randint(3, 4)]:
            text = mark_role(role, ctx.sample_text(part))
            fields.append(ctx.build_named_field(part, "address", colon, text))
    if ctx.has_chance(0.45):
        key_name = "plain_number" if ctx.has_chance(0.3) else "party_code"
        code = ctx.build_named_field(key_name, "code", colon, ctx.sample_text("code"))
        fields.insert(ctx.rng.choice([0, len(fields)]), code)
    if ctx.has_chance(0.15):
        fields.append(ctx.build_named_field("person", "name", colon, ctx.sample_text("name")))
    if ctx.has_chance(0.4):
        fields += list_contact_fields(ctx, colon, 2)
    if ctx.has_chance(0.7):
        index = ctx.rng.choice([0, 1, len(fields), len(fields), len(fields)])
        fields[index:index] = list_tax_fields(ctx, party, colon)
    return typeset_field_list(ctx, fields, width)


def build_party(ctx: InvoiceContext, width: float, party: str, align: Align = "left") -> Block:
    """Return a party below or beside its key. `party` is "seller", "buyer" or "other_party"."""
    key, layout = ctx.sample_key(party), ctx.party_layout
    if layout == "list":
        return build_titled_part(ctx, width, key, partial(build_party_list, party=party))
    field = ctx.build_field(key, sample_address_rows(ctx, party), "address", ctx.party_colon)
    x = min(ctx.key_style.measure_line(field.key) + ctx.sample_ems(0.4, 3), 0.4 * width)
    x, align = (x, "left") if layout == "beside" else (0, align)
    annotation, style = field.create_value_annotation(), ctx.value_style
    name_style = style.make_bold().scale(1.1) if layout == "bold" else style
    code = Block()
    if not x and ctx.has_chance(0.06):
        code_field = ctx.build_named_field("party_code", "code", ":", ctx.sample_text("code"))
        code = typeset_inline_rows(create_plain_context(ctx), [code_field], width, align)
    rows = [
        code,
        typeset_rows(name_style, field.rows[:1], width - x, align, annotation),
        typeset_rows(style, field.rows[1:], width - x, align, annotation),
        build_party_details(ctx, width - x, party, align).translate(y=ctx.sample_ems(0, 1, 0.3)),
    ]
    if x:
        return merge_blocks([field.typeset_key(ctx.key_style, x), stack_blocks(rows).translate(x)])
    heading = field.typeset_key(ctx.party_style, width, align)
    if layout == "ruled":
        heading = merge_blocks([heading, create_rule(0, width, heading.height)])
    elif layout == "filled":
        heading = heading.add_fill(width, 2)
    return stack_blocks([heading, stack_blocks(rows)], 0.3 * style.size)
