"""Compare the importer with Label Studio's SDK."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from label_studio_sdk.converter import Converter
from label_studio_sdk.converter.utils import convert_annotation_to_yolo_obb
from label_studio_sdk.label_interface import LabelInterface

from spacy_tpp.corpora.importers.label_studio.shapes import compute_inside_mask
from spacy_tpp.readers.ocr_output.label_studio.shapes import parse_shape
from tests.label_studio_exports import (
    ADDRESS,
    SHIP_TO,
    import_export,
    make_box_result,
    make_rectangle,
    make_relation,
    make_task,
    make_transcribed_region,
    write_form,
)
from tests.labelled_pages import get_field_texts

LABELS = '<Label value="question"/><Label value="answer"/>'
CONFIG = f"""<View>
  <Image name="image" value="$image"/>
  <RectangleLabels name="rectanglelabels" toName="image">{LABELS}</RectangleLabels>
  <Labels name="labels" toName="image">{LABELS}</Labels>
  <Rectangle name="rectangle" toName="image"/>
  <TextArea name="textarea" toName="image" perRegion="true"/>
</View>"""

sides = st.floats(1, 100)


@given(sides, sides, sides, sides, st.floats(-360, 360), st.integers(50, 999), st.integers(50, 999))
def test_rotated_rectangle_matches_the_sdk(x, y, w, h, angle, width, height):
    value = {"x": x, "y": y, "width": w, "height": h, "rotation": angle}
    image = {"original_width": width, "original_height": height}
    corners = np.array(convert_annotation_to_yolo_obb(value | image)) * (612, 792)
    outline = parse_shape(value).compute_outline((612, 792), (width, height))
    assert np.allclose(outline, corners, atol=1e-6)
    center = corners.mean(0)
    assert compute_inside_mask(center + 0.99 * (corners - center), outline).all()
    assert not compute_inside_mask(center + 1.01 * (corners - center), outline).any()


def test_regions_and_relations_that_the_sdk_builds(tmp_path):
    control = LabelInterface(CONFIG).get_control("rectanglelabels")
    key, value = (
        control.label([label], **make_rectangle(corners))
        for label, corners in (("question", SHIP_TO), ("answer", ADDRESS))
    )
    value.add_relation(key, direction="left")
    results = [json.loads(region.to_json()) for region in (key, value)]
    write_form(tmp_path / "form.json")
    [doc], _ = import_export(tmp_path, [make_task(results + json.loads(value.to_json_relations()))])
    assert get_field_texts(doc) == [("Ship to", "Harbour Road Leeds")]


def test_exports_are_valid():
    results = [
        make_box_result("k", "question", SHIP_TO),
        *make_transcribed_region("v", "answer", "Leeds", ADDRESS),
    ]
    assert LabelInterface(CONFIG).validate_annotation(
        {"result": [*results, make_relation("k", "v")]}
    )


def test_json_min_is_refused(tmp_path):
    results = [
        make_box_result("k", "question", SHIP_TO),
        make_box_result("v", "answer", ADDRESS),
        make_relation("k", "v"),
    ]
    (full := tmp_path / "full.json").write_text(json.dumps([make_task(results)]))
    Converter(CONFIG, None).convert_to_json_min(str(full), str(tmp_path), is_dir=False)
    minimal_json = (tmp_path / "result.json").read_text()
    assert "from_id" not in minimal_json
    docs, log = import_export(tmp_path, json.loads(minimal_json))
    assert docs == [] and "JSON-MIN" in log.errors[0]
