"""Each model type's vectors equal those of the library's own top-level forward pass."""

import dataclasses
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from PIL import Image

from spacy_tpp import TppError, get_layout
from spacy_tpp.document.storage import set_layout
from spacy_tpp.features.pages import compute_page_fractions, get_page_features
from spacy_tpp.features.transformer.page_images import render_page_image
from spacy_tpp.models.encoders.transformer.backbones import BACKBONES

LINES = [("total due", 520, 328), ("name of account", 40, 40), ("ada", 712, 40)]
LINE_BOXES = [[520, 328, 656, 344]] * 2 + [[40, 40, 248, 56]] * 3 + [[712, 40, 776, 56]]
WORD_CORNERS = [(520, 328), (592, 328), (40, 40), (112, 40), (184, 40), (712, 40)]
WORD_BOXES = [[x, y, x + 64, y + 16] for x, y in WORD_CORNERS]
LONG_LINES = [("a much longer page than the first one is", 40, 40 * row) for row in range(1, 4)]


def compute_library_vectors(
    directory, doc, *, boxes=LINE_BOXES, positions=None, residual=False, config=None, **inputs
):
    model = transformers.AutoModel.from_pretrained(directory, **(config or {}))
    model_type = model.config.model_type
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(directory)
    encoding = tokenizer([token.text for token in doc], is_split_into_words=True)
    word_indices = np.array(encoding.word_ids()[1:-1])
    piece_boxes = np.array(boxes)[word_indices] / [1024, 512, 1024, 512]
    separator_box = [float(model_type in ("layoutlm", "bros"))] * 4
    fractions = torch.tensor([[[0] * 4, *piece_boxes.tolist(), separator_box]])
    if model_type == "bros":
        inputs["bbox"] = fractions
    elif model_type in ("layoutlm", "layoutlmv3", "lilt"):
        inputs["bbox"] = (fractions * 1000).long()
    if positions:
        inputs["position_ids"] = torch.tensor([positions])
    with torch.no_grad():
        states = model(input_ids=torch.tensor([encoding["input_ids"]]), **inputs)[0][0]
        if residual:
            states = states + model.embeddings.position_embeddings.weight[: len(states)]
            states = torch.nn.functional.layer_norm(states, states.shape[1:])
    piece_states = states[1 : len(word_indices) + 1].numpy()
    return np.stack([piece_states[word_indices == index].mean(0) for index in range(len(doc))])


def set_source(doc, path, **page_fields):
    layout = get_layout(doc)
    pages = [layout.pages[0]._replace(**page_fields)]
    set_layout(doc, dataclasses.replace(layout, source=str(path), pages=pages))
    return doc


@pytest.mark.parametrize("model_type", BACKBONES)
def test_vectors_equal_the_library_output(model_type, build_encoder, get_checkpoint, make_doc):
    doc = make_doc(LINES)
    model = build_encoder(model_type, positions="file", page_images=False)
    _, actual = model.predict([make_doc(LONG_LINES), doc])
    expected = compute_library_vectors(get_checkpoint(model_type), doc)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("model_type", BACKBONES)
def test_training_without_dropout_equals_prediction(model_type, build_encoder, make_doc):
    model = build_encoder(model_type, page_images=False, word_masking=0.0, bfloat16="never")
    docs = [make_doc(LINES, LONG_LINES)]
    np.testing.assert_allclose(model.begin_update(docs)[0], model.predict(docs), atol=1e-4)


@pytest.mark.parametrize(
    ("options", "library_arguments"),
    [
        ({"boxes": "word"}, {"boxes": WORD_BOXES}),
        ({"positions": "local"}, {"positions": [0, *range(1, 9), *range(1, 14), 1, 2, 3, 0]}),
        ({"positions": "none"}, {"positions": [0, *[1] * 24, 0]}),
        ({"positions": "place"}, {"positions": [0, *range(17, 25), *range(1, 17), 25]}),
        ({"layers": 1}, {"config": {"num_hidden_layers": 1}}),
        ({"positional_residual": True}, {"residual": True}),
        ({"attention_bias": "buckets"}, {}),
    ],
)
def test_option_equals_its_library_arguments(
    options, library_arguments, build_encoder, get_checkpoint, make_doc
):
    doc = make_doc(LINES)
    (actual,) = build_encoder(**{"positions": "file", **options}).predict([doc])
    expected = compute_library_vectors(get_checkpoint(), doc, **library_arguments)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_layoutlmv3_receives_the_page_image(build_encoder, get_checkpoint, make_doc, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (8, 16, 3), np.uint8)
    image = Image.fromarray(noise).resize((256, 128))
    image.save(tmp_path / "page.png")
    docs = [set_source(make_doc(lines), tmp_path / "page.png") for lines in (LONG_LINES, LINES)]
    _, actual = build_encoder("layoutlmv3", positions="file").predict(docs)
    pixels = np.array(image.resize((64, 64), Image.Resampling.BILINEAR)).transpose(2, 0, 1)
    pixel_values = (torch.tensor(pixels)[None] / 255 - 0.5) / 0.5
    directory = get_checkpoint("layoutlmv3")
    expected = compute_library_vectors(directory, docs[1], pixel_values=pixel_values)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize("angle", [0, 3, 90, 180, 270])
def test_page_image_is_rotated_with_the_boxes(angle, make_doc, tmp_path):
    image = Image.new("RGB", (1024, 512), "white")
    image.paste("black", (712, 80, 776, 96))
    image.save(tmp_path / "page.png")
    doc = set_source(make_doc([("ada", 712, 80)]), tmp_path / "page.png", angle=angle)
    (page,) = get_page_features(doc)
    y, x = np.argwhere(render_page_image(page, 200)[..., 0] < 128).mean(0) / 200
    box_centre = compute_page_fractions(page).reshape(2, 2).mean(0)
    np.testing.assert_allclose(box_centre, [x, y], atol=0.01)


def test_right_to_left_page_keeps_its_boxes(make_doc):
    (page,) = get_page_features(make_doc([("שלום", 704, 64)]))
    np.testing.assert_allclose(compute_page_fractions(page), [[704 / 1024, 1 / 8, 3 / 4, 80 / 512]])


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "no such file"), (b"{}", "holds no image"), (b"%PDF-1.4", "could not be rendered")],
)
def test_missing_page_image_is_named(content, reason, build_encoder, make_doc, tmp_path):
    if content:
        (tmp_path / "page").write_bytes(content)
    with pytest.raises(TppError, match=f"page: LayoutLMv3 needs the image of page 1.*{reason}"):
        build_encoder("layoutlmv3").predict([set_source(make_doc(LINES), tmp_path / "page")])


def test_bros_loads_the_published_weight_names(build_encoder, get_checkpoint, make_doc, tmp_path):
    directory = shutil.copytree(get_checkpoint("bros"), tmp_path / "bros")
    weights = safetensors.torch.load_file(get_checkpoint("bros") / "model.safetensors")
    weights = {name.replace("bbox_embeddings", "embeddings"): weights[name] for name in weights}
    safetensors.torch.save_file(weights, directory / "model.safetensors", {"format": "pt"})
    docs = [make_doc(LINES)]
    actual = build_encoder("bros", name=str(directory)).predict(docs)
    np.testing.assert_allclose(actual, build_encoder("bros").predict(docs), atol=1e-5)
