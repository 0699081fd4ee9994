"""The labels, axes and legends of charts. Their text is aligned like a table's, but is in none."""

import math

from .blocks import Block, Words, join_columns, merge_blocks, split_width, stack_blocks
from .context import PageContext
from .typesetting import typeset_line, typeset_rotated, typeset_text


def _typeset_axis_labels(ctx: PageContext, labels: list[Words], width: float) -> Block:
    widths = split_width(width, [1] * len(labels), ctx.style.size / 2)
    cells = [typeset_text(ctx.style, words, widths[0], "center") for words in labels]
    return join_columns(cells, widths, ctx.style.size / 2)


def _sample_row_count(ctx: PageContext, height: float) -> int:
    return ctx.rng.randint(2, max(2, min(11, int(height / ctx.style.line_height / 1.2))))


def _sample_ticks(ctx: PageContext, count: int) -> list[Words]:
    """Return `count` ascending numbers at equal intervals."""
    rng, format_decimal = ctx.rng, ctx.sampler.formatter.format_decimal
    step = rng.choice([0.1, 0.5, 1, 2, 5, 5, 10, 10, 20, 50, 100, 500, 10_000])
    unit, precision = rng.choice(["", "", "%"]), int(step < 1 or rng.random() < 0.1)
    first = rng.choice([0, 0, 0, 0, -1, -2, 3])
    return [
        (format_decimal(step * i, precision) + unit).split() for i in range(first, first + count)
    ]


def _build_y_axis(ctx: PageContext, width: float, height: float, tick_count: int) -> Block:
    ticks = _sample_ticks(ctx, tick_count + 1)[::-1]
    labels = [typeset_line(ctx.style, words, width, "right") for words in ticks]
    return merge_blocks(
        label.translate(y=i * height / tick_count) for i, label in enumerate(labels)
    )


def _build_x_axis(ctx: PageContext, width: float, label_count: int) -> Block:
    rng, sampler, year = ctx.rng, ctx.sampler, ctx.rng.randint(1975, 2030)
    match rng.choice(["years", "years", "months", "numbers", "words", "words"]):
        case "years":
            labels = [[str(year + index)] for index in range(label_count)]
        case "months":
            labels = [
                [f"{sampler.sample_value('month')[0][:3]}-{year % 100:02}"]
                for _ in range(label_count)
            ]
        case "numbers":
            labels = _sample_ticks(ctx, label_count)
        case _:
            labels = [sampler.sample_fragment(1, 2) for _ in range(label_count)]
    if rng.random() < 0.8:
        return _typeset_axis_labels(ctx, labels, width)
    blocks = [typeset_rotated(ctx.style, words, width / label_count) for words in labels]
    return join_columns(blocks, [width / label_count] * label_count)


