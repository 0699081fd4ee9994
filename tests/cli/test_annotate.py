import csv
import os
import re
import resource
from contextlib import contextmanager
from pathlib import Path

import pytest
import spacy
from PIL import Image

from spacy_tpp.training.corpus import read_docs

COMMAND = ("annotate", "a.json", "--values", "values.csv")


@pytest.fixture(autouse=True)
def write_inputs(tmp_path, write_words):
    write_words("a.json", "Acme Ltd", "Total 9,50")
    (tmp_path / "values.csv").write_text("file,name,total\na,Acme Ltd,9.5\nb,=1+1,\nc,x,\nd,x,\n")


@contextmanager
def limit_file_size(byte_count):
    """Make writes past `byte_count` fail, as on a full disk."""
    soft_limit, hard_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, hard_limit))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, (soft_limit, hard_limit))


def read_all_files(directory="."):
    return {path: path.read_bytes() for path in Path(directory).rglob("*") if path.is_file()}


def test_command_writes_corpus_and_summary(run):
    result = run(*COMMAND, "./a.json", "-o", "c.spacy")
    (doc,) = read_docs("c.spacy", spacy.blank("xx").vocab)
    entities = [(entity.label, entity.text) for entity in doc._.entities]
    assert entities == [("name", "Acme Ltd"), ("total", "9,50")]
    assert "2 of 2 values located" in result.stdout
    assert "row 3: 'b' is not among the files" in result.stdout


def test_directory_argument_expands_to_its_documents(run):
    assert "2 of 2" in run("annotate", ".", "--values", "values.csv", "-o", "c.spacy").stdout


def test_report_lists_every_value_file_and_row(run, write_words, vocab):
    Path("c.pdf").write_text("%PDF-1.4 broken")
    files = write_words("b.json", "Other"), "c.pdf", write_words("e.json", "Text")
    result = run(*COMMAND, *files, "-o", "c.spacy", "--report", "r.csv", status=1)
    assert "c.pdf: " in result.stdout
    assert len(read_docs("c.spacy", vocab)) == 2
    rows = csv.DictReader(Path("r.csv").read_text("utf-8-sig").splitlines())
    assert [(row["file"], row["value"], row["status"], row["page"]) for row in rows] == [
        ("a.json", "Acme Ltd", "found", "1"),
        ("a.json", "9.5", "found", "2"),
        ("b.json", "'=1+1", "missing", ""),
        ("b.json", "", "empty", ""),
        ("c.pdf", "", "unreadable", ""),
        ("e.json", "", "no row", ""),
        ("d", "", "no file", ""),
    ]


def test_deeply_nested_document_fails_only_that_file(run, vocab):
    Path("b.json").write_text('{"pages": ' + "[" * 200_000 + "]" * 200_000 + "}")
    result = run(*COMMAND, "b.json", "-o", "c.spacy", status=1)
    assert "Files that cannot be read:\n  b.json: " in result.stdout
    assert len(read_docs("c.spacy", vocab)) == 1


def test_file_that_exceeds_the_timeout_fails_only_that_file(run, vocab):
    os.mkfifo("b.json")  # Opening a pipe without a writer blocks.
    result = run(*COMMAND, "b.json", "-o", "c.spacy", "--timeout", 5, status=1)
    assert re.search(r"b\.json: .*time limit of 5 s", result.stdout)
    assert len(read_docs("c.spacy", vocab)) == 1


def test_ocr_option_reaches_the_reader(run):
    Image.new("L", (200, 200), "white").save("c.png")
    result = run(*COMMAND, "c.png", "-o", "c.spacy", "--ocr", "never", status=1)
    assert "OCR, which is disabled" in result.stdout


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.json", "--overwrite"], "must end in .spacy"),
        (["-o", "c.spacy", "--report", "c.spacy"], "must end in .csv"),
        (["-o", "c.spacy", "--report", "values.csv", "--overwrite"], "one of the input files"),
        (["-o", "mine.spacy"], "--overwrite"),
        (["-o", "c.spacy", "--report", "mine.csv"], "--overwrite"),
    ],
)
def test_user_files_are_not_replaced(run, options, message):
    Path("mine.spacy").write_text("my corpus")
    Path("mine.csv").write_text("my,table")
    files_before = read_all_files()
    assert message in run(*COMMAND, *options, status=1).stderr
    assert read_all_files() == files_before


def test_own_output_is_replaced_and_edited_output_needs_overwrite(run):
    command = (*COMMAND, "-o", "c.spacy", "--report", "r.csv")
    run(*command)
    run(*command)
    report = Path("r.csv").read_bytes()
    Path("r.csv").write_bytes(report + b"my note")
    assert "--overwrite" in run(*command, status=1).stderr
    run(*command, "--overwrite")
    assert Path("r.csv").read_bytes() == report


@pytest.mark.parametrize(
    ("table", "message"),
    [("file,x\na,absent", "No value was found"), ("file,x\nz,1", "'z' is not among the files")],
)
def test_run_without_result_keeps_earlier_corpus(run, table, message):
    Path("values.csv").write_text(table)
    Path("c.spacy").write_text("earlier")
    assert message in run(*COMMAND, "-o", "c.spacy", "--overwrite", status=1).stderr
    assert Path("c.spacy").read_text() == "earlier"


def test_full_disk_keeps_earlier_results(run):
    command = (*COMMAND, "-o", "c.spacy", "--report", "r.csv")
    run(*command)
    files_before = read_all_files()
    with limit_file_size(200):
        result = run(*command, status=1)
    assert "c.spacy: cannot be written" in result.stderr
    assert read_all_files() == files_before
