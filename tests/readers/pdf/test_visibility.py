import io

import pdfplumber
import pytest
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import ReadWarning

SECRET = "BT /F 10 Tf 50 100 Td (DE8937 0400) Tj ET\n"
BOX = "45 95 120 16 re f\n"
BLACK_IMAGE = "q 120 0 0 16 45 95 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q\n"
LAYER_OFF = "/OCProperties << /OCGs [7 0 R] /D << /OFF [7 0 R] >> >>"
LAYER_ON = "/OCProperties << /OCGs [7 0 R] /D << >> >>"

HIDDEN_CONTENTS = {
    "black box": SECRET + BOX,
    "white box": SECRET + "1 g " + BOX,
    "black box below": BOX + SECRET,
    "image": SECRET + BLACK_IMAGE,
    "black image below": BLACK_IMAGE + SECRET,
    "polygon": SECRET + "40 90 m 170 94 l 175 115 l 42 112 l f",
    "marker stroke": SECRET + "12 w 45 103 m 165 103 l S",
    "bar over the middle": SECRET + "45 101.2 120 4.8 re f",
    "black highlighter": SECRET + "/Multiply gs " + BOX,
    "white": "1 g " + SECRET,
    "white in CMYK": "0 0 0 0 k " + SECRET,
    "almost white": "0.98 g " + SECRET,
    "color of the fill": "0.2 0.4 0.8 rg " + BOX + SECRET,
    "clipped": "0 0 10 10 re W n " + SECRET,
    "clipped by a triangle": "0 0 m 400 0 l 400 300 l W n " + SECRET,
    "empty clip": "0 0 0 0 re W n " + SECRET,
    "mode 3": "3 Tr " + SECRET,
    "mode 3 on a fill": "0.8 g " + BOX + "3 Tr " + SECRET,
    "mode 3 on a rule": "45 103 m 165 103 l S 3 Tr " + SECRET,
    "mode 7": "7 Tr " + SECRET,
    "white outline": "1 G 1 Tr " + SECRET,
    "transparent": "/Transparent gs " + SECRET,
    "microscopic": SECRET.replace("10 Tf", "0.5 Tf"),
    "scaled down": "0.05 0 0 0.05 50 50 cm " + SECRET,
    "collapsed": "1 Tz " + SECRET,
    "layer off": f"/OC /Layer BDC {SECRET} EMC",
}
VISIBLE_CONTENTS = {
    "white on a fill": BOX + "1 g " + SECRET,
    "white on an image": BLACK_IMAGE + "1 g " + SECRET,
    "red on green": "0 0.5 0 rg " + BOX + "1 0 0 rg " + SECRET,
    "light gray": "0.85 g " + SECRET,
    "translucent highlight": SECRET + "/Translucent gs 1 1 0 rg " + BOX,
    "multiplied highlight": SECRET + "/Multiply gs 1 1 0 rg " + BOX,
    "struck through": SECRET + "45 103 120 1 re f",
    "framed": SECRET + "3 w 40 90 130 26 re S",
    "hole in a path": SECRET + "30 80 150 46 re 45 95 120 16 re f*",
    "outline": "1 Tr " + SECRET,
    "clip for a fill": "7 Tr " + SECRET + BOX,
    "inside a clip": "0 0 m 0 300 l 400 300 l W n " + SECRET,
    "typed again": SECRET + "1 g " + BOX + "0 g " + SECRET,
    "invisible copy first": "3 Tr " + SECRET + "0 Tr " + SECRET,
    "small print": SECRET.replace("10 Tf", "3 Tf"),
}


@pytest.fixture
def make_page(make_pdf, show):
    """Return a function that builds a page with the word "Total" and the given content."""

    def make(content, catalog="", **options):
        catalog = catalog or (LAYER_OFF if "/Layer" in content else "")
        return make_pdf(show("Total") + content, catalog=catalog, **options)

    return make


@pytest.mark.parametrize("in_form", [False, True])
@pytest.mark.parametrize("name", HIDDEN_CONTENTS)
def test_hidden_text_is_omitted(make_page, text, name, in_form):
    content = HIDDEN_CONTENTS[name]
    if in_form:
        catalog = LAYER_OFF if "/Layer" in content else ""
        pdf = make_page("1 0 0 1 20 -30 cm /X Do", catalog, form=content, page="/Rotate 90")
    else:
        pdf = make_page(content)
    assert text(pdf) == "Total"