def _build_column_chart(ctx: PageContext, width: float, height: float) -> Block:
    """Return y-axis ticks from the top, and values and categories from the left."""
    rng, sampler, style = ctx.rng, ctx.sampler, ctx.style
    left, tick_count = min(4 * style.size, width / 4), _sample_row_count(ctx, height)
    blocks = [_build_y_axis(ctx, left - style.size / 2, height, tick_count)]
    right = width - left if rng.random() < 0.2 else width
    bar_count = rng.randint(2, max(2, min(12, int((right - left) / style.size / 3.5))))
    sample_number, bar_width = sampler.formatter.create_number_sampler(), (right - left) / bar_count
    series_count, has_values = rng.choice([1, 1, 2, 3]), rng.random() < 0.35
    top, bottom, bars = style.size / 2, height + style.size / 2, []
    for index in range(bar_count):
        x, y = left + index * bar_width, bottom
        for _ in range(series_count):
            segment_bottom, y = y, y - max(style.line_height, rng.random() * height / series_count)
            bars.append((x + 0.2 * bar_width, y, x + 0.8 * bar_width, segment_bottom))
            if has_values and y >= 0:
                value = typeset_line(style, sample_number().split(), bar_width, "center")
                blocks.append(value.translate(x, y))
    if not has_values and right - left > 12 * style.size and rng.random() < 0.3:
        legend = _build_legend(ctx, (right - left) / 2, 2)
        blocks.append(legend.translate(left + style.size, top + style.size / 2))
    fills = bars if rng.random() < 0.55 else []
    rules = [(left, top, left, bottom), (left, bottom, right, bottom)]
    if rng.random() < 0.6:
        levels = (top + index * height / tick_count for index in range(tick_count))
        rules += [(left, y, right, y) for y in levels]
    if rng.random() < 0.4:
        rules += [(left, top, right, bottom), *fills]
    if rng.random() < 0.25:
        fills = [(left, top, right, bottom), *fills]
    blocks.append(Block(rules=rules, fills=fills))
    if right < width:
        blocks.append(
            _build_y_axis(ctx, left - style.size, height, tick_count).translate(right + 2)
        )
    axis = _build_x_axis(ctx, right - left, bar_count) if rng.random() < 0.9 else Block()
    return stack_blocks([merge_blocks(blocks), axis.translate(left)], ctx.sample_ems(0.1, 0.8))


def _build_bar_chart(ctx: PageContext, width: float, height: float) -> Block:
    """Return rows of a category and the value at the end of its bar, or an axis below them."""
    rng, style, rows = ctx.rng, ctx.style, []
    sample_number, has_values = ctx.sampler.formatter.create_number_sampler(), rng.random() < 0.6
    for _ in range(_sample_row_count(ctx, height)):
        category = typeset_line(style, ctx.sampler.sample_fragment(1, 3), width * 0.3, "right")
        value = typeset_line(style, sample_number().split() if has_values else [], width * 0.2)
        x = width * rng.uniform(0.36, 0.8)
        bar = Block(fills=[(0.32 * width, 0, max(0.32 * width, x - 2), style.size)])
        rows.append(merge_blocks([category, bar, value.translate(x)]))
    chart = stack_blocks(rows, max(0, height / len(rows) - style.line_height))
    if has_values and rng.random() < 0.5:
        return chart
    ticks = _sample_ticks(ctx, rng.randint(3, max(3, min(9, int(width / style.size / 5)))))
    axis = _typeset_axis_labels(ctx, ticks, 0.7 * width).translate(0.26 * width)
    positions = [line.x + line.width / 2 for line in axis.lines][: rng.choice([1, 9])]
    rules = Block(rules=[(x, 0, x, chart.height) for x in positions])
    return stack_blocks([merge_blocks([chart, rules]), axis], 2)


def _build_pie_chart(ctx: PageContext, width: float, height: float) -> Block:
    """Return names and percentages around a circle: those on the left, then those on the right."""
    rng, style, labels = ctx.rng, ctx.style, []
    radius, has_names = min(height / 2, width / 5), rng.random() < 0.75
    sample_percent, label_width = ctx.sampler.formatter.create_percent_sampler(), width / 2 - radius
    for is_left in True, False:
        y = rng.uniform(0, radius / 2)
        while y < 2 * radius:
            words = ctx.sampler.sample_fragment(1, 2) if has_names else []
            rows = [words, sample_percent().split()]
            label = stack_blocks(typeset_text(style, row, label_width, "center") for row in rows)
            offset = radius * math.sin(math.pi * y / 2 / radius)
            labels.append(
                label.translate(width / 2 + (-offset - label_width if is_left else offset), y)
            )
            y += label.height + rng.uniform(0, radius)
    return merge_blocks(labels).pad_to(2 * radius)


