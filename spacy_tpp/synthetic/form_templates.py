"""Templates of application forms, office forms, memos, letters, terms and random layouts."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..document.links import HEADER_LABEL, VALUE_LABEL
from . import entered_fields, form_fields, key_values, page_furniture, prose, table_contents
from .blocks import Annotation, Block, join_columns, split_width, stack_blocks
from .checkboxes import build_checkboxes
from .context import FlowPart, PageContext, Part
from .fonts import TextStyle
from .form_keys import CjkSampler, FormSampler
from .headings import build_document_title, build_row, build_section, sample_section_numbers
from .key_values import build_key_value_columns, build_key_value_list
from .page_furniture import build_empty, build_form_code, build_letterhead
from .statement_templates import build_metadata, build_metadata_row
from .typesetting import typeset_rows, typeset_text

_FIELD_PART_WEIGHTS: dict[Part, float] = {
    form_fields.build_boxed_fields: 22,
    form_fields.build_underlined_fields: 20,
    build_key_value_list: 14,
    build_key_value_columns: 10,
    entered_fields.build_running_fields: 13,
    entered_fields.build_input_boxes: 13,
    form_fields.build_questions: 8,
    form_fields.build_captioned_fields: 10,
    key_values.build_stacked_fields: 2,
}
_EXTRA_PART_WEIGHTS: dict[Part, float] = {
    build_checkboxes: 16,
    form_fields.build_questions: 18,
    entered_fields.build_amended_fields: 2,
    page_furniture.build_parties: 1,
    table_contents.build_topic_table: 6,
    key_values.build_remarks: 5,
    table_contents.build_matrix: 3,
    table_contents.build_rating_table: 2,
    table_contents.build_record_table: 3,
    table_contents.build_charges: 3,
    table_contents.build_headerless_table: 2,
    form_fields.build_split_dates: 2,
}
_NARROW_PARTS: list[Part] = [
    *[build_key_value_list] * 3,
    *(key_values.build_stacked_fields, key_values.build_remarks, key_values.build_amount_callout),
    *(build_checkboxes, form_fields.build_boxed_fields),
    *(form_fields.build_underlined_fields, prose.build_note, prose.build_small_print),
    *(table_contents.build_totals_list, table_contents.build_tax_summary, build_document_title),
    *(page_furniture.build_party, page_furniture.build_recipient, build_letterhead),
]
_ALL_PARTS: list[Part] = [
    *(*_NARROW_PARTS, *_FIELD_PART_WEIGHTS, *_EXTRA_PART_WEIGHTS),
    *(table_contents.build_line_items, page_furniture.build_company_details),
]
_SECTION_COUNTS = [3, 4, 4, 5, 5, 6, 7]


def _compose_masthead(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield the title, with the issuer, a form code or a few fields beside it or above it."""
    field_count = ctx.rng.randint(1, 3)
    build_fields = partial(build_key_value_list, align_right=True, field_count=field_count)
    match ctx.rng.choose_weighted({"alone": 35, "letterhead": 25, "beside": 25, "code": 15}):
        case "alone":
            yield build_document_title(ctx, width)
        case "letterhead":
            blocks = [build_letterhead(ctx, width), build_document_title(ctx, width)]
            yield stack_blocks(blocks, ctx.sample_ems(0.5, 2.5))
        case "beside":
            neighbors: list[Part] = [build_letterhead, build_fields, build_form_code]
            parts: list[Part] = [build_document_title, ctx.rng.choice(neighbors)]
            yield build_row(ctx, width, parts, reverse_rate=0.4)
        case "code":
            yield build_row(ctx, width, [build_form_code, build_fields], reverse_rate=0.1)
            yield build_document_title(ctx, width)


def _build_with_instruction(ctx: PageContext, width: float, part: Part) -> Block:
    blocks = [prose.build_note(ctx, width), part(ctx, width)]
    return stack_blocks(blocks, ctx.sample_row_gap(0.3, 1))


def _build_section_columns(ctx: PageContext, width: float) -> Block:
    """Return long lists side by side, whose keys mostly have no colon, each below a heading."""
    rng, gap, ctx = ctx.rng, ctx.sample_ems(1.5, 4), ctx.scale(ctx.rng.uniform(0.75, 1))
    count = max(1, min(rng.randint(2, 4), int(width / ctx.style.size / 17)))
    widths, colon = split_width(width, [1] * count, gap), ctx.sample_colon(0.15)
    style, field_count, heading_rate = (
        key_values.sample_list_style(ctx),
        rng.randint(4, 9),
        rng.choice([0, 1]),
    )

    def build_list(ctx: PageContext, width: float) -> Block:
        fields = [ctx.sample_field(colon) for _ in range(field_count - rng.randint(0, 2))]
        return key_values.typeset_aligned_fields(ctx, fields, width, style)

    return join_columns(
        [build_section(ctx, w, build_list, heading_rate) for w in widths], widths, gap
    )


