import io

import numpy as np
import pdfplumber
import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import get_layout, read
from spacy_tpp.document.text import get_text
from spacy_tpp.geometry.boxes import rotate_upright
from spacy_tpp.readers import read_pages

TITLE = "BT /F 10 Tf 50 270 Td (Order form) Tj ET\n"
LINE = [[50, 200, 250, 200]]
FRAME = [[50, 160, 50, 200], [50, 160, 250, 160], [50, 200, 250, 200], [250, 160, 250, 200]]
SQUARE = "100 198 10 10 re S\n"
CIRCLE = (
    "110 203 m 110 205.8 107.8 208 105 208 c 102.2 208 100 205.8 100 203 c "
    "100 200.2 102.2 198 105 198 c 107.8 198 110 200.2 110 203 c "
)
FINE_CIRCLE = "110 203 m " + "".join(
    f"{105 + 5 * np.cos(angle):.2f} {203 + 5 * np.sin(angle):.2f} l "
    for angle in np.linspace(0, 2 * np.pi, 97)
)
CROSS = "101 199 m 109 207 l 101 207 m 109 199 l S\n"


def read_page(source):
    return read_pages(source, ocr="never")[0]


def round_boxes(boxes):
    return sorted(np.round(boxes).astype(int).tolist())


def select_texts(page, style_index):
    return [text for text, style in zip(page.texts, page.styles, strict=True) if style[style_index]]


def draw_pdf(draw):
    canvas = Canvas(file := io.BytesIO(), (400, 300))
    draw(canvas)
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("50 100 m 250 100 l S", LINE),
        ("50 99.6 200 0.8 re f", LINE),
        ("[3 2] 0 d 50 100 m 250 100 l S", LINE),
        ("50 99.6 120 0.8 re f 170 100 m 250 100 l S", LINE),
        ("".join(f"{x} 99.6 2 0.8 re f " for x in range(50, 249, 3)), LINE),
        ("".join(f"{x} 100 m {x + 2} 100 l " for x in range(50, 249, 3)) + "S", LINE),
        ("200 0 0 0.8 50 99.6 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI", LINE),
        ("50 90 200 20 re W n 0 100 m 400 100 l 0 150 m 400 150 l S", LINE),
        ("50 100 200 40 re S", FRAME),
        ("49.8 99.8 200.4 40.4 re 50.2 100.2 199.6 39.6 re f*", FRAME),
        ("49.8 99.8 200.4 40.4 re f 1 g 50.2 100.2 199.6 39.6 re f", FRAME),
        ("50 100 m 250 100 l 300 180 l S", LINE),
        ("0.5 g 40 80 220 40 re f 1 G 50 100 m 250 100 l S", LINE),
        ("1 G 50 100 m 250 100 l S 1 g 50 120 200 1 re f", []),
        ("/Transparent gs 50 100 200 1 re f", []),
        ("50 100 m 250 100 l S 1 g 40 90 220 20 re f", []),
        ("500 100 m 600 100 l S", []),
    ],
    ids=lambda value: str(value)[:40],
)
def test_ruling_lines(make_pdf, content, expected):
    assert round_boxes(read_page(make_pdf(TITLE + content)).ruling_lines) == expected


def test_graphics_of_a_hidden_layer_are_omitted(make_pdf):
    content = TITLE + "50 100 m 250 100 l S /OC /Layer BDC 50 50 m 250 50 l S 9 9 30 20 re f EMC"
    page = read_page(
        make_pdf(content, catalog="/OCProperties << /OCGs [7 0 R] /D << /OFF [7 0 R] >> >>")
    )
    assert (round_boxes(page.ruling_lines), len(page.fills)) == (LINE, 0)


def test_lines_of_a_form_follow_its_matrix_the_crop_box_and_the_rotation(make_pdf):
    content = TITLE + "0 0 200 300 re W n 2 0 0 2 10 20 cm /X Do"
    pdf = make_pdf(content, form="20 40 m 120 40 l S", page="/Rotate 90 /CropBox [20 10 400 300]")
    assert round_boxes(read_page(pdf).ruling_lines) == [[90, 30, 90, 180]]


def test_fills_exclude_white_the_page_color_and_repeats(make_pdf):
    content = "0.9 g 0 0 400 300 re f 0.8 g 50 100 200 40 re f 55 105 90 12 re f 1 g 9 9 60 20 re f"
    assert round_boxes(read_page(make_pdf(f"{content} 0 g {TITLE}")).fills) == [[50, 160, 250, 200]]


def test_pdfplumber_crop_applies_to_lines(make_pdf, show):
    with pdfplumber.open(io.BytesIO(make_pdf(show("Total", y=110) + "0 100 m 400 100 l S"))) as pdf:
        assert round_boxes(read_page(pdf.pages[0].crop((50, 0, 250, 300))).ruling_lines) == LINE


