"""Lists of keys and values: in two columns, inline or stacked."""

from dataclasses import dataclass, replace

from .blocks import Annotation, Block, Words, join_columns, merge_blocks, split_width, stack_blocks
from .context import Field, PageContext
from .labels import TOTAL_GROUPS
from .typesetting import ALIGN_OFFSETS, Align, typeset_leader, typeset_rows, typeset_text, wrap_text


@dataclass(slots=True)
class KeyValueStyle:
    """The format of a list with one column of keys and one of values. Lengths are in points.

    Attributes:
        fills_width: Whether the list takes the complete width.
        is_right_aligned: Whether the list ends at the right edge.
        key_padding: The width of the key column beyond its longest key.
        key_leader, value_leader: The leader patterns before and after a value.
        leader_gap: The distance of the key's leader from the text, in spaces.
        aligns_colons, aligns_currency: Whether colons or currency symbols form their own column.
        aligns_last_line: Whether a value is on the baseline of a wrapped key's last line.
        frame_padding: The padding inside each row's frame, or 0 for no frames.
    """

    fills_width: bool
    is_right_aligned: bool
    column_gap: float
    row_gap: float
    key_padding: float
    key_align: Align
    value_align: Align
    key_leader: str
    leader_gap: float
    value_leader: str
    aligns_colons: bool
    aligns_currency: bool
    aligns_last_line: bool
    frame_padding: float


def sample_list_style(
    ctx: PageContext, fill_width_rate: float = 0, align_right: bool = False
) -> KeyValueStyle:
    rng, fills_width = ctx.rng, ctx.rng.random() < fill_width_rate
    key_align = ctx.sample_align("right", 0.4 if align_right else 0.1)
    value_align = ctx.sample_align("right", 0.92 if fills_width else 0.5 if align_right else 0)
    padding = ctx.sample_ems(0.1, 0.35, probability=0.15)
    is_underlined = bool(ctx.drift) and value_align == "left" and not padding and rng.random() < 0.6
    has_leaders = key_align == "left" and rng.random() < (0.16 if fills_width else 0.06)
    return KeyValueStyle(
        fills_width=fills_width or is_underlined,
        is_right_aligned=align_right,
        column_gap=ctx.sample_ems(0.35, 2),
        row_gap=ctx.sample_row_gap(0, 0 if padding else rng.choice([0, 0.4, 1.2])),
        key_padding=ctx.sample_ems(0, rng.choice([0, 0, 2, 6, 16])),
        key_align=key_align,
        value_align=value_align,
        key_leader=rng.choice([".", ".", ".", " .", " .", "_"]) if has_leaders else "",
        leader_gap=rng.choice([0, 1]),
        value_leader=rng.choice("_--") if is_underlined else "",
        aligns_colons=key_align == "left" and rng.random() < 0.15,
        aligns_currency=value_align == "right" and rng.random() < 0.2,
        aligns_last_line=rng.random() < 0.4,
        frame_padding=padding,
    )


def typeset_aligned_fields(
    ctx: PageContext, fields: list[Field], width: float, style: KeyValueStyle
) -> Block:
    """Return the fields with their keys in one column and their values in another."""
    longest_key = max(ctx.key_style.measure_line(field.key) for field in fields) + 1
    longest_value = max(field.measure_value(ctx.value_style) for field in fields) or 0.3 * width
    available = width - style.column_gap
    if longest_key + longest_value > available and ctx.style.size > 8 and ctx.rng.random() < 0.7:
        # Most lists use a font size at which they do not wrap.
        factor = max(0.8, 0.98 * available / (longest_key + longest_value))
        ctx = ctx.scale(factor)
        longest_key = longest_key * factor
        longest_value = longest_value * factor
    max_key_width = max(available - longest_value, width * ctx.rng.uniform(0.38, 0.5))
    key_width = min(longest_key + style.key_padding, max_key_width)
    value_width = available - key_width
    if not style.fills_width:
        value_width = min(value_width, longest_value + ctx.sample_ems(0.1, 4))
    row_gap = style.row_gap
    if longest_key > key_width and not style.frame_padding:
        row_gap = max(row_gap, 0.35 * ctx.style.size)
    rows = [typeset_aligned_row(ctx, field, key_width, value_width, style) for field in fields]
    x = available - key_width - value_width if style.is_right_aligned else 0
    return stack_blocks(rows, row_gap).translate(x)


