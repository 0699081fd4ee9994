"""The command with the bundled pipelines, and as a subprocess."""

import csv
import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import spacy_tpp
from project.make_example import EXAMPLE_PATH, build_example_pdf
from spacy_tpp.pipeline.bundled import BUNDLED_DIRECTORY

PROGRAM = [sys.executable, "-m", "spacy_tpp"]


def test_example_is_what_its_script_writes():
    assert EXAMPLE_PATH.read_bytes() == build_example_pdf()


def test_version(run):
    assert run("--version").stdout == f"spacy-tpp {version('spacy-tpp')}\n"


def test_help_does_not_import_spacy():
    command = [sys.executable, "-X", "importtime", *PROGRAM[1:], "extract", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"spacy", "thinc", "torch", "numpy"}


@pytest.mark.parametrize("model", ["forms", "receipts"])
def test_bundled_pipelines(run, model):
    result = run("extract", EXAMPLE_PATH, "--model", model, "-f", "json")
    (record,) = json.loads(result.stdout)
    assert "PO-20481" in record["text"]
    assert result.stderr == ""


def test_invoices_give_fixed_columns_also_when_resumed(run, tmp_path, write_words):
    options = ["--model", "invoices", "--output", "bills.csv", "--resume"]
    assert run("extract", EXAMPLE_PATH, *options).stderr.endswith(" of 1 invoices.\n")
    result = run("extract", EXAMPLE_PATH, write_words("note.json", "Hello"), *options)
    assert "No invoice found: 1 of 1 files." in result.stderr
    invoice, note = csv.DictReader((tmp_path / "bills.csv").read_text("utf-8-sig").splitlines())
    assert (invoice["number"], invoice["total"]) == ("INV-48213", "3526.2")
    assert (note["source"], note["review"]) == ("note.json", "(no invoice found)")


def test_entity_labels_are_the_csv_columns(run, write_words):
    ner_config = {"item_labels": ["menu.nm", "menu.price"], "threshold": 1.0}
    nlp = spacy_tpp.load("receipts", config={"components": {"token_path_ner": ner_config}})
    nlp.to_disk("model")
    file = write_words("a.json", "nothing")
    result = run("extract", file, "-m", "model", "-f", "csv", "--min-score", 0.5)
    (row,) = csv.DictReader(result.stdout.splitlines())
    assert {name: cell for name, cell in row.items() if cell} == {
        "source": file,
        "review": "(nothing found)",
    }
    assert "total.total_price_parsed" in row and "menu.nm" not in row
    assert result.stderr == "To review: 1 of 1 documents, with 0 values below 0.5.\n"
    assert ",name,price,price_parsed," in run("extract", file, "-m", "model", "-f", "items").stdout


def test_the_example_has_fields_and_an_order(run):
    (record,) = json.loads(run("extract", EXAMPLE_PATH, "-f", "json").stdout)
    assert any(field["key"] and field["value"] for field in record["fields"])
    ordered = json.loads(run("words", EXAMPLE_PATH, "--order").stdout)["pages"][0]["words"]
    assert [word["text"] for word in ordered] == record["text"].split()


@pytest.mark.parametrize("jobs", [1, 2])
def test_an_unknown_model_is_one_error_and_keeps_the_previous_result(run, jobs):
    Path("out.json").write_text("kept")
    options = "-m", "nope", "-o", "out.json", "--overwrite", "-j", jobs
    result = run("extract", EXAMPLE_PATH, EXAMPLE_PATH, *options, status=1)
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ") and "nope" in line
    assert Path("out.json").read_text() == "kept"


def test_a_damaged_model_is_one_error(run):
    shutil.copytree(BUNDLED_DIRECTORY / "forms", "model")
    os.truncate("model/tok2vec/model", 1000)
    (line,) = run("extract", EXAMPLE_PATH, "-m", "model", status=1).stderr.splitlines()
    assert line.startswith("error: model: ")


def test_a_closed_pipe_ends_quietly():
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    with os.fdopen(write_descriptor) as pipe:
        result = subprocess.run(
            [*PROGRAM, "words", EXAMPLE_PATH], stdout=pipe, stderr=subprocess.PIPE
        )
    assert (result.returncode, result.stderr) == (1, b"")


def test_only_a_worker_imports_spacy_for_extract(tmp_path):
    program = (
        "import atexit, sys; from spacy_tpp.cli import main; "
        "atexit.register(lambda: print(sys.modules.keys() & {'spacy', 'torch'})); main()"
    )
    command = [sys.executable, "-c", program, "extract", EXAMPLE_PATH, "-o", tmp_path / "out.csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("set()\n", "")
