"""Generate the input documents of the benchmark."""

import io
import json
import random
import string
from collections.abc import Iterable, Iterator
from itertools import cycle
from pathlib import Path

import numpy as np
from reportlab.pdfgen.canvas import Canvas
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp import get_layout, set_entities
from spacy_tpp.geometry.boxes import find_run_starts
from spacy_tpp.synthetic import generate_page
from spacy_tpp.training.corpus import make_ordered_doc, read_docs

from ..make_example import EXAMPLE_PATH
from .settings import Settings

WORDS_PER_PAGE = 250
RECEIPT, FORM, TEXT, TABLE, LONG = "receipt", "form", "text", "table", "long"
_WORDS = "invoice Total amount 1,250.00 due by 2024-03-01 of the order No. 4711 net Tax:".split()  # noqa: SIM905
_PRODUCTS = ["Iced Tea", "Fried Rice", "Egg Roll", "Noodle Soup", "Still Water", "Lemon Cake"]


def generate_lines(word_count: int, seed: int = 0) -> list[list[str]]:
    rng = random.Random(seed)
    line_length = round((word_count / 5) ** 0.5)
    starts = range(0, word_count, line_length)
    return [rng.choices(_WORDS, k=min(line_length, word_count - start)) for start in starts]


def build_text_pdf(page_count: int, words_per_page: int) -> bytes:
    canvas = Canvas(file := io.BytesIO())
    for page_index in range(page_count):
        lines = generate_lines(words_per_page, seed=page_index)
        canvas.setPageSize((50 * len(lines[0]) + 80, 14 * len(lines) + 80))
        canvas.setFont("Helvetica", 10)
        for row, line in enumerate(reversed(lines)):
            canvas.drawString(40, 40 + 14 * row, " ".join(line))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def build_table_json(rows: list[list[str]]) -> bytes:
    """Return words JSON in which every cell is a separate line, the worst case for the heads."""
    words = [
        {"text": text, "box": [80 * column, 14 * row, 80 * column + 5 * len(text), 14 * row + 10]}
        for row, cells in enumerate(rows)
        for column, text in enumerate(cells)
    ]
    return json.dumps({"pages": [{"words": words}]}).encode()


def _build_receipt_json() -> bytes:
    header = [["Corner Cafe"], ["Date:", "2025-03-14"]]
    items = [[name, str(count), f"{4.5 * count:.2f}"] for count, name in enumerate(_PRODUCTS, 1)]
    totals = [["Subtotal", "", "94.50"], ["Tax", "", "9.45"], ["Total", "", "103.95"]]
    return build_table_json([*header, *items, *totals, ["Thank you"]])


def write_documents(settings: Settings, directory: Path) -> dict[str, Path]:
    contents = {
        RECEIPT: _build_receipt_json(),
        FORM: EXAMPLE_PATH.read_bytes(),
        TEXT: build_text_pdf(1, settings.word_count),
        TABLE: build_table_json(generate_lines(settings.word_count)),
        LONG: build_text_pdf(settings.page_count, WORDS_PER_PAGE),
    }
    for name, content in contents.items():
        (directory / name).write_bytes(content)
    return {name: directory / name for name in contents}


def write_directory(directory: Path, contents: Iterable[bytes]) -> Path:
    directory.mkdir()
    for index, content in enumerate(contents):
        (directory / f"{index:06}.json").write_bytes(content)
    return directory


def generate_small_files(count: int) -> Iterator[bytes]:
    """Yield words JSON of eight unique words each, so that a leak in the vocabulary shows."""
    rng = random.Random(0)
    for _ in range(count):
        words = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(8)]
        yield build_table_json([words[:4], words[4:]])


def label_lines(doc: Doc) -> Doc:
    """Label each line of `doc` as an entity."""
    lines = np.split(np.arange(len(doc)), find_run_starts(get_layout(doc).lines)[1:])
    labels = cycle(["question", "answer", "header"])
    set_entities(doc, [(next(labels), line.tolist()) for line in lines])
    return doc


def load_labelled_pages(corpus: Path | None, count: int, vocab: Vocab) -> list[Doc]:
    """Return all pages of `corpus`, or `count` generated pages if it is None."""
    if corpus:
        return list(read_docs(corpus, vocab))
    return [label_lines(make_ordered_doc(generate_page(seed), vocab)) for seed in range(count)]


def describe_pages(docs: list[Doc]) -> dict[str, int]:
    return {"pages": len(docs), "tokens_per_page": round(sum(map(len, docs)) / len(docs))}
