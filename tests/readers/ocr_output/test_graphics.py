"""Selection marks, styles and separators that engines report."""

import json

import pytest

from spacy_tpp import get_layout, read
from spacy_tpp.document.text import get_text
from spacy_tpp.readers.vertices import select_object_hook


def make_corners(x, y, width):
    return [(x, y), (x + width, y), (x + width, y + 20), (x, y + 20)]


# The engine also reads the selected mark as "X".
WORDS = {"Yes": make_corners(130, 100, 40), "X": make_corners(304, 100, 12)}
WORDS |= {"No": make_corners(330, 100, 30), "Sign": make_corners(100, 300, 50)}
MARKS = [(True, make_corners(300, 100, 20)), (False, make_corners(100, 100, 20))]


def write_textract():
    def make_block(block_type, corners, **fields):
        polygon = [{"X": x / 612, "Y": y / 792} for x, y in corners]
        return {"BlockType": block_type, "Geometry": {"Polygon": polygon}, **fields}

    blocks = [make_block("WORD", corners, Text=text) for text, corners in WORDS.items()]
    for is_selected, corners in MARKS:
        status = "SELECTED" if is_selected else "NOT_SELECTED"
        blocks.append(make_block("SELECTION_ELEMENT", corners, SelectionStatus=status))
    return {"Blocks": blocks}


def write_azure_marks(key):
    states = {True: "selected", False: "unselected"}
    return [{"state": states[is_selected], key: corners} for is_selected, corners in MARKS]


def write_azure_v2():
    lines = [{"text": text, "boundingBox": corners} for text, corners in WORDS.items()]
    return {"readResults": [{"lines": lines, "selectionMarks": write_azure_marks("boundingBox")}]}


def write_azure_v4():
    words = [
        {"content": text, "polygon": corners, "span": {"offset": 5 * index, "length": len(text)}}
        for index, (text, corners) in enumerate(WORDS.items())
    ]
    page = {"words": words, "selectionMarks": write_azure_marks("polygon")}
    styles = [{"fontWeight": "bold", "spans": [{"offset": 15, "length": 4}]}]
    return {"analyzeResult": {"pages": [page], "styles": styles}}


def write_document_ai():
    def make_layout(corners, start=0):
        anchor = {"textSegments": [{"startIndex": start, "endIndex": start + 5}]}
        vertices = [{"x": x, "y": y} for x, y in corners]
        return {"boundingPoly": {"vertices": vertices}, "textAnchor": anchor}

    layouts = [make_layout(corners, 5 * index) for index, corners in enumerate(WORDS.values())]
    tokens = [{"layout": layout} for layout in layouts]
    tokens[-1]["styleInfo"] = {"fontSize": 10, "fontWeight": 700}
    types = {True: "filled_checkbox", False: "unfilled_checkbox"}
    fields = [{"valueType": types[flag], "fieldValue": make_layout(box)} for flag, box in MARKS]
    elements = [{"type": types[True], "layout": make_layout(MARKS[0][1])}]
    page = {"tokens": tokens, "formFields": fields, "visualElements": elements}
    return {"text": "".join(text.ljust(5) for text in WORDS), "pages": [page]}


@pytest.mark.parametrize(
    "write", [write_textract, write_azure_v2, write_azure_v4, write_document_ai]
)
def test_selection_marks_precede_their_labels(vocab, write):
    assert get_text(read(write(), vocab)) == "☐ Yes\n☑ No\nSign"


@pytest.mark.parametrize("write", [write_azure_v4, write_document_ai])
def test_cloud_services_report_bold_words(vocab, write):
    assert get_layout(read(write(), vocab)).styles[:, 1].tolist() == [0, 0, 0, 0, 1]


@pytest.mark.parametrize("write", [write_textract, write_document_ai])
def test_flattened_polygons_give_the_same_boxes(vocab, write):
    text = json.dumps(write()).replace('"x": 330, ', "")
    flattened = json.loads(text, object_hook=select_object_hook(text))
    assert flattened != json.loads(text)
    actual, expected = (get_layout(read(value, vocab)) for value in (flattened, json.loads(text)))
    assert actual.boxes.tolist() == expected.boxes.tolist()


def test_docling_formatting_applies_to_its_item(vocab):
    location = {"page_no": 1, "bbox": {"l": 10, "t": 10, "r": 90, "b": 22}}
    item = {"text": "Total due", "prov": [location], "formatting": {"strikethrough": True}}
    page = {"page_no": 1, "size": {"width": 600, "height": 800}}
    document = {"schema_name": "DoclingDocument", "pages": {"1": page}, "texts": [item]}
    assert get_layout(read(document, vocab)).styles.tolist() == [[0, 0, 1, 0]] * 2


HOCR = """<div class="ocr_page" title="bbox 0 0 600 800"><span class="ocr_line">
<span class="ocrx_word" title="bbox 10 10 90 44; x_fsize 20"><strong>Total</strong></span>
<span class="ocrx_word" title="bbox 99 27 140 44; x_fsize 10"><s>due</s></span></span>
<div class="ocr_separator" title="bbox 10 58 500 62"></div></div>"""
ALTO = """<alto><Styles><TextStyle ID="a" FONTSIZE="20" FONTSTYLE="bold italics"/>
<TextStyle ID="b" FONTSIZE="10"/></Styles><Layout><Page WIDTH="600" HEIGHT="800">
<TextBlock STYLEREFS="left b"><TextLine>
<String CONTENT="Total" STYLEREFS="a" HPOS="10" VPOS="10" WIDTH="80" HEIGHT="34"/>
<String CONTENT="due" STYLE="strikethrough" HPOS="99" VPOS="27" WIDTH="41" HEIGHT="17"/>
</TextLine></TextBlock><GraphicalElement HPOS="10" VPOS="58" WIDTH="490" HEIGHT="4"/>
<GraphicalElement HPOS="10" VPOS="99" WIDTH="490" HEIGHT="300"/></Page></Layout></alto>"""
PAGE_XML = """<PcGts><Page imageWidth="600" imageHeight="800"><TextRegion><TextLine>
<Word><Coords points="10,10 90,44"/><TextEquiv><Unicode>Total</Unicode></TextEquiv></Word>
<Word><Coords points="99,27 140,44"/><TextEquiv><Unicode>due</Unicode></TextEquiv>
<TextStyle fontSize="10" bold="false" strikethrough="true"/></Word></TextLine>
<TextStyle fontSize="20" bold="true"/></TextRegion>
<SeparatorRegion><Coords points="10,58 500,58 500,62 10,62"/></SeparatorRegion></Page></PcGts>"""


@pytest.mark.parametrize("markup", [HOCR, ALTO, PAGE_XML], ids=["hOCR", "ALTO", "PAGE"])
def test_markup_has_styles_and_separators(vocab, markup):
    layout = get_layout(read(markup.encode(), vocab))
    assert layout.styles.tolist() == [[40, 1, 0, 0], [20, 0, 1, 0]]
    assert layout.ruling_lines.tolist() == [[0, 10, 60, 500, 60]]
