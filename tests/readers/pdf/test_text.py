import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import ReadError, get_layout, read
from spacy_tpp.readers import read_pages


@pytest.mark.parametrize(
    ("rotation", "size", "center"),
    [
        (0, (300, 200), (41, 47)),
        (90, (200, 300), (153, 41)),
        (180, (300, 200), (259, 153)),
        (270, (200, 300), (47, 259)),
    ],
)
def test_boxes_follow_rotation_and_crop_box(
    make_pdf, show, vocab, text, boxes, rotation, size, center
):
    content = show("Total due now") + show("second line", y=185) + show("cropped away", y=20)
    pdf = make_pdf(content, page=f"/Rotate {rotation} /CropBox [20 50 320 250]")
    assert text(pdf) == "Total due now\nsecond line"
    assert get_layout(read(pdf, vocab)).pages == [(1, *size, rotation)]
    x0, y0, x1, y1 = boxes(pdf)["Total"]
    assert ((x0 + x1) / 2, (y0 + y1) / 2) == pytest.approx(center, abs=1)


def test_text_drawn_sideways_on_a_rotated_page_is_upright(make_pdf, show, vocab, text):
    content = "0 1 -1 0 300 0 cm " + show("first line") + show("second line", y=185)
    pdf = make_pdf(content, page="/Rotate 90")
    assert text(pdf) == "first line\nsecond line"
    assert get_layout(read(pdf, vocab)).pages[0].angle == 0


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("50 200 Td [(Total) -250 (due)] TJ", "Total due"),
        ("50 200 Td [(88802) -160 (Town)] TJ", "88802 Town"),
        ("50 200 Td [(T) 80 (ot) -30 (al)] TJ", "Total"),
        ("50 200 Td 3 Tc (INVOICE TO) Tj", "INVOICE TO"),
        ("50 200 Td (P) Tj 10 0 Td (A) Tj 10 0 Td (I) Tj 6 0 Td (D) Tj", "PAID"),
        ("50 200 Td [(R) -300 (J) -300 (-) -300 (8) -300 (0) -900 (4) -300 (1)] TJ", "RJ-80 41"),
        ("50 200 Td [(4) -300 (0) -300 (7) -300 (1) -300 (8) -300 (2)] TJ", "407182"),
        ("50 200 Td [(1) -300 (2) -300 (3) -300 (4) -300 (5) -300 (6)] TJ", "1 2 3 4 5 6"),
        ("50 200 Td [(2) -300 (+) -300 (3) -300 (=) -300 (5)] TJ", "2 + 3 = 5"),
        ("50 200 Td (A B C D) Tj", "A B C D"),
        ("50 200 Td (ship-) Tj 0 -12 Td (ping) Tj", "ship-\nping"),
        (".7 .7 -.7 .7 50 50 Tm (DRAFT) Tj", "DRAFT"),
        ("/F -10 Tf -1 0 0 -1 50 200 Tm (Total due) Tj", "Total due"),
        ("50 200 Td [(M\xa8) 445 (uller)] TJ", "Müller"),
        ("50 200 Td (it`s x\xb4y) Tj", "it`s x´y"),
        ("50 200 Td [(f) 250 (f) (i) 200 (i) (l) 200 (l) (l) 200 (l)] TJ", "fill"),
    ],
)
def test_words_are_as_displayed(make_pdf, text, content, expected):
    assert text(make_pdf(f"BT /F 10 Tf {content} ET")) == expected


def test_overprinted_page_is_read_once(make_pdf, show, text):
    lines = [f"all {row} all" for row in range(9)]
    content = "".join(show(line, y=200 - 12 * row) for row, line in enumerate(lines))
    assert text(make_pdf(f"{content} 1 0 0 1 0.4 0.4 cm {content}")) == "\n".join(lines)


def test_separately_painted_fragments_are_joined(make_pdf, show, text):
    content = show("Inv") + show("x", y=100) + show("number", 85) + show("y", y=50)
    assert text(make_pdf(content + show("oice", 63.34))) == "Invoice number\nx\ny"


