"""OCR words of German till receipts (Softmatic GmbH, CC BY 4.0)."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.known_values import normalize_text
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.roles import INVOICE_ROLES, Roles, set_roles

from .words import WordLabeller

# Layouts repeat within a merchant.
DEV_MERCHANTS = ("lidl", "mediamarkt", "thalia")
_ROLES = {"total": "total", "date": "issue_date"}
_MARGIN = 40
# The merchant's name is sought in this many lines from the top.
_LETTERHEAD_LINE_COUNT = 6


def load_docs(directory: Path, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    for record in srsly.read_jsonl(directory / "receipts.jsonl"):
        source = Path(record["source"]["path"]).stem
        labeller = WordLabeller(create_page(record), vocab, source=source)
        values = [(_ROLES[field["role"]], field["word_indices"]) for field in record["fields"]]
        values += [("seller_name", words) for words in find_merchant_lines(record)]
        paths = [TokenPath(role, labeller.get_tokens(words)) for role, words in values]
        complete = {role for role, _ in values} & {"total", "issue_date"}
        incomplete = [role for role in INVOICE_ROLES if role not in complete]
        set_roles(labeller.doc, Roles([path for path in paths if path.tokens], incomplete))
        yield "dev" if record["merchant"] in DEV_MERCHANTS else "train", labeller.doc


def create_page(record: dict[str, Any]) -> Page:
    """Return the receipt's words on a page that is cropped to them, as some scans are of A4."""
    boxes = np.array([word["box"] for word in record["words"]], float)
    boxes -= np.tile(boxes[:, :2].min(0) - _MARGIN, 2)
    return Page.from_words(
        Word(word["text"], box, word["line_index"])
        for word, box in zip(record["words"], boxes.tolist(), strict=True)
    )


def find_merchant_lines(record: dict[str, Any]) -> Iterator[list[int]]:
    """Yield the word indices of each letterhead line that starts with the merchant's name."""
    merchant = record["merchant"]
    for line_index in range(_LETTERHEAD_LINE_COUNT):
        words = [i for i, word in enumerate(record["words"]) if word["line_index"] == line_index]
        text = normalize_text("".join(record["words"][index]["text"] for index in words))
        is_match = SequenceMatcher(None, merchant, text[: len(merchant) + 1]).ratio() >= 0.72
        # These two are types of shop, not names.
        if is_match and merchant not in ("apotheke", "tanke"):
            yield words
