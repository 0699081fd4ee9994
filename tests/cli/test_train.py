import json
import re
from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train as spacy_train
from spacy.strings import hash_string
from spacy.tokens import DocBin
from spacy.vocab import Vocab

import spacy_tpp
from spacy_tpp.document.known_values import KnownValues, set_known_values
from spacy_tpp.training.corpus import read_docs
from tests.cli.test_annotate import limit_file_size, read_all_files
from tests.labelled_pages import (
    COMPONENTS,
    NER,
    make_doc_from_words,
    make_labelled_form,
    make_words,
)


def make_bill(number, *, has_order=False, labels=("total", "order")):
    doc = make_doc_from_words(make_words([(f"Total {number}", 10, 10), ("Order AB", 10, 40)]))
    total_label, order_label = labels
    if has_order:
        spacy_tpp.set_entities(doc, [(total_label, 1), (order_label, 3)])
        known_values = KnownValues({total_label: [str(number)], order_label: ["AB"]})
    else:
        spacy_tpp.set_entities(doc, [(total_label, 1)])
        known_values = KnownValues({total_label: [str(number)], order_label: []}, [order_label])
    set_known_values(doc, known_values)
    return doc


def save_corpus(docs, path="corpus.spacy"):
    DocBin(docs=docs).to_disk(path)
    return path


@pytest.fixture
def corpus(run):
    numbers = (*range(7), 0, 1, 2)
    return save_corpus([make_bill(number, has_order=number == 3) for number in numbers])


def read_texts(path):
    return [doc.text for doc in read_docs(path, Vocab())]


def test_small_corpus_is_all_trained_on_and_not_calibrated(run, corpus):
    Path("out").mkdir()
    Path("out/dev.spacy").write_text("from an earlier run")
    result = run("train", corpus, "-o", "out", "--overwrite", "--steps", 2)
    assert "Scores on the training documents" in result.stdout and "--dev" in result.stderr
    assert read_texts("out/train.spacy") == read_texts(corpus)
    assert not Path("out/dev.spacy").exists()
    best, last = (Path("out", name, NER) for name in ("model-best", "model-last"))
    assert (best / "model").read_bytes() == (last / "model").read_bytes()
    assert "calibration" not in json.loads((best / "cfg").read_text())


def test_command_splits_by_document_and_writes_a_reusable_config(run):
    numbers = (*range(130), *range(20))
    corpus = save_corpus([make_bill(number, has_order=number == 33) for number in numbers])
    result = run("train", corpus, "--output", "my model", "--steps", 2)
    assert re.search(r"order +. single +. not in dev.*\n.*total +. single +. +\d", result.stdout)
    train, dev = (read_texts(f"my model/{name}.spacy") for name in ("train", "dev"))
    assert sorted(train + dev) == sorted(read_texts(corpus))
    assert dev and set(dev).isdisjoint(train)

    nlp = spacy.load("my model/model-best")
    assert nlp.pipe_names == ["tok2vec", NER]
    assert nlp.get_pipe(NER).labels == ("order", "total")
    settings = nlp.config["components"][NER]
    assert (settings["required_labels"], settings["single_labels"]) == ([], ["order", "total"])

    spacy_train("my model/config.cfg", "again")
    assert spacy.load("again/model-best").get_pipe(NER).cfg == nlp.get_pipe(NER).cfg


def test_annotated_components_start_from_the_bundled_weights(run):
    dev = save_corpus([make_labelled_form()], "dev.spacy")
    run("train", save_corpus([make_labelled_form()]), "--dev", dev, "-o", "out", "--steps", 1)
    nlp, bundled = spacy.load("out/model-best"), spacy_tpp.load("forms")
    assert nlp.pipe_names == ["tok2vec", *COMPONENTS]
    for name, pipe in nlp.pipeline:
        initial_weights = bundled.get_pipe(name).model.shims[0].module.state_dict()
        for key, weight in pipe.model.shims[0].module.named_parameters():
            assert (weight - initial_weights[key]).abs().max() < 0.01


@pytest.mark.parametrize("labels", [("Amount ($)", "Price $$"), ('${paths.dev} "%24" $', "$5 '%'")])
def test_special_characters_in_labels_and_paths_survive_the_config(run, labels):
    directory = Path("""$$ ${x} "a" 'b' 5% $""")
    directory.mkdir()
    docs = [make_bill(number, has_order=True, labels=labels) for number in range(3)]
    corpus = save_corpus(docs, directory / "corpus.spacy")
    run("train", corpus, "-o", directory / "first", "--steps", 1)
    run("train", corpus, "-o", directory / "next", "--encoder", directory / "first", "--steps", 1)
    spacy_train(directory / "next/config.cfg", "again")
    spacy_train(directory / "next/model-best/config.cfg", "from_model")

    nlp = spacy.load("again/model-best")
    for name in ("first_copy", "second_copy"):
        nlp.to_disk(name)
        nlp = spacy.load(name)
        assert set(nlp.get_pipe(NER).labels) == set(nlp.get_pipe(NER).single_labels) == set(labels)


