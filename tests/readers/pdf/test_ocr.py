import io
import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import EmptyPageWarning, ReadError, ReadWarning, read
from spacy_tpp.document.text import get_words

SCANNED_TEXT = "Invoice number 4711\nTotal due 98.50"
# The words of the `scan` fixture as (text, x, baseline, width), at two pixels per point.
SCANNED_WORDS = [
    ("Invoice", 10, 42, 38),
    ("number", 51, 42, 43),
    ("4711", 97, 42, 28),
    ("Total", 10, 17, 27),
    ("due", 40, 17, 20),
    ("98.50", 63, 17, 30),
]
HEADING = "Expense claim 640"

pytestmark = pytest.mark.filterwarnings("error::spacy_tpp.ReadWarning")


def build_pdf(*draw_functions, size=(160, 64)):
    """Return a PDF with one page, on which each function has drawn in turn."""
    canvas = Canvas(file := io.BytesIO(), pagesize=size)
    for draw in draw_functions:
        canvas.saveState()
        draw(canvas)
        canvas.restoreState()
    canvas.save()
    return file.getvalue()


def draw_image(image, box=(0, 0, 160, 64)):
    return lambda canvas: canvas.drawImage(ImageReader(image), *box)


def draw_words(words, render_mode=0, font_size=12):
    def draw(canvas):
        for word, x, y, width in words:
            text = canvas.beginText(x, y)
            text.setFont("Helvetica", font_size)
            text.setTextRenderMode(render_mode)
            text.setHorizScale(100 * width / canvas.stringWidth(word, "Helvetica", font_size))
            text.textOut(word)
            canvas.drawText(text)

    return draw


def draw_box(box, gray):
    def draw(canvas):
        canvas.setFillGray(gray)
        canvas.rect(*box, stroke=False, fill=True)

    return draw


def draw_heading(canvas):
    canvas.drawString(100, 600, HEADING)


@pytest.fixture
def pasted_scan(scan):
    return build_pdf(draw_heading, draw_image(scan, (100, 400, 160, 64)), size=(612, 792))


@pytest.mark.parametrize("is_under_image", [False, True])
def test_text_layer_of_a_scan_is_read_without_ocr(scan, text, is_under_image):
    layers = [draw_image(scan), draw_words(SCANNED_WORDS, render_mode=3)]
    if is_under_image:
        layers = [draw_words(SCANNED_WORDS), draw_image(scan)]
    assert text(build_pdf(*layers), ocr="never") == SCANNED_TEXT


@pytest.mark.parametrize("gray", [0, 1])
@pytest.mark.parametrize("is_in_image", [False, True])
def test_redacted_word_of_a_text_layer_is_omitted(scan, text, gray, is_in_image):
    layers = [draw_image(scan), draw_words(SCANNED_WORDS, render_mode=3)]
    if is_in_image:
        ImageDraw.Draw(scan).rectangle((192, 16, 256, 52), (255 * gray,) * 3)
    else:
        layers.append(draw_box((96, 38, 32, 18), gray))
    assert text(build_pdf(*layers), ocr="never") == SCANNED_TEXT.replace(" 4711", "")


def test_invisible_text_on_the_blank_part_of_a_scan_is_omitted(scan, text):
    words = [*SCANNED_WORDS, ("GB00HIDDEN", 105, 17, 50)]
    assert text(build_pdf(draw_image(scan), draw_words(words, render_mode=3))) == SCANNED_TEXT


def test_useless_text_layer_is_replaced(ocr, scan, text):
    words = [("~l'.,;:"[: len(word)], *position) for word, *position in SCANNED_WORDS]
    assert text(build_pdf(draw_image(scan), draw_words(words, render_mode=3))) == SCANNED_TEXT


def test_pasted_scan_is_recognized_in_place(ocr, pasted_scan, vocab):
    words = {word.text: word.box for word in get_words(read(pasted_scan, vocab))}
    assert sorted(words) == sorted(f"{HEADING} {SCANNED_TEXT}".split())
    assert words["Invoice"] == pytest.approx((110, 339, 148, 352), abs=4)


def test_stamp_on_a_scan_is_read_once_and_a_covered_word_is_not(ocr, scan, text):
    stamp = draw_words([("PAID", 105, 20, 28)])
    actual = text(build_pdf(draw_image(scan), draw_box((96, 38, 32, 18), 1), stamp))
    assert sorted(actual.split()) == ["98.50", "Invoice", "PAID", "Total", "due", "number"]


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("is_inverted", [False, True])
def test_never_names_the_page_of_a_pasted_scan(scan, text, rotation, is_inverted):
    image = scan.point(lambda value: 255 - value) if is_inverted else scan
    image = image.rotate(rotation, expand=True)
    box = (100, 400, image.width / 2, image.height / 2)
    pdf = build_pdf(draw_heading, draw_image(image, box), size=(612, 792))
    with pytest.warns(ReadWarning, match="text in an image on page 1 .* OCR, which is disabled"):
        assert text(pdf, ocr="never") == HEADING


