"""Titles and section headings, and the arrangement of parts in sections and rows."""

from dataclasses import replace

from ..document.links import HEADER_LABEL
from .blocks import (
    Annotation,
    Block,
    create_rule,
    join_columns,
    merge_blocks,
    split_width,
    stack_blocks,
)
from .context import PageContext, Part
from .key_values import typeset_inline_field
from .prose import typeset_list_item
from .typesetting import typeset_rows, typeset_text


def build_row(
    ctx: PageContext, width: float, parts: list[Part], reverse_rate: float = 0.25
) -> Block:
    """Arrange parts side by side. The last one often ends at the right edge."""
    rng, gap = ctx.rng, ctx.sample_ems(1.5, 4)
    if rng.random() < reverse_rate:
        parts = parts[::-1]
    widths = split_width(width, [rng.uniform(1, 1.35) for _ in parts], gap)
    blocks = [part(ctx, part_width) for part, part_width in zip(parts, widths, strict=True)]
    if rng.random() < 0.6:
        blocks[-1] = blocks[-1].align_right(widths[-1])
    if rng.random() < 0.4:
        blocks = [block.translate(y=ctx.sample_ems(0, 2.5, probability=0.6)) for block in blocks]
    return join_columns(blocks, widths, gap)


def build_document_title(ctx: PageContext, width: float) -> Block:
    rng, sampler = ctx.rng, ctx.sampler
    title = sampler.sample_phrase("title", ctx.topic)
    if ctx.topic in ("bill", "order", "ship", "receipt") and rng.random() < 0.3:
        return _typeset_numbered_title(ctx, title.upper() if rng.random() < 0.35 else title, width)
    if ctx.topic in ("pay", "statement", "utility", "government") and rng.random() < 0.25:
        title += rng.choice([" ", " - "]) + sampler.formatter.sample_year()
    rows = [title]
    if ctx.drift and rng.random() < 0.35:
        rows.insert(rng.randint(0, 1), " ".join(sampler.sample_title(1, 4)))
    if rng.random() < 0.55:
        rows = [row.upper() for row in rows]
    low, high = (1, 1.3) if ctx.style.is_monospaced else (1.2, 2.4)
    style = ctx.sample_style(low, high, bold_rate=1)
    align = ctx.sample_align("center", 0.55 if width > 400 else 0)
    return typeset_rows(style, map(str.split, rows), width, align, Annotation(HEADER_LABEL))


def _typeset_numbered_title(ctx: PageContext, title: str, width: float) -> Block:
    """Return a title such as "Invoice No. 123", sometimes followed by a date."""
    rng = ctx.rng
    terms = ctx.sampler.lexicon["term"]
    style = ctx.sample_style(1.1, 1.7, bold_rate=0.8)
    ctx = replace(ctx, key_style=style, value_style=style, drift=0)
    number = [ctx.sampler.sample_value("code")]
    if rng.random() < 0.2:
        # The number is on its own line below the title, and its key is only the number sign.
        ctx = ctx.scale(rng.uniform(0.55, 0.9))
        field = ctx.create_field(rng.choice(terms["number_sign"]), number, "code")
        rows = [
            typeset_text(style, title.split(), width, "left", Annotation(HEADER_LABEL)),
            typeset_inline_field(ctx, field, width, ctx.key_style.space_width),
        ]
        right = max(row.right for row in rows) if rng.random() < 0.6 else 0
        return stack_blocks([row.align_right(right) for row in rows], ctx.sample_ems(0, 0.6))
    key = f"{title} {rng.choice(['', *terms['number_sign']])}{ctx.sample_colon(0.1)}"
    field = ctx.create_field(key, number, "code")
    block = typeset_inline_field(ctx, field, width, style.space_width)
    if rng.random() < 0.3:
        field = ctx.create_field(terms["dated"][0], [ctx.sampler.sample_value("date")], "date")
        date = typeset_inline_field(ctx, field, width, style.space_width)
        x = block.right + style.space_width
        if x + date.right + style.size < width:
            return merge_blocks([block, date.translate(x, block.lines[-1].y)])
    return block


