"""`spacy_tpp.TransformerEncoder.v1`: windows, training, saving and invalid input."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import spacy
import torch
import transformers
from thinc.api import Adam, fix_random_seed, set_dropout_rate

import spacy_tpp
from spacy_tpp import TppError
from spacy_tpp.features.pages import get_page_features
from spacy_tpp.models.encoders.transformer import encoder
from spacy_tpp.models.layers.tensors import to_tensors

LINES = [("name of", 40, 40), ("ada", 500, 38), ("account", 40, 60), ("total due", 40, 300)]
SMALL_WINDOWS = {"window": 14, "overlap": 4}


def run_training_step(model, docs):
    vectors, backprop = model.begin_update(docs)
    generator = np.random.default_rng(0)
    backprop([generator.normal(size=array.shape).astype("f") for array in vectors])
    model.finish_update(Adam(0.01, L2=0.0, use_averages=False))
    return model


@pytest.mark.parametrize("bias", ["geometry", "buckets"])
def test_vectors_do_not_depend_on_line_order_or_batch(bias, build_encoder, make_doc):
    doc = make_doc(LINES)
    model = run_training_step(build_encoder(attention_bias=bias, **SMALL_WINDOWS), [doc])
    (expected,) = model.predict([doc])
    _, actual = model.predict([make_doc(LINES[:1], LINES[1:]), make_doc(LINES[::-1])])
    np.testing.assert_allclose(actual[[4, 5, 3, 2, 0, 1]], expected, atol=1e-4)


def test_batches_keep_to_the_budget_and_padding_changes_nothing(build_encoder, make_doc):
    doc = make_doc(*([("a" * length, 40, 40)] for length in (80, 2, 24, 4, 60)))
    model = run_training_step(build_encoder(), [doc])
    module = model.shims[0].module
    inputs = module.collator.collate_pages(
        get_page_features(doc), is_train=False, budget=384, bucket_width=128
    )
    assert [batch.piece_ids.shape for batch in inputs.batches] == [(3, 32), (2, 96)]
    with torch.no_grad():
        actual = module.eval()(to_tensors(inputs, torch.device("cpu")))
    np.testing.assert_allclose(actual, model.predict([doc])[0], atol=1e-4)


def test_long_page_equals_its_windows_run_separately(build_encoder, make_doc):
    lines = [(text, 40, 30 * row) for row, text in enumerate(["aa", "bb", "cc", "dd", "ee", "ff"])]
    docs = [make_doc(lines), make_doc(lines[:4]), make_doc(lines[2:])]
    page, first_window, last_window = build_encoder(window=10, overlap=4).predict(docs)
    expected = np.concatenate([first_window[:3], last_window[1:]])
    np.testing.assert_allclose(page, expected, atol=1e-4)


@pytest.mark.parametrize("positions", ["place", "local"])
def test_tokens_without_pieces_or_longer_than_a_window_get_vectors(
    positions, build_encoder, make_doc
):
    doc = make_doc([("a " + "b" * 90 + " \ufffd 中 c", 40, 40)])
    (vectors,) = build_encoder(positions=positions, **SMALL_WINDOWS).predict([doc])
    assert len(vectors) == len(doc) and (vectors.std(1) > 0.1).all()


def test_words_are_masked_only_in_training(build_encoder, make_doc):
    model = build_encoder(word_masking=0.999999, bfloat16="never")
    docs = [make_doc([(text, 40, 40)]) for text in ("ab", "cd")]
    np.testing.assert_allclose(*model.begin_update(docs)[0], atol=1e-5)
    assert not np.allclose(*model.predict(docs), atol=0.01)


@pytest.mark.parametrize("model_type", ["layoutlm", "bert", "lilt"])
def test_attention_dropout_does_not_follow_training_dropout(model_type, build_encoder, make_doc):
    model = build_encoder(model_type, attention_dropout=0.5, word_masking=0.0, bfloat16="never")
    set_dropout_rate(model, 0.0)
    docs = [make_doc(LINES)]
    assert not np.allclose(model.begin_update(docs)[0], model.predict(docs), atol=0.01)


@pytest.mark.parametrize("freeze_words", [True, False])
def test_pretrained_weights_use_the_scaled_learning_rate(freeze_words, build_encoder, make_doc):
    model = build_encoder(learn_rate_scale=0.1, freeze_words=freeze_words)
    weights = model.shims[0].module.state_dict()
    initial_weights = {name: weight.clone() for name, weight in weights.items()}
    run_training_step(model, [make_doc(LINES)])
    # The size of Adam's first step is its learning rate.
    expected = {
        "features.weight": 0.01,
        "geometry_bias.pair.4.weight": 0.01,
        "backbone.network.encoder.layer.0.output.dense.weight": 0.001,
        "backbone.network.embeddings.word_embeddings.weight": 0 if freeze_words else 0.001,
    }
    actual = {name: float((weights[name] - initial_weights[name]).abs().max()) for name in expected}
    assert actual == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("attention_bias", ["geometry", "buckets"])
@pytest.mark.parametrize("model_type", ["layoutlm", "layoutlmv3", "lilt", "bros", "roberta"])
def test_bfloat16_trains_and_is_close_to_float32(
    model_type, attention_bias, build_encoder, make_doc, monkeypatch
):
    # A CPU without bfloat16 instructions emulates them.
    monkeypatch.setattr(encoder, "supports_bfloat16", lambda device: True)
    docs = [make_doc(LINES)]
    options = {"attention_bias": attention_bias, "page_images": False}
    model = run_training_step(build_encoder(model_type, bfloat16="always", **options), docs)
    float32_model = build_encoder(model_type, initialize=False, **options)
    (expected,) = float32_model.from_bytes(model.to_bytes()).predict(docs)
    assert 1e-4 < np.abs(model.predict(docs)[0] - expected).mean() < 0.05


@pytest.mark.parametrize("model_type", ["layoutlm", "layoutlmv3", "lilt", "bros", "xlm-roberta"])
def test_each_model_type_learns_its_bias_and_is_restored(model_type, build_encoder, make_doc):
    docs = [make_doc(LINES)]
    options = {"page_images": False, "geometry_features": False, "learn_rate_scale": 0.0}
    model = build_encoder(model_type, **options)
    initial_vectors = model.predict(docs)
    vectors = run_training_step(model, docs).predict(docs)
    assert np.isfinite(vectors).all() and not np.allclose(vectors, initial_vectors, atol=1e-3)
    restored = build_encoder(model_type, initialize=False, **options).from_bytes(model.to_bytes())
    np.testing.assert_array_equal(restored.predict(docs), vectors)


def test_entity_across_windows_is_learned_and_loads_without_the_checkpoint(
    get_checkpoint, make_doc, vocab, tmp_path
):
    directory = shutil.copytree(get_checkpoint(), tmp_path / "checkpoint")
    options = {"name": str(directory), "width": 192, "window": 8, "overlap": 2}
    model = {"tok2vec": {"@architectures": "spacy_tpp.TransformerEncoder.v1", **options}}
    fix_random_seed(0)
    nlp = spacy.blank("xx", vocab=vocab)
    nlp.add_pipe("token_path_ner", config={"model": model})
    reference = make_doc(LINES)
    spacy_tpp.set_entities(reference, [("key", [0, 1, 3]), ("value", [2])])
    examples = [spacy_tpp.make_example(nlp, reference)]
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.002, use_averages=False)
    for _ in range(25):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(directory)
    doc = spacy.load(tmp_path / "pipeline", vocab=vocab)(make_doc(LINES))
    actual = {entity.label: entity.text for entity in doc._.entities}
    assert actual == {"key": "name of account", "value": "ada"}


def test_shipped_config_builds_without_a_download():
    config = spacy.util.load_config(Path(__file__).parents[3] / "configs/entities-layoutlm.cfg")
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    assert nlp.get_pipe("tok2vec").model.get_dim("nO") == 768


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 768}, "width is 768. It must be 192"),
        ({"layers": 3}, "layers is 3. It must be null, or from 1 to 2"),
        ({"layers": 0}, "layers is 0"),
        ({"window": 513}, "window is 513. It must be at most 512"),
        ({"window": 2}, "window is 2. It must be at least 3"),
        ({"window": 100}, "overlap is 128. It must be from 0 to 97"),
        ({"positions": "global"}, "must be 'place' or 'file'"),
        ({"word_masking": 1.0}, "less than 1"),
        ({"learn_rate_scale": -1}, "0 or more"),
    ],
)
def test_invalid_option_is_named(options, message, build_encoder):
    with pytest.raises(TppError, match=message):
        build_encoder(**options)


def pickle_weights(directory):
    weights = safetensors.torch.load((directory / "model.safetensors").read_bytes())
    torch.save(weights, directory / "pytorch_model.bin")
    (directory / "model.safetensors").unlink()


def delete_one_weight(directory):
    weights = safetensors.torch.load((directory / "model.safetensors").read_bytes())
    del weights["embeddings.x_position_embeddings.weight"]
    safetensors.torch.save_file(weights, directory / "model.safetensors", {"format": "pt"})


def delete_tokenizer(directory):
    for path in directory.glob("tokenizer*"):
        path.unlink()


@pytest.mark.parametrize(
    ("corrupt_checkpoint", "message"),
    [
        (pickle_weights, "Pickled weights"),
        (delete_one_weight, "lacks 1 of the model's weights, such as embeddings.x_position"),
        (delete_tokenizer, "no usable tokenizer"),
        (lambda directory: (directory / "model.safetensors").write_bytes(b"x"), "not be loaded"),
        (lambda directory: (directory / "config.json").unlink(), "not be loaded"),
        (lambda directory: transformers.GPT2Config().save_pretrained(directory), "type 'gpt2'"),
    ],
)
def test_invalid_checkpoint_is_rejected(
    corrupt_checkpoint, message, build_encoder, get_checkpoint, tmp_path
):
    directory = shutil.copytree(get_checkpoint(), tmp_path / "checkpoint")
    corrupt_checkpoint(directory)
    with pytest.raises(TppError, match=message):
        build_encoder(name=str(directory))