def typeset_aligned_row(
    ctx: PageContext, field: Field, key_width: float, value_width: float, style: KeyValueStyle
) -> Block:
    """Return one row of a list whose columns have the given widths."""
    key_style, space, x = ctx.key_style, ctx.key_style.space_width, key_width + style.column_gap
    colon_width = 0.0
    if style.aligns_colons and field.key[-1].endswith(":"):
        colon_width = key_style.measure_word(":")
        field = replace(field, key=" ".join(field.key)[:-1].split())
    key = field.typeset_key(key_style, key_width - colon_width, style.key_align)
    line = key.lines[-1 if style.aligns_last_line or style.key_leader or colon_width else 0]
    annotation, align = field.create_value_annotation(), style.value_align
    value = typeset_cell(ctx, field.rows, annotation, value_width, align, style.aligns_currency)
    blocks = [key]
    if colon_width:
        colon = typeset_text(key_style, [":"], key_width, "left", field.annotation)
        blocks.append(colon.translate(max(x - colon_width - space, line.right), line.y))
    elif style.key_leader:
        end = x + (value.lines[0].x if value.lines else 0 if style.value_leader else value_width)
        gap = space * style.leader_gap
        blocks.append(
            typeset_leader(key_style, style.key_leader, line.right + gap, end - gap, line)
        )
    blocks.append(ctx.position_value(value, line, x))
    if style.value_leader:
        start = x + value.text_right + 2 if style.value_leader == "_" else x
        blocks.append(typeset_leader(key_style, style.value_leader, start, x + value_width, line))
    row = merge_blocks(blocks)
    return row.add_frame(x + value_width, style.frame_padding) if style.frame_padding else row


def typeset_cell(
    ctx: PageContext,
    rows: list[Words],
    annotation: Annotation,
    width: float,
    align: Align,
    aligns_currency: bool,
) -> Block:
    """Return a value. `aligns_currency` moves an amount's currency symbol to the left edge."""
    style = ctx.value_style
    if aligns_currency and annotation.value_type in ("amount", *TOTAL_GROUPS) and len(rows) == 1:
        amount = " ".join(rows[0])
        split = next((index for index, character in enumerate(amount) if character.isdigit()), 0)
        symbol, number = amount[:split].split(), amount[split:].split()
        if symbol and style.measure_line(symbol + number) < width and amount[0] not in "-(":
            left = typeset_text(style, symbol, width, "left", annotation)
            return merge_blocks([left, typeset_text(style, number, width, "right", annotation)])
    return typeset_rows(style, rows, width, align, annotation)


def typeset_inline_field(ctx: PageContext, field: Field, width: float, gap: float) -> Block:
    """Return a key that is followed by its value at a distance of `gap`."""
    style, value_width = ctx.value_style, field.measure_value(ctx.value_style)
    key_width = max(width - min(value_width, 0.42 * width) - gap, 0.4 * width)
    key = field.typeset_key(ctx.key_style, key_width)
    line = key.lines[-1]
    # A value that was entered after printing is to the right of all lines of its key.
    x = (key.text_right if ctx.drift else line.right) + gap
    if field.key[-1] == "#" and gap < ctx.key_style.size / 3 and ctx.rng.random() < 0.5:
        x = line.right
    if len(field.rows) == 1 and x + value_width > width and not ctx.drift:
        if x + style.measure_word(field.rows[0][0]) > width:
            return stack_blocks([key, field.typeset_value(style, width)])
        annotation = field.create_value_annotation()
        value = wrap_text(style, field.rows[0], width, "left", annotation, indent=x)[0]
        return merge_blocks([key, value.align_baseline(line)])
    value = field.typeset_value(style, max(width - x, 0.3 * width))
    return merge_blocks([key, ctx.position_value(value, line, x)])


