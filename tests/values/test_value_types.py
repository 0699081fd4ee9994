import pytest

from spacy_tpp.values.value_types import ValueType, infer_value_type


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Skonto", ValueType.MONEY),
        ("Geschäftskonto", ValueType.TEXT),
        ("Stück", ValueType.QUANTITY),
        ("Lieferant", ValueType.TEXT),
        ("Paid to Date", ValueType.MONEY),
        ("Hours to date", ValueType.QUANTITY),
        ("Releases kg/year", ValueType.UNKNOWN),
        ("Cost per year", ValueType.MONEY),
        ("Model year", ValueType.TEXT),
        ("Number of active employees", ValueType.QUANTITY),
        ("Number of invoice", ValueType.TEXT),
        ("Phone number of parents", ValueType.TEXT),
        ("Date paid", ValueType.DATE),
        ("Rechnungsdatum", ValueType.DATE),
    ],
)
def test_key_determines_the_value_type(name, expected):
    assert infer_value_type(name) == expected
