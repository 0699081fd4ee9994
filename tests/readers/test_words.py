import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.vocab import Vocab

from spacy_tpp import ReadError, get_layout, read
from spacy_tpp.readers.ocr_output.label_studio import embedded
from spacy_tpp.readers.words import to_words_json

TEXTS, BOXES = ["Total", "9.00"], [[72, 90, 101, 102], [105, 90, 130, 102]]
WORDS = [{"text": text, "box": box} for text, box in zip(TEXTS, BOXES, strict=True)]
PAGE = {"width": 612, "height": 792, "words": WORDS}


@pytest.mark.parametrize(
    "source",
    [
        {"version": 1, "pages": [PAGE]},
        {"version": "1", "pages": [PAGE | {"number": 1.0, "turn": None, "width": "612"}]},
        [PAGE],
        [word | {"font_size": "9.5", "bold": None} for word in WORDS],
        PAGE,
        WORDS,
        list(zip(TEXTS, BOXES, strict=True)),
        {"words": TEXTS, "boxes": BOXES},
        {"id": "7", "words": TEXTS, "bboxes": BOXES, "ner_tags": [0, 1]},
        {"words": np.array(TEXTS, object), "bboxes": np.array(BOXES)},
        {"words": np.array(TEXTS), "boxes": np.array(BOXES), "lines": np.zeros(2, int)},
        *(json.dumps(PAGE).encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
    ],
)
def test_supported_input_structures(source, boxes, text):
    assert boxes(source) == {"Total": (72, 90, 101, 102), "9.00": (105, 90, 130, 102)}
    assert text(source) == "Total 9.00"


def test_line_ids_are_kept(text):
    assert text({"words": TEXTS, "boxes": BOXES, "lines": ["a", "b"]}) == "Total\n9.00"


def test_character_boxes_position_the_tokens(vocab):
    word = {"text": "a1", "box": [0, 0, 40, 10], "chars": [[0, 0, 5, 10], [30, 0, 40, 10]]}
    assert get_layout(read([word], vocab)).boxes.tolist() == word["chars"]


def test_boxes_are_repaired(boxes):
    page = {"width": 100, "height": 100, "words": [("a", [50, 20, 10, 10]), ("b", [90, 0, 120, 9])]}
    assert boxes(page) == {"a": (10, 10, 50, 20), "b": (90, 0, 100, 9)}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"version": 2, "pages": [PAGE]}, "version 2.*Upgrade"),
        ({"version": 2, "pages": {"new": "shape"}}, "version 2.*Upgrade"),
        ({"version": "two", "pages": [PAGE]}, '"version" must be'),
        ({"pages": [PAGE, 7]}, "page 2 must be an object"),
        ({"pages": [PAGE, PAGE | {"number": 1}]}, 'two pages have the "number" 1'),
        (PAGE | {"number": 0}, '"number" must be'),
        (PAGE | {"turn": 90}, '"turn" must be'),
        (PAGE | {"width": -1}, "width and height"),
        (PAGE | {"words": "Total"}, '"words" must be a list'),
        (PAGE | {"words": [*WORDS, {"text": "x"}]}, 'word 3 must have a "text" and a "box"'),
        ([{"text": "x", "bbox": [0, 0, 1, 1]}], 'word 1 must have a "text" and a "box"'),
        ([("x", [0, 0, 1])], "word 1 .*four finite numbers"),
        ([("x", [0, 0, 1, float("nan")])], "word 1 .*four finite numbers"),
        ({"words": TEXTS, "boxes": BOXES[:1]}, '2 words but 1 "boxes"'),
        ({"words": TEXTS, "bboxes": BOXES[:1]}, '2 words but 1 "bboxes"'),
        (PAGE | {"ruling_lines": [[0, 0, 9, 0], [0, 0, 9, 1]]}, "item 2 .*horizontal"),
        (PAGE | {"ruling_lines": [0, 0, 9, 0]}, '"ruling_lines" must be a list of boxes'),
        (PAGE | {"fills": [[0, 0, 9, None]]}, '"fills" must be a list of boxes'),
        ([WORDS[0] | {"font_size": -1}], 'word 1: "font_size" must be'),
        ([WORDS[0] | {"bold": "false"}], 'word 1: "bold" must be true or false'),
        ([WORDS[0] | {"turn": 90}], 'word 1: "turn" must be'),
        ({"words": WORDS * 25_001}, "more than 50,000 words"),
    ],
)
def test_invalid_input_names_the_cause(vocab, source, message):
    with pytest.raises(ReadError, match=message):
        read(source, vocab)


def test_words_are_written_in_a_given_order(vocab):
    actual = to_words_json(read(PAGE, vocab), [1, 2, 3, 0])
    words = [WORDS[1] | {"line": 0}, WORDS[0] | {"line": 0}]
    assert actual == {"version": 1, "pages": [PAGE | {"number": 1, "words": words}]}


def test_styles_and_graphics_round_trip(vocab):
    styles = [{"font_size": 9.3, "bold": True}, {"struck": True, "turn": 3}]
    words = [word | {"line": 0} | style for word, style in zip(WORDS, styles, strict=True)]
    graphics = {"ruling_lines": [[70, 104.1, 300, 104.1]], "fills": [[70, 88, 300, 104]]}
    pages = [PAGE | {"number": 1, "words": words[:1]}, PAGE | {"number": 2, **graphics}]
    pages[1]["words"] = [word | {"line": line} for line, word in enumerate(words, 1)]
    doc = read(pages, vocab)
    assert get_layout(doc).styles[-1].tolist() == [0, 0, 1, 3]
    assert to_words_json(doc)["pages"] == pages
    assert to_words_json(doc, [0, 2, 3, 4, 1])["pages"][1]["words"] == pages[1]["words"][::-1]
    task = json.loads(json.dumps({"data": {embedded.KEY: embedded.embed_doc(doc)}}))
    assert to_words_json(read(task, vocab))["pages"] == pages
    assert to_words_json(embedded.restore_doc(task["data"][embedded.KEY], vocab))["pages"] == pages
    task["data"][embedded.KEY]["fills"][0][0] = 2
    with pytest.raises(ReadError, match="damaged"):
        read(task, vocab)


WORD_STRATEGY = st.builds(
    lambda text, x, y, width: {"text": text, "box": [x, y, x + width, y + 10]},
    st.text("aB1.-é日ש", min_size=1, max_size=6),
    st.integers(0, 200),
    st.integers(0, 8).map(lambda row: 20 * row),
    st.integers(10, 40),
)
PAGE_STRATEGY = st.fixed_dictionaries({"words": st.lists(WORD_STRATEGY, min_size=1, max_size=12)})


@given(st.lists(PAGE_STRATEGY, min_size=1, max_size=3), st.integers(0, 3))
def test_words_json_round_trip(pages, orientation):
    numbered = [
        page | {"number": 2 * index + 3, "turn": orientation} for index, page in enumerate(pages)
    ]
    doc = read(numbered, Vocab())
    reread = read(json.dumps(to_words_json(doc)).encode(), Vocab())
    assert [token.text_with_ws for token in reread] == [token.text_with_ws for token in doc]
    before, after = get_layout(doc), get_layout(reread)
    assert [page[:3] for page in after.pages] == [page[:3] for page in before.pages]
    assert after.lines.tolist() == before.lines.tolist()
    assert after.page_indices.tolist() == before.page_indices.tolist()
    np.testing.assert_allclose(after.boxes, before.boxes, atol=1e-3)
