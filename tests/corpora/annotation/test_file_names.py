import pytest

import spacy_tpp

FILES = [
    *("in/2023/Bill.pdf", "in/2024/Bill.pdf", "in/2024/1.json", "in/007.json"),
    *("in/Köln.v2.pdf", "x.pdf", "x.png", "north/9.pdf"),
]


@pytest.fixture
def match_names(make_text_doc, tmp_path, monkeypatch):
    """Return a function that gives the file, or else the status, of each name in a table."""
    monkeypatch.chdir(tmp_path)

    def get_matches(names, files):
        docs = [make_text_doc("Text", file) for file in [*files, "other.pdf"]]
        rows = [{"file": name, "x": f"value of {name}"} for name in [*names, "other.pdf"]]
        findings = spacy_tpp.annotate(docs, rows).report.findings
        matches = {finding.file: finding.status for finding in findings if not finding.label}
        matches |= {
            finding.value[len("value of ") :]: finding.file for finding in findings if finding.label
        }
        return [matches[name] for name in names]

    return get_matches


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("C:\\Scans\\2024\\BILL.PDF", "in/2024/Bill.pdf"),
        ("./2023/bill", "in/2023/Bill.pdf"),
        ("7", "in/007.json"),
        ("007.jpg", "in/007.json"),
        ("scans/007.jpg", "in/007.json"),
        ("/home/anna/Ko\u0308ln.v2", "in/Köln.v2.pdf"),
        ("uploads/x.png", "x.png"),
        ("bill.pdf", "unclear name"),
        ("x", "unclear name"),
        ("y.pdf", "no file"),
        ("2023/1.json", "no file"),
        ("2022/1.pdf", "no file"),
        ("D:\\Scans\\2022\\1.json", "no file"),
        ("old/2024/1.json", "no file"),
        ("south/9.pdf", "no file"),
    ],
)
def test_name_matches_expected_file(match_names, name, expected):
    assert match_names([name], FILES) == [expected]


@pytest.mark.parametrize("name", ["2023/a.pdf", "2024/a.png"])
def test_file_with_exact_row_gets_no_other_row(match_names, name):
    assert match_names([name, "2024/a.pdf"], ["2024/a.pdf"]) == ["no file", "2024/a.pdf"]


def test_directories_that_the_table_distinguishes_must_match(match_names):
    names = ["C:/may/1.pdf", "C:/june/2.pdf"]
    assert match_names(names, ["june/1.pdf", "june/2.pdf"]) == ["no file", "june/2.pdf"]


def test_row_of_another_existing_file_is_not_used(match_names, tmp_path):
    (tmp_path / "archive").mkdir()
    for name in ("archive/1.pdf", "1.pdf"):
        (tmp_path / name).touch()
    assert match_names(["archive/1.pdf"], ["1.pdf"]) == ["no file"]