def test_earlier_model_is_replaced_only_with_overwrite_and_on_success(run, corpus, monkeypatch):
    earlier_file = Path("out/model-best/earlier")
    earlier_file.parent.mkdir(parents=True)
    earlier_file.write_text("weights")
    files_before = read_all_files("out")
    assert "--overwrite" in run("train", corpus, "-o", "out", status=1).stderr

    command = ("train", corpus, "-o", "out", "--overwrite", "--steps", 1)
    with monkeypatch.context() as patch:
        patch.setattr(spacy.Language, "update", lambda *_, **__: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*command)
    # The first limit is reached by the corpus, and the second by the weights.
    for byte_count in (100, 200_000):
        with limit_file_size(byte_count):
            assert "out: cannot be written" in run(*command, status=1).stderr
    assert [path.name for path in Path("out").iterdir()] == ["model-best"]
    assert read_all_files("out") == files_before

    run(*command)
    assert not earlier_file.exists()
    assert not list(Path("out").glob("unfinished-*"))


def write_key_value_pages(path, *pages):
    def make_page(fields):
        words = [
            {"text": text, "box": [x, 90 + 22 * row, x + 6 * len(text), 102 + 22 * row]}
            for row, field in enumerate(fields.items())
            for x, text in zip((72, 200), field, strict=True)
        ]
        return {"width": 612, "height": 792, "words": words}

    Path(path).write_text(json.dumps({"pages": list(map(make_page, pages))}))
    return path


def test_trained_model_invents_no_value_drops_none_and_stores_no_text(run):
    rows = [
        {
            "file": f"{number}.json",
            "vendor": f"Quorvex {letter}zork",
            "total": f"{7301 + number}.25",
        }
        for number, letter in enumerate("ABCDEFGHIJKL")
    ]
    for row in rows:
        fields = {"Vendor:": row["vendor"], "Order:": "XQJW-88417", "Total:": row["total"]}
        write_key_value_pages(row["file"], fields)
    Path("values.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("annotate", *(row["file"] for row in rows), "--values", "values.jsonl", "-o", "c.spacy")
    run("train", "c.spacy", "-o", "out", "--steps", 150)
    nlp = spacy_tpp.load("out")

    def extract_values(*pages):
        doc = nlp(spacy_tpp.read(write_key_value_pages("new.json", *pages), nlp.vocab))
        return [entity.text for entity in doc._.entities]

    first = {"Vendor:": "Quorvex Mzork", "Order:": "XQJW-10293"}
    second = {"Vendor:": "Quorvex Nzork", "Order:": "XQJW-55120", "Total:": "8100.75"}
    for key in ("Weight:", "Discount:", "Altitude:"):
        assert extract_values(first | {key: "7400.25"}) == ["Quorvex Mzork"]
    assert extract_values(first | {"Total:": "7400.25"}, second) == [
        *("Quorvex Mzork", "7400.25"),
        *("Quorvex Nzork", "8100.75"),
    ]

    files = read_all_files("out/model-best") | read_all_files("out/model-last")
    assert Path("out/model-last/vocab/strings.json") in files
    for path, content in files.items():
        assert not re.search(rb"(?i)quorvex|[a-l]zork|xqjw|7301\.25|\b88417\b", content), path
        assert hash_string("Quorvex").to_bytes(8, "big") not in content, path


@pytest.mark.parametrize(
    ("numbers", "arguments", "message"),
    [
        ((1, 2), ["-o", "out", "--gpu-id", 99], "GPU"),
        ((1, 2), ["-o", "out", "--encoder", "./missing"], "no such directory"),
        ((1, 2), [__file__, "-o", "out"], "spacy-tpp annotate"),
        ((1, 2), ["-o", "train.spacy"], "is a file"),
        ((1, 2), ["-o", ".", "--overwrite"], "would change the corpus"),
    ],
)
def test_invalid_arguments_fail_before_anything_is_written(run, numbers, arguments, message):
    corpus = save_corpus(map(make_bill, numbers), "train.spacy")
    assert message in run("train", corpus, *arguments, status=1).stderr
    assert [path.name for path in Path().iterdir()] == ["train.spacy"]


def test_corpus_without_annotations_is_an_error(run):
    corpus = save_corpus([make_doc_from_words(make_words([(text, 0, 0)])) for text in "ab"])
    assert "no entities" in run("train", corpus, "-o", "out", status=1).stderr


@pytest.mark.parametrize("name", ["config.json", "config.cfg"])
def test_deeply_nested_encoder_config_is_an_error(run, corpus, name):
    Path("encoder").mkdir()
    Path("encoder", name).write_text("[" * 200_000 + "]" * 200_000)
    assert "encoder" in run("train", corpus, "-o", "out", "--encoder", "encoder", status=1).stderr
