"""Parts that surround a page's content: letterheads, addresses, headers, footers and stamps."""

from dataclasses import replace

from .blocks import Annotation, Block, join_columns, merge_blocks, split_width, stack_blocks
from .context import PageContext, Part
from .headings import build_row
from .key_values import build_inline_fields, build_key_value_list, build_stacked_fields
from .typesetting import Align, typeset_line, typeset_rows, typeset_text, wrap_text


def build_empty(ctx: PageContext, width: float) -> Block:
    """Return nothing, for the area of a logo or an unused column."""
    return Block()


def _create_preprinted_context(ctx: PageContext) -> PageContext:
    """Return the context of text that was on the paper before any values were entered."""
    style = ctx.style
    return replace(
        ctx, key_style=style, value_style=style, drift=0, min_row_gap=0, fill_rate=1, parents=()
    )


def build_company_name(ctx: PageContext, width: float, align: Align) -> Block:
    """Return the sender's name, sometimes with a brand or a registration number."""
    rng, sampler, style = ctx.rng, ctx.sampler, ctx.sample_style(1, 2, bold_rate=1)
    annotation = Annotation("", value_type="company")
    block = typeset_text(style, sampler.sample_value("company"), width, align, annotation)
    if rng.random() < 0.2:
        words = [rng.choice(["({})", "({})", "{}"]).format(sampler.sample_value("code")[-1])]
        x = block.lines[-1].right + style.space_width
        if x + ctx.style.measure_line(words) < width and rng.random() < 0.6:
            number = typeset_text(ctx.style, words, width).align_baseline(block.lines[-1], x)
            block = merge_blocks([block, number])
        else:
            block = stack_blocks([block, typeset_text(ctx.style, words, width, align)])
    brand = sampler.sample_title(1, 3) if rng.random() < 0.12 else []
    brand_style = style.scale(rng.uniform(1, 1.4))
    return stack_blocks([typeset_text(brand_style, brand, width, align), block])


def build_letterhead(ctx: PageContext, width: float) -> Block:
    ctx, rng, sampler = _create_preprinted_context(ctx), ctx.rng, ctx.sampler
    weights: dict[Align, float] = {"left": 70, "right": 15, "center": 65 if width > 400 else 15}
    align = rng.choose_weighted(weights)
    blocks = [build_company_name(ctx, width, align)]
    if rng.random() < 0.15:
        slogan = sampler.sample_phrase("prose", "slogan").split()
        blocks.append(typeset_text(ctx.style, slogan, width, align))
    if rng.random() < 0.7:
        rows = sampler.sample_address(include_name=False)
        if rng.random() < 0.2:
            rows = [", ".join(map(" ".join, rows)).split()]
        blocks.append(typeset_rows(ctx.style, rows, width, align, Annotation("", (), "address")))
    if rng.random() < 0.45:
        if align == "center" or rng.random() < 0.25:
            blocks.append(build_inline_fields(ctx, width, ["contact", "contact"], align))
        else:
            contact_ctx, field_count = replace(ctx, topic="contact"), rng.randint(1, 3)
            blocks.append(build_key_value_list(contact_ctx, width, align == "right", field_count))
    elif rng.random() < 0.3:
        value_types = rng.sample(["phone", "email", "web"], rng.randint(1, 2))
        blocks.append(typeset_rows(ctx.style, map(sampler.sample_value, value_types), width, align))
    return stack_blocks(blocks, ctx.sample_ems(0, 0.5))


def build_recipient(ctx: PageContext, width: float) -> Block:
    """Return an address without a key, sometimes below the return address of a window envelope."""
    annotation = Annotation("", value_type="recipient")
    block = typeset_rows(ctx.value_style, ctx.sampler.sample_address(), width, "left", annotation)
    if ctx.rng.random() < 0.7:
        return block
    separator = ctx.rng.choice([" · ", " • ", " | ", " - ", ", "])
    words = separator.join(map(" ".join, ctx.sampler.sample_address()[:3])).split()
    return_address = typeset_text(ctx.sample_style(0.6, 0.75), words, width)
    return stack_blocks([return_address, block], ctx.sample_ems(0.3, 1))


