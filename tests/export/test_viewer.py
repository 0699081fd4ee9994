"""Tests of the viewer in Chromium."""

import pytest
from playwright.sync_api import expect

import spacy_tpp
from project.screenshot import find_chromium, open_browser
from spacy_tpp.export.grid_drawing import compute_grid
from tests.table_pages import BROKEN_STATEMENT, make_linked_table_doc, make_table_doc


@pytest.fixture(scope="module")
def browser():
    if (chromium := find_chromium()) is None:
        pytest.skip("Chromium is not on the PATH")
    with open_browser(chromium) as instance:
        yield instance


@pytest.fixture
def open_page(browser):
    """Return a function that opens HTML. Any request, script error or CSP violation fails."""
    page, events = browser.new_page(), []
    for event in ("console", "pageerror", "request", "dialog"):
        page.on(event, lambda payload: events.append(payload))

    def open_html(html):
        page.set_content(html)
        return page

    yield open_html
    page.close()
    assert events == []


def get_shape_box(page, shape, width):
    """Return the box of `shape` in the units of a page that is `width` wide."""
    svg, box = page.locator("svg").first.bounding_box(), shape.bounding_box()
    x, y = box["x"] - svg["x"], box["y"] - svg["y"]
    return [side * width / svg["width"] for side in (x, y, x + box["width"], y + box["height"])]


def test_each_checkbox_toggles_only_its_layer(open_page, example):
    page = open_page(spacy_tpp.render(example))
    layers = {
        "Page image": "image",
        "Entities": ".entities path",
        "Paths": ".paths path",
        "Links": ".links path",
        "Reading order": ".order text",
    }
    shapes = {name: page.locator(selector).first for name, selector in layers.items()}
    expect(shapes["Reading order"]).to_be_hidden()
    expect(page.locator(".words")).to_be_hidden()
    page.get_by_label("Reading order").check()
    for count, name in enumerate(layers, 1):
        page.get_by_label(name).uncheck()
        assert [shape.is_hidden() for shape in shapes.values()] == [n < count for n in range(5)]
    expect(page.locator(".words")).to_be_visible()


def test_hover_highlights_field_and_its_boxes(open_page, example):
    page = open_page(spacy_tpp.render(example))
    page.locator(".fields li", has_text="Description").hover()
    expect(page.locator(".entities .highlighted title")).to_have_text(
        [
            "question 0.90: Description",
            "answer 0.90: Corrugated shipping cartons, double wall, printed in two colors",
        ]
    )
    expect(page.locator(".links .highlighted")).to_have_count(1)
    page.locator(".entities path", has_text="PO-20481").hover()
    expect(page.locator(".fields .highlighted > *")).to_have_text(["Order No:", "PO-20481", "0.80"])


def test_clicking_a_field_scrolls_to_its_page(open_page, form):
    page = open_page(spacy_tpp.render(form))
    page.set_viewport_size({"width": 1280, "height": 400})
    shape = page.locator(".entities path", has_text="stray")
    expect(shape).not_to_be_in_viewport()
    page.locator(".fields li", has_text="stray").click()
    expect(shape).to_be_in_viewport()


def test_zoom_enlarges_the_pages(open_page, example):
    page = open_page(spacy_tpp.render(example))
    shape = page.locator(".entities path", has_text="April 13")
    width = shape.bounding_box()["width"]
    page.get_by_label("Zoom").fill("3")
    assert shape.bounding_box()["width"] == pytest.approx(3 * width, rel=0.02)
    expect(shape).not_to_be_in_viewport()
    page.locator(".fields li", has_text="April 13").click()
    expect(shape).to_be_in_viewport()


@pytest.mark.parametrize("orientation", range(4))
@pytest.mark.parametrize("scale", [0.001, 1, 1000])
def test_words_and_entities_are_drawn_at_their_boxes(
    open_page, vocab, label_doc, orientation, scale
):
    box = [100, 50, 112, 110] if orientation % 2 else [100, 50, 160, 62]
    words = [{"text": "Total", "box": [side * scale for side in box]}]
    input_page = {"width": 600 * scale, "height": 400 * scale, "turn": orientation, "words": words}
    doc = label_doc(spacy_tpp.read({"pages": [input_page]}, vocab), [("question", "Total")])
    page = open_page(spacy_tpp.render(doc))
    for shape in (".words text", ".entities path"):
        assert get_shape_box(page, page.locator(shape), 600) == pytest.approx(box, abs=3)


def test_labels_differ_in_colour(open_page, make_doc, label_doc):
    names = ["question", "answer", "header", *(f"menu.{letter}" for letter in "abcde")]
    doc = label_doc(make_doc(list("stuvwxyz")), list(zip(names, "stuvwxyz", strict=True)))
    shapes = open_page(spacy_tpp.render(doc)).locator(".entities path")
    assert len(set(shapes.evaluate_all("all => all.map(e => getComputedStyle(e).fill)"))) == 8


