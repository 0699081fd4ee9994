"""Parts made of running text: paragraphs, lists, notes and letters."""

from collections.abc import Iterator
from itertools import count

from .blocks import Block, Words, merge_blocks, stack_blocks
from .context import PageContext
from .fonts import TextStyle
from .typesetting import Align, typeset_leader, typeset_line, typeset_text, wrap_text

_LIST_MARKERS = [*"••••–-▪◦*✓", "{0}.", "{0}.", "{0})", "({0})", "{1}.", "({1})"]
_EQUATION_TERMS = ["x", "y", "n", "f(x)", "α", "β", "λt", "2", "1", "∑", "Δp", "(a", "b)", "log"]
_BODY_SOURCES = [("prose", "body"), ("prose", "body"), ("letter", "opening"), ("letter", "request")]
_SMALL_PRINT_SOURCES = [("prose", "terms"), ("prose", "terms"), ("prose", "instruction")]
_NOTE_SOURCES = [("value", "note"), ("letter", "request"), ("letter", "opening")]


def typeset_list_item(
    style: TextStyle,
    marker: Words,
    words: Words,
    width: float,
    indent: float,
    align: Align = "left",
) -> Block:
    """Return `marker`, and beside it `words` with a left margin of at least `indent`."""
    indent = min(max(indent, style.measure_line(marker) + style.space_width), width / 2)
    body = typeset_text(style, words, width - indent, align).translate(indent)
    return merge_blocks([typeset_text(style, marker, indent), body])


def build_paragraph(ctx: PageContext, width: float, max_height: float) -> Block:
    """Continue the pending paragraph or start one. Words that do not fit become pending."""
    sampler, style, words, indent = ctx.sampler, ctx.style, ctx.sampler.pending_words, 0.0
    if not words:
        words = sampler.sample_prose(6, max(8, min(110, int(5 * width / style.size))))
        indent = min(ctx.indent * style.size, width / 4)
    line_count = int(max_height / style.line_height)
    block, sampler.pending_words = wrap_text(
        style, words, width, ctx.align, indent=indent, max_line_count=line_count
    )
    return block