def test_missing_extra_is_named_with_the_install_command(no_ocr, pasted_scan, scan, text):
    advice = r'page 1 can only be read by OCR.*pip install "\.\[ocr\]"'
    with pytest.warns(ReadWarning, match=advice):
        assert text(pasted_scan) == HEADING
    with pytest.raises(ReadError, match=advice):
        text(build_pdf(draw_image(scan)))


def test_scanned_and_blank_pages_are_named_in_one_warning(no_ocr, make_pdf, show, text):
    pdf = make_pdf(show("typed"), "0 0 9 9 re f", "")
    with pytest.warns(EmptyPageWarning, match="page 2 can only be read by OCR.*no text on page 3"):
        assert text(pdf) == "typed"


def test_logo_photo_and_barcode_need_no_ocr(text):
    logo = Image.new("RGB", (400, 80), "white")
    ImageDraw.Draw(logo).text((10, 10), "Harbour Tools Ltd", "navy", ImageFont.load_default(44))
    noise = np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8)
    photo = Image.fromarray(noise).filter(ImageFilter.SMOOTH).resize((800, 600))
    bars = Image.fromarray(np.tile(noise[0, :, 0] > 128, (30, 1))).convert("RGB")
    pdf = build_pdf(
        draw_heading,
        draw_image(logo, (50, 720, 200, 40)),
        draw_image(photo, (100, 250, 400, 300)),
        draw_image(bars, (100, 180, 200, 30)),
        draw_words([("GB00HIDDEN", 200, 400, 80)], render_mode=3),
        size=(612, 792),
    )
    assert text(pdf, ocr="never") == HEADING


def test_always_ignores_the_text_layer(ocr, make_pdf, show, text):
    content = "2 0 0 2 0 -200 cm " + show("Total due 1200", font="M")
    pdf = make_pdf(content, mapping={"2": "7"})
    assert text(pdf) == "Total due 1700"
    assert text(pdf, ocr="always").endswith(" 1200")


CHARACTERS = string.ascii_letters + string.digits + ".,:"
WRONG_MAPPINGS = {
    "private use": {code: chr(0xE000 + ord(code)) for code in CHARACTERS},
    "private-use digits": {code: chr(0xF000 + ord(code)) for code in string.digits},
    "shifted": {code: chr(ord(code) + 3) for code in CHARACTERS},
    "shuffled": dict(
        zip(CHARACTERS, np.random.default_rng(0).permutation(list(CHARACTERS)), strict=True)
    ),
    "ideographs": {code: chr(0x4E00 + ord(code)) for code in CHARACTERS},
}


@pytest.fixture
def make_mismapped_pdf(make_pdf, show):
    content = (
        "2 0 0 2 -60 -200 cm " + show("Receipt") + show("Total paid 1,298.50", y=180, font="M")
    )
    return lambda name: make_pdf(content, mapping=WRONG_MAPPINGS[name])


@pytest.mark.parametrize("name", WRONG_MAPPINGS)
def test_never_names_the_page_of_a_wrong_character_map(make_mismapped_pdf, text, name):
    with pytest.warns(ReadWarning, match="wrong character map on page 1"):
        actual = text(make_mismapped_pdf(name), ocr="never")
    assert actual == ("Receipt\nTotal paid" if name == "private-use digits" else "Receipt")


@pytest.mark.parametrize("name", ["private-use digits", "shifted"])
def test_text_with_a_wrong_character_map_is_recognized(ocr, make_mismapped_pdf, text, name):
    # The font's uniform widths leave gaps inside words.
    lines = text(make_mismapped_pdf(name)).replace(" ", "").split("\n")
    assert sorted(lines) == ["Receipt", "Totalpaid1,298.50"]


def test_private_use_bullets_need_no_ocr(make_pdf, show, text):
    content = "".join(show("a", 40, y, "M") + show("item", y=y) for y in (200, 180, 160))
    assert text(make_pdf(content, mapping={"a": "\uf0b7"}), ocr="never").count("item") == 3


def test_font_without_a_unicode_mapping_needs_ocr(make_pdf, text):
    content = "BT /U 20 Tf 50 200 Td <0037005200570044004f000300140015> Tj ET"
    with pytest.raises(ReadError, match="page 1 can only be read by OCR"):
        text(make_pdf(content), ocr="never")
