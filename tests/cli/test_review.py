import json
from pathlib import Path

import pytest
from label_studio_sdk.label_interface import LabelInterface
from PIL import Image

import spacy_tpp
from spacy_tpp.training.corpus import read_docs
from tests.label_studio_exports import submit_predictions, write_form
from tests.labelled_pages import get_entity_texts, get_field_texts

EXAMPLE = Path(__file__).parents[2] / "assets/example.pdf"


@pytest.fixture(scope="module")
def forms():
    return spacy_tpp.load("forms")


def test_predictions_round_trip_through_label_studio(run, tmp_path, forms):
    for name in ("a/form.json", "b/form.json"):
        write_form(tmp_path / name)
    run("review", "a/form.json", EXAMPLE, "b", "-o", "round 1")
    tasks = json.loads((tmp_path / "round 1/tasks.json").read_text())
    scores = [task["predictions"][0]["score"] for task in tasks]
    assert scores == sorted(scores) and scores[0] < scores[-1]

    interface = LabelInterface((tmp_path / "round 1/config.xml").read_text())
    interface.validate()
    assert all(interface.validate_prediction(*task["predictions"]) for task in tasks)
    urls = [url for task in tasks for url in task["data"]["pages"]]
    images = sorted((tmp_path / "round 1/images").iterdir())
    assert sorted(urls) == [f"/data/local-files/?d=round%201/images/{i.name}" for i in images]
    with Image.open(images[0]) as page:
        assert max(page.size) == 2000

    (tmp_path / "export.json").write_text(json.dumps(submit_predictions(tasks)))
    run("convert", "export.json", "-o", "c.spacy")
    for doc, task in zip(read_docs("c.spacy", forms.vocab), tasks, strict=True):
        predicted = forms(spacy_tpp.read(task["data"]["source"], forms.vocab))
        assert (get_entity_texts(doc), get_field_texts(doc)) == (
            get_entity_texts(predicted),
            get_field_texts(predicted),
        )


def test_an_unreadable_file_fails_only_its_own_task(run, tmp_path):
    options = ["-o", "out", "--image-url", "s3://bucket/images"]
    assert "gone.pdf" in run("review", "gone.pdf", *options, status=1).stderr
    assert "1 of 2 files" in run("review", "gone.pdf", EXAMPLE, *options, status=1).stderr
    [task] = json.loads((tmp_path / "out/tasks.json").read_text())
    assert task["data"]["pages"][0].startswith("s3://bucket/images/example-")
    assert "new or an empty directory" in run("review", EXAMPLE, *options, status=1).stderr


def test_overwrite_replaces_the_tasks_and_keeps_other_files(run, tmp_path):
    (tmp_path / "out/images").mkdir(parents=True)
    (tmp_path / "out/images/earlier.jpg").write_text("kept")
    (tmp_path / "out/tasks.json").write_text("[]")
    run("review", EXAMPLE, "-o", "out", "--overwrite")
    assert len(json.loads((tmp_path / "out/tasks.json").read_text())) == 1
    assert (tmp_path / "out/images/earlier.jpg").read_text() == "kept"
    assert len(list((tmp_path / "out/images").iterdir())) == 2


def test_a_model_without_entities_is_refused(run, by_rule):
    assert "no entity labels" in run("review", EXAMPLE, "-o", "out", status=1).stderr
