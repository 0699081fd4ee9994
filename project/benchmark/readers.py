"""Benchmark each reader, from a file's bytes to a Doc."""

import io
from functools import partial
from itertools import batched, chain
from pathlib import Path

from spacy.vocab import Vocab

import spacy_tpp
from spacy_tpp.readers.page_images import render_page_images
from spacy_tpp.readers.scans.recognition import is_installed
from tests.readers.ocr_output import writers

from .documents import build_table_json, build_text_pdf, generate_lines
from .settings import Settings
from .timing import measure_median, time_call

_WRITERS = {
    "hOCR": writers.write_hocr,
    "ALTO": writers.write_alto,
    "PAGE XML": writers.write_page_xml,
    "Tesseract TSV": writers.write_tesseract_tsv,
    "Amazon Textract": writers.write_textract,
    "Azure v2": writers.write_azure_v2,
    "Azure v4": writers.write_azure_v4,
    "Google Vision": writers.write_google_vision,
    "Document AI": writers.write_document_ai,
    "docTR": writers.write_doctr,
    "EasyOCR": writers.write_easyocr,
    "PaddleOCR 2": writers.write_paddleocr2,
    "PaddleOCR 3": writers.write_paddleocr3,
    "Docling": writers.write_docling,
}
# The number of words that fit on a line of the writers' page.
_WORDS_PER_LINE = 5


def time_readers(settings: Settings) -> dict[str, list[float]]:
    """Return each format's seconds for a tenth of `settings.word_count` words, and for all."""
    seconds: dict[str, list[float]] = {}
    for word_count in (settings.word_count // 10, settings.word_count):
        for name, content in _build_files(word_count).items():
            read = partial(spacy_tpp.read, content, Vocab())
            read()  # Warm-up.
            seconds.setdefault(name, []).append(measure_median(read, min(settings.max_repeats, 3)))
    return seconds


def time_scan(pdf: Path) -> float | None:
    """Return the seconds to recognize page 1 at 200 dpi, or None without the `ocr` extra."""
    if not is_installed():
        return None
    render_page_images(pdf, [1], max_side=2200)[1].save(file := io.BytesIO(), "PNG")
    read = partial(spacy_tpp.read, file.getvalue(), Vocab())
    read()  # Warm-up.
    return time_call(read)


def _build_files(word_count: int) -> dict[str, bytes]:
    lines = generate_lines(word_count)
    words = chain.from_iterable(lines)
    page = writers.make_synthetic_page([" ".join(line) for line in batched(words, _WORDS_PER_LINE)])
    return {
        "PDF": build_text_pdf(1, word_count),
        "Words JSON": build_table_json(lines),
        **{name: writers.serialize_output(write(page)) for name, write in _WRITERS.items()},
    }
