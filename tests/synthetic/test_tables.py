from itertools import pairwise

import numpy as np
import pytest

from spacy_tpp.document.entities import get_paths
from spacy_tpp.document.grids import get_grids, has_grids
from spacy_tpp.document.links import get_fields
from spacy_tpp.document.roles import get_roles
from spacy_tpp.synthetic import generate_report
from spacy_tpp.synthetic.blocks import stack_blocks
from spacy_tpp.synthetic.checkboxes import build_checkboxes
from spacy_tpp.synthetic.entered_fields import build_amended_fields
from spacy_tpp.synthetic.grid_layout import Cell, Row, typeset_grid
from spacy_tpp.synthetic.grid_styles import sample_grid_style
from spacy_tpp.synthetic.labels import SyntheticPage, create_labelled_doc
from spacy_tpp.synthetic.scanning import scan_page
from spacy_tpp.synthetic.statements import compose_bank_statement
from spacy_tpp.synthetic.typesetting import typeset_text

from .test_parts import create_context, scan_block

ROWS = [
    Row([Cell([["Site"]], row_span=2), Cell([["Tax"]], column_span=2)], "header"),
    Row([Cell([["Rate"]]), Cell([["Sum"]])], "header"),
    Row([Cell([["North", "yard"]], "name"), Cell(), Cell([["12"]], "amount", is_numeric=True)]),
]


def join_tokens(doc, tokens):
    return " ".join(doc[token].text for token in tokens).lower()


def typeset_ruled_table(ctx, **settings):
    style = sample_grid_style(ctx)._replace(horizontal_rules="rows", has_vertical_rules=True)
    return typeset_grid(ctx, 400, ROWS, style._replace(frame="box", **settings))


@pytest.mark.parametrize("seed", range(6))
def test_grid_has_the_positions_spans_roles_and_title_of_the_table(seed, vocab):
    ctx = create_context(seed)
    table = typeset_ruled_table(ctx, rotates_headers=seed % 2 == 1)
    title = typeset_text(ctx.style, ["Levies"], 400).assign_title(table)
    doc = scan_block(ctx, stack_blocks([title, table]), vocab)
    (grid,) = get_grids(doc)
    assert [(*cell[:2], join_tokens(doc, cell.tokens), *cell[3:6]) for cell in grid.cells] == [
        (0, 0, "site", 2, 1, None),
        (0, 1, "tax", 1, 2, None),
        (1, 1, "rate", 1, 1, None),
        (1, 2, "sum", 1, 1, None),
        (2, 0, "north yard", 1, 1, "name"),
        (2, 2, "12", 1, 1, "amount"),
    ]
    assert grid.row_roles == ["header", "header", "data"]
    assert join_tokens(doc, grid.title) == "levies"


def test_pdf_pages_have_merged_ruling_lines_and_styles_and_scans_have_no_styles():
    line_counts = []
    for seed in range(20):
        ctx = create_context(seed)
        source = SyntheticPage(typeset_ruled_table(ctx).translate(50, 50), 600, 800)
        page, _ = scan_page(ctx.rng, source)
        sizes = page.ruling_lines[:, 2:] - page.ruling_lines[:, :2]
        assert (sizes.min(1) == 0).all() and (page.styles is None) == (len(sizes) == 0)
        line_counts.append(len(sizes))
        assert scan_page(ctx.rng, source._replace(ocr_rate=1))[0].styles is None
    assert np.median(line_counts) == 8 and 0 in line_counts


def test_role_covers_part_of_a_wrapped_sentence(vocab):
    ctx, words = create_context(1), ["Please", "pay", "by", "3", "May", "2024,", "thanks"]
    block = typeset_text(ctx.style, words, 80).add_role("due_date", "3 May 2024")
    source = SyntheticPage(block, 600, 800, has_roles=True)
    doc = create_labelled_doc(source, *scan_page(ctx.rng, source), vocab)
    (path,) = get_roles(doc).paths
    assert len(block.lines) > 1
    assert (path.label, join_tokens(doc, path.tokens)) == ("due_date", "3 may 2024")


def test_report_keeps_the_structure_of_a_given_table_and_has_no_entities(vocab):
    cells = [
        {"row": row, "column": column, "row_span": 1, "column_span": 1, "text": f"{row}7{column}"}
        for row in range(1, 9)
        for column in range(3)
    ]
    cells.insert(0, {"row": 0, "column": 0, "row_span": 1, "column_span": 3, "text": "070"})
    record = {"title": None, "row_count": 9, "column_count": 3, "header_row_count": 1}
    record |= {"section_rows": [], "has_span_labels": True, "cells": cells}
    match_count = 0
    for seed in range(25):
        doc = generate_report(seed, vocab, [record])
        assert has_grids(doc) and not get_paths(doc) and not get_roles(doc).paths
        for grid in get_grids(doc):
            texts = {cell[:2]: join_tokens(doc, cell.tokens) for cell in grid.cells}
            if texts.get((0, 0)) == "070" and grid.row_roles[0] == "header":
                is_aligned = [text[1:] == f"7{column}" for (_, column), text in texts.items()]
                match_count += all(is_aligned) and grid.cells[0].column_span > 1
    assert match_count > 10


def test_statement_balance_changes_by_the_debit_or_credit_of_its_row():
    checked_count = 0
    for seed in range(40):
        ctx = create_context(seed, topic="statement")
        ctx.body_height, rows = 700, {}
        for line in stack_blocks(compose_bank_statement(ctx, 500)).lines:
            if line.cell and line.cell.row_role == "data":
                digits = "".join(filter(str.isdigit, "".join(line.words)))
                row = rows.setdefault((id(line.cell.table), line.cell.row), {})
                row[line.cell.role] = row.get(line.cell.role, "") + digits
        for previous, row in pairwise(rows.values()):
            if "balance" in previous and "balance" in row:
                amount = int(row.get("debit") or row.get("credit") or row["amount"])
                before, after = int(previous["balance"]), int(row["balance"])
                # The digits have no sign, and a balance may be rounded to a whole number.
                assert min(abs(abs(after - before) - amount), abs(after + before - amount)) <= 1
                checked_count += 1
    assert checked_count > 50


def test_caption_of_a_checked_option_is_the_value_of_its_prompt(vocab):
    value_count = 0
    for seed in range(25):
        ctx = create_context(seed, topic="person")
        doc = scan_block(ctx, build_checkboxes(ctx, 500), vocab)
        values = [field.value for field in get_fields(doc) if field.value]
        checked_count = doc.text.count("☑") + doc.text.count("☒")
        if checked_count and not set(values) & {"☑", "☒"}:
            assert len(values) == checked_count and not set("".join(values)) & set("☐☑☒")
            value_count += len(values)
    assert value_count > 15


def test_struck_text_has_no_label():
    blocks = [build_amended_fields(create_context(seed), 500) for seed in range(5)]
    struck_lines = [line for block in blocks for line in block.lines if line.is_struck]
    assert struck_lines and not any(line.annotation for line in struck_lines)
