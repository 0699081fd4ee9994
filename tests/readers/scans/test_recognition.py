import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from spacy_tpp import EmptyPageWarning, ReadError, get_layout, read
from spacy_tpp.document.text import get_text, get_words
from spacy_tpp.errors import ReadWarning
from spacy_tpp.readers.scans import engine

pytestmark = [
    pytest.mark.usefixtures("ocr"),
    pytest.mark.filterwarnings("error::spacy_tpp.errors.ReadWarning"),
]
EXPECTED_TEXT = "Invoice number 4711\nTotal due 98.50"


def test_models_load_and_run_without_a_network(scan, text, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("looked up a host"))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("opened a connection"))
    engine._load_models.cache_clear()
    assert text(scan) == EXPECTED_TEXT


@pytest.mark.parametrize("orientation", range(4))
def test_rotated_scan_has_the_same_text_and_displayed_boxes(scan, vocab, orientation):
    doc = read(scan.rotate(-90 * orientation, expand=True), vocab)
    assert get_text(doc) == EXPECTED_TEXT
    assert get_layout(doc).pages[0].angle == pytest.approx(90 * orientation, abs=2)
    first_word = Image.new("RGB", scan.size)
    first_word.paste(ImageChops.invert(scan).crop((0, 0, 100, 60)))
    ink_box = first_word.rotate(-90 * orientation, expand=True).getbbox()
    assert get_words(doc)[0].box == pytest.approx(ink_box, abs=8)


def test_every_tiff_frame_is_read(scan, saved, vocab):
    later_pages = [Image.new("RGB", (50, 50), "white"), scan.crop((0, 60, 320, 128))]
    with pytest.warns(EmptyPageWarning, match="no text on page 2"):
        doc = read(saved(scan, "TIFF", save_all=True, append_images=later_pages), vocab)
    assert get_text(doc) == f"{EXPECTED_TEXT}\n\nTotal due 98.50"
    assert [page[:3] for page in get_layout(doc).pages] == [
        (1, 320, 128),
        (2, 50, 50),
        (3, 320, 68),
    ]


@pytest.mark.parametrize("shape", [(64, 64), (1, 3000), (2, 2)])
def test_image_without_text_raises_read_error(text, shape):
    shading = np.linspace(0, 255, np.prod(shape)).astype(np.uint8).reshape(shape)
    with pytest.raises(ReadError, match="no text on page 1"):
        text(Image.fromarray(shading))


def draw_page(size, texts, font=None):
    """Return a white page with each text of the dict `texts` at its (x, y) key."""
    image = Image.new("RGB", size, "white")
    for position, text in texts.items():
        ImageDraw.Draw(image).text(position, text, "black", font or ImageFont.load_default(24))
    return image


@pytest.fixture
def unicode_font():
    try:
        return ImageFont.truetype("DejaVuSans.ttf", 24)
    except OSError:
        pytest.skip("the font DejaVu Sans is not installed")


def test_isolated_lines_on_a_large_page_are_read(text):
    page = draw_page((1654, 2339), {(200, 200): "Total due 98.50", (1300, 2200): "Page 1"})
    ImageDraw.Draw(page).rectangle((0, 0, 1653, 2338), outline="black", width=12)
    assert text(page) == "Total due 98.50\nPage 1"


@pytest.mark.parametrize("degrees", [-5, -1.5, 0, 2])
def test_skewed_scan_keeps_distant_cells_in_their_rows(vocab, degrees):
    cells = ["Subtotal:", "1,000.00", "Shipping:", "15.00", "Tax:", "200.00", "Total:", "1,215.00"]
    positions = [(x, y) for y in range(80, 220, 36) for x in (40, 800)]
    page = draw_page((1000, 300), dict(zip(positions, cells, strict=True)))
    doc = read(page.rotate(-degrees, Image.Resampling.BICUBIC, fillcolor="white"), vocab)
    assert get_layout(doc).pages[0].angle == pytest.approx(degrees, abs=0.4)
    assert get_text(doc).split("\n") == cells


@pytest.mark.parametrize(
    "line",
    [
        "Поставщик услуг",
        "Supplier: Южная фабрика",
        "Σύνολο πληρωμής",
        "Customer: Nguyễn Thị Hiền",
        "מספר חשבונית",
        "رقم الفاتورة",
    ],
)
def test_unsupported_letters_warn_with_the_page_number(scan, saved, text, unicode_font, line):
    page = draw_page((420, 128), {(20, 20): line, (20, 70): "Total due 98.50"}, unicode_font)
    with pytest.warns(ReadWarning, match="page 2 has letters that the OCR model lacks"):
        actual = text(saved(scan, "TIFF", save_all=True, append_images=[page]), pages=[2])
    assert actual.endswith("Total due 98.50")


def test_accented_and_noisy_latin_text_does_not_warn(text, unicode_font):
    lines = ["Größe: Müller & Søn", "Příjemce: Łódź, İstanbul", "Reçu n° 12, São Paulo ☒"]
    positions = [(20, 20), (20, 60), (20, 100)]
    page = draw_page((420, 150), dict(zip(positions, lines, strict=True)), unicode_font)
    pixels = np.asarray(page.convert("L").filter(ImageFilter.GaussianBlur(0.8)), float)
    noisy = pixels + np.random.default_rng(0).normal(0, 25, pixels.shape)
    assert "Müller" in text(page)
    assert "Paulo" in text(Image.fromarray(noisy > 160))


def test_concurrent_first_calls_return_their_own_text(scan, text):
    engine._load_models.cache_clear()
    with ThreadPoolExecutor(4) as executor:
        actual = list(executor.map(text, [scan, scan.crop((0, 60, 320, 128))] * 2))
    assert actual == [EXPECTED_TEXT, "Total due 98.50"] * 2
