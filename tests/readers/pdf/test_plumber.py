import io

import pdfplumber
import pytest
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import get_layout, read


def test_open_pdf_keeps_its_name_and_page_selection(make_pdf, show, tmp_path, vocab):
    path = tmp_path / "three.pdf"
    path.write_bytes(make_pdf(show("one"), show("two"), show("three")))
    with pdfplumber.open(path, pages=[2, 3]) as pdf:
        doc = read(pdf, vocab)
        assert read(pdf.pages[1], vocab).text == pdf.pages[1].extract_text() == "three"
    assert doc.text == "two three"
    assert get_layout(doc).source == str(path)
    assert [page.number for page in get_layout(doc).pages] == [2, 3]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_cropped_page_keeps_the_original_coordinates(make_pdf, show, boxes, text, rotation):
    page = f"/Rotate {rotation} /MediaBox [10 30 400 300] /CropBox [20 50 320 250]"
    content = make_pdf(show("keep this") + show("drop", y=100), page=page)
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        x0, top, x1, bottom = pdfplumber.utils.objects_to_bbox(pdf.pages[0].chars[:9])
        cropped = pdf.pages[0].crop((x0 - 2, top - 2, x1 + 2, bottom + 2))
        assert text(cropped) == "keep this"
        assert boxes(cropped)["keep"] == pytest.approx(boxes(content)["keep"], abs=2)


def test_filter_removes_characters(make_pdf, show, text):
    bold = show("Total") + show("Total", 50.3) + show("due", 75)
    with pdfplumber.open(io.BytesIO(make_pdf(bold + "BT /F 40 Tf 40 190 Td (COPY) Tj ET"))) as pdf:
        assert text(pdf.pages[0].filter(lambda char: char["size"] < 20)) == "Total due"


def test_crop_of_an_encrypted_form_keeps_the_fields_inside_it(text):
    canvas = Canvas(file := io.BytesIO(), pagesize=(400, 300), encrypt="sesame")
    canvas.drawString(20, 270, "Form")
    canvas.acroForm.checkbox(name="inside", x=20, y=200, checked=True)
    canvas.acroForm.checkbox(name="outside", x=20, y=20)
    canvas.save()
    with pdfplumber.open(file, password="sesame") as pdf:
        assert text(pdf.pages[0].crop((0, 0, 400, 150))) == "Form\n☑"


@pytest.mark.parametrize("user_unit", [1, 2])
def test_filtered_page_with_an_offset_media_box_keeps_its_boxes(make_pdf, show, boxes, user_unit):
    page = f"/MediaBox [20 30 400 300] /UserUnit {user_unit}"
    content = make_pdf(show("Total 9.00", 100), page=page)
    with pdfplumber.open(io.BytesIO(content)) as pdf:
        actual = boxes(pdf.pages[0].filter(lambda char: char["text"].isalpha()))
    assert list(actual) == ["Total"]
    assert [value / user_unit for value in actual["Total"]] == pytest.approx(
        [80, 91, 102, 102], abs=1
    )
