import io

import pytest
from PIL import Image, ImageDraw, ImageFont

from spacy_tpp import read
from spacy_tpp.document.text import get_text, get_words

_RESOURCES = (
    "/Resources << /Font << /F 3 0 R /U 4 0 R /M 5 0 R /J 9 0 R >> /XObject << /X 8 0 R >> "
    "/Properties << /Layer 7 0 R >> /ExtGState << /Transparent << /ca 0 >> "
    "/Translucent << /ca 0.3 >> /Multiply << /BM /Multiply >> >> >>"
)


def _build_stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def _build_mapped_font(mapping, metrics):
    """Return a font of Helvetica's glyphs, each half an em wide, and its ToUnicode stream."""
    pairs = "\n".join(
        f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}>" for code, text in mapping.items()
    )
    return [
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /FirstChar 32 /LastChar 126 "
        f"/Widths [{'500 ' * 95}] /FontDescriptor << /Flags 32 /FontName /Helvetica {metrics} >> "
        "/ToUnicode 6 0 R >>",
        _build_stream(
            "begincmap 1 begincodespacerange <00> <ff> endcodespacerange\n"
            f"{len(mapping)} beginbfchar\n{pairs}\nendbfchar endcmap"
        ),
    ]


@pytest.fixture
def make_pdf():
    """Return a function that builds a 400 x 300 PDF with one page for each content stream.

    The font /F is Helvetica, /M follows `mapping`, /U has no Unicode mapping, and /J is Japanese
    and not embedded. The form XObject /X, object 8, has the content `form`. Object 7 is the
    optional content group /Layer. `page`, `catalog` and `form_entries` add dictionary entries.
    """

    def make(
        *contents,
        page="",
        catalog="",
        mapping=None,
        metrics="/Ascent 800 /Descent -200",
        form="",
        form_entries="",
    ):
        kids = " ".join(f"{10 + 2 * index} 0 R" for index in range(len(contents)))
        if "/BBox" not in form_entries:
            form_entries += " /BBox [0 0 400 300]"
        objects = [
            f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
            f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} >>",
            "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
            "<< /Type /Font /Subtype /Type0 /BaseFont /Helvetica /Encoding /Identity-H "
            "/DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 /BaseFont /Helvetica >>] >>",
            *_build_mapped_font(mapping or {"a": "a"}, f"{metrics} /FontBBox [0 -200 500 800]"),
            "<< /Type /OCG /Name (Layer) >>",
            _build_stream(form, f"/Subtype /Form {form_entries} {_RESOURCES}"),
            "<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H "
            "/DescendantFonts [<< /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 >>] >>",
        ]
        media_box = "" if "MediaBox" in page else "/MediaBox [0 0 400 300]"
        for content in contents:
            objects.append(
                f"<< /Type /Page /Parent 2 0 R {media_box} {page} {_RESOURCES} "
                f"/Contents {len(objects) + 2} 0 R >>"
            )
            objects.append(_build_stream(content))
        body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
        for number, text in enumerate(objects, 1):
            table += f"{len(body):010} 00000 n \n"
            body += f"{number} 0 obj\n{text}\nendobj\n"
        trailer = f"trailer << /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(body)}\n"
        return f"{body}{table}{trailer}%%EOF\n".encode("latin-1")

    return make


@pytest.fixture
def show():
    """Return a function that builds the operators for `text` at (x, y) from the bottom left."""
    return lambda text, x=50, y=200, font="F": f"BT /{font} 10 Tf {x} {y} Td ({text}) Tj ET\n"


@pytest.fixture
def text(vocab):
    """Return a function that reads a source and returns its text."""
    return lambda source, **options: get_text(read(source, vocab, **options))


@pytest.fixture
def boxes(vocab):
    """Return a function that reads a source and maps the text of each word to its box."""
    return lambda source: {word.text: word.box for word in get_words(read(source, vocab))}


@pytest.fixture
def scan():
    image = Image.new("RGB", (320, 128), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    draw.text((20, 20), "Invoice number 4711", "black", font)
    draw.text((20, 70), "Total due 98.50", "black", font)
    return image


@pytest.fixture
def saved():
    """Return a function that encodes an image."""

    def save(image, format_name, **options):
        image.save(file := io.BytesIO(), format_name, **options)
        return file.getvalue()

    return save


@pytest.fixture
def ocr():
    from spacy_tpp.readers.scans.recognition import is_installed

    if not is_installed():
        pytest.skip("the ocr extra is not installed")


@pytest.fixture
def no_ocr(monkeypatch):
    monkeypatch.setattr("spacy_tpp.readers.scans.recognition.find_spec", lambda name: None)
