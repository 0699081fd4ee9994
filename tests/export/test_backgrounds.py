import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

import spacy_tpp


def write_pdf(path, gray_levels, size=(60, 10), **options):
    canvas = Canvas(str(path), pagesize=size, **options)
    for gray_level in gray_levels:
        canvas.drawString(20, 1, "text")
        canvas.setFillGray(gray_level)
        canvas.rect(0, 0, 10, 10, stroke=0, fill=1)
        canvas.showPage()
    canvas.save()
    return path


def extract_gray_levels(html):
    payloads = re.findall(r'"data:image/webp;base64,([^"]*)"', html)
    return [
        Image.open(BytesIO(b64decode(payload))).getpixel((9, 9))[0] / 255 for payload in payloads
    ]


def test_each_selected_page_has_its_image(tmp_path, vocab):
    gray_levels = [number / 20 for number in range(20)]
    doc = spacy_tpp.read(write_pdf(tmp_path / "a.pdf", gray_levels), vocab, pages=range(3, 21))
    assert extract_gray_levels(spacy_tpp.render(doc)) == pytest.approx(gray_levels[2:], abs=0.02)


def test_a_doc_read_from_bytes_takes_its_images_from_source(tmp_path, vocab):
    content = write_pdf(tmp_path / "a.pdf", [0]).read_bytes()
    doc = spacy_tpp.read(content, vocab)
    assert extract_gray_levels(spacy_tpp.render(doc)) == []
    assert len(extract_gray_levels(spacy_tpp.render(doc, source=BytesIO(content)))) == 1
    with pytest.raises(spacy_tpp.ReadError, match=r"gone\.pdf"):
        spacy_tpp.render(doc, source=tmp_path / "gone.pdf")


def test_encrypted_pdf_requires_password(tmp_path, vocab):
    path = write_pdf(tmp_path / "a.pdf", [0], encrypt="sesame")
    doc = spacy_tpp.read(path, vocab, password="sesame")
    assert "is locked" in spacy_tpp.render(doc)
    html = spacy_tpp.render(doc, password="sesame")
    assert len(extract_gray_levels(html)) == 1
    assert "sesame" not in html


def test_image_with_different_aspect_ratio_is_omitted(tmp_path, vocab):
    doc = spacy_tpp.read(write_pdf(tmp_path / "a.pdf", [0]), vocab)
    write_pdf(tmp_path / "a.pdf", [0], size=(90, 10))
    html = spacy_tpp.render(doc)
    assert extract_gray_levels(html) == []
    assert "page 1 has a different aspect ratio" in html