@pytest.mark.parametrize("rotation", [0, 270])
@pytest.mark.parametrize("name", VISIBLE_CONTENTS)
def test_visible_text_is_kept(make_page, text, name, rotation):
    pdf = make_page(VISIBLE_CONTENTS[name], page=f"/Rotate {rotation} /CropBox [10 20 390 290]")
    assert sorted(text(pdf).split("\n")) == ["DE8937 0400", "Total"]


@pytest.mark.parametrize(
    ("content", "form", "form_entries"),
    [
        ("/X Do " + BOX, SECRET, ""),
        (SECRET + "/X Do", BOX, ""),
        ("1 g /X Do", SECRET, ""),
        ("/Transparent gs /X Do", SECRET, "/Group << /S /Transparency >>"),
        ("0 0 10 10 re W n /X Do", SECRET, ""),
        ("/X Do", SECRET, "/BBox [0 0 40 40]"),
        ("/X Do", SECRET, "/OC 7 0 R"),
    ],
)
def test_state_applies_across_form_boundaries(make_page, text, content, form, form_entries):
    catalog = LAYER_OFF if "/OC" in form_entries else ""
    assert text(make_page(content, catalog, form=form, form_entries=form_entries)) == "Total"


def test_layer_that_is_on_is_kept(make_page, text):
    assert text(make_page(HIDDEN_CONTENTS["layer off"], LAYER_ON)) == "Total\nDE8937 0400"


@pytest.mark.parametrize(
    ("cover", "expected"),
    [
        ("{} 88 95 60 16 re f", "DE8937"),
        ("{} 63.9 95 22.3 16 re f", "DE\n0400"),
        ("0 0 87 300 re W n {}", "DE8937"),
    ],
)
def test_only_the_hidden_part_of_a_text_object_is_omitted(make_page, text, cover, expected):
    assert text(make_page(cover.format(SECRET))) == f"Total\n{expected}"


def test_correction_over_a_covered_value_is_read_whole(make_pdf, show, text):
    content = show("Due 1,200.00") + "1 g 70 195 60 16 re f 0 g " + show("1,250.00", 71.12)
    assert text(make_pdf(content)) == "Due 1,250.00"


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("/Subtype /Square /IC [0 0 0] /C [0 0 0]", "Total"),
        ("/Subtype /Square /IC [1 1 1] /C [1 1 1]", "Total"),
        ("/Subtype /Ink /InkList [[45 103 165 103]] /C [0 0 0] /BS << /W 12 >>", "Total"),
        ("/Subtype /Stamp /AP << /N 8 0 R >>", "Total"),
        ("/Subtype /Widget /FT /Tx /T (a) /MK << /BG [1] >> /AP << /N 8 0 R >>", "Total"),
        ("/Subtype /Square /C [1 0 0]", "Total\nDE8937 0400"),
        ("/Subtype /Square /IC [0 0 0] /F 2", "Total\nDE8937 0400"),
        (
            "/Subtype /Highlight /C [1 1 0] /QuadPoints [45 111 165 111 45 95 165 95]",
            "Total\nDE8937 0400",
        ),
        ("/Subtype /Text /Contents (comment)", "Total\nDE8937 0400"),
    ],
)
def test_opaque_annotations_hide_text(make_page, text, entries, expected):
    annotations = f"/Annots [<< /Type /Annot /Rect [45 95 165 111] {entries} >>]"
    assert text(make_page(SECRET, page=annotations, form="0 0 400 300 re f")) == expected


def test_text_marked_for_redaction_is_omitted_with_a_warning(make_page, text):
    pdf = make_page(SECRET, page="/Annots [<< /Subtype /Redact /Rect [45 95 88 111] >>]")
    with pytest.warns(ReadWarning, match="page 1 is marked for redaction"):
        assert text(pdf) == "Total\n0400"


@pytest.mark.parametrize(
    "widget", ["/FT /Tx /V (DE8937) /DA (/Helv 10 Tf)", "/FT /Btn /V /Yes /AS /Yes"]
)
@pytest.mark.parametrize(
    ("entries", "cover"),
    [("/OC 7 0 R", ""), ("", "<< /Subtype /Square /Rect [40 90 170 116] /IC [0 0 0] >>")],
)
def test_covered_or_switched_off_widget_is_omitted(make_page, text, widget, entries, cover):
    annotation = f"<< /Subtype /Widget /T (a) /Rect [45 95 165 111] {widget} {entries} >>"
    page = f"/Annots [{annotation} {cover}]"
    assert text(make_page("", LAYER_OFF, page=page)) == "Total"
    assert text(make_page("", LAYER_ON, page=f"/Annots [{annotation}]")) != "Total"


