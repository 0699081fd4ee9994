import json
import re
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.scorer import PRFScore
from spacy.tokens import DocBin
from weasel.cli.run import project_run
from weasel.util import load_project_config

from project.evaluate_words import build_words_json, score_page
from project.experiments import EXPERIMENTS
from project.train import make_config, train
from spacy_tpp.synthetic import generate_form

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def chdir_to_root(monkeypatch):
    monkeypatch.chdir(ROOT)


def test_workflows_accept_gpu_and_encoder_overrides():
    project = load_project_config(ROOT, overrides={"vars.gpu": 1, "vars.encoder": "layoutlm"})
    scripts = {command["name"]: " ".join(command["script"]) for command in project["commands"]}
    for workflow in ("train-funsd-r", "train-cord-r", "train-funsd-links", "train-order"):
        script = " ".join(scripts[step] for step in project["workflows"][workflow])
        assert "--encoder layoutlm --gpu 1" in script
        assert "-layoutlm.json" in script


def test_commands_run_again_when_their_declared_files_are_unchanged(tmp_path, monkeypatch):
    shutil.copy(ROOT / "project.yml", tmp_path)
    commands = load_project_config(tmp_path)["commands"]
    for command in commands:
        for name in [*command.get("deps", []), *command.get("outputs", [])]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
    scripts = []
    monkeypatch.setattr("weasel.cli.run.run_commands", lambda script, **_: scripts.append(script))
    for command in commands:
        scripts.clear()
        project_run(tmp_path, command["name"])
        project_run(tmp_path, command["name"])
        assert scripts == [command["script"]] * 2


def test_dependencies_are_files_that_earlier_commands_write():
    # The checksum of a source directory would include its `__pycache__`.
    for command in load_project_config(ROOT)["commands"]:
        for name in command.get("deps", []):
            assert re.fullmatch(r"corpus/.+\.spacy|training/.+\.cfg", name)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_builds(name):
    experiment = EXPERIMENTS[name]
    config = make_config(experiment.config_name, experiment.encoder, experiment.overrides)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    assert nlp.get_pipe("tok2vec").model.get_dim("nO") == (128 if "compact" in name else 768)
    training = config["training"]
    assert training["optimizer"]["learn_rate"]["total_steps"] == training["max_steps"]


def test_training_saves_the_calibrated_threshold(tmp_path, monkeypatch, vocab):
    config = make_config("entities", "compact", {"training.max_steps": 10})
    monkeypatch.chdir(tmp_path)
    directory = Path("corpus/forms")
    directory.mkdir(parents=True)
    for split in ("train", "dev"):
        DocBin(docs=[generate_form(0, vocab)]).to_disk(directory / f"{split}.spacy")
    model = train(config, "forms", Path("out"), gpu=-1)
    pipe = spacy.load(model).get_pipe("token_path_ner")
    assert pipe.threshold == pipe.cfg["threshold"]


def test_words_json_scoring_matches_label_text_and_position():
    chars = [
        {"id": index, "text": char, "box": [10 * index, 0, 10 * index + 10, 10]}
        for index, char in enumerate("No 7")
    ]
    record = {
        "img": {"width": 500, "height": 500},
        "document": [{"words": chars}],
        "label_entities": [
            {"label": "question", "word_idx": [0, 1]},
            {"label": "answer", "word_idx": [2, 3]},
        ],
    }
    (page,) = build_words_json(record, line_ids=False)["pages"]
    assert page["words"] == [
        {"text": "No", "box": [0, 0, 20, 10]},
        {"text": "7", "box": [30, 0, 40, 10]},
    ]
    entities = [
        {"label": "question", "text": "No", "boxes": [[0, 0, 20, 10]]},
        {"label": "answer", "text": "7", "boxes": [[30, 90, 40, 100]]},
        {"label": "header", "text": "7", "boxes": [[30, 0, 40, 10]]},
    ]
    score_page(score := PRFScore(), record, entities)
    assert (score.tp, score.fp, score.fn) == (1, 2, 1)


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
@pytest.mark.parametrize("dataset", ["funsd-r", "cord-r"])
def test_docs_show_the_recorded_entity_scores(page, dataset):
    metrics = json.loads((ROOT / f"project/metrics/{dataset}-compact.json").read_text())
    assert f"| {100 * metrics['spans_tpp_f']:.1f} |" in (ROOT / page).read_text(encoding="utf-8")
