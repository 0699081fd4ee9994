"""Create the files and variables that the documentation's examples refer to."""

import json
import shutil
from pathlib import Path

from openpyxl import Workbook
from PIL import Image, ImageDraw, ImageFont
from reportlab.pdfgen.canvas import Canvas
from spacy.tokens import DocBin
from spacy.vocab import Vocab

import spacy_tpp
from tests.label_studio_exports import (
    ADDRESS,
    SHIP_TO,
    make_box_result,
    make_relation,
    make_task,
    write_form,
)
from tests.labelled_pages import ORDER, create_small_pipeline, make_labelled_form, train_on_form
from tests.readers.ocr_output import writers

ROOT = Path(__file__).parents[1]
PDF_DIRECTORIES = ("invoices", "archive", "new", "pdfs", "receipts")
PDF_STEMS = ("a", "b", "invoice", "new", "form", "report", "statement")
CORPUS_STEMS = ("train", "dev", "test", "corpus/funsd-r/test")


def create_example_files(directory):
    def prepare_path(name):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        return directory / name

    for name in ("assets", "configs"):
        shutil.copytree(ROOT / name, prepare_path(name))
    totals = {"0001": 12.5, "0002": 86.25, "a": 9.5, "b": 9.5}
    for name in PDF_STEMS:
        _write_invoice(prepare_path(f"{name}.pdf"), 9.5, page_count=5 if name == "report" else 1)
    for name in PDF_DIRECTORIES:
        for number in ("0001", "0002"):
            _write_invoice(prepare_path(f"{name}/{number}.pdf"), totals[number])
    _write_invoice(prepare_path("locked.pdf"), 9.5, page_count=3, encrypt="sesame")
    _render_receipt().save(prepare_path("receipt.png"))
    prepare_path("scan.hocr").write_bytes(
        writers.serialize_output(writers.write_hocr(writers.make_synthetic_page()))
    )

    rows = [("file", "total"), *totals.items()]
    prepare_path("values.csv").write_text("".join(f"{name},{total}\n" for name, total in rows))
    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(prepare_path("values.xlsx"))

    for name in CORPUS_STEMS:
        DocBin(docs=[make_labelled_form()]).to_disk(prepare_path(f"{name}.spacy"))
    row = {"words": ["Total", "9.00"], "bboxes": [[0, 0, 30, 10], [40, 0, 60, 10]]}
    for name in ("train", "dev", "test"):
        prepare_path(f"{name}.jsonl").write_text(json.dumps(row | {"ner_tags": ["O", "B-total"]}))
    gold = spacy_tpp.read(prepare_path("form.pdf"), Vocab())
    spacy_tpp.set_entities(gold, [("question", gold[:2]), ("answer", gold[2:])])
    DocBin(docs=[gold]).to_disk(prepare_path("corpus.spacy"))
    train_on_form(create_small_pipeline(), 0).to_disk(prepare_path("model/model-best"))
    train_on_form(create_small_pipeline([ORDER]), 0).to_disk(
        prepare_path("training/order/model-best")
    )

    regions = [
        make_box_result("k", "question", SHIP_TO),
        make_box_result("v", "answer", ADDRESS),
        make_relation("k", "v"),
    ]
    prepare_path("export.json").write_text(
        json.dumps([make_task(regions, image="/data/upload/1/note.png")])
    )
    write_form(prepare_path("scans/note.json"))
    word = {"text": "Name", "box": [0, 0, 30, 10]}
    entity = {"id": 0, "label": "question", "box": word["box"], "words": [word], "linking": []}
    prepare_path("dataset/training_data/annotations/1.json").write_text(
        json.dumps({"form": [entity]})
    )
    for split in ("train", "dev"):
        for file_type, words in (("text", "Name"), ("layout", [word["box"]])):
            prepare_path(f"ReadingBank/{split}/{file_type}-0.json").write_text(
                json.dumps({"tgt": words})
            )
    prepare_path("path/to/samples").mkdir()


def create_example_namespace():
    """Return the variables that the Python examples use without defining them."""

    class EasyOcrReader:
        def readtext(self, image):
            return writers.write_easyocr(writers.make_synthetic_page())

    return {
        "easyocr_reader": EasyOcrReader(),
        "first_response": writers.write_textract(writers.make_synthetic_page()),
        "second_response": writers.write_textract(writers.make_synthetic_page()),
        "texts": ["Total", "9.00"],
        "boxes": [[72, 90, 101, 102], [105, 90, 130, 102]],
    }


def _write_invoice(path, total, page_count=1, **options):
    canvas = Canvas(str(path), (612, 792), **options)
    for _ in range(page_count):
        canvas.drawString(72, 600, f"Total: {total:.2f}")
        canvas.showPage()
    canvas.save()


def _render_receipt():
    image = Image.new("RGB", (200, 64), "white")
    ImageDraw.Draw(image).text((20, 20), "Total 98.50", "black", ImageFont.load_default(24))
    return image