def sample_section_numbers(ctx: PageContext, numbering_rate: float) -> list[str]:
    """Return seven heading prefixes, which are nonempty with probability `numbering_rate`."""
    rng = ctx.rng
    if rng.random() >= numbering_rate:
        return [""] * 7
    pattern = rng.choice(["{}.", "{}.", "{}", "{})", "{} -"])
    if rng.random() < 0.3:
        pattern = rng.choice(ctx.sampler.lexicon["term"]["section"])
        pattern += rng.choice([" {}", " {} -", " {} –", " {}:", " {}."])
    roman_numerals = ["I", "II", "III", "IV", "V", "VI", "VII"]
    return list(map(pattern.format, rng.choice(["1234567", "1234567", "ABCDEFG", roman_numerals])))


def build_section(
    ctx: PageContext, width: float, part: Part, heading_rate: float, number: str = ""
) -> Block:
    """Build `part`, with probability `heading_rate` below a heading that links to its keys."""
    rng, sampler = ctx.rng, ctx.sampler
    if rng.random() >= heading_rate:
        return part(ctx, width)
    header = Annotation(HEADER_LABEL)
    is_in_margin = width > 44 * ctx.style.size and rng.random() < 0.08
    indent = ctx.sample_ems(9, 11) if is_in_margin else ctx.sample_ems(1, 3, probability=0.15)
    body = part(replace(ctx, parents=(header,)), width - indent).translate(indent)

    text = sampler.sample_phrase("section", "any" if rng.random() < 0.25 else ctx.topic)
    if rng.random() < 0.12:
        text = " ".join(sampler.sample_title(1, 4))
    # A heading differs from a key by its weight, size or case.
    style = ctx.style if ctx.style.is_monospaced else ctx.sample_style(1.05, 1.4, bold_rate=0.8)
    if style.is_monospaced or rng.random() < 0.4:
        text = text.upper()
    # Above prose, a heading with a colon would be a key.
    has_entities = any(line.annotation and line.annotation.label for line in body.lines)
    if has_entities and rng.random() < 0.12:
        text += sampler.colon
    heading_width = indent - 1.5 * ctx.style.size if is_in_margin else width
    align = ctx.sample_align("center", 0.15)
    heading = typeset_text(style, f"{number} {text}".split(), heading_width, align, header)
    heading = heading.assign_title(body)
    if (draw := rng.random()) < 0.3:
        heading = merge_blocks([heading, create_rule(0, heading_width, heading.height)])
    elif draw < 0.48 and not is_in_margin:
        heading = heading.add_fill(heading_width, ctx.sample_ems(0.1, 0.4))
    if is_in_margin:
        return merge_blocks([heading, body])
    return stack_blocks([heading, body], ctx.sample_row_gap(0.3, 1.2))


def build_article_heading(ctx: PageContext, width: float) -> Block:
    rng, style = ctx.rng, ctx.sample_style(1, 1.5, bold_rate=0.6)
    words = ctx.sampler.sample_title(1, 7)
    if rng.random() < 0.6:
        return typeset_text(style, words, width, ctx.sample_align("center", 0.15))
    number = ".".join(rng.choices("123456789", k=rng.randint(1, 3))) + rng.choice(["", "."])
    indent = style.measure_word(number) + style.size * rng.uniform(0.3, 2.2)
    return typeset_list_item(style, [number], words, width, indent)


def build_article_title(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a large title, sometimes with a chapter label above it and a subtitle below it."""
    sampler, align = ctx.sampler, ctx.sample_align("center", 0.45)
    style = ctx.sample_style(1.3, 2.6, bold_rate=0.6)
    blocks = [typeset_text(style, sampler.sample_title(1, 10), width, align)]
    if ctx.rng.random() < 0.2:
        words = [*sampler.sample_title(1, 2), sampler.formatter.sample_count()]
        blocks.insert(0, typeset_text(ctx.sample_style(0.9, 1.5), words, width, align))
    if ctx.rng.random() < 0.35:
        words = sampler.sample_fragment(3, 14)
        blocks.append(typeset_text(ctx.sample_style(1, 1.3), words, width, align))
    return stack_blocks(blocks, ctx.sample_ems(0.3, 1.5))


def build_authors(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return names side by side, each above an affiliation and a URL."""
    sampler, gap, authors = ctx.sampler, ctx.sample_ems(2, 4), []
    author_count = ctx.rng.randint(1, max(1, min(3, int(width / ctx.style.size / 15))))
    for author_width in (widths := split_width(width, [1] * author_count, gap)):
        name, affiliation = sampler.sample_proper_noun(2, 3), sampler.sample_title(2, 5)
        rows = [name, affiliation, [sampler.sample_url()]]
        authors.append(typeset_rows(ctx.style, rows, author_width, "center"))
    return join_columns(authors, widths, gap)
