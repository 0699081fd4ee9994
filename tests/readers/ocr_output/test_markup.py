"""hOCR, ALTO and PAGE XML."""

import pytest

from spacy_tpp import ReadError
from spacy_tpp.readers import read_pages
from tests.readers.ocr_output import writers
from tests.readers.ocr_output.writers import make_synthetic_page


def read_page(markup):
    (page,) = read_pages(markup.encode())
    return page


def write_hocr(inner, title="bbox 0 0 500 400", head=""):
    page = f"<div class='ocr_page' title='{title}'>{inner}</div>"
    return f"<html><head>{head}</head><body>{page}</body></html>"


def write_span(class_name, inner, title="bbox 10 10 110 30"):
    return f"<span class='{class_name}' title='{title}'>{inner}</span>"


@pytest.mark.parametrize("class_name", ["ocr_line", "ocr_header", "ocr_caption", "ocr_textfloat"])
def test_hocr_line_classes(class_name):
    line = write_span(
        class_name,
        write_span("ocrx_word", "a") + write_span("ocrx_word", " ") + write_span("ocrx_word", "b"),
    )
    page = read_page(write_hocr(line * 2))
    assert (page.texts, page.lines) == (list("abab"), [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("inner", "texts"),
    [
        (write_span("ocr_line", "only <b>a</b>\n line"), ["only a line"]),
        (write_span("ocr_par", "only a<br>box"), ["only a box"]),
        (write_span("ocr_line", write_span("ocrx_word", "a", "x_wconf 9") + " b"), ["a b"]),
        (
            write_span(
                "ocr_line", write_span("ocrx_word", "a") + ", " + write_span("ocrx_word", "b")
            ),
            ["a, b"],
        ),
        (write_span("ocr_word", write_span("ocrx_word", "<em>old</em>", "x_wconf -2")), ["old"]),
        (write_span("ocrx_word", "<ins>cat</ins><del>cot</del>s"), ["cats"]),
        (write_span("ocrx_word", "caf&eacute;&lt;", "bbox 1 2 3 4, x_confs 9"), ["café<"]),
        (write_span("ocrx_word", "a", "poly 1 2 9 2 9 8"), ["a"]),
        ("<span class='ocrx_word' title='bbox 1 1 2 2'/>" + write_span("ocrx_word", "a"), ["a"]),
        (
            write_span(
                "ocrx_word",
                "\n <span class='ocrx_cinfo'>o</span>\n <span class='ocrx_cinfo'>k</span>"
                "\n <span id='lstm_choices_1'><span>x</span></span>\n ",
            ),
            ["ok"],
        ),
    ],
)
def test_hocr_text(inner, texts):
    assert read_page(write_hocr(inner, head="<title/><script src='a.js'/>")).texts == texts


def test_hocr_textangle_is_counterclockwise():
    assert (
        read_page(
            write_hocr(write_span("ocr_line", "up the page", "bbox 9 9 29 209; textangle 90"))
        ).orientation
        == 3
    )


def test_hocr_bare_and_concatenated_pages():
    document = writers.write_hocr(make_synthetic_page(["é"]))
    bare = document.removeprefix("<html><body>").removesuffix("</body></html>")
    for markup in (document * 2, bare * 2):
        pages = read_pages(markup.encode())
        assert [(page.number, page.texts) for page in pages] == [(1, ["é"]), (2, ["é"])]
    with pytest.raises(ReadError, match="hOCR: the file is cut off"):
        read_page(bare.removesuffix("</div>"))


def test_hocr_must_match_its_declared_encoding():
    word = write_span("ocrx_word", "café")
    declared = write_hocr(word, head="<meta charset='iso-8859-1'>")
    assert read_pages(declared.encode("latin-1"))[0].texts == ["café"]
    assert read_pages(write_hocr(word).encode("cp1252"))[0].texts == ["café"]
    with pytest.raises(ReadError, match="UTF-8"):
        read_pages(write_hocr(word, head="<meta charset='utf-8'>").encode("latin-1"))


def test_early_ocropus_measures_from_the_bottom():
    lines = write_span("ocr_line", "top", "bbox 9 80 99 90") + write_span(
        "ocr_line", "end", "bbox 9 10 99 20"
    )
    page = read_page(
        write_hocr(lines, "file a.png", "<meta name='ocr-system' content='ocropus-0.4'>")
    )
    assert page.boxes[:, 1].tolist() == [10, 80]


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        (write_span("ocrx_word", "lost", "x_wconf 9"), "'lost' has no box"),
        (write_span("ocrx_word", "a", "bbox 1 2 3"), "a box must be"),
        ("<i>" * 3000 + write_span("ocrx_word", "deep"), "depth"),
        ("<b " + "a='>' " * 201 + ">", "more than 200 attributes"),
    ],
)
def test_invalid_hocr_is_refused(inner, message):
    with pytest.raises(ReadError, match=message):
        read_page(write_hocr(inner))