def test_a_huge_drawing_does_not_displace_the_lines(make_pdf, monkeypatch):
    monkeypatch.setattr("spacy_tpp.readers.pdf.paths.MAX_POINTS", 100)
    stairs = "9 9 m " + "".join(f"{x} {x - 6} l {x} {x} l " for x in range(15, 600, 6))
    page = read_page(make_pdf(f"{TITLE} {stairs} S 50 100 m 250 100 l S"))
    assert round_boxes(page.ruling_lines) == LINE


def test_font_size_and_weight():
    def draw(canvas):
        canvas.scale(2, 2)
        pdfmetrics.registerFont(font := TTFont("F1", "VeraBd.ttf"))
        font.face.name = b"F1"
        for index, name in enumerate(["Helvetica", "Times-Bold", "F1"]):
            canvas.setFont(name, 5 + index)
            canvas.drawString(20, 130 - 20 * index, name)
        canvas.setFont("Helvetica", 5)
        canvas.drawString(20, 50, "twice")
        canvas.drawString(20.15, 50, "twice")
        canvas.drawString(20, 30, "stroked", mode=2)

    page = read_page(draw_pdf(draw))
    assert page.styles[:, 0].tolist() == [10, 12, 14, 10, 10]
    assert select_texts(page, 1) == ["Times-Bold", "F1", "twice", "stroked"]


@pytest.mark.parametrize(
    ("matrix", "rotation"), [("0 -1 1 0", 1), ("-1 0 0 -1", 2), ("0 1 -1 0", 3)]
)
def test_turned_glyphs_form_words_lines_and_tokens(make_pdf, show, vocab, matrix, rotation):
    glyphs = "".join(
        show(glyph, x=5 * index, y=0, font="M") for index, glyph in enumerate("net 1.5 kg")
    )
    pdf = make_pdf(f"{show('A long upright heading above the table')} {matrix} 200 100 cm {glyphs}")
    page, doc = read_page(pdf), read(pdf, vocab)
    assert sorted(page.texts[7:]) == ["1.5", "kg", "net"]
    assert page.styles[:, 3].tolist() == [0] * 7 + [rotation] * 3
    assert get_text(doc).splitlines()[1] == "net 1.5 kg"
    boxes = rotate_upright(get_layout(doc).boxes[7:], 90 * rotation)
    assert (np.diff(boxes[:, 0]) > 0).all()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("50 203 m 81 203 l S", ["640.00"]),
        ("50 202.6 66 0.6 re f", ["640.00", "576.00"]),
        ("50 198.5 m 81 198.5 l S", []),
        ("50 208.5 m 81 208.5 l S", []),
        ("20 203 m 380 203 l S", []),
        ("1 G 50 203 m 81 203 l S", []),
    ],
)
def test_only_a_line_through_a_word_strikes_it(make_pdf, show, content, expected):
    page = read_page(make_pdf(show("640.00 576.00") + content))
    assert select_texts(page, 2) == expected
    assert not (expected and len(page.ruling_lines))


def test_a_word_is_split_where_its_strike_ends(make_pdf, show):
    page = read_page(make_pdf(show("640.00") + show("576.00", x=80.6) + "50 203 m 80.6 203 l S"))
    assert (page.texts, select_texts(page, 2)) == (["640.00", "576.00"], ["640.00"])


def test_strike_out_annotation(make_pdf, show):
    annotation = (
        "/Subtype /StrikeOut /Rect [40 190 140 215] /QuadPoints [50 209 81 209 50 198 81 198]"
    )
    page = read_page(make_pdf(show("640.00 576.00"), page=f"/Annots [<< {annotation} >>]"))
    assert select_texts(page, 2) == ["640.00"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (SQUARE, "☐"),
        (SQUARE + CROSS, "☑"),
        (SQUARE + "102 203 m 104 200 l 112 211 l S", "☑"),
        (SQUARE + "102.5 200.5 5 5 re f", "☑"),
        ("100 198 10 10 re B", "☑"),
        (SQUARE + "BT /F 9 Tf 102 200 Td (X) Tj ET", "☑"),
        ("0.9 g 100 198 10 10 re B", "☐"),
        ("100 198 10 0.5 re f 100 208 10 0.5 re f 100 198 0.5 10 re f 110 198 0.5 10.5 re f", "☐"),
        (CIRCLE + "S", "☐"),
        (FINE_CIRCLE + "S", "☐"),
        (CIRCLE + "S 0.5 0 0 0.5 52.5 101.5 cm " + CIRCLE + "f", "☑"),
    ],
    ids=lambda value: value[-30:],
)
def test_drawn_check_boxes(make_pdf, show, text, content, expected):
    pdf = make_pdf(f"{show('Yes', x=114)}{show('No', x=214)} 200 198 10 10 re S {content}")
    assert text(pdf) == f"{expected} Yes\n☐ No"
    assert not len(read_page(pdf).ruling_lines)


