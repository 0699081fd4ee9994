"""Training and prediction on a GPU. These tests are skipped without one."""

import contextlib
import json
import subprocess
import sys

import numpy as np
import pytest
import spacy
import transformers
from thinc.api import Adam, fix_random_seed, to_numpy
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from project.benchmark.models import TINY, save_random_model
from spacy_tpp import make_example, read, set_entities, set_links, set_reading_order
from spacy_tpp.models.wrappers import get_shim

pytestmark = pytest.mark.skipif(not (has_cupy_gpu and has_torch_cuda_gpu), reason="no GPU")

FIELDS = {"Name": "Ada", "City": "Paris", "Total": "90", "Date": "March", "Item": "Rope"}
HEADS = {
    "token_path_ner": "SuccessorHead",
    "token_path_linker": "LinkHead",
    "token_path_order": "OrderHead",
}
LAYOUT_SIZES = {"coordinate_size": 8, "shape_size": 8}


@contextlib.contextmanager
def use_device(device):
    if device == "cuda":
        spacy.require_gpu(0)
    else:
        spacy.require_cpu()
    try:
        yield
    finally:
        spacy.require_cpu()


def build_words_json(row_count):
    texts = [text for field in list(FIELDS.items())[:row_count] for text in field]
    words = []
    for index, text in enumerate(texts):
        x, y = 50 + 200 * (index % 2), 50 + 40 * (index // 2)
        words.append({"text": text, "box": [x, y, x + 60, y + 12], "line": index})
    return {"pages": [{"width": 600, "height": 800, "words": words}]}


def make_labelled_doc(row_count, vocab):
    doc = read(build_words_json(row_count), vocab)
    set_entities(doc, [("answer" if index % 2 else "question", index) for index in range(len(doc))])
    set_links(doc, [(index, index + 1) for index in range(0, len(doc), 2)])
    set_reading_order(doc, range(len(doc)))
    return doc


def create_encoder_config(family, directory, **options):
    if family == "compact":
        return {"@architectures": "spacy_tpp.CompactEncoder.v1", "width": 48}
    sizes = {**TINY, "hidden_size": 192 if family in ("bros", "lilt") else 48}
    layout_sizes = LAYOUT_SIZES if family == "layoutlmv3" else {}
    config = transformers.AutoConfig.for_model(family, num_hidden_layers=2, **sizes, **layout_sizes)
    save_random_model(directory, config, [*FIELDS, *FIELDS.values()] * 2)
    return {
        "@architectures": "spacy_tpp.TransformerEncoder.v1",
        "name": str(directory),
        "width": config.hidden_size,
        "window": 64,
        "overlap": 8,
        "learn_rate_scale": 1.0,
        "page_images": False,
        **options,
    }


def train_pipeline(encoder, heads, steps):
    fix_random_seed(0)
    nlp = spacy.blank("xx")
    nlp.add_pipe("tok2vec", config={"model": encoder})
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": encoder["width"]}
    for name, head in heads.items():
        model = {"@architectures": f"spacy_tpp.{head}.v1", "tok2vec": listener}
        nlp.add_pipe(name, config={"model": model})
    examples = [
        make_example(nlp, make_labelled_doc(row_count, nlp.vocab)) for row_count in (3, 4, 5)
    ]
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.002, use_averages=False)
    return nlp, [nlp.update(examples, sgd=optimizer, drop=0.1) for _ in range(steps)]


def get_annotations(doc):
    entities = [(entity.label, [token.i for token in entity.tokens]) for entity in doc._.entities]
    links = sorted((link.head.id, link.tail.id) for link in doc._.links)
    return entities, links, [token.i for token in doc._.reading_order]


@pytest.fixture(
    scope="module",
    params=[("compact", "cuda"), ("layoutlm", "cuda"), ("layoutlm", "cpu")],
    ids="-trained-on-".join,
)
def pipeline_directory(request, tmp_path_factory):
    family, device = request.param
    directory = tmp_path_factory.mktemp("saved")
    with use_device(device):
        nlp, _ = train_pipeline(create_encoder_config(family, directory / "checkpoint"), HEADS, 60)
        nlp.to_disk(directory / "pipeline")
    return directory / "pipeline"


def test_components_learn_and_predict_equally_on_gpu_and_cpu(pipeline_directory):
    vectors = {}
    for device in ("cuda", "cpu"):
        with use_device(device):
            nlp = spacy.load(pipeline_directory)
            assert {get_shim(pipe.model).device.type for _, pipe in nlp.pipeline} == {device}
            docs = list(
                nlp.pipe(read(build_words_json(row_count), nlp.vocab) for row_count in (3, 5))
            )
            gold_docs = [make_labelled_doc(row_count, nlp.vocab) for row_count in (3, 5)]
            assert list(map(get_annotations, docs)) == list(map(get_annotations, gold_docs))
            vectors[device] = to_numpy(docs[1].tensor)
    np.testing.assert_allclose(vectors["cuda"], vectors["cpu"], atol=2e-3)


def test_extract_finds_the_fields_on_a_gpu(pipeline_directory, tmp_path):
    input_path = tmp_path / "form.json"
    input_path.write_text(json.dumps(build_words_json(5)))
    # The import replaces the entry points, which are missing if the package is not installed.
    program = "import spacy_tpp.registration; from spacy_tpp.cli import main; main()"
    command = [sys.executable, "-c", program, "extract", input_path, "--model", pipeline_directory]
    process = subprocess.run([*command, "--format", "jsonl", "--gpu-id", "0"], capture_output=True)
    assert process.returncode == 0, process.stderr.decode()
    assert {
        field["key"]: field["value"] for field in json.loads(process.stdout)["fields"]
    } == FIELDS


@pytest.mark.parametrize(
    ("family", "head", "bias"),
    [
        ("layoutlm", "GridHead", "none"),
        ("layoutlm", "BioHead", "buckets"),
        ("layoutlmv3", "SuccessorHead", "geometry"),
        ("lilt", "SuccessorHead", "geometry"),
        ("bros", "SuccessorHead", "geometry"),
        ("xlm-roberta", "SuccessorHead", "geometry"),
    ],
)
def test_transformer_trains_and_encodes_a_long_page_equally_on_gpu_and_cpu(
    family, head, bias, tmp_path
):
    words = [
        {"text": text, "box": [50, 5 * row, 110, 5 * row + 4], "line": row}
        for row, text in enumerate([*FIELDS] * 30)
    ]
    pages = {
        "pages": [{"width": 600, "height": 800, "words": words}, *build_words_json(2)["pages"]]
    }
    encoder = create_encoder_config(family, tmp_path / "checkpoint", attention_bias=bias)
    with use_device("cuda"):
        nlp, losses = train_pipeline(encoder, {"token_path_ner": head}, 12)
        assert losses[-1]["token_path_ner"] < losses[0]["token_path_ner"]
        gpu_vectors = to_numpy(nlp(read(pages, nlp.vocab)).tensor)
        nlp.to_disk(tmp_path / "pipeline")
    nlp = spacy.load(tmp_path / "pipeline")
    np.testing.assert_allclose(gpu_vectors, nlp(read(pages, nlp.vocab)).tensor, atol=2e-3)
