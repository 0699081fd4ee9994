"""Which files a command replaces, and what remains of an earlier output after a failure."""

import json
import os
import stat
from pathlib import Path

import pytest

from spacy_tpp import TppError
from spacy_tpp.writing import claim_output

pytestmark = pytest.mark.usefixtures("by_rule")
each_command = pytest.mark.parametrize("command", ["extract", "words", "show"])
each_output = pytest.mark.parametrize(
    ("command", "name"),
    [
        *(("extract", f"out.{suffix}") for suffix in ("json", "jsonl", "csv", "xlsx", "txt")),
        ("words", "out.json"),
        ("show", "out.html"),
    ],
)


@pytest.fixture
def file(write_words):
    return write_words("a.json", "Total 9")


@pytest.mark.parametrize(
    ("options", "expected_start"),
    [
        (["out.json"], '[{"'),
        (["out.jsonl"], '{"'),
        (["out.CSV"], "source,"),
        (["out.txt"], "a.json\n"),
        (["out.json", "--format", "csv"], "source,"),
    ],
)
def test_suffix_selects_the_format_unless_one_is_given(run, file, options, expected_start):
    assert run("extract", file, "--output", *options).stdout == ""
    assert Path(options[0]).read_text("utf-8-sig").startswith(expected_start)


@each_command
@pytest.mark.parametrize("create_link", [None, os.link, os.symlink])
def test_an_input_is_never_overwritten(run, file, command, create_link):
    expected = Path(file).read_bytes()
    if create_link:
        create_link(file, "other.json")
    output = "other.json" if create_link else Path(file).resolve()
    result = run(command, file, "-o", output, "--overwrite", status=1)
    assert "names one of the input files" in result.stderr
    assert Path(file).read_bytes() == expected


@each_output
def test_only_an_unmodified_output_is_replaced_without_overwrite(run, file, command, name):
    Path(name).write_text("source,total\n")
    assert "is not recorded as an output" in run(command, file, "-o", name, status=1).stderr
    assert Path(name).read_text() == "source,total\n"
    run(command, file, "-o", name, "--overwrite")
    run(command, file, "-o", name)
    edited = Path(name).read_bytes() + b"note\n"
    Path(name).write_bytes(edited)
    assert "was modified" in run(command, file, "-o", name, status=1).stderr
    assert Path(name).read_bytes() == edited


def test_a_csv_file_whose_last_row_was_deleted_counts_as_edited(run, file):
    run("extract", file, file, "-o", "out.csv")
    Path("out.csv").write_bytes(b"".join(Path("out.csv").read_bytes().splitlines(True)[:-1]))
    assert "was modified" in run("extract", file, "-o", "out.csv", status=1).stderr


@each_command
def test_the_first_match_of_a_glob_survives_even_if_words_wrote_it(run, file, write_words, command):
    run("words", write_words("scan", "Total 1"), "-o", "0.json")
    expected = Path("0.json").read_bytes()
    assert "--overwrite" in run(command, "--output", "0.json", file, status=1).stderr
    assert Path("0.json").read_bytes() == expected


def test_a_link_is_followed_and_permissions_are_kept(run, file):
    Path("target").touch(0o600)
    os.symlink("target", "out")
    for format_ in ("json", "jsonl", "json"):
        run("extract", file, "-o", "out", "-f", format_)
        assert os.path.islink("out") and "Total" in Path("target").read_text()
        assert stat.S_IMODE(os.stat("target").st_mode) == 0o600


def test_a_device_is_written_directly(run, file):
    run("extract", file, "-o", os.devnull, "-f", "csv")
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


@each_output
def test_a_run_without_results_keeps_the_earlier_output(run, command, name):
    Path(name).write_text("kept")
    run(command, "gone.pdf", "-o", name, "--overwrite", status=1)
    assert (os.listdir(), Path(name).read_text()) == ([name], "kept")


@each_output
def test_a_write_error_keeps_the_earlier_output(run, write_words, command, name):
    resource = pytest.importorskip("resource")
    run(command, write_words("a.json", "Total 9"), "-o", name)
    expected = Path(name).read_bytes()
    file = write_words("a.json", "Total " + " ".join(map(str, range(2000))))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        result = run(command, file, "-o", name, status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert result.stderr == f"error: {name}: cannot be written: File too large.\n"
    assert Path(name).read_bytes() == expected
    run(command, file, "-o", name)


@each_output
def test_a_second_run_on_the_same_output_is_refused(run, file, command, name):
    with claim_output(Path(name), command):
        assert "another run is writing" in run(command, file, "-o", name, status=1).stderr


def test_an_edit_made_during_a_run_is_not_overwritten(tmp_path):
    path = tmp_path / "out.csv"
    with claim_output(path, "extract") as output:
        path.write_text("kept")
        with pytest.raises(TppError, match="--overwrite"):
            output.write_bytes(b"new")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "kept")]


def test_a_batch_with_a_failed_file_replaces_the_earlier_output(run, file):
    run("extract", file, file, "-o", "out.json")
    run("extract", "gone.pdf", file, "-o", "out.json", status=1)
    assert [record["source"] for record in json.loads(Path("out.json").read_text())] == [file]


@pytest.mark.parametrize(
    ("path", "message"),
    [(".", "names a directory"), ("no/out", "does not exist"), ("x" * 300, "cannot be written")],
)
def test_unusable_paths(run, file, path, message):
    assert message in run("extract", file, "-o", path, status=1).stderr