def _build_diagram(ctx: PageContext, width: float, height: float) -> Block:
    """Return scattered labels. They do not overlap vertically, so they are read from the top."""
    labels, y, has_frames = [], 0.0, ctx.rng.random() < 0.5
    while y < height - 2 * ctx.style.line_height:
        label = typeset_text(ctx.style, ctx.sampler.sample_fragment(1, 4), width / 3, "center")
        label = label.add_frame(width / 3, 2) if has_frames else label
        labels.append(label.translate(ctx.rng.uniform(0, width * 2 / 3), y))
        y += label.height + ctx.rng.uniform(0, height / 3)
    return merge_blocks(labels).pad_to(height)


def _build_legend(ctx: PageContext, width: float, row_count: int) -> Block:
    """Return the names of series below each other, each after a colour sample."""
    size, rows = ctx.style.size, []
    for _ in range(row_count):
        name = typeset_line(ctx.style, ctx.sampler.sample_fragment(1, 3), width - 1.3 * size)
        rows.append(merge_blocks([Block(fills=[(0, 0, size, size)]), name.translate(1.3 * size)]))
    return stack_blocks(rows, 0.2 * size)


def _add_annotations(ctx: PageContext, chart: Block, plot_width: float, width: float) -> Block:
    """Return `chart` with a random selection of an axis title, a legend and a title."""
    rng, size, bold = ctx.rng, ctx.style.size, ctx.style.make_bold()
    axis_title = typeset_rotated(bold, ctx.sampler.sample_fragment(1, 3), 1.6 * size)
    if axis_title.height > chart.height or rng.random() < 0.65:
        axis_title = Block()
    legend, legend_width = Block(), width - plot_width - 3 * size
    if legend_width > 5 * size and rng.random() < 0.7:
        heading = typeset_line(
            bold, ctx.sampler.sample_fragment(1, 2) if rng.random() < 0.5 else [], legend_width
        )
        legend = stack_blocks([heading, _build_legend(ctx, legend_width, rng.randint(2, 5))])
    blocks = [join_columns([axis_title, chart, legend], [1.2 * size, plot_width, 0], size / 2, 0.5)]
    if not legend.lines and rng.random() < 0.35:
        widths, row_count = split_width(width, [1] * rng.randint(2, 3), 2), rng.randint(1, 3)
        blocks.append(join_columns([_build_legend(ctx, w, row_count) for w in widths], widths, 2))
    if rng.random() < 0.45:
        blocks.insert(0, typeset_text(bold, ctx.sampler.sample_title(1, 5), width, "center"))
    return stack_blocks(blocks, size / 2)


def build_charts(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a chart, or a grid of charts of one type and size."""
    rng, ctx = ctx.rng, ctx.scale(ctx.rng.uniform(0.55, 0.9))
    size = ctx.style.size
    weights = {_build_column_chart: 11, _build_bar_chart: 4, _build_pie_chart: 3, _build_diagram: 2}
    build_chart = rng.choose_weighted(weights)
    column_count = max(1, min(rng.choice([1, 1, 1, 2, 2, 3]), int(width / size / 20)))
    row_count = max(1, min(rng.choice([1, 1, 1, 2, 3]), int(max_height / size / 16)))
    widths = split_width(width, [1] * column_count, size)
    plot_width = (widths[0] - 2 * size) * rng.choice([1, rng.uniform(0.65, 0.9)])
    height = min(0.65 * max_height / row_count, widths[0] * rng.uniform(0.3, 0.8), 24 * size)
    decoration, rows = (
        rng.choice([None, None, None, Block.add_frame, Block.add_frame, Block.add_fill]),
        [],
    )
    for _ in range(row_count):
        charts = [
            _add_annotations(ctx, build_chart(ctx, plot_width, height), plot_width, w)
            for w in widths
        ]
        if rng.random() < 0.5:
            # The ticks of equal charts are aligned like the rows of a table.
            charts = charts[:1] * column_count
        if decoration:
            row_height = max(chart.height for chart in charts)
            charts = [decoration(chart.pad_to(row_height), widths[0], 2) for chart in charts]
        rows.append(join_columns(charts, widths, size))
    return stack_blocks(rows, size, max_height)
