import pytest

from spacy_tpp import ReadError
from spacy_tpp.readers.text import decode_text


def make_table(values, row_count=5):
    values = [*values, *["Acme Ltd"] * (row_count - len(values))]
    rows = [f"inv{index}.pdf,{value},{100 + index}.50" for index, value in enumerate(values)]
    return "\r\n".join(["file,supplier,total", *rows, ""])


@pytest.mark.parametrize("row_count", [1, 5, 200])
@pytest.mark.parametrize(
    "values",
    [
        *(["€12.00"], ["£9.50"] * 20, ["¥1200"], ["Café"], ["Peña"], ["ÉCOLE"], ["§ 12"]),
        ["1\xa0234,00 €", "Société Générale", "MÜLLER GMBH", "São João", "O’Brien"],
    ],
)
def test_windows_1252_table_equals_its_utf8_version(values, row_count):
    table = make_table(values, row_count)
    assert decode_text(table.encode("cp1252")) == decode_text(table.encode()) == table


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("value", ["Acme", "€12.00", "株式会社山田"])
def test_unicode_is_decoded_with_or_without_byte_order_mark(encoding, value):
    table = make_table([value])
    assert decode_text(table.encode(encoding)) == table


@pytest.mark.parametrize(
    ("encoding", "values"),
    [
        ("cp1251", ["ООО Ромашка", "Иванов Иван"]),
        ("cp932", ["株式会社山田", "東京電力"]),
        ("gbk", ["北京科技有限公司", "上海贸易"]),
    ],
)
def test_other_windows_code_pages_are_detected(encoding, values):
    table = make_table(values)
    assert decode_text(table.encode(encoding)) == table


@pytest.mark.parametrize(
    "content", [bytes(range(256)) * 4, make_table(["é"]).encode("utf-16")[:-1]]
)
def test_binary_and_truncated_content_is_refused(content):
    with pytest.raises(ReadError, match="UTF-8"):
        decode_text(content)