@pytest.mark.parametrize(
    "content",
    [
        "100 198 8 8 re f 100 178 8 8 re f",
        "104 201 3.5 3.5 re S",
        "1 0 0 rg 100 198 10 10 re B 1 1 0 rg 100 178 10 10 re B 0 0 1 rg 100 158 10 10 re B",
        "100 198 10 10 re B 100 178 10 10 re S 200 50 30 90 re f",
        "80 198 10 10 re 90 198 10 10 re 100 198 10 10 re S",
        "76 198 10 10 re 88 198 10 10 re 100 198 10 10 re S",
        "100 178 10 10 re 100 188 10 10 re 100 198 10 10 re S",
        "40 150 m 105 203 l 160 120 l S " + SQUARE,
        SQUARE + "1 g 95 193 17 20 re f",
        "100 20 10 10 re S",
    ],
    ids=[
        "solid bullets",
        "hollow bullet",
        "legend",
        "gray legend",
        "comb",
        "spaced comb",
        "column",
        "chart marker",
        "covered",
        "unlabelled",
    ],
)
def test_other_squares_are_not_check_boxes(make_pdf, show, text, content):
    assert text(make_pdf(show("One", x=114) + show("Two", x=114, y=180) + content)) == "One\nTwo"


@pytest.mark.parametrize("mark", [CROSS, "BT /F 9 Tf 102 200 Td (X) Tj ET"])
def test_a_mark_over_a_box_glyph_checks_it(make_pdf, show, text, mark):
    content = show("o", x=102.5, font="M") + show("Yes", x=112) + show("o NO", x=200, font="M")
    assert text(make_pdf(content + mark, mapping={"o": "☐"})) == "☑ Yes\n☐ NO"


def test_dingbat_glyph_marks_a_box(text):
    def draw(canvas):
        canvas.drawString(116, 200, "Yes")
        canvas.rect(100, 198, 12, 12)
        canvas.setFont("ZapfDingbats", 10)
        canvas.drawString(102, 200, "✔")

    assert text(draw_pdf(draw)) == "☑ Yes"


@pytest.mark.parametrize(
    "cell", ["{} 194 18 20 re S\n", "{} 194 15.5 20 re S\n", "{} 196 m {} 200 l S\n"]
)
def test_comb_is_one_word_with_spaces_at_empty_cells(make_pdf, show, text, cell):
    content = "".join(
        cell.format(*[100 + 18 * index] * 3) + show(character, x=105.5 + 18 * index)
        for index, character in enumerate("DE89 370  ")
    )
    assert text(make_pdf(content)) == "DE89 370"


def test_narrow_table_columns_are_not_a_comb(make_pdf, show, text):
    cells = [(100 + 14 * column, 200 - 14 * row) for row in range(3) for column in range(3)]
    content = "".join(f"{x} {y} 14 14 re S {show('7', x=x + 4, y=y + 4)}" for x, y in cells)
    assert text(make_pdf(content)).splitlines() == ["7"] * 9


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([("7041", 77.7), ("drive belt", 100.1)], "7041\ndrive belt"),
        ([("drive belt", 100.1), ("Code", 300), ("7041", 77.7)], "7041\ndrive belt\nCode"),
        ([("7041Drive belt", 77.7)], "7041\nDrive belt"),
        ([("70418822", 77.7)], "70418822"),
    ],
)
def test_a_rule_separates_touching_cells_but_not_overflow(make_pdf, show, text, cells, expected):
    content = "".join(show(cell, x=x) for cell, x in cells)
    assert text(make_pdf(content + "100 150 m 100 250 l S")) == expected


@pytest.mark.parametrize("leader", ["." * 12, " ." * 12 + " ", ". " * 12])
def test_a_leader_is_one_word(make_pdf, show, leader):
    page = read_page(make_pdf(show(f"Ground rent{leader}250.00")))
    assert page.texts == ["Ground", "rent", "." * 12, "250.00"]


def test_box_glyphs_of_symbol_fonts_are_unicode(make_pdf, show, text):
    content = show("a", font="M") + show("Yes", x=58) + show("b", x=200, font="M") + show("No", 208)
    pdf = make_pdf(content, mapping={"a": "\uf0fe", "b": "\uf0a8"})
    assert text(pdf.replace(b"/Helvetica /FirstChar", b"/Wingdings /FirstChar")) == "☑ Yes\n☐ No"