def build_quotation(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return an abstract or a block quotation, indented on both sides."""
    indent, style = width * ctx.rng.uniform(0, 0.14), ctx.sample_style(0.85, 1.15)
    words = ctx.sampler.sample_prose(10, 50)
    return typeset_text(style, words, width - 2 * indent, ctx.align).translate(indent)


def build_wrapped_image(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a paragraph that is narrow beside an image and has the full width below it."""
    rng, narrow_width = ctx.rng, width * ctx.rng.uniform(0.4, 0.7)
    words, line_count = ctx.sampler.sample_prose(50, 130), rng.randint(4, 10)
    top, words = wrap_text(ctx.style, words, narrow_width, ctx.align, max_line_count=line_count)
    top = top.translate(rng.choice([0, width - narrow_width]))
    return stack_blocks([top, typeset_text(ctx.style, words, width, ctx.align)], 0, max_height)


def _iterate_list_markers(ctx: PageContext) -> Iterator[str]:
    pattern = ctx.rng.choice(_LIST_MARKERS)
    first = 1 if ctx.rng.random() < 0.7 else ctx.rng.randint(2, 12)
    return (pattern.format(number, chr(ord("a") + (number - 1) % 26)) for number in count(first))


def build_list(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return a bulleted or numbered list of one or two levels."""
    rng, sampler = ctx.rng, ctx.sampler
    markers = [_iterate_list_markers(ctx), _iterate_list_markers(ctx)]
    margin = min(ctx.sample_ems(0, 2.5, probability=0.6), width / 10)
    indent = ctx.sample_ems(0.9, 2.6)
    length = rng.choice([4, 8, 16, 30])
    nesting_rate = 0.4 if width > 18 * ctx.style.size and rng.random() < 0.25 else 0

    def typeset_item(index: int) -> Block:
        is_short = length < 10
        words = sampler.sample_fragment(1, length) if is_short else sampler.sample_sentence(length)
        level = 1 if index and rng.random() < nesting_rate else 0
        x, marker = margin + level * indent, next(markers[level])
        return typeset_list_item(ctx.style, [marker], words, width - x, indent).translate(x)

    items = map(typeset_item, range(rng.randint(2, 8)))
    return stack_blocks(items, ctx.sample_ems(0, 0.9, probability=0.6), max_height)


def build_references(ctx: PageContext, width: float, max_height: float) -> Block:
    indent = min(ctx.sample_ems(1, 3), width / 5)
    entries = (
        wrap_text(
            ctx.style, ctx.sampler.sample_citation(), width - indent, ctx.align, indent=-indent
        )[0]
        for _ in range(ctx.rng.randint(2, 9))
    )
    return stack_blocks(entries, ctx.sample_ems(0, 0.8), max_height).translate(indent)


def build_footnotes(ctx: PageContext, width: float, max_height: float) -> Block:
    rng, sampler, style = ctx.rng, ctx.sampler, ctx.sample_style(0.7, 0.88)
    first, indent, notes = rng.randint(1, 60), ctx.sample_ems(0.6, 2, probability=0.5), []
    for number in map(str, range(first, first + rng.randint(1, 3))):
        words = sampler.sample_citation() if rng.random() < 0.5 else sampler.sample_sentence()
        if indent:
            notes.append(typeset_list_item(style, [number], words, width, indent))
        else:
            notes.append(typeset_text(style, [number, *words], width, ctx.align))
    return stack_blocks(notes, 0, max_height)


def build_table_of_contents(ctx: PageContext, width: float, max_height: float) -> Block:
    """Return entries with their page numbers at the right edge, with or without leaders."""
    rng, style = ctx.rng, ctx.style
    is_numbered, leader_pattern = rng.random() < 0.5, "." if rng.random() < 0.4 else ""
    page_number, nesting_rate, rows = rng.randint(1, 20), rng.choice([0, 0.6]), []
    for number in range(1, rng.randint(6, 30)):
        page_number += rng.randint(0, 9)
        x, words = ctx.sample_ems(1.5, 1.5, nesting_rate), ctx.sampler.sample_title(1, 8)
        entry_width = width - 3.5 * style.size - x
        if is_numbered:
            entry = typeset_list_item(style, [f"{number}."], words, entry_width, 2.4 * style.size)
        else:
            entry = typeset_text(style, words, entry_width)
        entry = entry.translate(x)
        line = entry.lines[-1]
        start, end = line.right + style.space_width, width - 2 * style.size
        leader = typeset_leader(style, leader_pattern, start, end, line)
        page = typeset_text(style, [str(page_number)], width, "right").align_baseline(line)
        rows.append(merge_blocks([entry, leader, page]))
    return stack_blocks(rows, ctx.sample_ems(0, 1), max_height)


def build_equation(ctx: PageContext, width: float, max_height: float) -> Block:
    rng, style, margin = ctx.rng, ctx.style, min(3.5 * ctx.style.size, width / 4)
    words = [rng.choice(_EQUATION_TERMS), "=", rng.choice(_EQUATION_TERMS)]
    for _ in range(rng.randint(0, 4)):
        words += [rng.choice("+−×/"), rng.choice(_EQUATION_TERMS)]
    equation = typeset_line(style, words, width - 2 * margin, "center").translate(margin)
    number = [f"({ctx.sampler.formatter.sample_count()})"] if rng.random() < 0.7 else []
    row = merge_blocks([equation, typeset_text(style, number, width, "right")])
    return row.add_margin(ctx.sample_ems(0, 0.8)).translate(y=ctx.sample_ems(0, 0.8))


def build_note(ctx: PageContext, width: float) -> Block:
    """Return one or two sentences of a business document."""
    sources = [("prose", "instruction")] if ctx.drift else _NOTE_SOURCES
    words = ctx.sampler.sample_sentences(sources, 2)
    return typeset_text(ctx.sample_style(0.8, 1), words, width, ctx.sample_align("center", 0.2))


def build_body_text(
    ctx: PageContext, width: float, is_small_print: bool = False, max_paragraph_count: int = 2
) -> Block:
    """Return paragraphs of a business document, sometimes as a list."""
    style = ctx.sample_style(0.65, 0.9) if is_small_print else ctx.style
    sources = _SMALL_PRINT_SOURCES if is_small_print else _BODY_SOURCES
    align = ctx.sample_align("justify", 0 if style.is_monospaced else 0.25)
    pattern, blocks = ctx.rng.choice(["", "", "", "", "•", "-", "{}.", "({})", "*"]), []
    for number in range(1, ctx.rng.randint(1, max_paragraph_count) + 1):
        words = ctx.sampler.sample_sentences(sources, 3)
        if marker := pattern.format(number):
            blocks.append(typeset_list_item(style, [marker], words, width, style.size, align))
        else:
            blocks.append(typeset_text(style, words, width, align))
    return stack_blocks(blocks, ctx.sample_ems(0.2, 1.2))


def build_small_print(ctx: PageContext, width: float) -> Block:
    return build_body_text(ctx, width, is_small_print=True)


def build_letter_body(ctx: PageContext, width: float) -> Block:
    """Return a salutation, paragraphs, and a closing with the sender's name."""
    sampler, style = ctx.sampler, ctx.value_style
    salutation = typeset_text(style, sampler.sample_phrase("letter", "salutation").split(), width)
    closing = typeset_text(style, sampler.sample_phrase("letter", "closing").split(), width / 2)
    name = typeset_text(style, sampler.sample_value("name"), width / 2)
    signature = stack_blocks([closing, name], style.line_height)
    signature = signature.translate(width / 2 if ctx.rng.random() < 0.2 else 0)
    body = build_body_text(ctx, width, max_paragraph_count=3)
    return stack_blocks([salutation, body, signature], ctx.sample_ems(0.6, 1.4))
