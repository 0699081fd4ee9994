"""Fields whose values were entered: within lines of text, in input boxes, or as corrections."""

from dataclasses import replace

from ..geometry.boxes import Box
from .blocks import Block, join_columns, merge_blocks, stack_blocks
from .context import Field, PageContext
from .fonts import TextStyle
from .form_fields import iterate_fields
from .form_keys import FormSampler
from .key_values import typeset_inline_field
from .typesetting import typeset_leader, typeset_rows, typeset_text


def _sample_sentence_fields(ctx: PageContext, sampler: FormSampler) -> list[Field]:
    fields, colon = [], ctx.sample_colon(0.15)
    for part in sampler.sample_form_phrase("sentence").split(";"):
        key, value_type = part.split(">")
        rows = [sampler.sample_value(value_type)] if ctx.rng.random() < ctx.fill_rate else []
        fields.append(ctx.create_field(key + colon * key[-1].isalpha(), rows, value_type))
    return fields


def build_running_fields(ctx: PageContext, width: float) -> Block:
    """Return fields that follow each other closely on a line, or that form a sentence."""
    rng, style = ctx.rng, ctx.key_style
    if isinstance(ctx.sampler, FormSampler) and rng.random() < 0.45:
        fields = _sample_sentence_fields(ctx, ctx.sampler)
    else:
        stream = iterate_fields(ctx, ctx.sample_colon(4), 0.08)
        fields = [next(stream) for _ in range(rng.randint(3, 10))]
    pattern, max_gap = rng.choice(["", "", "-", "-", "_", "."]), rng.choice([1, 2.5, 6])
    rows: list[list[Block]] = []
    x = width
    for field in fields:
        item = typeset_inline_field(ctx, field, width, ctx.sample_ems(0.25, 1))
        end = item.text_right + ctx.sample_ems(0.4, max_gap) + (0 if field.rows else 5 * style.size)
        if x + item.text_right > width or item.height > 1.9 * style.line_height:
            rows.append([])
            x = 0
        line = [line for line in item.lines if line.annotation is field.annotation][-1]
        start = line.right if pattern == "-" else item.text_right + 1
        leader = typeset_leader(style, pattern, start, min(end, width - x) - 2, line)
        rows[-1].append(merge_blocks([item, leader]).translate(x))
        x += end
    return stack_blocks(map(merge_blocks, rows), ctx.sample_row_gap(0.1, 1))


def _typeset_comb(ctx: PageContext, field: Field, width: float, height: float) -> Block | None:
    """Return the value with one box for each character, or None if it is too long."""
    characters, style = "".join(map("".join, field.rows)), ctx.value_style
    step, annotation = style.size * ctx.rng.uniform(1.1, 2), field.create_value_annotation()
    if not 0 < len(characters) * step < width or len(characters) > 14:
        return None
    length = len(characters)
    box_count = min(length + ctx.rng.choice([0, 0, 3]), int(width / step))
    rules: list[Box] = [(0, 0, box_count * step, height)]
    if ctx.rng.random() < 0.6:
        # A reader that recognizes the comb reports one wide word and no dividers.
        stretch = (length - 0.5) * step / style.size / style.measure_ems(characters)
        style = TextStyle(style.font_name, style.size, style.leading, stretch)
        text = typeset_text(style, [characters], length * step, "center", annotation)
    else:
        cells = [typeset_text(style, [glyph], step, "center", annotation) for glyph in characters]
        text = join_columns(cells, [step] * length)
        rules += [(index * step, 0, index * step, height) for index in range(1, box_count)]
    return Block(text.translate(y=(height - style.size) / 2).lines, height, rules)


def build_input_boxes(ctx: PageContext, width: float) -> Block:
    """Return keys beside or above outlined or shaded boxes, some with one box per character."""
    rng, padding, rows = ctx.rng, ctx.sample_ems(0.15, 0.6), []
    fields, comb_rate = iterate_fields(ctx, ctx.sample_colon(), 0.1), rng.choice([0, 0, 0.4, 1])
    is_above, key_width = rng.random() < 0.2, width * rng.uniform(0.2, 0.45)
    has_frames, has_fills = rng.choice([(True, False), (True, False), (True, True), (False, True)])
    is_ruled = not is_above and rng.random() < 0.35
    x, vertical_align = 0 if is_above else key_width + 2 * padding, rng.choice([0, 0.5, 0.5])
    box_width = (width - x) * (1 if is_ruled else rng.uniform(0.6, 1))
    for _ in range(rng.randint(2, 7)):
        field, box = next(fields), None
        key = field.typeset_key(ctx.key_style, width if is_above else key_width)
        is_code = any(word.isdigit() for row in field.rows for word in row) and len(field.rows) == 1
        if is_code and not is_ruled and rng.random() < comb_rate:
            box = _typeset_comb(ctx, field, box_width, ctx.value_style.size + 2 * padding)
        if box is None:
            indent = ctx.drift * ctx.sample_ems(0, 5)
            box = field.typeset_value(ctx.value_style, box_width - indent).translate(indent)
            box = box.pad_to(ctx.value_style.line_height)
            if not is_ruled:
                frame, fill = box.add_frame(box_width, padding), box.add_fill(box_width, padding)
                box = replace(frame if has_frames else fill, fills=fill.fills if has_fills else ())
        if is_above:
            rows.append(stack_blocks([key, box]))
            continue
        row = join_columns([key, box], [x, box_width], 0, vertical_align)
        if is_ruled:
            row = row.add_frame(width, padding)
            divider = (x - padding, 0, x - padding, row.height)
            fills = [(-padding, 0, x - padding, row.height)] if has_fills else []
            row = Block(row.lines, row.height, [*row.rules, divider], fills)
        rows.append(row)
    return stack_blocks(rows, 0 if is_ruled else ctx.sample_ems(0.3, 1.4))


def build_amended_fields(ctx: PageContext, width: float) -> Block:
    """Return a key-value list in which some values are beside or below a struck-through one."""
    rng, style, colon, rows = ctx.rng, ctx.value_style, ctx.sample_colon(2), []
    fields = [ctx.sample_field(colon) for _ in range(rng.randint(2, 6))]
    key_width = min(0.4 * width, max(ctx.key_style.measure_line(field.key) for field in fields))
    x = key_width + ctx.sample_ems(0.5, 4)
    for field in fields:
        key, value = (
            field.typeset_key(ctx.key_style, key_width),
            field.typeset_value(style, width - x),
        )
        if field.rows and field.value_type != "page" and rng.random() < 0.5:
            old = typeset_rows(style, [ctx.sampler.sample_value(field.value_type)], width - x)
            old = replace(old, lines=[replace(line, is_struck=True) for line in old.lines])
            first, second = (old, value) if rng.random() < 0.85 else (value, old)
            offset = first.text_right + ctx.sample_ems(0.3, 1.5)
            if offset + second.text_right < width - x and rng.random() < 0.85:
                value = merge_blocks([first, second.translate(offset)])
            else:
                value = stack_blocks([first, second])
        rows.append(merge_blocks([key, value.align_baseline(key.lines[0], x)]))
    return stack_blocks(rows, ctx.sample_row_gap(0.1, 0.9))
