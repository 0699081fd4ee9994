import csv
import json
import os
import re
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from thinc.compat import has_gpu

pytestmark = pytest.mark.usefixtures("by_rule")


def get_values(text):
    return [record["fields"][0]["value"] for record in json.loads(text)]


def test_default_format_is_a_table(run, write_words):
    result = run("extract", write_words("a.json", "Total 9.00"))
    assert result.stdout.splitlines()[0] == "a.json"
    assert result.stdout.splitlines()[-1].split() == ["Total", "9.00", "1", "1.00"]
    assert result.stderr == ""


def test_formats_agree(run, write_words):
    files = write_words("a.json", "Size groß"), write_words("b.json", "Word 語")
    array, lines, table = (
        run("extract", *files, "-f", f).stdout for f in ("json", "jsonl", "fields")
    )
    assert get_values(array) == ["groß", "語"]
    assert list(map(json.loads, lines.splitlines())) == json.loads(array)
    assert [row["value"] for row in csv.DictReader(table.splitlines())] == ["groß", "語"]
    assert json.loads(run("extract", files[0], "-f", "json").stdout) == json.loads(array)[:1]


def test_csv_columns_are_the_keys_of_the_first_documents(run, write_words, monkeypatch):
    monkeypatch.setattr("spacy_tpp.cli.formats.SAMPLE_DOCUMENT_COUNT", 2)
    texts = "Total 1.234", "Date 03/04/2020", "Late 5", "TOTAL 7"
    files = [write_words(f"{n}.json", text) for n, text in enumerate(texts)]
    result = run("extract", *files, "-f", "csv", "--date-order", "mdy", "--decimal-mark", ",")
    assert [row[1:7] for row in csv.reader(result.stdout.splitlines())] == [
        ["Total", "Total_parsed", "Date", "Date_parsed", "items", "other_values"],
        ["1.234", "1234", "", "", "", ""],
        ["", "", "03/04/2020", "2020-03-04", "", ""],
        ["", "", "", "", "", "Late: 5"],
        ["7", "7", "", "", "", ""],
    ]


@pytest.mark.parametrize("score", ["90", "-1", "nan"])
def test_min_score_must_be_between_0_and_1(run, score):
    assert "0 to 1" in run("extract", "a.pdf", "--min-score", score, status=2).stderr


def test_bad_files_do_not_stop_a_batch(run, write_words):
    Path("empty.pdf").touch()
    Path("cut.pdf").write_bytes(b"%PDF-1.4\n1 0 obj")
    readable = [write_words(f"{name}.json", f"Key {name}") for name in ("a", "raise", "b")]
    files = "gone.pdf", readable[0], "empty.pdf", readable[1], "cut.pdf", readable[2]
    result = run("extract", *files, "-f", "json", status=1)
    assert get_values(result.stdout) == ["a", "b"]
    *errors, summary = result.stderr.splitlines()
    expected_names = ["gone.pdf", "empty.pdf", "raise.json", "cut.pdf"]
    assert [line.split(": ")[:2] for line in errors] == [["error", name] for name in expected_names]
    assert errors[2].endswith("RuntimeError: out of memory")
    assert summary == "error: 4 of 6 files gave no result."


def test_json_stays_valid_when_every_file_fails(run):
    result = run("extract", "\x1b[2Jgone.pdf", "-f", "json", status=1)
    assert json.loads(result.stdout) == []
    assert result.stderr.startswith(r"error: \x1b[2Jgone.pdf: ")
    assert result.stderr.count("\n") == 1


def test_repeated_warnings_are_reported_for_each_file(run, write_words):
    file = write_words("a.json", "", "Total 9", "")
    result = run("extract", file, file, "-f", "json")
    assert [record["empty_pages"] for record in json.loads(result.stdout)] == [[1, 3]] * 2
    assert re.fullmatch(r"(warning: a\.json: .*pages 1, 3\.\n){2}", result.stderr)


def test_page_selection(run, write_words):
    file = write_words("a.json", "a", "b", "c", "key d", "e")
    assert get_values(run("extract", file, "--pages", "4-5, 1,4", "-f", "json").stdout) == [
        "key d e"
    ]
    assert "no page 6" in run("extract", file, "--pages", "6", status=1).stderr


@pytest.mark.parametrize("pages", ["", "0", "3-1", "1-", "a", "1,,2", "²", "1-999999999"])
def test_invalid_page_selection(run, pages):
    assert "1,3-5" in run("extract", "a.pdf", "--pages", pages, status=2).stderr


def test_password(run):
    canvas = Canvas("locked.pdf", encrypt="sesame")
    canvas.drawString(72, 720, "Total 9")
    canvas.save()
    command = "extract", "locked.pdf", "-f", "json"
    assert "--password" in run(*command, status=1).stderr
    assert get_values(run(*command, "--password", "sesame").stdout) == ["9"]
    assert get_values(run(*command, env={"SPACY_TPP_PASSWORD": "sesame"}).stdout) == ["9"]


@pytest.mark.skipif(has_gpu, reason="there is a GPU")
def test_missing_gpu(run):
    assert "GPU 0 cannot be used" in run("extract", "a.pdf", "--gpu-id", 0, status=1).stderr


@pytest.mark.parametrize("format_", ["csv", "fields", "items"])
def test_only_csv_files_have_a_byte_order_mark(run, write_words, format_):
    command = "extract", write_words("a.json", "Größe é"), "-f", format_
    stdout = run(*command).stdout_bytes
    run(*command, "-o", "out.csv")
    assert stdout.startswith(b"source,")
    assert Path("out.csv").read_bytes() == b"\xef\xbb\xbf" + stdout


def test_xlsx_suffix_writes_a_workbook_with_typed_cells(run, write_words):
    run("extract", write_words("a.json", "Date 2024-03-15"), "-o", "out.XLSX")
    with open("out.XLSX", "rb") as file:
        header, row = openpyxl.load_workbook(file)["Documents"].values
    assert (header[0], row[0]) == ("source", "a.json")
    assert datetime(2024, 3, 15) in row
    assert "End --output in .xlsx" in run("extract", "a.json", "-o", "out.ods", status=1).stderr


@pytest.mark.parametrize("command", ["extract", "words", "show"])
def test_ocr_mode_reaches_the_reader(run, command):
    Image.new("L", (100, 100), 128).save("scan.png")
    assert "disabled" in run(command, "scan.png", "--ocr", "never", status=1).stderr


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="needs /dev/fd")
def test_process_substitution(run, write_words):
    read_descriptor, write_descriptor = os.pipe()
    with open(write_descriptor, "wb") as pipe:
        pipe.write(Path(write_words("a.json", "Total 9")).read_bytes())
    with open(read_descriptor):
        (record,) = json.loads(run("extract", f"/dev/fd/{read_descriptor}", "-f", "json").stdout)
    assert (record["source"], record["text"]) == (f"/dev/fd/{read_descriptor}", "Total 9")