def test_narrow_columns_are_split_and_justified_lines_are_not(make_pdf, show, text):
    left = show("aa") + show("bb", 74) + show("cc", y=188)
    assert text(make_pdf(left + show("dd", 98))) == "aa bb\ncc\ndd"


def test_words_of_a_line_have_equal_height(make_pdf, show, boxes):
    assert len({box[1::2] for box in boxes(make_pdf(show("ace . Tall gypsy"))).values()}) == 1


def test_oversized_font_metrics_are_normalized(make_pdf, show, boxes):
    pdf = make_pdf(show("ace", font="M"), metrics="/Ascent 3100 /Descent -2400")
    _, top, _, bottom = boxes(pdf)["ace"]
    assert bottom - top == pytest.approx(10, abs=1)
    assert top < 97 < bottom


@pytest.mark.parametrize(
    ("mapping", "codes", "expected"),
    [
        ({"A": "\ufb03"}, "oAce", "office"),
        ({"A": "ff"}, "oAer", "offer"),
        ({"A": "\u2f47", "B": "\U00020bb7"}, "AB x", "日\U00020bb7 x"),
        ({"A": "²", "B": "½"}, "mA B", "m² ½"),
        (dict(zip("ABCDE", "שלוםע", strict=True)), "12.50 DBCE DCBA", "שלום עולם 12.50"),
        (dict(zip("ABCD", "שלום", strict=True)), ":DCBA", "שלום:"),
        (dict(zip("ABCD", "שלום", strict=True)), "\\(DCBA\\) DCBA", "שלום (שלום)"),
        (dict(zip("ABCD", "שלום", strict=True)), "To: DCBA \\(new\\)", "To: שלום (new)"),
        ({"A": "س", "B": "لا", "C": "م"}, "CBA", "سلام"),
        ({"A": "ع", "B": "لم"}, "BA", "علم"),
        ({"A": "\ufeb3", "B": "\ufefc", "C": "\ufee1"}, "CBA", "سلام"),
    ],
)
def test_glyphs_are_normalized_to_logical_text(make_pdf, show, text, mapping, codes, expected):
    assert text(make_pdf(show(codes, font="M"), mapping=mapping)) == expected


def test_japanese_in_a_font_that_is_not_embedded(text):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    canvas = Canvas(file := io.BytesIO())
    canvas.setFont("HeiseiMin-W3", 12)
    canvas.drawString(300, 700, "請求書の合計")
    canvas.save()
    assert text(file) == "請求書の合計"


