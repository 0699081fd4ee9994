"""Build Label Studio exports for a page of 400 x 200."""

import json
import tarfile

from spacy.vocab import Vocab

from spacy_tpp.corpora.importers.log import ImportLog
from spacy_tpp.corpora.importers.sources import import_sources
from tests.labelled_pages import FORM_LINES, make_words

WIDTH, HEIGHT = 400, 200
# Boxes on the form of `labelled_pages`.
SHIP_TO, BILL_TO = (8, 38, 60, 52), (198, 38, 250, 52)
HARBOUR_ROAD, LEEDS, ADDRESS = (8, 54, 90, 66), (8, 69, 60, 81), (8, 54, 90, 82)


def make_rectangle(box, rotation=0):
    x0, y0, x1, y1 = box
    sides = {"x": x0, "y": y0, "width": x1 - x0, "height": y1 - y0}
    scaled = zip(sides.items(), (WIDTH, HEIGHT) * 2, strict=True)
    return {name: 100 * side / page_side for (name, side), page_side in scaled} | {
        "rotation": rotation
    }


def make_result(key, result_type, value, **fields):
    names = {"id": key, "type": result_type, "from_name": result_type, "to_name": "image"}
    return {**names, "original_width": WIDTH, "original_height": HEIGHT, "value": value, **fields}


def make_box_result(key, label, corners, rotation=0, **fields):
    value = make_rectangle(corners, rotation) | {"rectanglelabels": [label]}
    return make_result(key, "rectanglelabels", value, **fields)


def make_transcribed_region(key, label, text, corners, rotation=0, **fields):
    """Return the three results of one region in the OCR template."""
    shape = make_rectangle(corners, rotation)
    return [
        make_result(key, "rectangle", shape, **fields),
        make_result(key, "labels", shape | {"labels": [label] if label else []}, **fields),
        make_result(key, "textarea", shape | {"text": [text]}, **fields),
    ]


def make_relation(head, tail, direction="right", labels=()):
    ends = {"from_id": head, "to_id": tail}
    return {"type": "relation", **ends, "direction": direction, "labels": list(labels)}


def make_task(results, image="/data/upload/3/0a1b2c3d-form.png", key=1, **data):
    return {"id": key, "data": {"image": image, **data}, "annotations": [{"result": results}]}


def write_form(path, lines=FORM_LINES, **page):
    words = [word._asdict() for word in make_words(lines)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"width": WIDTH, "height": HEIGHT, "words": words} | page))


def import_export(directory, export, **options):
    """Import `export`, and return the Docs and the log."""
    (path := directory / "export.json").write_text(json.dumps(export))
    return list(import_sources([path], Vocab(), log := ImportLog(), **options)), log


def submit_predictions(tasks):
    """Return the export in which each prediction was submitted unchanged."""
    return [
        {**task, "id": key, "annotations": [{"result": task["predictions"][0]["result"]}]}
        for key, task in enumerate(tasks, 1)
    ]


def extract_dataset(datasets, name, directory):
    """Extract the labels of FUNSD-r or CORD-r, and return their directory."""
    with tarfile.open(datasets / "Token-Path-Prediction-Datasets.tar.gz", "r|gz") as archive:
        members = (
            member for member in archive if name in member.name and "images" not in member.name
        )
        archive.extractall(directory, members, filter="data")
    return next(directory.glob(f"*/{name}"))
