import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.label_interface import LabelInterface
from lxml import etree
from PIL import Image

import spacy_tpp
from spacy_tpp.corpora.importers.log import ImportLog
from spacy_tpp.corpora.importers.sources import import_sources
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.entities import TokenPath, set_paths
from spacy_tpp.document.page import Page, Word
from spacy_tpp.export.label_studio import build_label_config, build_task
from spacy_tpp.export.label_studio_images import PageImage, write_images
from tests.label_studio_exports import (
    extract_dataset,
    import_export,
    make_relation,
    submit_predictions,
    write_form,
)
from tests.labelled_pages import (
    FORM_ENTITIES,
    get_entity_texts,
    labelled_docs,
    make_labelled_form,
    make_unlabelled_form,
)


def export_task(doc):
    images = [PageImage("page.jpg", 800, 600)] * len(spacy_tpp.get_layout(doc).pages)
    return json.loads(json.dumps(build_task(doc, images, url="/images/", model="forms")))


def replace_region_ids(export):
    return json.loads(json.dumps(export).replace('"tpp_', '"drawn_'))


def get_annotations(doc):
    layout = spacy_tpp.get_layout(doc)
    # A task does not store the indices of the input words.
    parts = [part for name, part in vars(layout).items() if name not in ("words", "word_count")]
    return {
        "tokens": [token.text_with_ws for token in doc],
        "layout": [np.asarray([] if part is None else part).tolist() for part in parts],
        "entities": {(e.label, tuple(token.i for token in e.tokens)) for e in doc._.entities},
        "links": {(link.head.tokens[0].i, link.tail.tokens[0].i) for link in doc._.links},
    }


@st.composite
def generate_scattered_docs(draw):
    """Generate Docs whose words overlap, have no size or lie on the edge of a rotated page."""
    side = st.floats(0, 50, width=32) | st.sampled_from([0, 25, 50])
    word = st.builds(
        Word,
        st.sampled_from(["a1b", "Total"]),
        st.tuples(*[side] * 4),
        st.integers(0, 2),
        st.none(),
        style=st.none(),
    )
    pages = [
        Page.from_words(
            words, width=50, height=50, number=3 * n, orientation=draw(st.integers(0, 3))
        )
        for n, words in enumerate(
            draw(st.lists(st.lists(word, max_size=6), min_size=1, max_size=2)), 1
        )
    ]
    doc = make_doc(pages, make_unlabelled_form().vocab)
    tokens = draw(st.just(range(len(doc))) | st.permutations(range(len(doc))))
    size = draw(st.integers(1, 5))
    spacy_tpp.set_entities(
        doc, [("x", tokens[start : start + size]) for start in range(0, len(doc), size)]
    )
    return doc


@given(doc=labelled_docs() | generate_scattered_docs())
def test_accepted_predictions_are_valid_and_round_trip(tmp_path_factory, doc):
    task, interface = (
        export_task(doc),
        LabelInterface(build_label_config(["question", "answer", "x"])),
    )
    assert interface.validate_prediction(task["predictions"][0], return_errors=True) == []
    [imported_doc], log = import_export(
        tmp_path_factory.mktemp("export"), submit_predictions([task])
    )
    assert get_annotations(imported_doc) == get_annotations(doc)
    assert [warning for warning in log.warnings if "backwards" not in warning] == []


# A run of tokens that changes direction cannot be isolated by a rectangle.
@given(doc=labelled_docs().filter(lambda doc: "שלום" not in doc.text))
def test_redrawn_regions_are_matched_by_position(tmp_path_factory, doc):
    export = replace_region_ids(submit_predictions([export_task(doc)]))
    [imported_doc], _ = import_export(tmp_path_factory.mktemp("export"), export)
    assert get_annotations(imported_doc) == get_annotations(doc)


def test_an_entity_inside_another_is_omitted():
    doc = make_labelled_form()
    paths = [TokenPath("currency", [0]), TokenPath("total", [0, 1]), TokenPath("due", [0, 1])]
    set_paths(doc, paths)
    (region,) = export_task(doc)["predictions"][0]["result"]
    assert region["value"]["rectanglelabels"] == ["total"]


def test_corrections_are_imported(tmp_path):
    [task] = submit_predictions([export_task(make_labelled_form())])
    results = task["annotations"][0]["result"]
    regions = dict(zip((text for _, text in FORM_ENTITIES), results, strict=False))
    regions["Delivery note"]["value"]["rectanglelabels"] = ["question"]
    regions["Harbour Road Leeds"]["value"]["height"] /= 2
    results.append(make_relation(regions["Signed"]["id"], regions["12/3"]["id"]))
    [doc], log = import_export(tmp_path, [task])
    assert get_entity_texts(doc)[0] == ("question", "Delivery note")
    assert get_entity_texts(doc)[3:5] == [("answer", "Harbour Road"), ("answer", "Mill Lane York")]
    assert (len(doc._.links), log.warnings) == (5, [])


@pytest.mark.parametrize(
    "edit", [{"lines": [0]}, {"page_indices": [1] * 20}, {"pages": []}, {"texts": [""] * 20}]
)
def test_corrupt_embedded_tokens_are_rejected(tmp_path, edit):
    task = export_task(make_labelled_form())
    task["data"]["spacy_tpp"] |= edit
    docs, log = import_export(tmp_path, submit_predictions([task]))
    assert (docs, len(log.errors)) == ([], 1)


def test_labels_stay_text_in_a_valid_config():
    labels = ['"/><Script>', "a & b", "Größe", "US$amount"]
    interface = LabelInterface(build_label_config(labels))
    interface.validate()
    assert interface.get_control("label").labels == labels
    assert interface.validate_task({"data": export_task(make_labelled_form())["data"]})
    assert not interface.validate_prediction(export_task(make_labelled_form())["predictions"][0])
    assert 'value="US$' not in build_label_config(labels)
    with pytest.raises(spacy_tpp.TppError, match="control character"):
        build_label_config(["a\x01"])


def test_ocr_output_uses_scan_with_same_stem_or_else_svg(tmp_path, vocab):
    write_form(tmp_path / "a b.json", [("<script>&\uffff 日本", 10, 10)])
    doc = spacy_tpp.read(tmp_path / "a b.json", vocab)
    [svg] = write_images(doc, tmp_path)
    words = etree.parse(tmp_path / svg.name).iterfind(".//{*}text")
    assert [word.text for word in words] == ["<script>&\ufffd", "日本"]
    assert svg.name.startswith("a_b-") and svg[1:] == (2000, 1000)

    Image.new("RGB", (800, 400), "black").save(tmp_path / "a b.png")
    [scan] = write_images(doc, tmp_path)
    with Image.open(tmp_path / scan.name) as image:
        assert (image.size, image.getpixel((0, 0))) == ((800, 400), (0, 0, 0))


@pytest.mark.parametrize("name", ["FUNSD-r", "CORD-r"])
def test_the_entities_of_real_scans_round_trip(tmp_path, datasets, vocab, name):
    docs = list(
        import_sources(
            [extract_dataset(datasets, name, tmp_path) / "data.test.txt"], vocab, ImportLog()
        )
    )
    export = submit_predictions(map(export_task, docs))
    gold = [get_annotations(doc)["entities"] for doc in docs]
    by_id, by_position = (
        sum(
            len(expected & get_annotations(doc)["entities"])
            for expected, doc in zip(gold, imported_docs, strict=True)
        )
        for imported_docs, _ in (
            import_export(tmp_path, export),
            import_export(tmp_path, replace_region_ids(export)),
        )
    )
    total = sum(map(len, gold))
    assert by_id == total and by_position > 0.99 * total
