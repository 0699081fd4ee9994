"""Run spaCy's commands on the configs in `configs/` and on small models."""

from pathlib import Path

import pytest
import spacy
import srsly
from spacy.cli import app
from spacy.tokens import DocBin
from typer.testing import CliRunner

from spacy_tpp import TppError, cli, set_entities, set_reading_order, set_tables
from tests.labelled_pages import (
    COMPONENTS,
    LINKER,
    NER,
    ORDER,
    create_small_pipeline,
    get_annotations,
    make_labelled_form,
    make_unlabelled_form,
)

CONFIG_DIRECTORY = Path(__file__).parents[2] / "configs"


def run_spacy(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.fixture
def corpus_path(tmp_path):
    path = tmp_path / "forms.spacy"
    doc = make_labelled_form()
    set_tables(doc, [{"rows": [[doc[2:4], doc[4:6]], [doc[6:8], doc[8:10]]]}])
    DocBin(docs=[doc, doc]).to_disk(path)
    return path


def train_pipeline(config, corpus_path):
    """Run three steps of `spacy train`, validate the config, and return the last pipeline."""
    config["paths"].update(train=str(corpus_path), dev=str(corpus_path))
    config["training"].update(max_epochs=-1, max_steps=3, eval_frequency=3)
    config.to_disk(path := corpus_path.with_name("config.cfg"))
    run_spacy("train", path, "--output", corpus_path.with_name("out"))
    run_spacy("init", "fill-config", path, filled_path := corpus_path.with_name("filled.cfg"))
    run_spacy("debug", "config", filled_path)
    return spacy.load(corpus_path.with_name("out") / "model-last")


@pytest.mark.parametrize("name", ["entities", "links", "order", "forms"])
def test_project_config_trains(name, corpus_path):
    config = spacy.util.load_config(CONFIG_DIRECTORY / f"{name}.cfg")
    config["paths"] = {
        key: str(corpus_path) if str(path).endswith(".spacy") else path
        for key, path in config["paths"].items()
    }
    for reader_config in config["corpora"]["train"].get("corpora", {}).values():
        if "pages" in reader_config:
            reader_config["pages"] = 1
        else:
            reader_config["path"] = str(corpus_path)
        # The generators also work without their data sets.
        reader_config.pop("wording", None)
        reader_config.pop("tables", None)
    nlp = train_pipeline(config, corpus_path)
    assert all(nlp.meta["performance"][f"{name}_loss"] > 0 for name in nlp.pipe_names)


@pytest.mark.parametrize("names", [[NER, "token_path_tables", ORDER], [LINKER]])
def test_init_config_trains_and_evaluates_as_it_stands(names, corpus_path, monkeypatch):
    monkeypatch.chdir(corpus_path.parent)
    run_spacy("init", "config", "config.cfg", "--lang", "xx", "--pipeline", ",".join(names))
    options = ["--paths.train", corpus_path, "--paths.dev", corpus_path]
    options += [f"--components.{name}.model.tok2vec.embed_rows=64" for name in names]
    run_spacy("train", "config.cfg", "--output", "out", "--training.max_steps", 1, *options)
    performance = srsly.read_json("out/model-best/meta.json")["performance"]
    assert all(performance[f"{name}_loss"] > 0 for name in names)
    run_spacy("evaluate", "out/model-best", corpus_path, "--displacy-path", ".")


def test_packaged_configs_have_every_setting_that_debug_data_requires():
    defaults = spacy.util.load_config(spacy.language.DEFAULT_CONFIG_PATH)
    for path in Path(cli.__file__).parents[1].glob("configs/**/*.cfg"):
        config = spacy.util.load_config(path)
        for section in () if "pretraining" in config else ("nlp", "training", "initialize"):
            assert defaults[section].keys() <= config[section].keys(), (path, section)


@pytest.mark.parametrize("name", ["entities", "links"])
def test_debug_data_reads_the_configs_that_the_package_writes(name, corpus_path):
    path = corpus_path.with_name("config.cfg")
    assert CliRunner().invoke(cli.app, ["config", name, "--output", str(path)]).exit_code == 0
    arguments = ["debug", "data", path, "--paths.train", corpus_path, "--paths.dev", corpus_path]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert "Corpus is loadable" in result.output

    DocBin(docs=[make_unlabelled_form()]).to_disk(corpus_path)
    with pytest.raises(TppError, match=r"found no labels|No training document"):
        run_spacy(*arguments)


@pytest.mark.parametrize(
    ("sourced", "frozen"),
    [(["tok2vec", *COMPONENTS], [ORDER]), (["tok2vec", NER], ["tok2vec", NER]), (COMPONENTS, [])],
)
def test_train_updates_sourced_components_unless_frozen(
    pipeline_directory, corpus_path, sourced, frozen
):
    config = create_small_pipeline().config
    config["components"].update({name: {"source": str(pipeline_directory)} for name in sourced})
    for split in ("train", "dev"):
        config["corpora"][split] = {"@readers": "spacy_tpp.Corpus.v1", "path": str(corpus_path)}
    config["training"].update(
        frozen_components=frozen,
        annotating_components=["tok2vec", NER],
        before_update={"@callbacks": "spacy_tpp.prepare_training.v1"},
    )
    config["training"]["optimizer"]["use_averages"] = True
    source_nlp, trained_nlp = spacy.load(pipeline_directory), train_pipeline(config, corpus_path)
    for name in sourced:
        old_weights, new_weights = (
            nlp.get_pipe(name).model.shims[0].to_bytes() for nlp in (source_nlp, trained_nlp)
        )
        assert (old_weights == new_weights) == (name in frozen)
    assert "Harbour" not in trained_nlp.vocab.strings
    assert (trained_nlp.meta["performance"].get("tok2vec_loss", 0) > 0) == ("tok2vec" not in frozen)


def test_evaluate_keeps_the_layout_and_removes_gold_annotations(pipeline_directory, tmp_path):
    set_entities(
        other_doc := make_unlabelled_form(), [("header", other_doc[:2]), ("answer", other_doc[18:])]
    )
    DocBin(docs=[make_labelled_form(), other_doc]).to_disk(tmp_path / "test.spacy")
    scores_path = tmp_path / "scores.json"
    run_spacy("evaluate", pipeline_directory, tmp_path / "test.spacy", "--output", scores_path)
    scores = srsly.read_json(scores_path)
    assert (scores["spans_tpp_p"], scores["spans_tpp_r"]) == pytest.approx((9 / 16, 9 / 10))
    assert scores["links_tpp_f"] == scores["order_tpp_bleu"] == 1


def test_apply_replaces_gold_annotations(pipeline_directory, tmp_path, vocab):
    set_entities(gold := make_unlabelled_form(), [("stale", gold[18:])])
    set_reading_order(gold, range(20)[::-1])
    DocBin(docs=[gold]).to_disk(tmp_path / "in.spacy")
    run_spacy("apply", pipeline_directory, tmp_path / "in.spacy", tmp_path / "out.spacy")
    (doc,) = DocBin().from_disk(tmp_path / "out.spacy").get_docs(vocab)
    assert get_annotations(doc) == get_annotations(make_labelled_form())


def test_packaged_pipeline_requires_spacy_tpp_and_predicts(pipeline_directory, tmp_path):
    options = ["--name", "mine", "--version", "1.0.0", "--build", "none"]
    run_spacy("package", pipeline_directory, tmp_path, *options)
    package_directory = tmp_path / "xx_mine-1.0.0"
    requirements = srsly.read_json(package_directory / "meta.json")["requirements"]
    assert any(name.replace("_", "-").startswith("spacy-tpp") for name in requirements)
    nlp = spacy.load(package_directory / "xx_mine" / "xx_mine-1.0.0")
    assert LINKER in nlp.pipe_names
    assert get_annotations(nlp(make_unlabelled_form(nlp.vocab))) == get_annotations(
        make_labelled_form()
    )
