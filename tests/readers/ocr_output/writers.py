"""Write a synthetic page in the output format of each OCR engine."""

import json
from itertools import accumulate
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

LINES = ["Invoice number 2041", 'Café "Süd" & Co', "Total due 19.90"]


class TextElement(NamedTuple):
    """A line or a word. `quad` has its corners, clockwise from the text's top left."""

    text: str
    quad: list[list[int]]
    words: tuple["TextElement", ...] = ()

    @property
    def box(self):
        xs, ys = zip(*self.quad, strict=True)
        return [min(xs), min(ys), max(xs), max(ys)]

    @property
    def rectangle(self):
        x0, y0, x1, y1 = self.box
        return [x0, y0, x1 - x0, y1 - y0]


class SyntheticPage(NamedTuple):
    width: int
    height: int
    orientation: int
    lines: list[TextElement]

    @property
    def words(self):
        return [word for line in self.lines for word in line.words]

    @property
    def text(self):
        return "".join(line.text + "\n" for line in self.lines)

    def list_offsets(self, elements):
        ends = accumulate(len(element.text) + 1 for element in elements)
        return [
            (element, end - len(element.text) - 1)
            for element, end in zip(elements, ends, strict=True)
        ]

    def normalize_quad(self, element):
        return [[x / self.width, y / self.height] for x, y in element.quad]


def make_synthetic_page(lines=LINES, orientation=0):
    """Lay out `lines` in characters of 11 by 20 pixels, on a page of Letter size or longer."""
    size = [850, max(1100, 200 + 30 * len(lines))]

    def make_element(text, column, row, words=()):
        x0, y0 = 100 + 11 * column, 100 + 30 * row
        x1, y1 = x0 + 11 * len(text), y0 + 20
        quad = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]]
        for step in range(orientation):
            quad = [[size[1 - step % 2] - y, x] for x, y in quad]
        return TextElement(text, quad, words)

    def make_line(text, row):
        words = text.split()
        columns = accumulate((len(word) + 1 for word in words), initial=0)
        return make_element(
            text, 0, row, tuple(map(make_element, words, columns, [row] * len(words)))
        )

    line_elements = [make_line(text, row) for row, text in enumerate(lines)]
    return SyntheticPage(*size[:: -1 if orientation % 2 else 1], orientation, line_elements)


def _join_values(values, separator=" "):
    return separator.join(map(str, values))


def write_hocr(page):
    def write_span(type_name, element, inner):
        title = f"bbox {_join_values(element.box)}; x_wconf 9"
        return f"<span class='{type_name}' title='{title}'>{inner}</span>\n"

    lines = "".join(
        write_span(
            "ocr_line",
            line,
            "".join(write_span("ocrx_word", w, escape(w.text)) for w in line.words),
        )
        for line in page.lines
    )
    title = f'image "a; bbox 1 1 2 2.png"; bbox 0 0 {page.width} {page.height}'
    return f"<html><body><div class='ocr_page' title='{title}'>{lines}</div></body></html>"


def write_alto(page):
    def write_string(word):
        position = 'HPOS="{}" VPOS="{}" WIDTH="{}" HEIGHT="{}"'.format(*word.rectangle)
        return f"<String CONTENT={quoteattr(word.text)} {position}/><SP/>"

    lines = "".join(
        f"<TextLine>{''.join(map(write_string, item.words))}</TextLine>" for item in page.lines
    )
    return (
        '<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#"><Layout>'
        f'<Page WIDTH="{page.width}" HEIGHT="{page.height}"><PrintSpace>'
        f"<TextBlock>{lines}</TextBlock></PrintSpace></Page></Layout></alto>"
    )


def write_page_xml(page):
    def write_element(tag, element):
        points = _join_values(_join_values(point, ",") for point in element.quad)
        words = "".join(write_element("Word", word) for word in element.words)
        text = f"<TextEquiv><Unicode>{escape(element.text)}</Unicode></TextEquiv>"
        return f'<{tag}><Coords points="{points}"/>{words}{text}</{tag}>'

    lines = "".join(write_element("TextLine", line) for line in page.lines)
    return (
        '<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">'
        f'<Page imageWidth="{page.width}" imageHeight="{page.height}">'
        f'<TextRegion id="r">{lines}</TextRegion></Page></PcGts>'
    )


def write_tesseract_rows(page):
    names = "level page_num block_num par_num line_num word_num left top width height conf text"
    block = TextElement("", [point for line in page.lines for point in line.quad])
    rows = [names.split(), [1, 1, 0, 0, 0, 0, 0, 0, page.width, page.height, -1, ""]]
    rows.append([2, 1, 1, 0, 0, 0, *block.rectangle, -1, ""])
    for row, line in enumerate(page.lines, 1):
        rows.append([4, 1, 1, 1, row, 0, *line.rectangle, -1, ""])
        rows += [[5, 1, 1, 1, row, n, *w.rectangle, 96.5, w.text] for n, w in enumerate(line.words)]
    return rows


def write_tesseract_tsv(page):
    return "".join(_join_values(row, "\t") + "\n" for row in write_tesseract_rows(page))


def write_tesseract_dict(page):
    return {name: cells for name, *cells in zip(*write_tesseract_rows(page), strict=True)}


