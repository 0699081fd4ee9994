"""`spacy_tpp.LayoutTransformerModel.v1` in the `transformer` component of spacy-transformers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
import srsly
from spacy.cli.train import train
from spacy.tokens import DocBin, Span
from spacy.training import Example
from thinc.api import Adam, ConfigValidationError, fix_random_seed

import spacy_tpp
from spacy_tpp import TppError

LINES = [("total due", 40, 300), ("name of", 40, 40), ("ada", 500, 38), ("account", 40, 60)]
TAGS = ["A", "B", "A", "B", "C", "A"]
SMALL_WINDOWS = {"window": 14, "overlap": 4}
LISTENER = {
    "@architectures": "spacy-transformers.TransformerListener.v1",
    "pooling": {"@layers": "reduce_mean.v1"},
}
MODELS = {
    "token_path_ner": {"@architectures": "spacy_tpp.SuccessorHead.v1", "width": 32, "depth": 1},
    "tagger": {"@architectures": "spacy.Tagger.v2"},
    "ner": {
        "@architectures": "spacy.TransitionBasedParser.v2",
        "state_type": "ner",
        "extra_state_tokens": False,
        "hidden_width": 32,
        "maxout_pieces": 2,
        "use_upper": False,
    },
}


@pytest.fixture
def reference(make_doc):
    doc = make_doc(LINES)
    spacy_tpp.set_entities(doc, [("key", [2, 3, 5]), ("value", [4])])
    doc.set_ents([Span(doc, 4, 5, "PERSON")])
    for token, tag in zip(doc, TAGS, strict=True):
        token.tag_ = tag
    return doc


def add_listeners(nlp, names):
    for name in names:
        nlp.add_pipe(name, config={"model": MODELS[name] | {"tok2vec": LISTENER}})
    return nlp


def assert_predicts_reference(doc):
    entities = {entity.label: entity.text for entity in doc._.entities}
    assert entities == {"key": "name of account", "value": "ada"}
    assert [token.tag_ for token in doc] == TAGS
    assert [(span.text, span.label_) for span in doc.ents] == [("ada", "PERSON")]


def pool_token_vectors(doc):
    data = doc._.trf_data
    states = data.model_output.last_hidden_state.reshape(-1, data.width)
    return np.stack([states[data.align[token.i].dataXd.ravel()].mean(0) for token in doc])


def test_config_is_filled_with_the_default_options(build_pipeline):
    nlp = build_pipeline(layers=1)
    nlp.add_pipe("tok2vec", config={"model": {"@architectures": "spacy_tpp.TransformerEncoder.v1"}})
    model, encoder = (nlp.config["components"][name]["model"] for name in nlp.pipe_names)
    assert model.keys() == encoder.keys()
    assert (model["width"], model["layers"], model["window"]) == (None, 1, 512)
    assert (encoder["width"], encoder["layers"], encoder["window"]) == (768, None, 512)
    with pytest.raises(ConfigValidationError, match="unknown_option"):
        build_pipeline(unknown_option=1)


def test_trf_data_holds_the_encoder_vectors(build_pipeline, build_encoder, make_doc):
    options = {"layers": 1, "window": 48, "overlap": 8}
    nlp = build_pipeline(**options)
    nlp.initialize()
    long_lines = [("a much longer page than the others", 40, 30 * row) for row in range(9, 0, -1)]
    repeated = make_doc(LINES)
    docs = [repeated, make_doc(long_lines, LINES), repeated, repeated, make_doc(LINES[:1])]
    expected = build_encoder(**options).predict(docs)
    for doc, vectors in zip(nlp.pipe(docs), expected, strict=True):
        np.testing.assert_allclose(pool_token_vectors(doc), vectors, atol=1e-4)
    assert len(docs[1]._.trf_data.wordpieces) == 8


def test_gradient_equals_that_of_the_encoder(build_pipeline, build_encoder, make_doc):
    options = {"word_masking": 0.0, "bfloat16": "never", "window": 48, "overlap": 8}
    pooled = spacy.registry.architectures.get("spacy_tpp.PooledTransformer.v1")(
        build_pipeline(**options).get_pipe("transformer").model,
        spacy.registry.layers.get("reduce_mean.v1")(),
    )
    docs = [make_doc([("longer words here", 40, 30 * row) for row in range(5)], LINES)]
    docs.append(make_doc(LINES[:2]))
    gradients = []
    for model in (pooled.initialize(X=docs), build_encoder(**options)):
        vectors, backprop = model.begin_update(docs)
        backprop([np.sin(7 * array) for array in vectors])
        (shim,) = (shim for node in model.walk() for shim in node.shims)
        gradients.append(shim.module.features.weight.grad)
    np.testing.assert_allclose(*gradients, atol=1e-2)


def test_trf_data_is_serialized_with_the_doc(build_pipeline, make_doc):
    nlp = build_pipeline(**SMALL_WINDOWS)
    nlp.initialize()
    doc = nlp(make_doc(LINES))
    data = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (restored,) = DocBin().from_bytes(data).get_docs(nlp.vocab)
    np.testing.assert_array_equal(pool_token_vectors(restored), pool_token_vectors(doc))


def test_spacy_train_fits_our_head_a_tagger_and_an_ner(
    build_pipeline, get_checkpoint, reference, make_doc, vocab, tmp_path
):
    checkpoint = shutil.copytree(get_checkpoint(), tmp_path / "checkpoint")
    nlp = add_listeners(build_pipeline(name=str(checkpoint), layers=1, **SMALL_WINDOWS), MODELS)
    config = spacy.util.load_config(Path(__file__).parents[3] / "configs/entities-layoutlm.cfg")
    config["components"], config["nlp"] = nlp.config["components"], nlp.config["nlp"]
    del config["corpora"]["train"]["augmenter"]
    config.to_disk(tmp_path / "config.cfg")
    DocBin(docs=[reference]).to_disk(tmp_path / "corpus.spacy")
    overrides = {
        "paths.train": str(tmp_path / "corpus.spacy"),
        "paths.dev": str(tmp_path / "corpus.spacy"),
        "training.max_steps": 50,
        "training.eval_frequency": 50,
        "training.batcher.size": 1,
        "training.optimizer.learn_rate.initial_rate": 0.01,
        "training.optimizer.learn_rate.warmup_steps": 2,
    }
    train(tmp_path / "config.cfg", tmp_path / "output", overrides=overrides)
    shutil.rmtree(checkpoint)

    nlp = spacy.load(tmp_path / "output/model-last", vocab=vocab)
    assert_predicts_reference(nlp(make_doc(LINES)))
    assert nlp.get_pipe("transformer").model.shims[0].module.features.weight.any()

    for name in MODELS:
        nlp.replace_listeners("transformer", name, ["model.tok2vec"])
    nlp.remove_pipe("transformer")
    nlp.to_disk(tmp_path / "independent")
    assert_predicts_reference(spacy.load(tmp_path / "independent", vocab=vocab)(make_doc(LINES)))


@pytest.mark.filterwarnings("ignore::spacy_tpp.EmptyPageWarning")
def test_empty_docs_are_accepted(build_pipeline, reference, make_doc):
    fix_random_seed(0)
    nlp = add_listeners(build_pipeline(layers=1), ["token_path_ner"])
    examples = [Example(nlp.make_doc(""), nlp.make_doc("")), spacy_tpp.make_example(nlp, reference)]
    nlp.initialize(lambda: examples)
    assert nlp.update(examples, sgd=Adam())["transformer"] > 0
    nlp.update(examples[:1], sgd=Adam())
    assert not nlp("")._.entities
    docs = nlp.pipe(["", make_doc([], LINES, [])])
    assert [len(doc._.trf_data.align) for doc in docs] == [0, 6]


def test_uninitialized_component_is_named(build_pipeline, make_doc):
    with pytest.raises(TppError, match="has no weights"):
        build_pipeline()(make_doc(LINES))


def replace_saved_config(nlp, **values):
    """Return the bytes of the component's model, with `values` in its saved model config."""
    model = srsly.msgpack_loads(nlp.get_pipe("transformer").model.to_bytes())
    shim = srsly.msgpack_loads(model["shims"][0][0])
    shim["arguments"]["config"] = json.dumps(json.loads(shim["arguments"]["config"]) | values)
    model["shims"][0][0] = srsly.msgpack_dumps(shim)
    return srsly.msgpack_dumps(model)


def test_saved_config_cannot_select_other_code(build_pipeline, make_doc):
    nlp = build_pipeline(layers=1)
    nlp.initialize()
    expected = pool_token_vectors(nlp(make_doc(LINES)))
    model = nlp.get_pipe("transformer").model
    other_code = {"attn_implementation": "unknown", "auto_map": {"AutoModel": "unknown.Model"}}
    model.from_bytes(replace_saved_config(nlp, **other_code))
    np.testing.assert_array_equal(pool_token_vectors(nlp(make_doc(LINES))), expected)
    with pytest.raises(TppError, match="type 'gpt2'"):
        model.from_bytes(replace_saved_config(nlp, model_type="gpt2"))


def test_saved_pipeline_with_a_checkpoint_directory_is_not_unpickled(
    build_pipeline, get_checkpoint, tmp_path
):
    """spacy-transformers loads such a directory with `from_pretrained`, which accepts pickles."""
    build_pipeline().to_disk(tmp_path)
    (tmp_path / "transformer/model").unlink()
    shutil.copytree(get_checkpoint(), tmp_path / "transformer/model")
    with pytest.warns(UserWarning, match="Automatically converting"), pytest.raises(AttributeError):
        spacy.load(tmp_path)
