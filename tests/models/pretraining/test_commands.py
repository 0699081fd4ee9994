"""Run `spacy pretrain` and `spacy train` on the configs in `configs/`."""

from pathlib import Path

import pytest
import spacy
import srsly
import torch
from spacy.cli import app
from typer.testing import CliRunner

from spacy_tpp import TppError
from spacy_tpp.models.wrappers import get_shim

CONFIG_DIRECTORY = Path(__file__).parents[3] / "configs"


def run_spacy(*arguments, overrides):
    arguments += tuple(part for key, value in overrides.items() for part in (f"--{key}", value))
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def train_pipeline(config, corpus_directory, output_directory, overrides):
    paths = {f"paths.{split}": corpus_directory / "labelled.spacy" for split in ("train", "dev")}
    steps = {"training.max_steps": 2, "training.eval_frequency": 1}
    overrides = paths | steps | overrides
    run_spacy("train", CONFIG_DIRECTORY / config, "--output", output_directory, overrides=overrides)
    return spacy.load(output_directory / "model-last")


def flatten_weights(encoder):
    return torch.nn.utils.parameters_to_vector(get_shim(encoder).module.parameters())


@pytest.mark.parametrize(
    ("pretraining_config", "training_config"),
    [("pretrain.cfg", "entities.cfg"), ("paper/pretrain.cfg", "paper/links.cfg")],
)
def test_pretraining_lowers_the_loss_and_initializes_training(
    pretraining_config, training_config, corpus_directory, layoutlm_overrides, tmp_path
):
    encoder = (
        layoutlm_overrides if "paper" in training_config else {"components.tok2vec.model.width": 32}
    )
    settings = {
        "paths.raw_text": corpus_directory / "raw.spacy",
        "pretraining.max_epochs": 40,
        "pretraining.n_save_epoch": 99,
        "pretraining.optimizer.learn_rate": 0.01,
    }
    run_spacy(
        "pretrain", CONFIG_DIRECTORY / pretraining_config, tmp_path, overrides=encoder | settings
    )
    first_epoch, last_epoch, _ = srsly.read_jsonl(tmp_path / "log.jsonl")
    assert last_epoch["epoch_loss"] < first_epoch["epoch_loss"] / 2

    weights_path = tmp_path / "model-last.bin"
    settings = {
        "paths.init_tok2vec": weights_path,
        "training.optimizer.learn_rate.initial_rate": 0.0,
    }
    nlp = train_pipeline(training_config, corpus_directory, tmp_path, encoder | settings)
    model = nlp.get_pipe("tok2vec").model
    actual = flatten_weights(model)
    expected = flatten_weights(model.from_bytes(weights_path.read_bytes()))
    assert torch.equal(actual, expected)


@pytest.mark.parametrize(
    ("name", "score_name"),
    [
        *((name, "spans_tpp_f") for name in ("funsd-r", "cord-r", "funsd-r-bio", "cord-r-bio")),
        ("links", "links_tpp_undirected_f"),
        ("order", "order_tpp_bleu"),
    ],
)
def test_paper_config_trains(name, score_name, corpus_directory, layoutlm_overrides, tmp_path):
    nlp = train_pipeline(f"paper/{name}.cfg", corpus_directory, tmp_path, layoutlm_overrides)
    assert nlp.meta["performance"][score_name] is not None
    assert nlp.meta["performance"][f"{nlp.pipe_names[-1]}_loss"] > 0


def test_pretraining_saves_weights_without_averages(corpus_directory, tmp_path):
    settings = {
        "paths.raw_text": corpus_directory / "raw.spacy",
        "pretraining.max_epochs": 1,
        "pretraining.optimizer.use_averages": "false",
    }
    run_spacy("pretrain", CONFIG_DIRECTORY / "pretrain.cfg", tmp_path, overrides=settings)
    assert (tmp_path / "model-last.bin").stat().st_size > 0


def test_box_share_of_one_is_rejected():
    with pytest.raises(TppError, match="box_share must be at least 0 and below 1"):
        spacy.registry.architectures.get("spacy_tpp.PretrainLayoutMask.v1")(box_share=1.0)