def write_textract(page):
    def write_block(type_name, element):
        points = [{"X": x, "Y": y} for x, y in page.normalize_quad(element)]
        children = [{"Type": "CHILD", "Ids": [f"WORD{word.box}" for word in element.words]}]
        return {"BlockType": type_name, "Id": f"{type_name}{element.box}", "Text": element.text} | {
            "Geometry": {"Polygon": points},
            "Relationships": children if element.words else None,
        }

    blocks = [write_block("LINE", item) for item in page.lines] + [
        write_block("WORD", item) for item in page.words
    ]
    return {"DocumentMetadata": {"Pages": 1}, "Blocks": [{"BlockType": "PAGE", "Id": "p"}, *blocks]}


def _flatten_quad(element):
    return [value for point in element.quad for value in point]


def write_azure_v2(page):
    def write_element(element):
        return {"text": element.text, "boundingBox": _flatten_quad(element)}

    lines = [
        write_element(line) | {"words": list(map(write_element, line.words))} for line in page.lines
    ]
    result = {"page": 1, "width": page.width, "height": page.height, "lines": lines}
    return {"status": "succeeded", "analyzeResult": {"readResults": [result]}}


def write_azure_v4(page):
    def write_element(element, start):
        span = {"offset": start, "length": len(element.text)}
        position = {"spans": [span]} if element.words else {"span": span}
        return {"content": element.text, "polygon": _flatten_quad(element)} | position

    result = {"pageNumber": 1, "width": page.width, "height": page.height, "unit": "pixel"}
    result["words"] = [write_element(*pair) for pair in page.list_offsets(page.words)]
    result["lines"] = [write_element(*pair) for pair in page.list_offsets(page.lines)]
    return {"modelId": "prebuilt-read", "content": page.text, "pages": [result]}


def _write_vertices(element):
    return {"vertices": [{"x": x, "y": y} for x, y in element.quad]}


def write_google_vision(page):
    def write_word(element, line):
        symbols = [{"text": char} for char in element.text]
        after = "EOL_SURE_SPACE" if element is line.words[-1] else "SPACE"
        symbols[-1]["property"] = {"detectedBreak": {"type": after}}
        return {"boundingBox": _write_vertices(element), "symbols": symbols}

    words = [write_word(element, line) for line in page.lines for element in line.words]
    result = {"width": page.width, "height": page.height}
    result["blocks"] = [{"paragraphs": [{"words": words}]}]
    return {"responses": [{"fullTextAnnotation": {"pages": [result], "text": page.text}}]}


def write_google_vision_entries(page):
    entries = [{"description": w.text, "boundingPoly": _write_vertices(w)} for w in page.words]
    return {"textAnnotations": [entries[0] | {"description": page.text}, *entries]}


def write_document_ai(page):
    def write_element(element, start):
        segment = {"endIndex": str(start + len(element.text) + 1)}
        segment |= {"startIndex": str(start)} if start else {}
        bounds = {"normalizedVertices": [{"x": x, "y": y} for x, y in page.normalize_quad(element)]}
        return {"layout": {"textAnchor": {"textSegments": [segment]}, "boundingPoly": bounds}}

    result = {"pageNumber": 1, "dimension": {"width": page.width, "height": page.height}}
    result["tokens"] = [write_element(*pair) for pair in page.list_offsets(page.words)]
    result["lines"] = [write_element(*pair) for pair in page.list_offsets(page.lines)]
    return {"document": {"text": page.text, "pages": [result]}}


def write_doctr(page):
    lines = [
        {
            "words": [
                {"value": word.text, "geometry": page.normalize_quad(word)} for word in line.words
            ]
        }
        for line in page.lines
    ]
    result = {"page_idx": 0, "dimensions": [page.height, page.width], "blocks": [{"lines": lines}]}
    return {"pages": [result]}


def write_easyocr(page):
    return [[line.quad, line.text, 0.9] for line in page.lines]


def write_paddleocr2(page):
    return [[[line.quad, [line.text, 0.9]] for line in page.lines]]


def write_paddleocr3(page):
    return {
        "rec_texts": [item.text for item in page.lines],
        "rec_polys": [item.quad for item in page.lines],
    }


def write_docling(page):
    def write_item(line):
        x0, y0, x1, y1 = line.box
        bbox = {"l": x0, "t": page.height - y0, "r": x1, "b": page.height - y1}
        position = {"page_no": 1, "bbox": bbox | {"coord_origin": "BOTTOMLEFT"}}
        return {"text": line.text, "prov": [position | {"charspan": [0, len(line.text)]}]}

    return {
        "schema_name": "DoclingDocument",
        "body": {"children": [{"$ref": f"#/texts/{index}"} for index in range(len(page.lines))]},
        "texts": list(map(write_item, page.lines)),
        "pages": {"1": {"page_no": 1, "size": {"width": page.width, "height": page.height}}},
    }


WITH_WORDS = [
    *(
        write_hocr,
        write_alto,
        write_page_xml,
        write_tesseract_tsv,
        write_tesseract_dict,
        write_textract,
        write_azure_v2,
        write_azure_v4,
    ),
    *(write_google_vision, write_google_vision_entries, write_document_ai, write_doctr),
]
WITH_LINES = [write_easyocr, write_paddleocr2, write_paddleocr3, write_docling]


def serialize_output(output):
    """Return an engine's output as the bytes of a file."""
    return (output if isinstance(output, str) else json.dumps(output)).encode()
