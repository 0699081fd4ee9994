import json
import tarfile

import numpy as np
import pytest

from project.dp_bench import read_pages


def make_block(box, text="", html="", category="Paragraph"):
    left, top, right, bottom = box
    corners = [(left, top), (right, top), (right, bottom), (left, bottom)]
    return {
        "coordinates": [{"x": x, "y": y} for x, y in corners],
        "category": category,
        "content": {"text": text, "html": html},
    }


@pytest.fixture
def make_page(tmp_path):
    def build_page(*blocks):
        path = tmp_path / "reference.json"
        path.write_text(json.dumps({"a.pdf": {"elements": blocks}}))
        [page] = read_pages(path)
        return page

    return build_page


def test_blocks_keep_their_order_and_line_breaks(make_page):
    page = make_page(
        make_block((0.5, 0.5, 0.65, 0.53), "The first line of two\nends"),
        make_block((0.1, 0.1, 0.4, 0.3), category="Figure"),
        make_block((0.1, 0.4, 0.14, 0.412), "Next"),
    )
    assert page.texts == ["The", "first", "line", "of", "two", "ends", "Next"]
    assert page.lines == [0, 0, 0, 0, 0, 1, 2]
    assert (page.width, page.height) == (595, 842)
    relative_boxes = page.boxes / [595, 842, 595, 842]
    assert [*relative_boxes[0, :2], relative_boxes[4, 2], relative_boxes[5, 3]] == pytest.approx(
        [0.5, 0.5, 0.65, 0.53]
    )


def test_text_without_breaks_is_wrapped_into_a_tall_box(make_page):
    page = make_page(
        make_block((0.1, 0.1, 0.14, 0.112), "Head"),
        make_block((0.1, 0.9, 0.14, 0.912), "Foot"),
        make_block((0.1, 0.2, 0.3, 0.26), "word " * 20),
    )
    assert len(set(page.lines[2:])) in (4, 5)
    assert (page.boxes[2:, 2:] <= np.array([0.3 * 595, 0.26 * 842]) + 1e-6).all()


def test_narrow_glyphs_select_landscape_orientation(make_page):
    page = make_page(
        make_block((0.1, 0.1, 0.1 + 89 / 842, 0.1 + 24 / 595), "The first line of two\nends")
    )
    assert (page.width, page.height) == (842, 595)


def test_table_cells_are_read_by_rows_and_keep_their_spans(make_page):
    html = (
        '<tr><td rowspan="2">a</td><td colspan="2">b</td></tr>'
        f"<tr><td><110</td><td>{'long ' * 30}</td></tr><tr><td></td><td>e</td><td>f</td></tr>"
    )
    page = make_page(make_block((0.1, 0.1, 0.6, 0.3), html=html, category="Table"))
    assert page.texts == ["a", "b", "<110", *["long"] * 30, "e", "f"]
    left = dict(zip(page.texts[::-1], page.boxes[::-1, 0], strict=True))
    assert left["a"] < left["b"] == left["<110"] == left["e"] < left["long"] == left["f"]
    assert len(set(page.lines[3:33])) > 1
    assert (page.boxes[:, 2:] <= [0.6 * 595, 0.3 * 842]).all()


def test_every_page_of_the_data_set_keeps_its_words(datasets, tmp_path):
    with tarfile.open(datasets / "dp-bench.tar.gz") as archive:
        [member] = (member for member in archive if member.name.endswith("reference.json"))
        (path := tmp_path / "reference.json").write_bytes(archive.extractfile(member).read())
    entries = json.loads(path.read_bytes()).values()
    assert len(entries) == 200
    for page, entry in zip(read_pages(path), entries, strict=True):
        remaining = iter(page.texts)
        texts = (element["content"]["text"] for element in entry["elements"])
        assert all(word in remaining for text in texts for word in text.split())