def build_party(ctx: PageContext, width: float) -> Block:
    """Return a key such as "Bill To" with a name and address, and sometimes contact details."""
    rng = ctx.rng
    party_ctx = replace(ctx, topic="party", fill_rate=1 if ctx.fill_rate > 0.9 else ctx.fill_rate)
    build_list = build_key_value_list if rng.random() < 0.25 else build_stacked_fields
    block = build_list(party_ctx, width, align_right=rng.random() < 0.2, field_count=1)
    if rng.random() < 0.75:
        return block
    contact_ctx = replace(ctx, topic="contact")
    contact = build_key_value_list(contact_ctx, width, field_count=rng.randint(1, 2))
    return stack_blocks([block, contact], ctx.sample_row_gap(0, 1))


def build_parties(ctx: PageContext, width: float) -> Block:
    """Return two or three addresses side by side, each below its key."""
    ctx, gap = replace(ctx, topic="party", fill_rate=1), ctx.sample_ems(1, 3)
    widths = split_width(width, [1] * (3 if width > 40 * ctx.style.size else 2), gap)
    colon, key_gap = ctx.sample_colon(0.5), ctx.sample_ems(0, 0.6)
    fields = [ctx.sample_field(colon) for _ in widths]
    keys = [field.typeset_key(ctx.key_style, widths[0]) for field in fields]
    values = [field.typeset_value(ctx.value_style, widths[0]) for field in fields]
    blocks = [stack_blocks(pair, key_gap) for pair in zip(keys, values, strict=True)]
    return join_columns(blocks, widths, gap)


def build_fax_header(ctx: PageContext, width: float) -> Block:
    """Return the line that a fax machine prints along the top edge. It has no fields."""
    style = ctx.sample_style(0.8, 1, bold_rate=0.4)
    items = ["{date} {time}", "{phone}", "{company}", "{P.0#|P.00#/00#|00#|#/#}"]
    widths = split_width(width, [3, 3, 4, 1], style.size)
    cells = [
        typeset_text(style, ctx.sampler.expand_phrase(item).upper().split(), item_width)
        for item, item_width in zip(items, widths, strict=True)
    ]
    return join_columns(cells, widths, style.size)


def build_running_header(ctx: PageContext, width: float) -> Block:
    """Return a publication's header or footer: up to three items, read from left to right."""
    rng, sampler, style = ctx.rng, ctx.sampler, ctx.sample_style(0.7, 1)
    page, page_term = str(rng.randint(1, 400)), sampler.sample_pseudo_word().capitalize()
    items = [rng.choice([[page], [page], [page_term, page], ["-", page, "-"]])]
    if rng.random() < 0.8:
        items.append(sampler.sample_title(2, 8))
        if rng.random() < 0.25:
            date, name = sampler.sample_value("date"), sampler.sample_proper_noun(1, 3)
            items.append(rng.choice([date, name, [sampler.sample_url()]]))
    rng.shuffle(items)
    if len(items) == 2 and rng.random() < 0.3:
        first = typeset_line(style, items[0], width / 2)
        x = first.right + ctx.sample_ems(0.4, 2.5)
        block = merge_blocks([first, typeset_line(style, items[1], width - x).translate(x)])
        return block.align_right(width) if rng.random() < 0.5 else block
    aligns: list[Align] = ["left", "right"] if len(items) == 2 else ["left", "center", "right"]
    if len(items) == 1:
        aligns = [rng.choice(aligns)]
    widths = split_width(width, [1] * len(items), 2 * style.size)
    cells = [
        wrap_text(style, words, widths[0], align, max_line_count=rng.choice([1, 1, 2]))[0]
        for words, align in zip(items, aligns, strict=True)
    ]
    return join_columns(cells, widths, 2 * style.size)


