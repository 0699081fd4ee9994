"""Recognize the pages of sample files, and cache the words on disk."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import srsly
from PIL.Image import Image

from spacy_tpp.document.page import Page
from spacy_tpp.readers import read_pages, scans
from spacy_tpp.readers.pdf.document import open_page, open_pdf, render_page
from spacy_tpp.readers.signatures import is_pdf

CACHE = Path(__file__).parents[2] / "corpus" / "real-forms"
_DPI = 200


def load_ocr_page(file: Path, number: int, cache: Path = CACHE) -> Page:
    """Return page `number` of `file` after OCR. The cache holds words before tokenization."""
    content = file.read_bytes()
    cache_file = cache / f"{file.stem}-{number}-{_compute_cache_key(content)}.json"
    if not cache_file.exists():
        if is_pdf(content):
            [page] = read_pages(_render_page(content, number))
        else:
            [page] = read_pages(content, pages=number)
        words = {"words": page.texts, "boxes": page.boxes.tolist(), "lines": page.lines}
        metadata = {
            "number": number,
            "width": page.width,
            "height": page.height,
            "turn": page.orientation,
        }
        cache.mkdir(parents=True, exist_ok=True)
        srsly.write_json(cache_file, metadata | words, indent=0)
    return read_pages(cache_file)[0]


def _render_page(content: bytes, number: int) -> Image:
    with open_pdf(content, None) as pdf, open_page(pdf, number) as page:
        return render_page(page, _DPI / 72)


def _compute_cache_key(content: bytes) -> str:
    """Hash the file content, the OCR engine's version and the source code that calls it."""
    digest = hashlib.sha256(content + f"{_DPI} {version('rapidocr')}".encode())
    for source in sorted(Path(scans.__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]