def test_errors_are_listed_and_marked(open_page, make_doc, label_doc):
    doc = label_doc(make_doc(["one", "two"]), [("answer", "one")])
    page = open_page(
        spacy_tpp.render(doc, label_doc(make_doc(["one", "two"]), [("answer", "two")]))
    )
    expect(page.locator("#errors b")).to_have_text(["answer, not in gold", "missed answer"])
    page.locator("#errors li").last.hover()
    error_box = get_shape_box(page, page.locator("svg .missed.highlighted"), 600)
    assert error_box == pytest.approx([50, 80, 74, 92], abs=12)
    page.get_by_label("Errors").uncheck()
    expect(page.locator("svg .wrong")).to_be_hidden()


@pytest.mark.parametrize("in_iframe", [False, True])
def test_markup_in_text_and_labels_stays_text(open_page, make_doc, label_doc, in_iframe):
    text = "\"'></title></text></pre><img src=x onerror=alert(1)>&lt;{{1}}"
    doc = label_doc(make_doc([text]), [(text, text)])
    html = spacy_tpp.render(doc, label_doc(make_doc([text]), [(f"{text}!", text)]))
    page = open_page(html._repr_html_()).frame_locator("iframe") if in_iframe else open_page(html)
    expect(page.locator(".fields li > *")).to_have_text([text, text, "0.90"])
    expect(page.locator("pre")).to_have_text(text)
    expect(page.locator("img")).to_have_count(0)


def test_pages_in_one_notebook_are_independent(open_page, form):
    html = spacy_tpp.render(form)
    assert len(repr(html)) < 80
    notebook = open_page(html._repr_html_() * 2)
    first, second = (notebook.locator("iframe").nth(n).content_frame for n in (0, 1))
    first.get_by_label("Links").uncheck()
    expect(first.locator(".links path").first).to_be_hidden()
    expect(second.locator(".links path").first).to_be_visible()


def test_a_doc_without_predictions_shows_its_words_and_empty_pages(open_page, make_doc):
    with pytest.warns(spacy_tpp.EmptyPageWarning):
        doc = make_doc(["plain words"], [])
    page = open_page(spacy_tpp.render(doc))
    expect(page.locator(".words text")).to_have_text(["plain", "words"])
    expect(page.locator("main h2")).to_have_text(["Page 1", "Page 2: no text"])


def test_a_table_is_a_grid_without_arrows_and_a_click_finds_its_cell(open_page):
    doc = make_linked_table_doc(BROKEN_STATEMENT, "header | A | <\n| <img> | x\n| ^ | y")
    page = open_page(spacy_tpp.render(doc))
    page.set_viewport_size({"width": 1280, "height": 300})
    assert doc._.links
    expect(page.locator(".links path, .fields li, img")).to_have_count(0)
    expect(page.locator(".table .note")).to_contain_text("the balance does not follow")
    expect(page.locator("td.doubtful")).to_have_text(["-2.00", "75.00"])
    page.locator("td[rowspan='2']", has_text="<img>").click()
    expect(page.locator("figure").last.locator(".tables .highlighted")).to_be_in_viewport()


@pytest.mark.parametrize("is_sideways", [False, True])
def test_cells_are_adjacent_rectangles_around_their_text(is_sideways):
    (table,) = spacy_tpp.to_record(make_table_doc("| a | < | b\n| c | d | \n| e | f | g"))["tables"]
    x0, y0, x1, y1 = (1, 0, 3, 2) if is_sideways else (0, 1, 2, 3)
    boxes = [[cell["boxes"][0][side] for side in (x0, y0, x1, y1)] for cell in table["cells"]]
    a, b, c, d, _, f, g, empty = (box for _, box in compute_grid(table["cells"], boxes, 2))
    assert (a[x0], a[x1], a[y1]) == (c[x0], b[x0], c[y0])
    assert [empty[side] for side in (x0, y0, x1, y1)] == [d[x1], b[y1], g[x1], g[y0]]
    assert f[x0] < boxes[5][x0] < boxes[5][x1] < f[x1]


def test_cell_edges_follow_ruling_lines():
    cells = [{"row": 0, "column": index, "row_span": 1, "column_span": 1} for index in (0, 1)]
    ruling_lines = [(80, 0, 80, 30), (50, 100, 50, 200), (0, 26, 200, 26)]
    (_, box), _ = compute_grid(cells, [(10, 10, 20, 20), (90, 10, 99, 20)], 2, ruling_lines)
    assert box == (8, 8, 80, 26)


def test_invoices_show_their_lines_and_checks_and_a_click_finds_a_value(open_page, bills):
    page = open_page(spacy_tpp.render(bills, min_score=0.9))
    page.set_viewport_size({"width": 1280, "height": 200})
    first, second = page.locator(".invoice").all()
    expect(first.locator("h2")).to_have_text("Invoice 1 (page 1, verified)")
    expect(first.locator("tr").last.locator("td")).to_have_text(["Ink", "1", "4.00", "4.00"])
    expect(first.locator(".doubtful b")).to_have_text("buyer_name")
    expect(second.locator(".checks .failed")).to_have_text("✗ totals")
    shape = page.locator(".entities path", has_text="15.00")
    expect(shape).not_to_be_in_viewport()
    second.locator("li", has_text="15.00").click()
    expect(shape).to_be_in_viewport()