def build_key_value_list(
    ctx: PageContext, width: float, align_right: bool = False, field_count: int = 0
) -> Block:
    """Return keys with their values beside them. By default, `field_count` is random."""
    rng = ctx.rng
    field_count = field_count or rng.choice([1, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 8])
    if rng.random() < 0.7:
        colon = ctx.sample_colon()
        style = sample_list_style(ctx, 0.25 if width < 34 * ctx.style.size else 0.12, align_right)
        fields = [ctx.sample_field(colon) for _ in range(field_count)]
        return typeset_aligned_fields(ctx, fields, width, style)
    colon = rng.choice([" -", " =", ":-", " –"]) if rng.random() < 0.03 else ctx.sample_colon(3)
    gap = ctx.key_style.space_width * rng.choice([1, 1, 1, 1, 2, 3])
    # Real lists omit some colons, especially after "No." and "#".
    fields = [ctx.sample_field(colon if rng.random() < 0.92 else "") for _ in range(field_count)]
    rows = [typeset_inline_field(ctx, field, width, gap) for field in fields]
    if align_right and rng.random() < 0.7:
        rows = [row.align_right(width) for row in rows]
    block = stack_blocks(rows, ctx.sample_row_gap(0, rng.choice([0, 0.6])))
    return block.align_right(width) if align_right else block


def build_key_value_columns(ctx: PageContext, width: float) -> Block:
    """Return two or three lists side by side."""
    rng, gap = ctx.rng, ctx.sample_ems(1.5, 4)
    list_count = 3 if width > 56 * ctx.style.size and rng.random() < 0.25 else 2
    widths = split_width(width, [rng.uniform(1, 1.35) for _ in range(list_count)], gap)
    field_count = rng.randint(2, 6)
    if rng.random() < 0.25:
        lists = [build_key_value_list(ctx, list_width, False, field_count) for list_width in widths]
        return join_columns(lists, widths, gap)
    colon, style, lists = ctx.sample_colon(), sample_list_style(ctx), []
    for list_width in widths:
        length = field_count - 1 if rng.random() < 0.3 else field_count
        fields = [ctx.sample_field(colon) for _ in range(length)]
        lists.append(typeset_aligned_fields(ctx, fields, list_width, style))
    return join_columns(lists, widths, gap)


def build_stacked_fields(
    ctx: PageContext, width: float, align_right: bool = False, field_count: int = 0
) -> Block:
    """Return a list of keys, each above its value."""
    colon, gap = ctx.sample_colon(0.5), ctx.sample_ems(0, 0.6)
    align = ctx.sample_align("right", 0.6 if align_right else 0)
    indent = ctx.sample_ems(0.5, 3, probability=0.1 if align == "left" else 0)
    blocks = []
    for _ in range(field_count or ctx.rng.randint(1, 4)):
        field = ctx.sample_field(colon)
        value = field.typeset_value(ctx.value_style, width - indent, align).translate(indent)
        blocks.append(stack_blocks([field.typeset_key(ctx.key_style, width, align), value], gap))
    return stack_blocks(blocks, gap + ctx.sample_ems(0.4, 1.3))