POSITION = 'HPOS="1.5" VPOS="2" WIDTH="30" HEIGHT="10"'


def write_alto(blocks, before=""):
    return f"<alto>{before}<Layout><Page>{blocks}</Page></Layout></alto>"


def write_alto_block(inner, attributes=""):
    return f"<TextBlock {attributes}><TextLine {POSITION}>{inner}</TextLine></TextBlock>"


def test_alto_with_a_prefix_and_two_pages():
    page = f'<a:Page><a:TextLine><a:String CONTENT="x" {POSITION}/></a:TextLine></a:Page>'
    markup = f'\n<?xml version="1.0"?><!-- <b> --><a:alto xmlns:a="urn:v">{page * 2}</a:alto>'
    pages = read_pages(markup.encode())
    assert [(p.number, p.boxes.tolist()) for p in pages] == [
        (number, [[1.5, 2, 31.5, 12]]) for number in (1, 2)
    ]


def test_alto_keeps_a_hyphenated_word_as_printed():
    string = f'<String CONTENT="ex" SUBS_CONTENT="except" {POSITION}/><HYP CONTENT="¬"/>'
    assert read_page(write_alto(write_alto_block(string))).texts == ["ex-"]


def test_alto_strings_without_positions_use_the_line_box():
    page = read_page(
        write_alto(write_alto_block('<String CONTENT="a"/><SP/><String CONTENT="b c"/>'))
    )
    assert (page.texts, page.boxes.tolist()) == (["a b c"], [[1.5, 2, 31.5, 12]])


def test_alto_reading_order_and_rotation():
    blocks = "".join(
        write_alto_block(f'<String CONTENT="{name}" {POSITION}/>', f'ID="{name}" ROTATION="90"')
        for name in "abc"
    )
    order = '<ReadingOrder><OrderedGroup><ElementRef REF="c b"/></OrderedGroup></ReadingOrder>'
    page = read_page(write_alto(blocks, order))
    assert (page.texts, page.orientation) == (list("cba"), 3)


def test_entities_are_never_expanded(tmp_path):
    (tmp_path / "note").write_text("private")
    for value in ('"inner"', f'SYSTEM "{(tmp_path / "note").as_uri()}"'):
        markup = f"<!DOCTYPE PcGts [<!ENTITY e {value}>]>" + write_page_xml(
            write_region("r", "&e;")
        )
        with pytest.raises(ReadError, match="PAGE XML: the file uses XML entities"):
            read_page(markup)


def write_text_equiv(text, attributes=""):
    return f"<TextEquiv {attributes}><Unicode>{text}</Unicode></TextEquiv>"


def write_element(tag, inner, attributes=""):
    return f'<{tag} {attributes}><Coords points="10,10 210,10 210,30 10,30"/>{inner}</{tag}>'


def write_region(name, text, inner=""):
    return write_element("TextRegion", inner + write_text_equiv(text), f'id="{name}"')


def write_page_xml(inner, attributes=""):
    return f'<PcGts><Page imageWidth="300" imageHeight="200" {attributes}>{inner}</Page></PcGts>'


