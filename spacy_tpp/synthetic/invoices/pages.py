"""Complete pages of invoices and receipts."""

from collections.abc import Iterator
from functools import partial

from ..blocks import Block, create_rule, merge_blocks, stack_blocks
from ..context import PageContext
from ..labels import SyntheticPage
from ..page_furniture import add_stray_marks
from . import endings, letterheads, metadata, openings
from .context import InvoiceContext, sample_invoice_context
from .fields import build_titled_part
from .items import build_item_lists, build_item_table
from .markup import assign_roles, typeset_markup
from .receipts import compose_receipt
from .sections import compose_sections
from .totals import list_totals
from .wording import Wording

# "sections" is any page of a visualization of an electronic invoice. "ending" has no lines.
_PAGE_WEIGHTS = {
    "single": 65,
    "first": 7,
    "middle": 3.5,
    "last": 6,
    "ending": 4,
    "terms": 1.5,
    "sections": 15,
}
_ITEM_COUNTS = (1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 9, 13)


def typeset_invoice(
    page_ctx: PageContext, ocr_rate: float, wording: Wording | None
) -> SyntheticPage:
    """Return a page of an invoice, or a till receipt if that is the topic of `page_ctx`."""
    rng, is_receipt = page_ctx.rng, page_ctx.topic == "receipt"
    page_type = "single" if is_receipt else rng.choose_weighted(_PAGE_WEIGHTS)
    is_long = page_type in ("first", "middle", "last")
    item_count = rng.randint(4, 18) if is_long else rng.choice(_ITEM_COUNTS)
    if not is_receipt and page_ctx.style.size > 8.5 and rng.random() < 0.25:
        page_ctx = page_ctx.scale(rng.uniform(0.72, 0.9))
    ctx = sample_invoice_context(page_ctx, item_count, wording)
    if is_receipt:
        text_width, margin = ctx.sample_ems(22, 32), ctx.sample_ems(0.5, rng.choice([3, 3, 3, 12]))
        block = stack_blocks(compose_receipt(ctx, text_width), ctx.sample_ems(0.2, 1.6))
        block = block.translate(margin, ctx.sample_ems(1, 8)).add_margin(ctx.sample_ems(1, 8))
        width = round(text_width + 2 * margin)
    else:
        width, height = rng.choose_weighted({(595, 842): 62, (612, 792): 36, (842, 595): 2})
        block = _assemble_page(ctx, page_type, width, height)
    if ctx.has_chance(0.1 * ocr_rate + 0.02):
        block = add_stray_marks(ctx, block, width)
    is_right_to_left = ctx.sampler.locale.name.startswith(("he", "ar"))
    return SyntheticPage(assign_roles(block), width, block.height, ocr_rate, is_right_to_left, True)


