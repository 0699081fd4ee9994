import base64
import io
import zlib

import pikepdf
import pytest

from spacy_tpp import ReadError, ReadWarning

pytestmark = pytest.mark.filterwarnings("error")

CONTENT = "".join(
    f"BT /F 5 Tf 50 {280 - 6 * row} Td (Line {row} amount {7919 * row}) Tj ET\n"
    for row in range(40)
).encode()
COMPRESSED = zlib.compress(CONTENT)
FLATE = ["/FlateDecode"]


@pytest.fixture
def make_pdf_with_stream(make_pdf, show):
    """Return a function that builds a PDF whose second page has the given raw stream."""

    def make(data, filters, in_form=False):
        with pikepdf.open(io.BytesIO(make_pdf(show("one"), "/X Do"))) as pdf:
            page = pdf.pages[1]
            stream = page.Resources.XObject.X if in_form else page.Contents
            stream.write(data)
            if filters:
                stream.Filter = pikepdf.Array(map(pikepdf.Name, filters))
            level = pikepdf.StreamDecodeLevel.none
            pdf.save(file := io.BytesIO(), compress_streams=False, stream_decode_level=level)
        return file.getvalue()

    return make


@pytest.mark.parametrize("in_form", [False, True])
@pytest.mark.parametrize(
    ("data", "filters"),
    [
        pytest.param(COMPRESSED[:200].ljust(len(COMPRESSED), b"\0"), FLATE, id="zeroed"),
        pytest.param(COMPRESSED[:200], FLATE, id="truncated"),
        pytest.param(COMPRESSED[:-1] + bytes([COMPRESSED[-1] ^ 1]), FLATE, id="checksum"),
        pytest.param(
            base64.a85encode(COMPRESSED[:200]) + b"~>", ["/ASCII85Decode", *FLATE], id="chain"
        ),
        pytest.param(CONTENT[:600].ljust(len(CONTENT), b"\0"), [], id="uncompressed zeroed"),
        pytest.param(CONTENT[:600] + b") Tj ET " + bytes(range(128, 256)), [], id="binary"),
    ],
)
def test_damaged_content_stream_is_reported(make_pdf_with_stream, text, data, filters, in_form):
    with pytest.warns(ReadWarning) as caught:
        assert text(make_pdf_with_stream(data, filters, in_form), ocr="never").startswith("one")
    assert "content stream of page 2 is damaged" in str(caught[0].message)


@pytest.mark.parametrize(
    "data",
    [COMPRESSED, COMPRESSED[:-4], COMPRESSED + b"\r\n"],
    ids=["whole", "no checksum", "padded"],
)
def test_complete_content_stream_is_not_reported(make_pdf_with_stream, text, data):
    assert "Line 39" in text(make_pdf_with_stream(data, FLATE), password="not needed")


def test_exponentially_nested_forms_are_rejected(make_pdf, text):
    with pikepdf.open(io.BytesIO(make_pdf("/X Do"))) as pdf:
        form = pdf.pages[0].Resources.XObject.X
        for _ in range(6):
            resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(X=form))
            form = pdf.make_stream(
                b"/X Do " * 9, Subtype=form.Subtype, BBox=form.BBox, Resources=resources
            )
        pdf.pages[0].Resources.XObject.X = form
        pdf.save(file := io.BytesIO())
    with pytest.raises(ReadError, match="page 1 expands to more than 250 MB"):
        text(file)


def test_form_that_uses_itself_is_read(make_pdf, show, text):
    assert text(make_pdf("/X Do", form=show("Total") + "/X Do")) == "Total"


def test_broken_page_tree_is_read_without_log_output(make_pdf, show, text, caplog, capfd):
    content = make_pdf(show("Total"))
    broken = content.replace(b"[10 0 R] /Count 1 >>", b"[10 0 R null]/Count 1>>")
    # The removed spaces keep the offsets of the cross-reference table valid.
    broken = broken.replace(b"<< /Type /Pages /Kids", b"<</Type/Pages/Kids")
    assert broken != content
    assert text(broken) == "Total"
    assert not caplog.records
    assert capfd.readouterr() == ("", "")
