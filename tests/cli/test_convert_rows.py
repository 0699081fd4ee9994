"""`convert` on the rows of LayoutLM data sets."""

import json
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

from spacy_tpp import to_tags
from spacy_tpp.training.corpus import read_docs

NAMES = ["O", "B-REF", "I-REF"]
BOXES = [[72, 90, 100, 102], [120, 90, 160, 102], [72, 110, 100, 122]]
ROW = {"id": "1", "words": ["Ref", "48-213", "A"], "bboxes": BOXES, "ner_tags": NAMES}
ID_ROW = {"tokens": ROW["words"], "bboxes": BOXES, "ner_tags": [0, 1, 2], "image": "unused"}


def write_rows(name, *rows):
    Path(name).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return name


def read_tags(vocab):
    return list(map(to_tags, read_docs("out.spacy", vocab)))


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_json_lines_with_names_or_class_ids(run, vocab, name):
    write_rows(name, ROW, ID_ROW)
    result = run("convert", name, "-o", "out.spacy", status=1)
    assert "--tag-names" in result.stderr
    run("convert", name, "-o", "out.spacy", "--tag-names", ",".join(NAMES))
    assert read_tags(vocab) == [NAMES, NAMES]


def test_convert_reads_a_json_array(run, vocab):
    run("convert", write_rows("rows.json", [ROW, ROW]), "-o", "out.spacy")
    assert read_tags(vocab) == [NAMES, NAMES]


def test_parquet_names_its_class_ids(run, vocab):
    tags = {"feature": {"names": NAMES, "_type": "ClassLabel"}, "_type": "List"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"ner_tags": tags}}})}
    parquet.write_table(pa.Table.from_pylist([ID_ROW] * 2, metadata=metadata), "rows.parquet")
    run("convert", "rows.parquet", "-o", "out.spacy")
    assert read_tags(vocab) == [NAMES, NAMES]

    Path("cut.parquet").write_bytes(Path("rows.parquet").read_bytes()[:-20])
    result = run("convert", "cut.parquet", "-o", "cut.spacy", status=1)
    assert "cut.parquet: the file cannot be read" in result.stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ner_tags": ["O"]}, "1 tags for 3 words"),
        ({"ner_tags": [0, 1, -100]}, "class id -100"),
        ({"bboxes": None}, "must have the lists"),
        ({"bboxes": BOXES[:2]}, "3 words but 2"),
    ],
)
def test_an_invalid_row_is_reported_and_the_others_are_kept(run, vocab, change, message):
    name = write_rows("rows.jsonl", ROW, ROW | change, ROW)
    result = run("convert", name, "-o", "out.spacy", "--tag-names", ",".join(NAMES), status=1)
    assert "rows.jsonl:2: " in result.stderr
    assert message in result.stderr
    assert read_tags(vocab) == [NAMES, NAMES]