def test_vertical_writing_is_read_in_columns(make_pdf, show, vocab, text):
    content = "".join(
        show(code, 100 - 15 * (index // 3), 200 - 10 * (index % 3), "M")
        for index, code in enumerate("ABCDE")
    )
    pdf = make_pdf(content, mapping=dict(zip("ABCDE", "請求書合計", strict=True)))
    assert text(pdf) == "請求書\n合計"
    assert get_layout(read(pdf, vocab)).pages[0].angle == 90


def test_actual_text_has_the_height_of_its_line(make_pdf, show, boxes):
    actual = boxes(make_pdf(f"/Span << /ActualText (and) >> BDC {show('n', 70)} EMC {show('one')}"))
    assert actual["and"][1::2] == pytest.approx(actual["one"][1::2], abs=1.5)


def test_encrypted_pdf_needs_its_password(text):
    canvas = Canvas(file := io.BytesIO(), encrypt="sesame")
    canvas.drawString(50, 500, "secret")
    canvas.save()
    assert text(file, password="sesame") == "secret"
    with pytest.raises(ReadError, match="Give its password"):
        text(file)
    with pytest.raises(ReadError, match="password is wrong"):
        text(file, password="barley")


def test_truncated_pdf_is_rejected_but_padding_is_accepted(make_pdf, show, text):
    pdf = make_pdf(show("one"), show("two"))
    assert text(b"HTTP/1.1 200 OK\r\n\r\n" + pdf + b"\0" * 5000) == "one\n\ntwo"
    for truncated_pdf in (pdf[:20], pdf[: len(pdf) // 2], pdf + b"11 0 obj\n<< /V (fill"):
        with pytest.raises(ReadError, match="cut off"):
            text(truncated_pdf)


def test_crop_box_outside_the_page_raises_read_error(make_pdf, show, text):
    with pytest.raises(ReadError, match="page 1 is damaged"):
        text(make_pdf(show("a"), page="/CropBox [500 500 600 600]"))


def test_word_limit_raises_read_error(make_pdf, show, text):
    with pytest.raises(ReadError, match="more than 50,000 words"):
        text(make_pdf("".join(show("a b " * 500, y=20 * row) for row in range(51))))


def test_concurrent_reads_return_their_own_pages(make_pdf, show):
    pdfs = [make_pdf(show(f"file {index}")) for index in range(40)]
    with ThreadPoolExecutor(8) as pool:
        actual = [pages[0].texts for pages in pool.map(read_pages, pdfs)]
    assert actual == [["file", str(index)] for index in range(40)]


def test_small_print_along_the_margin_does_not_rotate_the_page(make_pdf, show, vocab, text):
    terms = "".join(
        f"BT /F 5 Tf 0 1 -1 0 {x} 10 Tm ({'All goods remain our property. ' * 4}) Tj ET "
        for x in (380, 387)
    )
    pdf = make_pdf(show("Invoice number 4711") + show("Total due 98.50", y=180) + terms)
    assert get_layout(read(pdf, vocab)).pages[0].angle == 0
    assert text(pdf).startswith("Invoice number 4711\nTotal due 98.50\nAll goods remain")


def test_adjacent_text_objects_form_one_line_for_each_row(make_pdf, show, text):
    content = show("Invoice number:") + show("48213", 126) + show("Total amount:", y=180)
    pdf = make_pdf(content + show("1,234.50", 116, 180))
    assert text(pdf) == "Invoice number: 48213\nTotal amount: 1,234.50"


def test_user_unit_scales_the_page_and_its_boxes(make_pdf, vocab, boxes):
    content = "BT /F 1 Tf 5 20 Td (Total) Tj 0 -5 Td (hidden) Tj ET 4 14 9 2 re f"
    pdf = make_pdf(content, page="/MediaBox [0 0 40 30] /UserUnit 10")
    assert get_layout(read(pdf, vocab)).pages == [(1, 400, 300, 0)]
    assert boxes(pdf) == {"Total": pytest.approx((50, 91, 72, 102), abs=1)}


@pytest.mark.parametrize(
    ("number", "superscript", "expected"),
    [
        ("$49", "99", "$49.99"),
        ("49.", "99", "49.99"),
        ("1.299", "95", "1.299,95"),
        ("$1,200", "1", "$1,200¹"),
        ("1,200.00", "12", "1,200.00¹²"),
        ("10", "12", "10¹²"),
        ("$10", "12", "$10.12"),
        ("m", "2", "m2"),
    ],
)
def test_raised_digits_are_cents_or_a_superscript(make_pdf, text, number, superscript, expected):
    content = f"BT /F 14 Tf 50 200 Td ({number}) Tj /F 8 Tf 5 Ts ({superscript}) Tj ET"
    assert text(make_pdf(content)) == expected


def test_raised_digits_with_a_matching_footnote_are_not_cents(make_pdf, text):
    amount = "BT /F 10 Tf 150 200 Td ($1200) Tj /F 6 Tf 4 Ts (12) Tj ET "
    footnote = "BT 50 40 Td (12) Tj /F 9 Tf 0 Ts ( Includes delivery) Tj ET"
    assert text(make_pdf(amount + footnote)).startswith("$1200¹²\n")