def _build_instructions(ctx: PageContext, width: float) -> Block:
    part: FlowPart = ctx.rng.choice([prose.build_list, prose.build_quotation])
    return part(ctx, width, 7 * ctx.style.line_height)


def compose_application(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield sections of fields, many of which have the same layout."""
    rng, ctx = ctx.rng, replace(ctx, sampler=FormSampler(ctx.rng, ctx.sampler.locale))
    if rng.random() < 0.8:
        yield from _compose_masthead(ctx, width)
    rates: dict[Part, float] = {prose.build_note: 0.3, prose.build_small_print: 0.1}
    rates[_build_instructions] = 0.15
    yield from ctx.build_optional_parts(rates, width)
    default_part = rng.choose_weighted(_FIELD_PART_WEIGHTS)
    heading_rate = rng.choice([0, 0.5, 1, 1])
    numbers = sample_section_numbers(ctx, 0.6 if heading_rate == 1 else 0)
    for index in range(rng.choice(_SECTION_COUNTS)):
        part, section_ctx = default_part, ctx
        if index and rng.random() < 0.65:
            part = rng.choose_weighted(_FIELD_PART_WEIGHTS | _EXTRA_PART_WEIGHTS)
        if rng.random() < 0.15:
            part = partial(_build_with_instruction, part=part)
        if rng.random() < 0.25:
            section_ctx = replace(ctx, topic=rng.choice(["person", "person", "pay", "bank"]))
        yield build_section(section_ctx, width, part, heading_rate, numbers[index])
    rates = {
        build_checkboxes: 0.25,
        form_fields.build_questions: 0.15,
        prose.build_note: 0.3,
        prose.build_small_print: 0.22,
        entered_fields.build_running_fields: 0.15,
        form_fields.build_signatures: 0.6,
    }
    yield from ctx.build_optional_parts(rates, width)


def compose_short_form(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield a few parts. The page may start with a value or end with a key, at a page break."""
    rng = ctx.rng
    if rng.random() < 0.75:
        yield build_document_title(ctx, width)
    elif rng.random() < 0.6:
        field = replace(ctx, fill_rate=1).sample_field("")
        annotation = Annotation(VALUE_LABEL, (), field.value_type)
        yield typeset_rows(ctx.value_style, field.rows, width / 2, "left", annotation)
    weights: dict[Part, float] = {
        build_key_value_list: 10,
        entered_fields.build_amended_fields: 3,
        entered_fields.build_input_boxes: 4,
        key_values.build_stacked_fields: 1,
        page_furniture.build_parties: 2,
    }
    yield ctx.build_random_part(weights, width)
    weights = {
        table_contents.build_amount_tables: 20 if ctx.topic == "pay" else 3,
        partial(build_section, part=table_contents.build_topic_table, heading_rate=0.3): 4,
        table_contents.build_matrix: 2,
        table_contents.build_line_items: 4,
        table_contents.build_charges: 2,
        table_contents.build_record_table: 1,
        build_checkboxes: 4,
        build_empty: 3,
    }
    yield ctx.build_random_part(weights, width)
    if rng.random() < 0.15:
        yield ctx.sample_field(ctx.sample_colon(3)).typeset_key(ctx.key_style, width)


def compose_cjk_form(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield a Chinese or Japanese form."""
    rng, sampler = ctx.rng, CjkSampler(ctx.rng, ctx.sampler.locale)
    style = TextStyle(
        "Helvetica", ctx.style.size * rng.uniform(1, 1.4), rng.uniform(1.2, 1.7), spacing=0
    )
    ctx = replace(ctx, sampler=sampler, style=style, key_style=style, value_style=style, drift=0)
    ctx.colon_rate, ctx.fill_rate, ctx.topic = 0.85, 0.93, "person"
    title, align = (
        sampler.sample_characters(0, 6) + sampler.sample_form_phrase("title"),
        ctx.sample_align("center", 0.7),
    )
    yield typeset_text(ctx.sample_style(1, 1.8), title, width, align, Annotation(HEADER_LABEL))
    weights: dict[Part, float] = {
        lambda ctx, width: build_key_value_list(ctx, width * rng.uniform(0.5, 1)): 5,
        build_key_value_columns: 3,
        form_fields.build_underlined_fields: 3,
        entered_fields.build_input_boxes: 2,
        entered_fields.build_running_fields: 2,
        lambda ctx, width: typeset_text(style, sampler.sample_characters(8, 60), width): 1,
    }
    for _ in range(rng.randint(1, 3)):
        yield ctx.build_random_part(weights, width)


def compose_office_form(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield a typewritten report, requisition or routing slip."""
    rng = ctx.rng
    if rng.random() < 0.6:
        ctx = replace(ctx, sampler=FormSampler(rng, ctx.sampler.locale, wording_rate=0.3))
    yield from _compose_masthead(ctx, width)
    weights: dict[Part, float] = {
        form_fields.build_underlined_fields: 35,
        build_key_value_list: 30,
        build_key_value_columns: 25,
        form_fields.build_boxed_fields: 10,
        entered_fields.build_running_fields: 8,
        _build_section_columns: 14,
    }
    default_part, heading_rate = rng.choose_weighted(weights), rng.choice([0, 0.3, 0.8])
    weights |= _EXTRA_PART_WEIGHTS
    weights |= {key_values.build_remarks: 14, key_values.build_distribution_list: 4}
    weights |= {prose.build_body_text: 6, table_contents.build_line_items: 3}
    yield default_part(ctx, width)
    for _ in range(rng.choice(_SECTION_COUNTS) - 1):
        part = default_part if rng.random() < 0.35 else rng.choose_weighted(weights)
        yield build_section(ctx, width, part, heading_rate)
    rates: dict[Part, float] = {form_fields.build_signatures: 0.35, prose.build_note: 0.2}
    yield from ctx.build_optional_parts(rates, width)


def compose_memo(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield a memorandum or a fax cover."""
    rng = ctx.rng
    yield from _compose_masthead(ctx, width)
    weights: dict[Part, float] = {
        partial(build_key_value_list, field_count=rng.randint(4, 7)): 45,
        build_key_value_columns: 25,
        partial(form_fields.build_underlined_fields, row_count=rng.randint(3, 6)): 25,
        table_contents.build_record_table: 5,
    }
    header_ctx = replace(ctx, colon_rate=0.92, min_row_gap=rng.uniform(0.2, 1.6))
    yield header_ctx.build_random_part(weights, width * rng.uniform(0.75, 1))
    rates: dict[Part, float] = {
        table_contents.build_record_table: 0.1,
        build_checkboxes: 0.25,
        rng.choice([key_values.build_remarks, prose.build_body_text]): 0.75,
        key_values.build_distribution_list: 0.15,
        prose.build_note: 0.3,
        prose.build_small_print: 0.45,
    }
    yield from ctx.build_optional_parts(rates, width)


def compose_letter(ctx: PageContext, width: float) -> Iterator[Block]:
    rng, sampler, has_metadata = ctx.rng, ctx.sampler, ctx.rng.random() < 0.6
    yield build_letterhead(ctx, width)
    neighbor = build_metadata if has_metadata else build_empty
    yield build_row(ctx, width, [page_furniture.build_recipient, neighbor], reverse_rate=0.1)
    if not has_metadata and rng.random() < 0.6:
        yield build_metadata_row(ctx, width)
    else:
        words = sampler.expand_phrase("{city}, {date}" if rng.random() < 0.4 else "{date}").split()
        yield typeset_text(ctx.value_style, words, width, ctx.sample_align("right", 0.5))
    if rng.random() < 0.5:
        key, value_type = sampler.sample_key("memo", ("subject",))
        rows = [sampler.sample_value(value_type)]
        subject = ctx.create_field(key + sampler.colon, rows, value_type)
        yield key_values.typeset_inline_field(ctx, subject, width, ctx.sample_ems(0.3, 2))
    yield prose.build_letter_body(ctx, width)
    rates: dict[Part, float] = {
        build_key_value_list: 0.25,
        key_values.build_distribution_list: 0.15,
    }
    yield from ctx.build_optional_parts(rates, width)


def compose_terms(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield paragraphs below headings, with few or no fields."""
    rates: dict[Part, float] = {build_document_title: 0.5, page_furniture.build_page_number: 0.2}
    yield from ctx.build_optional_parts(rates, width)
    build_text: Part = ctx.rng.choice([prose.build_body_text, prose.build_small_print])
    build_columns = partial(build_row, parts=[build_text, build_text])
    for number in sample_section_numbers(ctx, 0.5)[: ctx.rng.randint(2, 5)]:
        part = build_columns if ctx.rng.random() < 0.1 else build_text
        yield build_section(ctx, width, part, 0.7, number)
    rates = {table_contents.build_matrix: 0.15, form_fields.build_signatures: 0.25}
    yield from ctx.build_optional_parts(rates, width)


def compose_random_layout(ctx: PageContext, width: float) -> Iterator[Block]:
    """Yield parts in any order, so that a model cannot identify a part by its position alone."""
    rng = ctx.rng
    for _ in range(rng.randint(4, 8)):
        if rng.random() < 0.45:
            part_count = 3 if width > 52 * ctx.style.size and rng.random() < 0.2 else 2
            yield build_row(ctx, width, rng.choices(_NARROW_PARTS, k=part_count))
        else:
            part = rng.choice(_ALL_PARTS)
            yield build_section(ctx, width, part, 0.2 if part in _FIELD_PART_WEIGHTS else 0)
