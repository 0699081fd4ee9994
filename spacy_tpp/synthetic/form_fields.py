"""The fields of printed forms: boxes, blank lines, questions and signatures."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from .blocks import (
    Block,
    Line,
    Words,
    create_rule,
    join_columns,
    merge_blocks,
    split_width,
    stack_blocks,
)
from .context import Field, PageContext, append_colon
from .key_values import typeset_inline_field
from .locales import NUMERIC_TYPES
from .typesetting import typeset_leader, typeset_text

_KEY_NUMBER_PATTERNS = [
    "{0}.",
    "{0}.",
    "{0}",
    "{0}",
    "{0})",
    "{1}.",
    "{1})",
    "({1})",
    "{2}{1}",
    "{2}.{0}.",
    "{2}.{0}",
    "{0} -",
    "{0:02}",
]


def _sample_hint(ctx: PageContext, field: Field) -> Words:
    is_specific = field.value_type in ctx.sampler.lexicon["hint"] and ctx.rng.random() < 0.7
    return ctx.sampler.sample_phrase("hint", field.value_type if is_specific else "any").split()


def iterate_fields(
    ctx: PageContext, colon: str, numbering_rate: float, group: str = ""
) -> Iterator[Field]:
    """Yield fields without end. A key may include a number before it and a hint after it."""
    rng = ctx.rng
    hint_rate = rng.choice([0, 0, 0.25]) if ctx.drift else 0
    pattern = rng.choice(_KEY_NUMBER_PATTERNS) if rng.random() < numbering_rate else ""
    first_number = rng.choice([1, 1, rng.randint(2, 18)])
    for index in count():
        field = ctx.sample_field("", group)
        number = pattern.format(first_number + index, chr(ord("a") + index % 26), first_number)
        hint = _sample_hint(ctx, field) if rng.random() < hint_rate else []
        field.key = append_colon(" ".join([number, *field.key, *hint]), colon).split()
        yield field


def _sample_row_widths(
    ctx: PageContext, width: float, row_count: int, min_cell_ems: float, gap: float
) -> Iterator[list[float]]:
    """Yield the cell widths of each row of a regular or an irregular grid."""
    rng, em = ctx.rng, ctx.style.size * (1.25 if ctx.style.is_monospaced else 1)
    max_count = max(1, int(width / em / min_cell_ems))
    is_regular, weights = rng.random() < 0.4, [1.0] * rng.randint(min(2, max_count), max_count)
    for _ in range(row_count):
        if not is_regular:
            cell_count = max(rng.randint(1, max_count), rng.randint(1, max_count))
            weights = [rng.uniform(1, 1.8) for _ in range(cell_count)]
        yield split_width(width, weights, gap)


def build_boxed_fields(ctx: PageContext, width: float, row_count: int = 0) -> Block:
    """Return rows of cells, each with a key above its value."""
    rng, gap = ctx.rng, ctx.sample_ems(0.6, 2)
    value_gap = ctx.sample_ems(0, 0.9 if ctx.drift else 0.5)
    fields = iterate_fields(ctx, ctx.sample_colon(0.3), 0.25 if ctx.drift else 0.02)
    key_style = ctx.key_style.scale(min(1, rng.uniform(0.75, 1.2)) if ctx.key_style.size > 8 else 1)
    align, indent = ctx.sample_align("center", 0.18), ctx.sample_ems(0, 1.5, probability=0.4)
    has_frames, rows = rng.random() < 0.6, []
    text_align = align
    number_align = "right" if has_frames and rng.random() < 0.4 else align
    is_corner_key, corner_overlap = (
        has_frames and align == "left" and rng.random() < 0.2,
        rng.random(),
    )
    if align == "center" and ctx.drift and has_frames and rng.random() < 0.6:
        number_align = text_align = "left"
    row_count = row_count or rng.randint(1, 6 if ctx.drift else 4)
    for widths in _sample_row_widths(ctx, width, row_count, rng.uniform(8, 14), gap):
        row = list(zip(widths, fields, strict=False))
        keys = [field.typeset_key(key_style, cell_width, align) for cell_width, field in row]
        key_height, cells = max(key.height for key in keys) if has_frames else 0, []
        for key, (cell_width, field) in zip(keys, row, strict=True):
            x = indent + ctx.drift * ctx.sample_ems(0, 4)
            y = max(key_height, key.height) + value_gap + ctx.drift * ctx.sample_ems(0, 1)
            value_align = number_align if field.value_type in NUMERIC_TYPES else text_align
            value = field.typeset_value(ctx.value_style, cell_width - x, value_align)
            if is_corner_key and key.text_right + x + value.text_right + gap < cell_width:
                x, y = x + key.text_right + gap / 2, y * corner_overlap
            value = value.pad_to(ctx.value_style.line_height).translate(x, y)
            cells.append(merge_blocks([key, value]))
        if has_frames:
            height = max(cell.height for cell in cells)
            cells = [
                cell.pad_to(height).add_frame(cell_width + gap - 4, 2)
                for cell, cell_width in zip(cells, widths, strict=True)
            ]
        rows.append(join_columns(cells, widths, gap))
    return stack_blocks(rows, 0 if has_frames else value_gap + ctx.sample_ems(0.4, 1.3))


def build_underlined_fields(ctx: PageContext, width: float, row_count: int = 0) -> Block:
    """Return rows of keys, each followed by a line to write the value on."""
    rng, style, space = ctx.rng, ctx.key_style, ctx.key_style.space_width
    gap, max_value_gap = ctx.sample_ems(0.4, 2), rng.choice([0.5, 1.5, 4])
    fields = iterate_fields(ctx, ctx.sample_colon(2), 0.15)
    pattern, rows = rng.choice(["_", "_", ".", ".", "-", "-", ""]), []
    prefix_pattern, margin = pattern if rng.random() < 0.5 else "", rng.choice([0, 1, space])
    row_count = row_count or rng.randint(2, 5)
    for widths in _sample_row_widths(ctx, width, row_count, rng.uniform(17, 25), gap):
        cells = []
        for cell_width, field in zip(widths, fields, strict=False):
            value_gap = space + min(ctx.sample_ems(0, max_value_gap), cell_width / 8)
            block = typeset_inline_field(ctx, field, cell_width, value_gap)
            key_lines = [line for line in block.lines if line.annotation is field.annotation]
            value, line = Block(block.lines[len(key_lines) :]), key_lines[-1]
            start, prefix = line.right + space, Block()
            if value.lines and pattern != "-":
                prefix = typeset_leader(
                    style, prefix_pattern, start, value.lines[0].x - margin, line
                )
                start = max(start, value.text_right + margin)
            # OCR often finds only the beginning of a dotted line.
            end = (
                min(cell_width, start + ctx.sample_ems(0.8, 3))
                if pattern == "." and rng.random() < 0.4
                else cell_width
            )
            suffix = typeset_leader(style, pattern, start, end, line)
            cells.append(merge_blocks([Block(key_lines, block.height), prefix, value, suffix]))
        rows.append(join_columns(cells, widths, gap))
    return stack_blocks(rows, ctx.sample_row_gap(0.3, 1.6))


def build_captioned_fields(
    ctx: PageContext, width: float, row_count: int = 0, min_cell_ems: float = 13
) -> Block:
    """Return rows of lines to write on, each with its key below it."""
    rng, gap, key_gap = ctx.rng, ctx.sample_ems(1, 5), ctx.sample_ems(0.15, 0.9)
    style = ctx.key_style.scale(rng.uniform(0.75, 1), max_leading=1.35)
    align, rows = ctx.sample_align("center", 0.35), []
    has_underscores, has_parentheses = rng.random() < 0.45, rng.random() < 0.15
    for widths in _sample_row_widths(ctx, width, row_count or rng.randint(1, 3), min_cell_ems, gap):
        fields, values, cells = [ctx.sample_field("") for _ in widths], [], []
        for field, cell_width in zip(fields, widths, strict=True):
            x = ctx.sample_ems(0, 4) if align == "left" else 0
            values.append(field.typeset_value(ctx.value_style, cell_width - x, align).translate(x))
        y = max(ctx.value_style.line_height, *(value.height for value in values))
        for field, value, cell_width in zip(fields, values, widths, strict=True):
            if has_parentheses:
                field.key = f"({' '.join(field.key)})".split()
            rule = create_rule(0, cell_width, y)
            if has_underscores and not value.lines:
                baseline = Line([], 0, y - style.size, 0, 0, style)
                rule = typeset_leader(style, "_", 0, cell_width, baseline)
            key = field.typeset_key(style, cell_width, align).translate(y=y + key_gap)
            cells.append(merge_blocks([key, value.translate(y=y - value.height), rule]))
        rows.append(join_columns(cells, widths, gap))
    return stack_blocks(rows, ctx.sample_ems(1, 2))


def build_signatures(ctx: PageContext, width: float) -> Block:
    ctx = replace(ctx, topic="signature", fill_rate=ctx.fill_rate * ctx.rng.choice([0.6, 1]))
    row_count = ctx.rng.choice([1, 1, 2])
    if ctx.rng.random() < 0.65:
        return build_captioned_fields(ctx, width, row_count, min_cell_ems=17)
    return build_underlined_fields(ctx, width, row_count)


def build_split_dates(ctx: PageContext, width: float) -> Block:
    """Return dates with separate cells for day, month and year. Their captions have no label."""
    rng, sampler, caption_style = ctx.rng, ctx.sampler, ctx.sample_style(0.7, 0.95)
    order, step = rng.choice([(0, 1, 2), (1, 0, 2), (2, 1, 0)]), ctx.sample_ems(3, 5)
    names = sampler.lexicon["term"]["date_part"]
    cells = [typeset_text(caption_style, [names[index]], step - 2) for index in order]
    captions = join_columns(cells, [step] * 3)
    style, has_captions_above = ctx.value_style, rng.random() < 0.6
    colon, rows = ctx.sample_colon(), []
    for _ in range(rng.randint(1, 3)):
        key_text = sampler.sample_key("person", ("date", "birth_date"))[0] + colon
        field, value = ctx.create_field(key_text, [], "date"), Block(height=style.line_height)
        if rng.random() < ctx.fill_rate:
            year, annotation = sampler.formatter.sample_year(), field.create_value_annotation()
            date = [f"{rng.randint(1, 28):02}", f"{rng.randint(1, 12):02}", year]
            cells = [typeset_text(style, [date[i]], step - 2, "left", annotation) for i in order]
            value = join_columns(cells, [step] * 3)
        key = field.typeset_key(ctx.key_style, max(width - 3.3 * step, 0.3 * width))
        x = min(key.text_right + ctx.sample_ems(1, 6), max(width - 3 * step, key.text_right + 2))
        entry = [captions, value] if has_captions_above else [value, captions]
        key = key.translate(y=captions.height if has_captions_above else 0)
        rows.append(merge_blocks([key, stack_blocks(entry, ctx.sample_ems(0, 0.3)).translate(x)]))
    return stack_blocks(rows, ctx.sample_row_gap(0.5, 1.5))


def build_questions(ctx: PageContext, width: float) -> Block:
    """Return long questions with their answers in a right column, below them or inline."""
    rng, style = ctx.rng, ctx.key_style
    layout = rng.choose_weighted({"column": 33, "below": 33, "inline": 34})
    group = f"{ctx.topic}_row"
    if layout != "column" or group not in ctx.sampler.lexicon or rng.random() < 0.5:
        group = "question"
    fields = iterate_fields(ctx, ctx.sample_colon(), 0.5, group)
    leader_pattern = rng.choice(["", "", "", ".", " .", "_"])
    value_width = width * rng.uniform(0.16, 0.4)
    key_width = width if layout == "below" else width - value_width - 3.5 * style.size
    hint_style, indent, rows = ctx.sample_style(0.72, 0.85), ctx.sample_ems(0, 3), []
    value_gap = ctx.sample_ems(0.1, 1.2)
    hint_rate, repeats_number = 0.5 if rng.random() < 0.3 else 0, rng.random() < 0.3
    for _ in range(rng.randint(2, 5)):
        field = next(fields)
        if layout == "inline":
            key, gap = field.typeset_key(style, width), ctx.sample_ems(0.3, 2)
            x = key.lines[-1].right + gap
            if x + field.measure_value(ctx.value_style) < width:
                value = field.typeset_value(ctx.value_style, width - x)
                value = replace(ctx, drift=ctx.drift * (len(key.lines) == 1)).position_value(
                    value, key.lines[-1], x
                )
                rows.append(merge_blocks([key, value]))
            else:
                rows.append(stack_blocks([key, field.typeset_value(ctx.value_style, width)]))
            continue
        key = field.typeset_key(style, key_width)
        line = key.lines[-1]
        if rng.random() < hint_rate:
            key = stack_blocks([key, typeset_text(hint_style, _sample_hint(ctx, field), key_width)])
        if layout == "below":
            value = field.typeset_value(ctx.value_style, width - indent).translate(indent)
            rows.append(stack_blocks([key, value.pad_to(style.line_height)], value_gap))
            continue
        start = line.right + style.space_width
        blocks = [key, typeset_leader(style, leader_pattern, start, key_width, line)]
        if repeats_number and field.key[0].isdigit():
            number = typeset_text(style, field.key[:1], width)
            blocks.append(number.align_baseline(line, key_width + style.size / 2))
        is_numeric = field.value_type in NUMERIC_TYPES
        value = field.typeset_value(ctx.value_style, value_width, "right" if is_numeric else "left")
        rows.append(merge_blocks([*blocks, ctx.position_value(value, line, width - value_width)]))
    return stack_blocks(rows, ctx.sample_row_gap(0.1, 1.1) + value_gap * (layout == "below"))