def test_page_reading_order_with_nested_groups_and_unlisted_regions():
    order = (
        '<ReadingOrder><OrderedGroup><RegionRefIndexed index="10" regionRef="b"/>'
        '<UnorderedGroupIndexed index="9"><RegionRef regionRef="table"/><RegionRef regionRef="x"/>'
        "</UnorderedGroupIndexed></OrderedGroup></ReadingOrder>"
    )
    cell = write_element("TableCell", write_element("TextLine", write_text_equiv("d")))
    table = write_element("TableRegion", write_region("c", "c") + cell, 'id="table"')
    assert read_page(
        write_page_xml(order + write_region("a", "a") + write_region("b", "b") + table)
    ).texts == list("cdba")


@pytest.mark.parametrize(
    ("inner", "texts"),
    [
        ("", ["whole", "region"]),
        (write_region("inner", "nested"), ["nested"]),
        (
            write_element(
                "TextLine",
                write_text_equiv("no", 'index="2"') + write_text_equiv("yes", 'index="1"'),
            ),
            ["yes"],
        ),
        (
            write_element(
                "TextLine",
                write_element("Word", write_text_equiv("a")) * 2 + write_text_equiv("a a"),
            ),
            ["a", "a"],
        ),
        (
            write_element("TextLine", write_element("Word", "") * 2 + write_text_equiv("a b")),
            ["a b"],
        ),
        (
            write_element(
                "TextLine", write_element("Word", write_element("Glyph", write_text_equiv("g")) * 2)
            ),
            ["gg"],
        ),
        (
            '<TextLine><Coords><Point x="1" y="1"/><Point x="90" y="9"/></Coords>'
            f"{write_text_equiv('from 2010')}</TextLine>",
            ["from 2010"],
        ),
    ],
)
def test_page_text_is_read_once_at_the_finest_level(inner, texts):
    assert read_page(write_page_xml(write_region("r", "whole\nregion", inner))).texts == texts


def test_page_orientation_is_the_correction():
    line = write_element("TextLine", write_text_equiv("ab"))
    assert (
        read_page(write_page_xml(write_region("r", "", line), 'orientation="-90"')).orientation == 1
    )


@pytest.mark.parametrize(
    ("page_attribute", "block_attribute", "expected_orientation"),
    [('ROTATION="180"', "", 2), ('ROTATION="180"', 'ROTATION="0"', 0), ('ROTATION="-90"', "", 1)],
)
def test_alto_block_inherits_the_page_rotation(
    page_attribute, block_attribute, expected_orientation
):
    block = write_alto_block(f'<String CONTENT="abc" {POSITION}/>', block_attribute)
    markup = write_alto(f"<ComposedBlock>{block}</ComposedBlock>")
    assert (
        read_page(markup.replace("<Page>", f"<Page {page_attribute}>")).orientation
        == expected_orientation
    )


@pytest.mark.parametrize("references", ["string_c string_a", "glyph_c block_a", "block_c string_a"])
def test_alto_reading_order_may_refer_to_strings_and_glyphs(references):
    blocks = "".join(
        write_alto_block(
            f'<String ID="string_{name}" CONTENT="{name}" {POSITION}>'
            f'<Glyph ID="glyph_{name}"/></String>',
            f'ID="block_{name}"',
        )
        for name in "abc"
    )
    order = f'<ReadingOrder><ElementRef REF="{references}"/></ReadingOrder>'
    assert read_page(write_alto(blocks, order)).texts == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("ISO-8859-2", "iso-8859-2"),
        ("UTF-8", "utf-16"),
        ("utf-16", "utf-8"),
        ("UTF-8", "utf-8-sig"),
    ],
)
def test_xml_encoding_declarations(declared, actual):
    markup = f'<?xml version="1.0" encoding="{declared}"?>' + writers.write_alto(
        make_synthetic_page(["Łódź"])
    )
    assert read_pages(markup.encode(actual))[0].texts == ["Łódź"]
