import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from spacy_tpp.pipeline.bundled import BUNDLED_DIRECTORY

pytestmark = pytest.mark.usefixtures("by_rule")
RESUME = "-o", "out.jsonl", "--resume"


@pytest.fixture
def files(write_words):
    return [write_words(f"in/{n:02}.json", f"Key{'abc'[n % 3]} {n}") for n in range(20)]


def read_records(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def read_sources(path="out.jsonl"):
    return [record["source"] for record in read_records(path)]


def read_texts(path="out.jsonl"):
    return sorted(record["text"] for record in read_records(path))


@pytest.mark.parametrize("format_", ["jsonl", "csv", "fields"])
def test_an_output_truncated_anywhere_is_completed(run, files, format_):
    command = "extract", *files[:5], files[3], "-o", "out", "-f", format_
    run(*command)
    expected = Path("out").read_bytes()
    for size in (0, 9, len(expected) // 2, *(len(expected) - n for n in (4, 2, 1, 0))):
        os.truncate("out", size)
        run(*command, "--resume")
        assert Path("out").read_bytes() == expected


def test_new_and_failed_files_are_added_and_half_a_record_is_removed(run, write_words):
    write_words("in/a.json", "Key raise")
    write_words("in/b.json", "Key b")
    run("extract", "in", *RESUME, status=1)
    with open("out.jsonl", "a") as output:
        output.write('{"sou')
    write_words("in/a.json", "Key a")
    write_words("in/c.json", "Key c")
    result = run("extract", "./in", *RESUME)
    assert read_sources() == ["in/b.json", "./in/a.json", "./in/c.json"]
    assert result.stderr == "Resuming: 1 of 3 files are finished.\n"


@pytest.mark.parametrize(("position", "line_ending"), [(2, "\n"), (3, "\n"), (3, "")])
def test_rows_that_a_user_added_are_kept(run, files, write_words, position, line_ending):
    run("extract", *files[:2], "-o", "out.csv")
    lines = Path("out.csv").read_text("utf-8-sig").splitlines(keepends=True)
    lines.insert(position, f"paper invoice,12{line_ending}")
    Path("out.csv").write_text("".join(lines))
    write_words(files[0], "Keya changed")
    for _ in range(2):
        assert "1 added line" in run("extract", *files[:3], "-o", "out.csv", "--resume").stderr
        sources = [row[0] for row in csv.reader(Path("out.csv").read_text().splitlines())]
        assert sorted(sources) == [*files[:3], "paper invoice", "source"]
    assert "was modified" in run("extract", *files, "-o", "out.csv", status=1).stderr


def test_a_changed_file_replaces_its_record(run, files, write_words):
    run("extract", *files[:3], *RESUME)
    before = os.stat(files[1])
    write_words(files[1], "Keyb 7")
    os.utime(files[1], ns=(before.st_atime_ns, before.st_mtime_ns))
    run("extract", *files[:3], *RESUME)
    assert read_texts() == ["Keya 0", "Keyb 7", "Keyc 2"]
    Path(files[1]).write_text("damaged")
    run("extract", *files[:3], *RESUME, status=1)
    assert read_texts() == ["Keya 0", "Keyc 2"]


@pytest.mark.parametrize(
    ("relocate", "old_path", "new_path", "directory", "output"),
    [
        (shutil.move, "work", "moved", "moved/in", "moved/out.jsonl"),
        (shutil.copytree, "work", "copy", "copy/in", "copy/out.jsonl"),
        (shutil.move, "work/in", "archive", "archive", "work/out.jsonl"),
        (os.symlink, "work", "link", "link/in", "work/out.jsonl"),
    ],
)
def test_files_are_recognized_after_a_move(
    run, write_words, monkeypatch, tmp_path, relocate, old_path, new_path, directory, output
):
    write_words("work/in/x/a.json", "Key same")
    write_words("work/in/x/b.json", "Key same")
    write_words("work/in/y/a.json", "Key old")
    monkeypatch.chdir("work")
    run("extract", "in", *RESUME)
    monkeypatch.chdir(tmp_path)
    relocate(old_path, new_path)
    write_words(f"{directory}/y/a.json", "Key new")
    assert "2 of 3 files" in run("extract", directory, "-o", output, "--resume").stderr
    assert read_texts(output) == ["Key new", "Key same", "Key same"]


def test_a_copy_gets_a_record_and_a_renamed_file_keeps_one(run, files):
    run("extract", *files[:2], *RESUME)
    shutil.copy(files[0], "00.json")
    os.rename(files[1], "renamed.json")
    run("extract", "00.json", "renamed.json", *RESUME)
    assert read_sources() == [files[0], "00.json", "renamed.json"]


def test_records_of_deleted_files_are_kept(run, write_words):
    run("extract", write_words("2023/1.json", "Key old"), *RESUME)
    shutil.rmtree("2023")
    run("extract", write_words("2024/1.json", "Key new"), *RESUME)
    assert read_texts() == ["Key new", "Key old"]


@pytest.mark.parametrize(
    "option",
    [("--model", "forms"), ("--pages", 1), ("--ocr", "never"), ("--min-score", 0.5), ("-f", "csv")],
)
def test_changed_options_are_refused(run, files, option):
    run("extract", *files[:2], "-o", "out.jsonl")
    result = run("extract", "in", *RESUME, *option, status=1)
    assert f"started with another {option[0].replace('-f', '--format')}." in result.stderr
    assert read_sources() == files[:2]


def test_a_model_is_identified_by_its_content(run, files):
    shutil.copytree(BUNDLED_DIRECTORY / "forms", "model")
    run("extract", *files[:2], *RESUME, "-m", "model")
    os.rename("model", "moved")
    command = "extract", *files[:3], *RESUME, "-m", "moved"
    run(*command)
    with open("moved/meta.json", "a") as meta:
        meta.write("\n")
    assert "another --model" in run(*command, status=1).stderr


@pytest.mark.parametrize("edited_text", ["Keya", "Keyc"])
def test_an_edited_output_is_not_resumed(run, files, edited_text):
    command = "extract", *files[:3], *RESUME
    run(*command)
    expected = Path("out.jsonl").read_text().replace(edited_text, "K").rstrip()
    Path("out.jsonl").write_text(expected)
    assert "rows were edited" in run(*command, status=1).stderr
    for content in ("", "[1]", "\0" * 100):
        Path(".out.jsonl.progress").write_text(content)
        assert "missing or damaged" in run(*command, status=1).stderr
    assert Path("out.jsonl").read_text() == expected


def test_a_file_without_line_feeds_is_not_taken_for_half_a_record(run, files):
    command = "extract", *files[:2], "-o", "out.csv", "--resume"
    run(*command)
    for expected in (Path("out.csv").read_bytes().replace(b"\n", b""), b"a note"):
        Path("out.csv").write_bytes(expected)
        assert "rows were edited" in run(*command, status=1).stderr
        assert Path("out.csv").read_bytes() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--resume"], "--resume needs an --output file"),
        (["--resume", "-o", "a.json"], "--resume needs an --output file"),
        (["--resume", "-o", "a.xlsx"], "--resume needs an --output file"),
        (["-o", "a.parquet"], "Parquet is written by Ray"),
        (["--ray", "local"], "--ray needs an --output directory"),
    ],
)
def test_incompatible_options(run, options, message):
    assert message in run("extract", "a.pdf", *options, status=2, env={"COLUMNS": "200"}).stderr


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("signal_name", "status", "has_earlier_output"),
    [("SIGINT", 130, True), ("SIGTERM", 143, True), ("SIGKILL", -9, False)],
)
def test_an_interrupted_run_keeps_the_earlier_output_and_resumes(
    run, files, write_words, rule_model, signal_name, status, has_earlier_output
):
    if has_earlier_output:
        run("extract", files[0], "-o", "out.jsonl", "--min-score", 0.5)
    # The first 16 files are one task, and the second task never finishes.
    write_words(files[16], "Key hang")
    growing_file = Path(".out.jsonl.partial" if has_earlier_output else "out.jsonl")
    arguments = "extract", "in", "-o", "out.jsonl", "-j", "1", "-m", rule_model
    process = subprocess.Popen(
        [sys.executable, "-m", "spacy_tpp", *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stderr=subprocess.PIPE,
        start_new_session=True,
        # A shell ignores SIGINT in its background jobs, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    try:
        wait_until(lambda: Path("hanging").exists() and Path("hanging").read_text())
        wait_until(lambda: growing_file.exists() and growing_file.read_text().count("\n") == 16)
        send_signal = os.killpg if signal_name == "SIGINT" else os.kill
        send_signal(process.pid, getattr(signal, signal_name))
        stderr = process.communicate(timeout=60)[1]
    finally:
        process.kill()
        Path("release").touch()
    assert (process.returncode, stderr) == (status, b"")
    assert not psutil.pid_exists(int(Path("hanging").read_text())) or status == -9
    assert read_sources() == (files[:1] if has_earlier_output else files[:16])
    assert "16 of 20 files" in run("extract", "in", *RESUME).stderr
    assert read_sources() == files
    run("extract", "in", "-o", "out.jsonl")
