import errno
import json

import pytest
from PIL import Image

from spacy_tpp import get_layout
from spacy_tpp.training.corpus import read_docs
from tests.label_studio_exports import (
    ADDRESS,
    SHIP_TO,
    extract_dataset,
    make_box_result,
    make_relation,
    make_task,
    write_form,
)
from tests.labelled_pages import get_entity_texts, get_field_texts


def make_item(key, label, text, linking=()):
    word_box = [100 * key, 0, 100 * key + 30, 10]
    words = [{"text": text, "box": word_box}]
    return {"id": key, "label": label, "box": word_box, "words": words, "linking": linking}


def make_cord_word(text, x, row):
    xs, ys = (x, x + 30, x + 30, x), [20 * row + y for y in (0, 1, 11, 10)]
    quad = {
        f"{axis}{n + 1}": values[n] for axis, values in (("x", xs), ("y", ys)) for n in range(4)
    }
    return {"text": text, "quad": quad, "row_id": row, "is_key": 0}


FORM = [
    make_item(0, "question", "Name", [[0, 1], [0, 2]]),
    make_item(1, "answer", "A"),
    make_item(2, "other", "z"),
]
XFUND = {"documents": [{"img": {"width": 400, "height": 50}, "document": FORM}]}
CORD = {
    "meta": {"image_size": {"width": 200, "height": 100}},
    "valid_line": [
        {
            "category": "menu.nm",
            "words": [make_cord_word("Iced", 0, 0), make_cord_word("tea", 0, 1)],
        },
        {"category": "menu.price", "words": [make_cord_word("9.000", 35, 0)]},
    ],
}


@pytest.fixture
def write_json(tmp_path):
    def write_json(name, content, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content), encoding)
        return name

    return write_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_export_is_converted_and_counted(run, write_json, tmp_path, vocab, encoding):
    write_form(tmp_path / "form.json")
    results = [
        make_box_result("k", "question", SHIP_TO),
        make_box_result("v", "answer", ADDRESS),
        make_relation("k", "v"),
    ]
    result = run(
        "convert", write_json("export.json", [make_task(results)], encoding), "-o", "c.spacy"
    )
    assert result.stderr.split("\n") == [
        "Wrote c.spacy. Documents: 1, entities: 2, links: 1",
        "        1  question",
        "        1  answer",
        "",
    ]
    assert get_field_texts(*read_docs("c.spacy", vocab)) == [("Ship to", "Harbour Road Leeds")]


def test_funsd_takes_its_page_size_from_the_image(run, write_json, tmp_path, vocab):
    write_json("train/annotations/a.json", {"form": FORM})
    write_json("train/annotations/b.json", {"form": FORM})
    (tmp_path / "train/images").mkdir()
    Image.new("L", (762, 1000)).save(tmp_path / "train/images/a.png")
    result = run("convert", "train", write_json("de.json", XFUND), "-o", "c.spacy")
    docs = read_docs("c.spacy", vocab)
    assert list(map(get_field_texts, docs)) == [[("Name", "A")]] * 3
    assert [get_layout(doc).pages[0].width for doc in docs] == [762, 230, 400]
    assert "both ends are the same: 3" in result.stderr


def test_cord_keeps_an_interrupted_entity_complete(run, write_json, vocab):
    write_json("dev/json/receipt_00000.json", CORD)
    write_json("dev/json/receipt_00001.json", CORD)
    run("convert", "dev", "--limit", 1, "-o", "c.spacy")
    [doc] = read_docs("c.spacy", vocab)
    assert doc.text == "Iced 9.000 tea"
    assert get_entity_texts(doc) == [("menu.nm", "Iced tea"), ("menu.price", "9.000")]


