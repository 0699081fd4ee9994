"""Import ReadingBank (Wang et al., 2021), in the format that its authors' LayoutReader loads.

Each `*text*.json` has a matching `*layout*.json`, and both have one page per line. Their `tgt`
fields list the space-separated words and the boxes, from 0 to 1000, in reading order.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.builder import make_aligned_doc
from ...document.order import set_order
from ...document.page import Page, Word
from ...errors import ReadError
from ...readers.formats import parse_json
from ...readers.sources import get_source_name

_PAGE_SIZE = 1000
_SNIFF_BYTE_COUNT = 1 << 20


def is_text_file(path: Path) -> bool:
    """Return whether `path` is the text file of a pair of ReadingBank files."""
    if not (path.match("*text*.json") and os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return b'"tgt"' in file.read(_SNIFF_BYTE_COUNT)


def import_file(path: Path, vocab: Vocab) -> Iterator[Doc]:
    """Yield each page of the text file `path`, labelled with its reading order."""
    layout_path = path.with_name(path.name.replace("text", "layout", 1))
    if not layout_path.is_file():
        raise ReadError(f"the file with its boxes, {layout_path.name}, is missing.", str(path))
    file_name = Path(get_source_name(path)).name
    with path.open("rb") as text_file, layout_path.open("rb") as layout_file:
        for line_number, lines in enumerate(zip_longest(text_file, layout_file, fillvalue=b""), 1):
            if not any(map(bytes.strip, lines)):
                continue
            try:
                text, layout = map(parse_json, lines)
                pairs = zip(text["tgt"].split(), layout["tgt"], strict=True)
                words = [Word(*pair) for pair in pairs]
            except (ValueError, TypeError, KeyError, AttributeError):
                raise ReadError(
                    f'line {line_number} is not a ReadingBank page. It needs words under "tgt", '
                    f"and one box for each of them on the same line of {layout_path.name}.",
                    str(path),
                ) from None
            try:
                doc = _import_page(words, vocab, source=f"{file_name}:{line_number}")
            except ReadError as error:
                raise ReadError(error.cause, f"{path}:{line_number}") from None
            yield doc


def _import_page(words: list[Word], vocab: Vocab, *, source: str) -> Doc:
    page = Page.from_words(words, width=_PAGE_SIZE, height=_PAGE_SIZE)
    # The words are sorted by position, so that the token order does not reveal the label.
    word_order = np.lexsort(page.boxes[:, :2].T)
    texts = [page.texts[index] for index in word_order.tolist()]
    page = replace(page, texts=texts, boxes=page.boxes[word_order])
    doc, offsets = make_aligned_doc([page], vocab, source=source)
    token_to_word = np.repeat(word_order, list(map(len, texts)))[offsets]
    set_order(doc, np.lexsort((offsets, token_to_word)))
    return doc
