import json
import os
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("by_rule")


def get_sources(text):
    return [Path(record["source"]).as_posix() for record in json.loads(text)]


def test_directories_are_read_in_order_and_skipped_entries_are_reported(run, write_words):
    names = ["in/a.JSON", "in/b/c/scan", "in/b/d.json", "in/e.json"]
    for name in [*names[::-1], "in/.git/x.json", *(f"in/{n}.txt" for n in range(4))]:
        write_words(name, "Total 9")
    os.symlink("..", "in/b/loop")
    result = run("extract", "in", names[0], "-f", "json")
    assert get_sources(result.stdout) == [*names, names[0]]
    assert result.stderr.splitlines() == [
        "Skipped 1 hidden: in/.git",
        "Skipped 4 with an unsupported suffix: in/0.txt, in/1.txt, in/2.txt, ...",
        "Skipped 1 linked or special: in/b/loop",
    ]


@pytest.mark.parametrize("output", ["in/z/out.json", "in/z/out.jsonl"])
def test_a_run_never_reads_its_own_output(run, write_words, output):
    write_words("in/a.json", "Total 9"), write_words("in/z/a.json", "Total 9")
    for _ in range(2):
        assert run("extract", "in", "-o", output).stderr == ""
        assert Path(output).read_text().count('"source"') == 2


def test_a_document_in_an_input_directory_is_never_overwritten(run, write_words):
    file = write_words("in/a.json", "Total 9")
    assert (
        "one of the input files" in run("extract", "in", "-o", file, "--overwrite", status=1).stderr
    )


def test_a_directory_without_documents_is_an_error(run, write_words):
    Path("none").mkdir()
    result = run("extract", "none", write_words("a.json", "Total 9"), "-f", "json", status=1)
    assert get_sources(result.stdout) == ["a.json"]
    assert result.stderr.startswith("error: none: the directory contains no ")


def test_redirected_records_in_an_input_directory_can_be_overwritten(run, write_words):
    write_words("in/a.json", "Total 9")
    Path("in/out.json").write_text(run("extract", "in", "-f", "json").stdout)
    assert "--overwrite" in run("extract", "in", "-o", "in/out.json", status=1).stderr
    run("extract", "in", "-o", "in/out.json", "--overwrite")
