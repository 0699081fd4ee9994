from collections import defaultdict
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reportlab.pdfbase.pdfmetrics import stringWidth

from spacy_tpp.document.links import get_fields
from spacy_tpp.synthetic import table_contents
from spacy_tpp.synthetic.context import PageContext
from spacy_tpp.synthetic.fonts import TextStyle
from spacy_tpp.synthetic.form_templates import compose_random_layout
from spacy_tpp.synthetic.key_values import (
    build_remarks,
    sample_list_style,
    typeset_aligned_fields,
    typeset_inline_field,
)
from spacy_tpp.synthetic.keys import FieldSampler
from spacy_tpp.synthetic.labels import SyntheticPage, create_labelled_doc
from spacy_tpp.synthetic.locales import (
    FORM_LOCALE_WEIGHTS,
    PAGE_LOCALE_WEIGHTS,
    TOPICS,
    load_locale,
)
from spacy_tpp.synthetic.prose import build_paragraph
from spacy_tpp.synthetic.publication_templates import build_text_columns
from spacy_tpp.synthetic.rng import Rng
from spacy_tpp.synthetic.scanning import compute_word_boxes, scan_page
from spacy_tpp.synthetic.statement_templates import compose_statement
from spacy_tpp.synthetic.tables import Column, typeset_table
from spacy_tpp.synthetic.typesetting import typeset_text


def create_context(seed, locale_name="en_US", topic="bill"):
    rng, style = Rng(seed), TextStyle("Helvetica", 10, 1.3)
    sampler = FieldSampler(rng, load_locale(locale_name))
    return PageContext(rng, sampler, style, style, style, topic, fill_rate=1)


def list_words(block):
    return [word for line in block.lines for word in line.words]


def scan_block(ctx, block, vocab, ocr_rate=0):
    source = SyntheticPage(block.translate(50, 50), 600, 800, ocr_rate)
    return create_labelled_doc(source, *scan_page(ctx.rng, source), vocab)


def get_key_value_pairs(doc):
    """Return the pairs in lowercase, because some pages are converted to uppercase."""
    pairs = ((field.key.strip(" :"), field.value) for field in get_fields(doc))
    return {(key.lower(), value and value.lower()) for key, value in pairs}


@pytest.mark.parametrize("font_name", ["Helvetica", "Times-Bold", "Courier"])
def test_word_width_follows_the_font_metrics(font_name):
    width = TextStyle(font_name, 10, 1.3, stretch=0.9).measure_word("Würzburg")
    assert width == pytest.approx(0.9 * stringWidth("Würzburg", font_name, 10))


@given(
    seed=st.integers(0, 1000),
    width=st.integers(20, 300),
    align=st.sampled_from(["left", "center", "right", "justify"]),
    hyphenate=st.booleans(),
)
def test_wrapping_keeps_every_character_within_the_width(seed, width, align, hyphenate):
    words = create_context(seed).sampler.sample_prose(60, 60)
    block = typeset_text(TextStyle("Helvetica", 10, 1.3, 1, hyphenate), words, width, align)
    assert "".join(list_words(block)).replace("-", "") == "".join(words).replace("-", "")
    boxes, _ = compute_word_boxes(block.lines)
    assert boxes[:, 0].min() > -1e-6 and boxes[:, 2].max() < width + 1e-6


def test_text_continues_in_the_next_column():
    ctx = create_context(1)
    ctx.sampler.pending_words = words = [f"w{number}" for number in range(500)]
    block = build_text_columns(ctx, 500, 120, {build_paragraph: 1}, 3)
    assert list_words(block) + ctx.sampler.pending_words == words
    positions = [(line.x, line.y) for line in block.lines]
    assert positions == sorted(positions) and len({x for x, _ in positions}) == 3


