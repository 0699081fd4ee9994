import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from spacy_tpp import get_layout, read
from spacy_tpp.document.text import get_text
from spacy_tpp.geometry.boxes import compute_centers, compute_sizes

pytestmark = pytest.mark.usefixtures("ocr")


class Form:
    """A white image to draw on. Text is positioned by the middle of its left edge."""

    def __init__(self, width, height):
        self.image = Image.new("RGB", (width, height), "white")
        self.draw = ImageDraw.Draw(self.image)

    def add_text(self, x, y, text, anchor="lm"):
        self.draw.text((x, y), text, "black", ImageFont.load_default(22), anchor=anchor)

    def add_line(self, *points):
        self.draw.line(points, "black", 2)


def test_checkboxes_and_radio_buttons_replace_their_text(text):
    form = Form(380, 130)
    for x, label in ((20, "Yes"), (130, "No"), (240, "Rooms")):
        form.draw.rectangle((x, 14, x + 24, 38), outline="black", width=2)
        form.add_text(x + 32, 26, label)
    form.add_line(134, 26, 141, 34, 160, 5)
    form.add_text(252, 26, "3", "mm")
    for x, label in ((20, "Cash"), (130, "Card")):
        form.draw.ellipse((x, 56, x + 24, 80), outline="black", width=2)
        form.add_text(x + 32, 68, label)
    form.draw.ellipse((27, 63, 37, 73), "black")
    form.draw.rectangle((20, 106, 29, 115), "black")
    form.add_text(40, 110, "O plano D")
    words = text(form.image).replace("■", "").split()
    assert " ".join(words) == "☐ Yes ☑ No 3 Rooms ☑ Cash ☐ Card O plano D"


def test_comb_fields_are_words_and_table_cells_are_not(text):
    form = Form(260, 210)
    for index, character in enumerate("71-1 08"):
        x = 20 + 30 * index
        form.add_line(x, 10, x + 30, 10, x + 30, 44, x, 44, x, 10)
        form.add_line(x, 78, x, 90, x + 30, 90, x + 30, 78)
        for y in (27, 73):
            form.add_text(x + 15, y, character, "mm")
    for x in (20, 56, 92):
        for y in (120, 156):
            form.add_line(x, y, x + 36, y, x + 36, y + 36, x, y + 36, x, y)
        form.add_text(x + 18, 138, "5", "mm")
    assert text(form.image).split() == ["71-1", "08", "71-1", "08", "5", "5", "5"]


@pytest.mark.parametrize("degrees", [0, 92])
def test_table_has_lines_a_fill_and_a_struck_value(vocab, degrees):
    form = Form(360, 150)
    form.draw.rectangle((20, 20, 340, 70), "gainsboro")
    for y in (20, 70, 120):
        form.add_line(20, y, 340, y)
    form.add_line(150, 20, 150, 120)
    form.add_text(147, 45, "70418822", "rm")
    form.add_text(154, 45, "Drive belt")
    form.add_text(30, 95, "Total")
    form.add_text(170, 95, "640.00")
    form.add_line(168, 96, 242, 96)
    image = form.image.rotate(-degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    doc = read(image, vocab)
    layout = get_layout(doc)
    assert get_text(doc).split("\n") == ["70418822", "Drive belt", "Total", "640.00"]
    assert [token.text for token in doc if layout.styles[token.i, 2]] == ["640", ".", "00"]

    def restore_centers(graphics):
        x, y = (compute_centers(graphics[:, 1:]) - np.divide(image.size, 2)).T
        return (x + 1j * y) * np.exp(-1j * np.radians(degrees)) + complex(180, 75)

    assert restore_centers(layout.fills) == pytest.approx([complex(180, 45)], abs=3)
    centers, sizes = restore_centers(layout.ruling_lines), compute_sizes(layout.ruling_lines[:, 1:])
    assert not sizes.min(1).any()
    is_vertical = sizes[:, 0 if degrees else 1] > 0
    assert centers[is_vertical].real == pytest.approx(150, abs=2)
    for y in (20, 70, 120):
        assert sizes[~is_vertical & (abs(centers.imag - y) < 2)].sum() == pytest.approx(320, abs=9)
    assert sizes.sum() == pytest.approx(3 * 320 + 100, abs=25)
