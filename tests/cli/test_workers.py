"""Worker processes: start methods, crashes, and the time and memory limits."""

import json
import multiprocessing
import os
import sys
from pathlib import Path

import psutil
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

import spacy_tpp
from project.make_example import EXAMPLE_PATH
from spacy_tpp.jobs.messages import InputFile
from spacy_tpp.jobs.pool import WorkerPool
from spacy_tpp.jobs.reading import open_reader
from spacy_tpp.jobs.settings import Settings, convert_to_record
from spacy_tpp.jobs.timeouts import compute_default_timeout
from spacy_tpp.readers.words import to_words_json
from tests.cli.rule_pipeline import describe_worker

pytestmark = pytest.mark.usefixtures("by_rule")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def files(write_words):
    return [write_words(f"in/{n:02}.json", f"Key {n}") for n in range(40)]


def get_sources(result):
    return [record["source"] for record in json.loads(result.stdout)]


@pytest.mark.parametrize("start_method", [pytest.param("forkserver", marks=linux_only), "spawn"])
def test_each_start_method_gives_results_in_input_order(run, files, start_method):
    sources = [str(EXAMPLE_PATH), *files[:3], "gone.pdf", *files[3:]]
    with WorkerPool(
        Settings(model="forms"), convert_to_record, 2, start_method=start_method
    ) as pool:
        results = list(pool.process_files(sources))
    assert multiprocessing.active_children() == []
    assert [result.source for result in results] == sources
    assert "cannot be read" in str(results.pop(4).error)
    assert "PO-20481" in results[0].value["text"]
    assert [result.value["text"] for result in results[1:]] == [f"Key {n}" for n in range(40)]


@linux_only
def test_workers_are_forked_from_a_single_threaded_process(run, files):
    with WorkerPool(Settings(model="forms"), describe_worker, thread_count=2) as pool:
        (result,) = pool.process_files(files[:1])
    assert result.value["parent_pid"] != os.getpid()
    assert psutil.Process(result.value["parent_pid"]).num_threads() == 1


def test_a_bundled_pipeline_does_not_import_plugins(run, files):
    with WorkerPool(Settings(model="forms"), describe_worker, start_method="spawn") as pool:
        (result,) = pool.process_files(files[:1])
    assert "spacy_tpp.registration" in result.value["modules"]
    assert "spacy_transformers" not in result.value["modules"]


def test_a_worker_does_not_accumulate_strings(run, write_words, rule_model):
    files = [write_words(f"{letter}.json", f"Key unseen{letter}") for letter in "xy"]
    with WorkerPool(Settings(model=rule_model), describe_worker) as pool:
        first, second = (next(pool.process_files([file])).value["strings"] for file in files)
    assert "unseenx" in first and "unseenx" not in second


def test_worker_crash_fails_only_the_crashing_file(run, files, write_words):
    crashing_files = [write_words(files.pop(index), "Key crash") for index in (39, 27, 0)]
    result = run("extract", "in", "-f", "json", "-j", 2, status=1)
    assert get_sources(result) == files
    *errors, summary = result.stderr.splitlines()
    assert [line.split(": ")[1] for line in errors] == crashing_files[::-1]
    assert "crashed twice on this file (Killed" in errors[0]
    assert summary == "error: 3 of 40 files gave no result."
    assert multiprocessing.active_children() == []


each_limit = pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("Key hang", ["--timeout", 2], "exceeded the time limit of 2 s"),
        ("Key allocate", ["--max-memory", 150], "exceeded the memory limit of 150 MB"),
    ],
)


@each_limit
def test_a_file_past_a_limit_fails_alone(run, files, write_words, text, options, message):
    write_words("big.json", text)
    result = run("extract", files[0], "big.json", files[1], "-f", "json", *options, status=1)
    assert get_sources(result) == files[:2]
    assert result.stderr.startswith(f"error: big.json: processing {message}.")


@each_limit
@pytest.mark.parametrize("command", [["words", "--order"], ["show"]])
def test_limits_apply_to_single_file_commands(run, write_words, command, text, options, message):
    result = run(*command, write_words("big.json", text), *options, status=1)
    assert result.stderr.startswith(f"error: big.json: processing {message}.")


@linux_only
def test_review_has_a_time_limit(run):
    os.mkfifo("stalled")
    result = run(
        "review", "stalled", EXAMPLE_PATH, "-m", "forms", "-o", "out", "--timeout", 5, status=1
    )
    assert "error: stalled: processing exceeded the time limit" in result.stderr
    assert len(json.loads(Path("out/tasks.json").read_text())) == 1


def test_default_timeout_grows_with_the_page_count(run):
    canvas = Canvas("long.pdf", encrypt="sesame")
    for _ in range(500):
        canvas.showPage()
    canvas.save()
    image = Image.new("1", (10, 10))
    image.save("long.tif", save_all=True, append_images=[image] * 9)
    Path("large.json").write_text(" " * 450_000)
    settings = Settings(password="sesame")
    names = "long.pdf", "long.tif", "large.json", "gone.pdf"
    timeouts = [compute_default_timeout(InputFile(name), settings) for name in names]
    assert timeouts == [60 + 60 * page_count for page_count in (500, 10, 5, 1)]


def test_reader_gives_the_docs_warnings_and_errors_of_read(run, write_words, vocab):
    with open_reader(Settings()) as read_document:
        doc, expected = read_document(EXAMPLE_PATH, vocab), spacy_tpp.read(EXAMPLE_PATH, vocab)
        assert to_words_json(doc) == to_words_json(expected)
        assert spacy_tpp.get_layout(doc).source == str(EXAMPLE_PATH)
        with pytest.warns(spacy_tpp.ReadWarning, match=r"a\.json: .*page 2"):
            read_document(write_words("a.json", "Key 1", ""), vocab)
        with pytest.raises(spacy_tpp.ReadError, match=r"^gone\.pdf: "):
            read_document("gone.pdf", vocab)