@pytest.mark.parametrize("seed", range(8))
def test_table_is_read_by_rows_of_complete_cells(seed):
    names = [[f"cell{row}{column}" for column in range(3)] for row in range(4)]
    columns = [Column("", "text", [[[row[index]] * 19] for row in names]) for index in range(3)]
    block = typeset_table(create_context(seed), 400, columns)
    actual = [word for word in list_words(block) if word.startswith("cell")]
    assert actual == [name for row in names for name in row for _ in range(19)]
    lines_by_cell = defaultdict(list)
    for line in block.lines:
        lines_by_cell[line.words[0]].append(line)
    cells = [lines_by_cell[name] for row in names for name in row]
    assert min(map(len, cells)) > 1
    for previous, current in pairwise(cells):
        assert current[0].x > previous[0].x or current[0].y > previous[-1].y


@pytest.mark.parametrize("seed", range(30))
def test_aligned_list_yields_complete_pairs_in_any_style(seed, vocab):
    ctx = create_context(seed)
    fields = [
        ctx.create_field("Total due:", [["EUR", "1,200.00"]], "amount"),
        ctx.create_field("Ship to:", [["Oak", "Ltd"], ["4", "Mill", "Lane"]], "address"),
        ctx.create_field("Fax:", [], "phone"),
    ]
    block = typeset_aligned_fields(ctx, fields, 300, sample_list_style(ctx, 0.5))
    assert get_key_value_pairs(scan_block(ctx, block, vocab)) == {
        ("total due", "eur 1,200.00"),
        ("ship to", "oak ltd 4 mill lane"),
        ("fax", None),
    }


@pytest.mark.parametrize("seed", range(10))
def test_matrix_cell_is_linked_from_its_row_and_column_headers(seed, vocab):
    ctx = create_context(seed)
    columns = [
        Column("", "key", [[["Rent"]], [["Travel"]]]),
        Column("Budget", "amount", [[["10"]], [["20"]]]),
        Column("Spent so far", "amount", [[["30"]], []]),
    ]
    assert get_key_value_pairs(scan_block(ctx, typeset_table(ctx, 400, columns), vocab)) == {
        *[("rent", "10"), ("budget", "10"), ("travel", "20"), ("budget", "20")],
        *[("rent", "30"), ("spent so far", "30")],
    }


def test_key_and_value_keep_their_labels_when_ocr_loses_the_space(vocab):
    merged_count = 0
    for seed in range(60):
        ctx = create_context(seed)
        block = typeset_inline_field(ctx, ctx.create_field("Date:", [["12/3"]], "date"), 300, 3)
        doc = scan_block(ctx, block, vocab, ocr_rate=1)
        if doc.text == "Date:12/3":
            merged_count += 1
            assert get_key_value_pairs(doc) == {("date", "12/3")}
            assert [token.tag_ for token in doc] == ["question date"] * 2 + ["answer date"] * 3
    assert merged_count


def test_right_to_left_page_mirrors_only_right_to_left_lines():
    ctx = create_context(0)
    ctx.style = TextStyle("Courier", 10, 1.3)
    block = typeset_text(ctx.style, ["שלום", "עולם", "Oak", "Ltd"], 60)
    source = SyntheticPage(block.translate(50, 50), 600, 800, is_right_to_left=True)
    page, _ = scan_page(ctx.rng, source, keep_order=True)
    assert page.boxes[:, 0].tolist() == pytest.approx([526, 496, 508, 532])


@pytest.mark.parametrize("locale_name", FORM_LOCALE_WEIGHTS | PAGE_LOCALE_WEIGHTS)
def test_every_locale_has_the_lexicon_entries_that_parts_use(locale_name):
    parts = [table_contents.build_matrix, table_contents.build_tax_summary, build_remarks]
    for seed, topic in enumerate(TOPICS):
        ctx = create_context(seed, locale_name, topic)
        blocks = [*compose_random_layout(ctx, 500), *compose_statement(ctx, 500)]
        blocks += [part(ctx, 500) for part in parts]
        assert all(line.words for block in blocks for line in block.lines)
