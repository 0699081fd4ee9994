import io

import pikepdf
import pypdfium2
import pytest
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp import ReadError


@pytest.fixture
def make_form():
    def make(*fields):
        canvas = Canvas(file := io.BytesIO(), pagesize=(400, 300))
        canvas.drawString(20, 270, "Form")
        for row, (field_type, options) in enumerate(fields):
            getattr(canvas.acroForm, field_type)(
                **{"name": f"f{row}"} | options, x=100, y=200 - 50 * row
            )
        canvas.save()
        return file.getvalue()

    return make


@pytest.mark.parametrize(
    ("field_type", "options", "expected"),
    [
        ("textfield", {"value": "Ada Byron"}, "\nAda Byron"),
        ("textfield", {"value": ""}, ""),
        ("textfield", {"value": "hidden", "annotationFlags": "hidden"}, ""),
        ("checkbox", {"checked": True}, "\n☑"),
        ("checkbox", {"checked": False}, "\n☐"),
        ("choice", {"value": "Norway", "options": ["Chile", "Norway"]}, "\nNorway"),
        ("listbox", {"value": "Norway", "options": ["Chile", "Norway"]}, "\nNorway"),
    ],
)
def test_field_value_is_read(make_form, text, field_type, options, expected):
    assert text(make_form((field_type, options))) == "Form" + expected


def test_only_the_selected_radio_button_is_checked(make_form, text):
    buttons = [("radio", {"name": "r", "value": name, "selected": name == "b"}) for name in "abc"]
    assert text(make_form(*buttons)) == "Form\n☐\n☑\n☐"


def test_value_box_is_inside_its_field_on_a_rotated_and_cropped_page(make_form, boxes):
    with pypdfium2.PdfDocument(make_form(("textfield", {"value": "Ada"}))) as pdf:
        pdf[0].set_rotation(90)
        pdf[0].set_cropbox(10, 50, 400, 300)
        pdf.save(file := io.BytesIO())
    x0, y0, x1, y1 = boxes(file)["Ada"]
    assert 150 <= x0 < x1 <= 187
    assert 90 <= y0 < y1 <= 120


@pytest.fixture
def make_annotated_pdf(make_pdf, show):
    """Return a function that builds a page with one annotation without an appearance stream."""

    def make(entries):
        return make_pdf(
            show("Form"),
            page=f"/Annots [<< /Type /Annot /Rect [100 100 260 120] {entries} >>]",
            catalog="/AcroForm << /Fields [] /DA (/F 10 Tf) /DR << /Font << /F 3 0 R >> >> >>",
        )

    return make


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ("/Subtype /Widget /T (a) /FT /Tx /V (Ada Byron)", "\nAda Byron"),
        ("/Subtype /Widget /T (a) /FT /Tx /V (12345) /Ff 16777216 /MaxLen 8", "\n12345"),
        ("/Subtype /Widget /T (a) /FT /Tx /V (abc) /Ff 8192", "\n***"),
        ("/Subtype /Widget /T (a) /FT /Tx /V (for printing) /F 36", ""),
        ("/Subtype /Widget /T (a) /FT /Ch /Ff 131072 /V (NO) /Opt [[(NO) (Norway)]]", "\nNorway"),
        ("/Subtype /FreeText /Contents (typed note)", "\ntyped note"),
        ("/Subtype /Text /Contents (closed comment)", ""),
    ],
)
def test_value_without_an_appearance_is_read(make_annotated_pdf, text, entries, expected):
    assert text(make_annotated_pdf(entries)) == "Form" + expected


def test_static_xfa_is_read_and_dynamic_xfa_is_rejected(make_pdf, show, text, caplog):
    xfa = "/AcroForm << /Fields [] /XFA [] >>"
    assert text(make_pdf(show("static"), catalog=xfa)) == "static"
    assert not caplog.records
    with pytest.raises(ReadError, match="dynamic XFA form"):
        text(make_pdf(show("Please wait"), catalog=xfa + " /NeedsRendering true"))


def test_widgets_are_read_without_an_acroform(make_form, text):
    fields = [("textfield", {"value": "Ada"}), ("checkbox", {"checked": True})]
    with pikepdf.open(io.BytesIO(make_form(*fields))) as pdf:
        del pdf.Root.AcroForm
        pdf.save(file := io.BytesIO())
    assert text(file) == "Form\nAda\n☑"


def test_value_that_overflows_its_field_is_read_whole(make_form, text):
    value = "12 Long Street, Little Snoring, Fakenham"
    assert text(make_form(("textfield", {"value": value}))) == f"Form\n{value}"
