"""The invoice templates of Inv3D (Hertlein, Naumann and Philipp 2023, MIT), filled and printed.

It needs Chromium on the PATH.
"""

from collections.abc import Iterator
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.readers import read_pages

from ...screenshot import open_browser, require_chromium
from .labels import create_labelled_doc
from .printing import print_template
from .wording import read_translations

FILLINGS_PER_TEMPLATE = 9
# These are statements of account, or print a line's amount as the total.
EXCLUDED_TEMPLATES = ("Invoice_73", "Invoice_76", "Invoice_81")


def load_docs(directory: Path, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    wording = read_translations(directory.parent / "invoice-wording" / "strings.jsonl")
    with open_browser(require_chromium()) as browser:
        tab = browser.new_page(offline=True)
        for path in sorted(directory.glob("Invoice_*.htm")):
            if path.stem in EXCLUDED_TEMPLATES:
                continue
            pdf, layouts = print_template(tab, path, wording, FILLINGS_PER_TEMPLATE)
            split = "dev" if path.stem.endswith("7") else "train"
            for page, layout in zip(read_pages(pdf, ocr="never"), layouts, strict=True):
                source = f"{path.stem}-{page.number}"
                if doc := create_labelled_doc(page, layout, vocab, source=source):
                    yield split, doc
