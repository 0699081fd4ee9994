import pytest

from spacy_tpp import ReadError, ReadWarning
from spacy_tpp.corpora.annotation.table import read_table

CSV = 'file,name,total\na.pdf,"Café Müller, Köln",9.50 €\nb.pdf,Süd,\n'
EXPECTED = [
    ("a.pdf", {"name": ["Café Müller, Köln"], "total": ["9.50 €"]}),
    ("b.pdf", {"name": ["Süd"], "total": [""]}),
]


@pytest.fixture
def read_rows(tmp_path):
    def write_and_read(content):
        path = tmp_path / "values"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return [(row.file, row.cells) for row in read_table(path).rows]

    return write_and_read


@pytest.mark.parametrize(
    "content",
    [
        *(CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CSV.replace("\n", "\r"),
        CSV.replace("\n", "\r\n,,\r\n\r\n"),
        CSV.replace("a.pdf", '="a.pdf"'),
        "Invoices, 2024\nFile,export.csv\n\n" + CSV.replace("file", " File Name "),
        "sep=;\nfile;name;total\na.pdf;Café Müller, Köln;9.50 €\nb.pdf;Süd;n/a;;",
        "name\tfile\ttotal\nCafé Müller, Köln\ta.pdf\t9.50 €\nSüd\tb.pdf",
        '{"file": "a.pdf", "name": "Café Müller, Köln", "total": "9.50 €"}\n\n'
        '{"FILE": "b.pdf", "Name": "Süd", "total": null}',
    ],
)
def test_encodings_and_dialects_give_the_same_rows(read_rows, content):
    assert read_rows(content) == EXPECTED


@pytest.mark.parametrize("template", ["{0};1.{0:03},50 €", "{0};£{0}.50"])
def test_windows_1252_with_only_currency_signs_equals_utf_8(read_rows, template):
    text = "\r\n".join(["file;total", *map(template.format, range(20))])
    assert read_rows(text.encode("cp1252")) == read_rows(text)


def test_repeated_columns_and_continuation_rows(read_rows):
    assert read_rows("file,item,Item\na,x,y\n,z,\n\n,orphan,") == [
        ("a", {"item": ["x", "y"]}),
        ("a", {"item": ["z", ""]}),
        ("", {"item": ["orphan", ""]}),
    ]


def test_json_lists_stay_aligned(read_rows):
    text = '[{"file": 7, "lines": [{"name": "x"}, {"name": "y", "price": 1.50}]}]'
    assert read_rows(text) == [("7", {"lines.name": ["x", "y"], "lines.price": ["", "1.50"]})]


def test_repeated_json_keys_keep_all_values(read_rows):
    text = '{"file": "a", "x": 1, "x": 2, "a.b": 3, "a": {"b": 4}}'
    assert read_rows(text) == [("a", {"x": ["1", "2"], "a.b": ["3", "4"]})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,total\na,9", 'no column is named "file"'),
        ("file\na", "no column beside"),
        ("file,total\n", "no values"),
        ("file,total\na,9,50", "row 2 has more cells"),
        ('file,name\na,"x\nb,y', "row 2 cannot be read"),
        ('{"file": "a"}\n{"file": }', "line 2 is not valid JSON"),
        ('{"total": 9}', "record 1"),
        ('{"file": "a", "\\ud800": 1}', "surrogate"),
        (b"PK\3\4broken", "workbook cannot be read"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(99), r"an \.xls"),
    ],
)
def test_invalid_table_error_names_file_and_reason(read_rows, content, message):
    with pytest.raises(ReadError, match=f"values: .*{message}"):
        read_rows(content)


@pytest.mark.parametrize("depth", [100, 200_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"x":', "}")])
def test_deeply_nested_json_is_an_error(read_rows, opening, closing, depth):
    with pytest.raises(ReadError, match=r"values: .*nested more than 32 levels"):
        read_rows(f'{{"file": "a", "x": {opening * depth}1{closing * depth}}}')


def test_unnamed_column_is_skipped_with_a_warning(read_rows):
    with pytest.warns(ReadWarning, match="column 1 has no name"):
        assert read_rows(",file,x\n0,a,b") == [("a", {"x": ["b"]})]


def test_sum_row_is_skipped_with_a_warning(read_rows):
    with pytest.warns(ReadWarning, match="row 4 names no file"):
        assert read_rows(CSV + ",Summe,9.50 €\n\n") == EXPECTED
