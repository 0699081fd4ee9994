import io

import numpy as np
import pdfplumber
from PIL import Image

from spacy_tpp.readers.page_images import render_page_images


def test_rendered_words_match_their_boxes(make_pdf, show, boxes):
    pdf = make_pdf(show("Total"), page="/Rotate 90 /CropBox [20 100 220 250]")
    [(page_number, image)] = render_page_images(pdf, [1], max_side=400).items()
    assert (page_number, image.size, image.mode) == (1, (300, 400), "RGB")
    rows, columns = np.nonzero(np.asarray(image.convert("L")) < 128)
    ink_box = np.array([columns.min(), rows.min(), columns.max(), rows.max()]) / 2
    np.testing.assert_allclose(ink_box, boxes(pdf)["Total"], atol=3)


def test_pdfplumber_page_is_rendered(make_pdf, show):
    with pdfplumber.open(io.BytesIO(make_pdf("", show("two")))) as pdf:
        assert render_page_images(pdf.pages[1], [2], max_side=40)[2].size == (40, 30)


def test_scan_is_scaled_down_without_modifying_the_input(scan, saved):
    tiff = saved(Image.new("L", (9, 9)), "TIFF", save_all=True, append_images=[scan])
    assert render_page_images(tiff, [2], max_side=160)[2].size == (160, 64)
    assert render_page_images(scan, [1], max_side=160)[1].size == (160, 64)
    assert scan.size == (320, 128)


def test_words_input_has_no_page_images():
    assert (
        render_page_images(b'{"pages": []}', [1])
        == render_page_images([("a", [0, 0, 1, 1])], [1])
        == {}
    )