def test_a_split_of_funsd_r_is_given_by_its_list(run, tmp_path, datasets):
    directory = extract_dataset(datasets, "FUNSD-r", tmp_path)
    assert "data.train.txt" in run("convert", directory, "-o", "c.spacy", status=1).stderr
    assert "Documents: 50," in run("convert", directory / "data.test.txt", "-o", "c.spacy").stderr


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ({"pages": []}, "none of the formats"),
        ({"images": [], "annotations": []}, "none of the formats"),
        ({"form": [{"id": 0}]}, "not valid FUNSD: 'words' is missing"),
        ({"form": FORM * 2}, "two entities have the id 0"),
        ({"valid_line": 3}, "not valid CORD"),
        ([make_task([]), 7], "not valid Label Studio JSON"),
        ([{"data": {}, "predictions": [{"result": []}]}], "a prediction is not one"),
    ],
)
def test_existing_output_survives_a_conversion_without_documents(
    run, write_json, tmp_path, content, error
):
    (tmp_path / "c.spacy").write_text("earlier")
    assert (
        error
        in run(
            "convert", write_json("a.json", content), "-o", "c.spacy", "--overwrite", status=1
        ).stderr
    )
    assert (tmp_path / "c.spacy").read_text() == "earlier"


def test_invalid_file_fails_the_command_but_the_others_are_converted(
    run, write_json, tmp_path, vocab
):
    (tmp_path / "cut.json").write_text('{"form": [')
    result = run(
        "convert", "cut.json", "gone", write_json("a.json", CORD), "-o", "c.spacy", status=1
    )
    assert "cut.json: the JSON is not valid" in result.stderr and "gone: " in result.stderr
    assert len(read_docs("c.spacy", vocab)) == 1


@pytest.mark.parametrize(
    ("options", "error"),
    [
        (["-o", "a.spacy"], "names one of the input files"),
        (["-o", "b.json"], "must end in .spacy"),
        (["-o", "c.spacy", "--documents", "a.spacy"], "must name a directory"),
    ],
)
def test_invalid_options_are_refused(run, write_json, options, error):
    assert error in run("convert", write_json("a.spacy", CORD), *options, status=1).stderr


def test_only_an_earlier_corpus_is_replaced_without_overwrite(run, write_json, tmp_path, vocab):
    source = write_json("a.json", CORD)
    (tmp_path / "c.spacy").write_text("a user's corpus")
    assert "--overwrite" in run("convert", source, "-o", "c.spacy", status=1).stderr
    assert (tmp_path / "c.spacy").read_text() == "a user's corpus"
    run("convert", source, "-o", "c.spacy", "--overwrite")
    run("convert", source, write_json("b.json", CORD), "-o", "c.spacy")
    assert len(read_docs("c.spacy", vocab)) == 2


def test_full_disk_is_reported_and_keeps_the_earlier_corpus(run, write_json, tmp_path, monkeypatch):
    def fail_with_full_disk(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    run("convert", write_json("a.json", CORD), "-o", "c.spacy")
    expected = (tmp_path / "c.spacy").read_bytes()
    monkeypatch.setattr("os.fsync", fail_with_full_disk)
    result = run("convert", write_json("b.json", XFUND), "-o", "c.spacy", status=1)
    assert "c.spacy: cannot be written: No space left" in result.stderr
    assert (tmp_path / "c.spacy").read_bytes() == expected


@pytest.mark.parametrize("depth", [30_000, 1_000_000])
@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.json", "NESTED"),
        ("a.json", '{"data": {"extra": NESTED}, "annotations": [{"result": [], "extra": NESTED}]}'),
        ("a.json", '{"form": [{"words": [{"text": "a", "box": NESTED}], "label": "other"}]}'),
        ("a-text.json", '{"tgt": NESTED}'),
    ],
)
def test_deeply_nested_json_is_reported(run, tmp_path, name, template, depth):
    (tmp_path / name).write_text(template.replace("NESTED", "[" * depth + "]" * depth))
    (tmp_path / "a-layout.json").write_text("{}")
    assert name in run("convert", name, "-o", "c.spacy", status=1).stderr
