import pytest

from spacy_tpp import to_record
from tests.table_pages import BROKEN_STATEMENT, make_linked_table_doc

parquet = pytest.importorskip("pyarrow.parquet")


def test_records_round_trip_through_parquet(receipt, example, bills, tmp_path):
    from spacy_tpp.export.parquet import write_parquet

    statement = make_linked_table_doc(BROKEN_STATEMENT, BROKEN_STATEMENT)
    records = [to_record(doc, min_score=0.6) for doc in (receipt, example, bills, statement)]
    write_parquet(records, tmp_path / "records.parquet")
    write_parquet([], tmp_path / "empty.parquet")
    assert parquet.read_table(tmp_path).to_pylist(maps_as_pydicts="strict") == records