def build_inline_fields(
    ctx: PageContext, width: float, groups: list[str], align: Align = "left"
) -> Block:
    """Return one field of each group, flowing along lines. "sender" is an unlabelled address."""
    ctx, rng, style = replace(ctx, fill_rate=1, drift=0), ctx.rng, ctx.style
    colon, items = ctx.sample_colon(2), []
    for group in groups:
        if group == "sender":
            items += [typeset_text(style, row, width) for row in ctx.sampler.sample_address()[:3]]
        else:
            field = ctx.sample_field(colon, group)
            items.append(typeset_inline_field(ctx, field, width, style.space_width))
    symbol = rng.choice(["", "", "|", "|", "•", "·", "-", "–", ",", "/"])
    gap = style.space_width * rng.choice([1, 1, 2]) if symbol else ctx.sample_ems(0.5, 2.5)
    separator = typeset_text(style, symbol.split(), width).translate(0 if symbol == "," else gap)
    step = separator.text_right + gap
    rows: list[list[Block]] = []
    x = width
    for item in items:
        if x + step + item.text_right > width or len(item.lines) > 2:
            rows.append([item])
        else:
            rows[-1] += [separator.align_baseline(item.lines[0], x), item.translate(x + step)]
        x = rows[-1][-1].text_right
    offset = ALIGN_OFFSETS[align]
    blocks = (row.translate(offset * (width - row.text_right)) for row in map(merge_blocks, rows))
    return stack_blocks(blocks, ctx.sample_row_gap(0, 0.2))


def build_amount_callout(ctx: PageContext, width: float) -> Block:
    """Return one amount in a large font, with its key above it or before it."""
    field = replace(ctx, fill_rate=1).sample_field(ctx.sample_colon(0.5), "total")
    large = ctx.value_style.scale(ctx.rng.uniform(1.3, 2.4), max_leading=1.35)
    if ctx.rng.random() < 0.4:
        ctx = replace(ctx, key_style=large, value_style=large)
        return typeset_inline_field(ctx, field, width, ctx.sample_ems(0.5, 3))
    align: Align = ctx.rng.choice(["left", "right", "center"])
    key = field.typeset_key(ctx.key_style, width, align)
    value = field.typeset_value(large.make_bold(), width, align)
    return stack_blocks([key, value], ctx.sample_ems(0, 0.6))


def build_remarks(ctx: PageContext, width: float) -> Block:
    """Return a key whose value is a paragraph: inline, in a second column or below the key."""
    rng, sampler = ctx.rng, ctx.sampler
    group = ctx.topic if "remark" in sampler.lexicon[ctx.topic] else "memo"
    key, value_type = sampler.sample_key(group, ("remark",))
    sources = [("prose", "body"), ("prose", "body"), ("value", "remark")]
    rows = [sampler.sample_sentences(sources, 3)] if rng.random() < ctx.fill_rate else []
    field = ctx.create_field(key + sampler.colon if rng.random() < 0.88 else key, rows, value_type)
    match rng.choice(["inline", "aligned", "stacked"]):
        case "inline":
            gap = ctx.sample_ems(0.3, 1.2)
            return typeset_inline_field(replace(ctx, drift=0), field, width, gap)
        case "aligned":
            return typeset_aligned_fields(ctx, [field], width, sample_list_style(ctx))
    indent = ctx.sample_ems(0, 4, probability=0.3)
    value = field.typeset_value(ctx.value_style, width - indent).translate(indent)
    return stack_blocks([field.typeset_key(ctx.key_style, width), value], ctx.sample_ems(0, 1))


def build_distribution_list(ctx: PageContext, width: float) -> Block:
    """Return a list of names below or beside one key."""
    names = [ctx.sampler.sample_value("name") for _ in range(ctx.rng.randint(2, 6))]
    key_text = ctx.sampler.sample_key("memo", ("name",))[0] + ctx.sample_colon(5)
    field = ctx.create_field(key_text, names, "name")
    key = field.typeset_key(ctx.key_style, width / 3)
    value = field.typeset_value(ctx.value_style, width / 2)
    if ctx.rng.random() < 0.5:
        return stack_blocks([key, value], ctx.sample_ems(0, 0.6))
    x = key.text_right + ctx.sample_ems(0.6, 3)
    return merge_blocks([key, ctx.position_value(value, key.lines[0], x)])