def test_hidden_text_is_omitted_from_pdfplumber_pages(make_page, text):
    with pdfplumber.open(io.BytesIO(make_page(SECRET + BOX))) as pdf:
        page = pdf.pages[0]
        sources = [pdf, page, page.crop((0, 0, 300, 300)), page.filter(lambda item: True)]
        assert [text(source) for source in sources] == ["Total"] * 4


def test_font_without_outlines_is_hidden_only_by_a_cover(make_page, text):
    content = "BT /J 10 Tf 50 100 Td <8acb6c42> Tj ET\n"
    assert text(make_page("0.9 g " + BOX + "/Translucent gs 0 g " + content)) == "Total\n請求"
    assert text(make_page(content + "1 g " + BOX)) == "Total"
    assert text(make_page("1 g " + content)) == "Total"


SLANTED = "BT /F {} Tf .8 .6 -.6 .8 {} {} Tm (COPY) Tj ET\n"


@pytest.mark.parametrize(
    "watermark",
    [
        "0.85 g " + SLANTED.format(60, 150, 60),
        "/Translucent gs " + SLANTED.format(60, 150, 60),
        "1 0 0 rg " + SLANTED.format(60, 40, 160),
        "0.8 g BT /F 70 Tf 40 180 Td (COPY) Tj ET",
        "0.7 g " + "".join(SLANTED.format(10, x, y) for x in (90, 300) for y in (30, 240)),
        "/Artifact << /Subtype /Watermark >> BDC BT /F 10 Tf 90 200 Td (COPY) Tj ET EMC",
    ],
)
def test_watermark_is_omitted(make_page, text, watermark):
    assert text(make_page(watermark)) == "Total"


@pytest.mark.parametrize(
    "content",
    [
        SLANTED.format(10, 150, 60),
        "0.7 g " + SLANTED.format(10, 150, 60),
        "0.8 g BT /F 40 Tf 250 260 Td (COPY) Tj ET",
        "/Artifact << /Subtype /Footer >> BDC BT /F 10 Tf 90 20 Td (COPY) Tj ET EMC "
        "/Artifact << /Subtype /Watermark >> BDC BT /F 10 Tf 90 120 Td (DRAFT) Tj ET EMC",
    ],
)
def test_slanted_header_gray_title_and_footer_are_kept(make_page, text, content):
    assert text(make_page(content)) == "Total\nCOPY"


def build_pdf_with_blocks(block_gray, text_gray, *, blocks_first=False, block_alpha=1):
    """Return a PDF with the line "IBAN DE8937 paid", and block characters on its middle word."""
    canvas = Canvas(file := io.BytesIO(), pagesize=(400, 300))
    canvas.drawString(50, 100, "IBAN")
    canvas.drawString(160, 100, "paid")

    def draw_word():
        canvas.setFillGray(text_gray, alpha=1)
        canvas.setFont("Helvetica", 12)
        canvas.drawString(90, 100, "DE8937")

    def draw_blocks():
        canvas.setFillGray(block_gray, alpha=block_alpha)
        canvas.setFont("ZapfDingbats", 18)
        canvas.drawString(87, 98, "■■■■", charSpace=-1.5)

    for draw in (draw_blocks, draw_word) if blocks_first else (draw_word, draw_blocks):
        draw()
    canvas.save()
    return file.getvalue()


@pytest.mark.parametrize(
    ("options", "is_visible"),
    [
        pytest.param({"block_gray": 0, "text_gray": 0}, False, id="black over black"),
        pytest.param({"block_gray": 1, "text_gray": 0}, False, id="white over black"),
        pytest.param({"block_gray": 0, "text_gray": 0, "blocks_first": True}, False, id="below"),
        pytest.param({"block_gray": 0.5, "text_gray": 0, "block_alpha": 0.3}, True, id="alpha"),
        pytest.param({"block_gray": 0.8, "text_gray": 0, "blocks_first": True}, True, id="shading"),
    ],
)
def test_text_under_block_characters_is_read_only_if_legible(text, options, is_visible):
    words = text(build_pdf_with_blocks(**options)).replace("■", " ").split()
    assert set(words) == {"IBAN", "paid"} | ({"DE8937"} if is_visible else set())