def _assemble_page(ctx: InvoiceContext, page_type: str, width: float, height: float) -> Block:
    """Return the body above the footer. The page grows if they do not fit in `height`."""
    rng, top = ctx.rng, ctx.rng.uniform(20, 70)
    left = width * rng.uniform(0.035, 0.12)
    text_width = width - left - (left if ctx.has_chance(0.7) else width * rng.uniform(0.04, 0.12))
    page_number = _sample_page_number(ctx, page_type)
    blocks = []
    if ctx.has_chance(0.4 if page_type == "sections" else 0.03):
        # The name of the viewer or of the file, or a legal notice.
        text = " ".join(ctx.sampler.sample_fragment(2, 9)) + ctx.sampler.expand_pattern("| #.#| AA")
        blocks.append(typeset_markup(ctx.sample_style(0.7, 1.3, 0.3), text, text_width))
    if page_type in ("middle", "last", "ending", "terms") and ctx.has_chance(0.6):
        top_number = ctx.sample_optional(page_number, 0.5)
        blocks.append(metadata.build_running_header(ctx, text_width, top_number))
        page_number = "" if top_number else page_number
    parts = (
        compose_sections(ctx, text_width)
        if page_type == "sections"
        else _compose_body(ctx, text_width, page_type)
    )
    blocks += [block for block in parts if block.lines]
    company_rate = 0.36 if "seller_name" in ctx.printed else 0.75
    has_company = ctx.has_chance(0.1 if page_type == "sections" else company_rate)
    company = letterheads.build_company_footer(ctx, text_width) if has_company else Block()
    if company.lines and ctx.has_chance(0.4):
        company = merge_blocks([create_rule(0, text_width, 0), company.translate(y=4)])
    align = ctx.sample_align("right" if ctx.has_chance(0.5) else "center", 0.9)
    footer = stack_blocks(
        [company, typeset_markup(ctx.sample_style(0.75, 1), page_number, text_width, align)], 5
    )
    free_height = height - 2 * top - footer.height - sum(block.height for block in blocks)
    gap = max(0.7 * ctx.style.size, min(ctx.sample_ems(1, 4.5), free_height / (len(blocks) + 1)))
    body = stack_blocks([block.add_margin(gap * rng.uniform(0.6, 1.3)) for block in blocks])
    if ctx.has_chance(0.85):
        body = body.pad_to(height - top - rng.uniform(15, top) - footer.height)
    return stack_blocks([body, footer]).translate(left, top).add_margin(15).pad_to(height)


def _sample_page_number(ctx: InvoiceContext, page_type: str) -> str:
    if not ctx.has_chance(0.22 if page_type == "single" else 0.7):
        return ""
    count = 1 if page_type == "single" else ctx.rng.randint(3 if page_type == "middle" else 2, 4)
    number = {
        "single": 1,
        "first": 1,
        "middle": count - 1,
        "sections": ctx.rng.randint(1, count),
    }.get(page_type, count)
    pattern = ctx.rng.choice(ctx.sampler.lexicon["value"]["page"])
    return pattern.format(page_number=number, page_count=count)


def _compose_body(ctx: InvoiceContext, width: float, page_type: str) -> Iterator[Block]:
    if page_type == "terms":
        paragraphs = [
            " ".join(ctx.sampler.sample_prose(20, 50)) for _ in range(ctx.rng.randint(1, 4))
        ]
        yield build_titled_part(
            ctx,
            width,
            ctx.sample_key("section_notes"),
            lambda ctx, width: typeset_markup(ctx.style, "\n".join(paragraphs), width),
        )
        yield from endings.compose_ending(ctx, width)
        return
    if is_first := page_type in ("single", "first"):
        yield from openings.compose_opening(ctx, width)
        if ctx.document_type != "other" and ctx.has_chance(0.2):
            salutation = ctx.sample_optional(ctx.sampler.sample_phrase("letter", "salutation"), 0.5)
            yield typeset_markup(ctx.style, f"{salutation}\n{ctx.sample_phrase('intro', 1)}", width)
    is_last = page_type not in ("first", "middle")
    may_omit_totals = ctx.document_type == "other" and page_type != "ending"
    has_totals = is_last and not (may_omit_totals and ctx.has_chance(0.3))
    has_total_rows = has_totals and page_type != "ending" and ctx.has_chance(0.22)
    blocks = []
    if page_type != "ending":
        totals = list_totals(ctx, ctx.sample_colon(0.5)) if has_total_rows else []
        part = partial(
            build_item_table, totals=totals, is_continuation=not is_first, is_continued=not is_last
        )
        if is_first and not totals and ctx.has_chance(0.015):
            blocks.append(build_item_lists(ctx, width))
        elif is_first and ctx.has_chance(0.08):
            blocks.append(
                build_titled_part(ctx, width, ctx.sample_key("section_items"), part, True)
            )
        else:
            blocks.append(part(ctx, width))
    if has_totals and not has_total_rows:
        blocks.append(endings.build_totals(ctx, width))
    yield stack_blocks(blocks, ctx.sample_ems(0.4, ctx.rng.choice([1, 2, 3, 12])))
    if is_last:
        yield from endings.compose_ending(ctx, width)