def build_form_code(ctx: PageContext, width: float) -> Block:
    pattern = "AA-###|AA ####-A (0#/9#)|Form ####|AAA-## Rev. 0#/1#|A#### (Rev. #/9#)|##-####-##"
    words = ctx.sampler.expand_pattern(pattern).split()
    return typeset_text(ctx.sample_style(0.65, 0.9), words, width)


def build_page_number(ctx: PageContext, width: float) -> Block:
    align: Align = ctx.rng.choice(["left", "center", "right", "right"])
    return typeset_text(ctx.style, ctx.sampler.sample_value("page"), width, align)


def build_company_details(ctx: PageContext, width: float) -> Block:
    """Return the sender's address, registration numbers and bank account, inline or in columns."""
    rng, groups = ctx.rng, ["contact", "legal", "bank"]
    if rng.random() < 0.55:
        groups = ["sender"] * rng.randint(0, 1) + sorted(rng.choices(groups, k=rng.randint(2, 5)))
        return build_inline_fields(ctx, width, groups, ctx.sample_align("center", 0.67))
    groups, gap = rng.sample(groups, rng.choice([1, 2, 2, 3])), ctx.sample_ems(1, 2)
    widths = split_width(width, [1] * (len(groups) + 1), gap)
    blocks = [typeset_rows(ctx.style, ctx.sampler.sample_address(), widths[0])]
    for group in groups:
        group_ctx = replace(ctx, topic=group)
        blocks.append(build_key_value_list(group_ctx, widths[0], field_count=rng.randint(2, 3)))
    return join_columns(blocks, widths, gap)


def build_footer(ctx: PageContext, width: float, is_commercial: bool) -> Block:
    rng, blocks = ctx.rng, []
    ctx = _create_preprinted_context(ctx).scale(max(rng.uniform(0.65, 0.9), 6 / ctx.style.size))
    if rng.random() < (0.48 if is_commercial else 0.04):
        blocks.append(build_company_details(ctx, width))
    if not is_commercial and rng.random() < 0.4:
        parts: list[Part] = [build_form_code, rng.choice([build_page_number, build_empty])]
        blocks.append(build_row(ctx, width, parts))
    elif rng.random() < 0.3:
        blocks.append(build_page_number(ctx, width))
    return stack_blocks(blocks, ctx.sample_ems(0.3, 1.2))


def add_stray_marks(ctx: PageContext, page: Block, width: float) -> Block:
    """Return `page` with stamps, filing numbers and specks in empty areas."""
    rng, sampler, lines = ctx.rng, ctx.sampler, list(page.lines)
    for _ in range(rng.choice([1, 1, 2, 3])):
        stamp = sampler.sample_phrase("prose", "stamp")
        filing_number = sampler.expand_pattern("########|########|##########|A########|AA|A.A.A.")
        words = rng.choice([stamp, filing_number, rng.choice("·.,'-~|1*/")]).split()
        mark = typeset_text(ctx.sample_style(0.9, 1.8, bold_rate=0.5), words, width / 2)
        x, y = rng.uniform(0, width - mark.right), rng.uniform(0, page.height - mark.height)
        left, right, bottom = x - 25, x + mark.right + 25, y + mark.height
        neighbors = [line for line in lines if y - 1.5 * line.style.size < line.y < bottom + 4]
        if any(line.x < right and line.right > left for line in neighbors):
            continue
        # The mark is read after every line that starts above it, and never inside an entity.
        index = max((i + 1 for i, line in enumerate(lines) if line.y < bottom), default=0)
        annotation = lines[index - 1].annotation if index else None
        while annotation and index < len(lines) and lines[index].annotation is annotation:
            index += 1
        lines[index:index] = mark.translate(x, y).lines
    return Block(lines, page.height, page.rules, page.fills)
