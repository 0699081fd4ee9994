"""Page assembly: a document type and random styles determine a template, a header and a footer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..document.page import Page
from . import form_templates, page_furniture, publication_templates, statement_templates
from .blocks import Block, stack_blocks
from .context import PageContext
from .invoices.pages import typeset_invoice
from .invoices.wording import Wording
from .labels import SyntheticPage, create_labelled_doc
from .locales import (
    FORM_LOCALE_WEIGHTS,
    INVOICE_LOCALE_WEIGHTS,
    PAGE_LOCALE_WEIGHTS,
    RECEIPT_LOCALE_WEIGHTS,
)
from .page_styles import DocumentType, sample_context
from .real_tables import TableRecord
from .report_templates import compose_table_report
from .rng import Rng
from .scanning import scan_page
from .statements import compose_bank_statement

_COMMERCIAL_TOPICS = ("bill", "order", "ship", "statement", "utility", "pay", "receipt")
_PERSONAL_TOPICS = ("person", "government", "medical")
_ALL_TOPICS = _COMMERCIAL_TOPICS + _PERSONAL_TOPICS
_INVOICE_TOPICS = ("bill",) * 7 + ("order", "order", "ship")
_STATEMENT_TOPICS = ("statement", "pay", "utility")
_APPLICATION_TOPICS = _PERSONAL_TOPICS * 3 + ("order", "ship")

_INVOICE = DocumentType(None, ("bill",), 0.3)
_RECEIPT = DocumentType(None, ("receipt",), 0.8)
_APPLICATION = DocumentType(form_templates.compose_application, _APPLICATION_TOPICS, 0.62, 0.85)
_LETTER = DocumentType(form_templates.compose_letter, _ALL_TOPICS, 0.5)
_FORM_TYPE_WEIGHTS = {
    _INVOICE: 32,
    _APPLICATION: 35,
    DocumentType(
        form_templates.compose_short_form, (*_PERSONAL_TOPICS, "pay", "pay", "office"), 0.25, 0.15
    ): 10,
    DocumentType(form_templates.compose_cjk_form, ("person",), 0.6): 3,
    DocumentType(compose_bank_statement, ("statement",), 0.25): 13,
    DocumentType(form_templates.compose_office_form, ("office",), 0.9, 0.8): 15,
    DocumentType(form_templates.compose_random_layout, (*_ALL_TOPICS, "office"), 0.5, 0.3): 10,
    DocumentType(statement_templates.compose_statement, _STATEMENT_TOPICS, 0.35, 0.04): 8,
    _RECEIPT: 8,
    DocumentType(form_templates.compose_memo, ("memo",), 0.85, 0.6): 6,
    _LETTER: 3,
    DocumentType(form_templates.compose_terms, _ALL_TOPICS, 0.4): 2,
}

# Their pages may or may not be parts of invoices.
_AMBIGUOUS_TEMPLATES = (form_templates.compose_random_layout, form_templates.compose_terms)

_PORTRAIT_SIZES = ((612, 792), (595, 842), (595, 842), (504, 720), (432, 648), (420, 595))
_LANDSCAPE_SIZES = ((720, 405), (720, 540), (842, 595), (960, 540))
_ARTICLE = DocumentType(
    publication_templates.compose_article,
    topics=("bill",),
    ocr_rate=0.4,
    page_sizes=_PORTRAIT_SIZES * 9 + _LANDSCAPE_SIZES,
    is_publication=True,
)
_PAGE_TYPE_WEIGHTS = {
    _ARTICLE: 52,
    _ARTICLE._replace(compose=publication_templates.compose_report): 20,
    _ARTICLE._replace(compose=publication_templates.compose_slide, page_sizes=_LANDSCAPE_SIZES): 8,
    **{_INVOICE: 8, _APPLICATION: 4, _LETTER: 4, _RECEIPT: 4},
}

_REPORT_LOCALE_WEIGHTS = FORM_LOCALE_WEIGHTS | {"en_US": 60, "en_GB": 60}


def generate_page(seed: int) -> Page:
    """Generate an article, a report, a slide or a business document, for training reading order.

    Args:
        seed: The same seed gives the same page in any process or thread.

    Returns:
        A page whose words are in reading order.
    """
    rng = Rng(f"page {seed}")
    source = typeset_page(rng, _PAGE_TYPE_WEIGHTS, PAGE_LOCALE_WEIGHTS)
    return scan_page(rng, source, keep_order=True)[0]


def generate_form(seed: int, vocab: Vocab) -> Doc:
    """Generate a labelled business document.

    Args:
        seed: The same seed gives the same document in any process or thread.
        vocab: The vocabulary of the returned Doc.

    Returns:
        A Doc with a layout, entities, links, a reading order, and tags from `TOKEN_TAGS`.
    """
    source, rng = typeset_form(seed), Rng(f"scan {seed}")
    page, source_offsets = scan_page(rng, source)
    # Some data sets keep an engine's lines intact, however wide their gaps are.
    return create_labelled_doc(source, page, source_offsets, vocab, split_lines=rng.random() < 0.85)


def generate_invoice(seed: int, vocab: Vocab, wording: Wording | None = None) -> Doc:
    """Generate a page of an invoice, a credit note or a similar document, or a till receipt.

    Args:
        seed: The same seed and `wording` give the same document in any process or thread.
        vocab: The vocabulary of the returned Doc.
        wording: Additional variants of keys. Each record has a `language`, a dotted translation
            `key` and a `text`, and may have a `business_term` of EN 16931.

    Returns:
        A Doc with the annotations of `generate_form`, which include grids and invoice roles.
    """
    rng = Rng(f"invoice {seed}")
    if rng.random() < 0.2:
        source = typeset_page(rng, {_RECEIPT: 1}, RECEIPT_LOCALE_WEIGHTS, wording)
    else:
        source = typeset_page(rng, {_INVOICE: 1}, INVOICE_LOCALE_WEIGHTS, wording)
    page, source_offsets = scan_page(rng, source)
    return create_labelled_doc(source, page, source_offsets, vocab, split_lines=rng.random() < 0.85)


def generate_report(seed: int, vocab: Vocab, tables: Sequence[TableRecord] = ()) -> Doc:
    """Generate a page of a report, with tables among text, lists and charts.

    Args:
        seed: The same seed and `tables` give the same document in any process or thread.
        vocab: The vocabulary of the returned Doc.
        tables: The contents to typeset, in place of random ones. Each has `title` (or None),
            `row_count`, `column_count`, `header_row_count` (None if unknown), `section_rows`,
            `has_span_labels`, and `cells` that cover the grid in row order, each with `row`,
            `column`, `row_span`, `column_span` and `text`.

    Returns:
        A Doc with a layout, grids, a reading order and empty invoice roles, but no entities.
    """
    rng = Rng(f"report {seed}")
    report = _ARTICLE._replace(compose=partial(compose_table_report, tables=tables), ocr_rate=0.15)
    report = report._replace(page_sizes=_PORTRAIT_SIZES[:4] * 3 + ((842, 595),))
    source = typeset_page(rng, {report: 1}, _REPORT_LOCALE_WEIGHTS)
    return create_labelled_doc(source, *scan_page(rng, source), vocab, has_entities=False)


def typeset_form(seed: int) -> SyntheticPage:
    """Return the page of `generate_form(seed)` as it was typeset, before it is read."""
    return typeset_page(Rng(f"form {seed}"), _FORM_TYPE_WEIGHTS, FORM_LOCALE_WEIGHTS)


def typeset_page(
    rng: Rng,
    type_weights: Mapping[DocumentType, float],
    locale_weights: Mapping[str, float],
    wording: Wording | None = None,
) -> SyntheticPage:
    """Typeset a page whose document type and locale are chosen by weight."""
    document_type = rng.choose_weighted(type_weights)
    locale_name = rng.choose_weighted(locale_weights)
    # The lexicon of typewritten office documents is largest in American English.
    if document_type.ocr_rate > 0.8 and rng.random() < 0.5:
        locale_name = "en_US"
    elif document_type is _APPLICATION and rng.random() < 0.4:
        locale_name = rng.choice(["de_DE", "fr_FR", "pt_BR"] * 2 + ["es_ES", "it_IT", "pt_PT"])
    ctx = sample_context(rng, document_type, locale_name)
    if document_type.compose is None:
        return typeset_invoice(ctx, document_type.ocr_rate, wording)
    # A dense page is filled up with random parts, whose invoice roles are not annotated.
    is_dense = ctx.topic not in _INVOICE_TOPICS and ctx.topic != "receipt" and rng.random() < 0.12
    is_dense &= not document_type.is_publication
    width, height = rng.choice(document_type.page_sizes)
    block = _assemble_page(ctx, document_type, width, height, is_dense)
    is_right_to_left = locale_name.startswith(("he", "ar"))
    may_be_invoice = is_dense or document_type.compose in _AMBIGUOUS_TEMPLATES
    may_be_invoice |= ctx.topic in (*_INVOICE_TOPICS, "receipt", "utility")
    has_roles = document_type.is_publication or not may_be_invoice
    ocr_rate = document_type.ocr_rate
    return SyntheticPage(block, width, block.height, ocr_rate, is_right_to_left, has_roles)


def _assemble_page(
    ctx: PageContext, document_type: DocumentType, width: float, height: float, is_dense: bool
) -> Block:
    assert document_type.compose
    rng, ocr_rate, gap = ctx.rng, document_type.ocr_rate, ctx.sample_ems(0.9, 3.4)
    left = width * rng.uniform(0.04, 0.12)
    right = width * rng.uniform(0.04, 0.12)
    top = rng.uniform(22, 70)
    text_width, text_height = width - left - right, height - 2 * top
    header = Block()
    if document_type.is_publication:
        header, footer = (
            page_furniture.build_running_header(ctx, text_width) if rng.random() < 0.6 else Block()
            for _ in range(2)
        )
        gap = ctx.sample_ems(1.2, 2)
    else:
        footer = page_furniture.build_footer(ctx, text_width, ctx.topic in _COMMERCIAL_TOPICS)
        if is_dense:
            ctx, gap = replace(ctx, min_row_gap=0).scale(min(1, 8.5 / ctx.style.size)), gap / 2
        if rng.random() < (0.3 if ocr_rate > 0.8 else 0.01):
            header = page_furniture.build_fax_header(ctx, text_width)
    ctx = replace(ctx, body_height=text_height - header.height - footer.height - 2 * gap)

    blocks: list[Block] = []
    while not blocks:
        parts, free_height = document_type.compose(ctx, text_width), ctx.body_height
        if is_dense:
            parts = chain(parts, form_templates.compose_random_layout(ctx, text_width))
        for block in parts:
            if block.lines and block.height <= free_height:
                blocks.append(block)
                free_height -= block.height + gap
    # Uneven gaps take up some of the free height.
    max_padding = min(max(0, free_height) / len(blocks), ctx.sample_ems(0, 6))
    blocks = [block.add_margin(max_padding * rng.random()) for block in blocks]
    content_height = sum(block.height + gap for block in [header, *blocks]) + footer.height
    if rng.random() < 0.3:
        # Generated content is short to save training time, but real pages are often full.
        text_height = min(text_height, content_height + ctx.sample_ems(0, 8))
    if rng.random() < 0.8:
        footer = footer.translate(y=max(0, text_height - content_height))
    page = stack_blocks([header, *blocks, footer], gap).translate(left, top)
    page = page.pad_to(text_height + 2 * top)
    if not document_type.is_publication and rng.random() < 0.4 * ocr_rate**2:
        return page_furniture.add_stray_marks(ctx, page, width)
    return page
