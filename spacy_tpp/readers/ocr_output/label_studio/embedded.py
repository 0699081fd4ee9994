"""Store the tokens of a Doc in a task's data, so that an export needs no other file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ....document.layout import Layout, PageInfo
from ....document.page import Page, Style
from ....document.storage import get_layout, set_layout
from ....errors import ReadError
from ....geometry.boxes import Floats, compute_sizes
from ...words import to_short_floats
from ..pages import make_page
from ..words import OcrWord, round_to_orientation
from .regions import replace_surrogates

KEY = "spacy_tpp"
VERSION = 1


def embed_doc(doc: Doc) -> dict[str, Any]:
    """Return the value to store under `KEY` in the data of the task for `doc`."""
    layout = get_layout(doc)
    optional_arrays = {
        "styles": layout.styles,
        "ruling_lines": layout.ruling_lines,
        "fills": layout.fills,
    }
    return {
        "version": VERSION,
        "source": layout.source,
        "pages": list(map(list, layout.pages)),
        "texts": [token.text_with_ws for token in doc],
        "boxes": to_short_floats(layout.boxes),
        "lines": layout.lines.tolist(),
        "page_indices": layout.page_indices.tolist(),
        **{
            key: to_short_floats(array)
            for key, array in optional_arrays.items()
            if array is not None and len(array)
        },
    }


def restore_doc(value: dict[str, Any], vocab: Vocab) -> Doc:
    """Return a Doc with exactly the tokens and the layout that `embed` stored in `value`."""
    layout = _parse_layout(value)
    texts = value["texts"]
    spaces = [text.endswith(" ") for text in texts]
    doc = Doc(vocab, words=[text.removesuffix(" ") for text in texts], spaces=spaces)
    set_layout(doc, layout)
    return doc


def read_pages(value: dict[str, Any]) -> Iterator[Page]:
    """Yield the pages that `embed` stored in `value`, with their tokens joined into words."""
    layout = _parse_layout(value)
    words_by_page: list[list[OcrWord]] = [[] for _ in layout.pages]
    is_joined = False
    columns = layout.boxes.tolist(), layout.lines.tolist(), layout.page_indices.tolist()
    styles = [None] * len(layout.lines) if layout.styles is None else layout.styles.tolist()
    for text, box, line, page_index, style in zip(value["texts"], *columns, styles, strict=True):
        word = OcrWord(text, tuple(box), line, joined=is_joined, style=style and Style(*style))
        words_by_page[page_index].append(word)
        is_joined = not text.endswith(" ")
    ruling_lines = _split_by_page(layout.ruling_lines, len(layout.pages))
    fills = _split_by_page(layout.fills, len(layout.pages))
    for index, info in enumerate(layout.pages):
        yield replace(
            make_page(words_by_page[index], info.number, info.width, info.height),
            orientation=round_to_orientation(info.angle),
            ruling_lines=ruling_lines[index],
            fills=fills[index],
        )


def _split_by_page(graphics: Floats, page_count: int) -> list[Floats]:
    """Return the boxes of each page. `graphics` is sorted by the page index in its first column."""
    return np.split(graphics[:, 1:], np.searchsorted(graphics[:, 0], np.arange(1, page_count)))


def _parse_layout(value: dict[str, Any]) -> Layout:
    if (version := int(value["version"])) > VERSION:
        raise ReadError(
            f"this task was saved in format version {version}, and this release of spacy-tpp "
            f"reads up to version {VERSION}. Upgrade spacy-tpp."
        )
    token_count = len(value["texts"])
    pages = [PageInfo(int(number), *map(float, rest)) for number, *rest in value["pages"]]
    boxes = np.array(value["boxes"], float).reshape(token_count, 4)
    lines = np.array(value["lines"], np.int32).reshape(token_count)
    page_indices = np.array(value["page_indices"], np.int32).reshape(token_count)
    styles = np.array(value.get("styles") or np.zeros((token_count, 4)), float)
    styles = styles.reshape(token_count, 4)
    ruling_lines, fills = (
        np.array(value.get(key) or [], float).reshape(len(value.get(key) or []), 5)
        for key in ("ruling_lines", "fills")
    )
    is_valid = (
        all((np.abs(array) < 1e30).all() for array in (boxes, styles, ruling_lines, fills))
        and np.isfinite(pages).all()
        and all(page.width > 0 and page.height > 0 for page in pages)
        and all(
            (np.diff(indices, prepend=0, append=len(pages) - 1) >= 0).all()
            for indices in (page_indices, ruling_lines[:, 0], fills[:, 0])
        )
        and np.isin(np.diff(lines, prepend=0), (0, 1)).all()
        and ((styles >= 0) & (styles <= [np.inf, 1, 1, 3])).all()
        and not compute_sizes(ruling_lines[:, 1:]).all(1).any()
    )
    if not is_valid:
        raise ReadError(
            f'the tokens under "{KEY}" in its data are damaged. Leave that column unedited.'
        )
    source, known_styles = replace_surrogates(value["source"]), styles if styles.any() else None
    return Layout(source, pages, boxes, lines, page_indices, known_styles, ruling_lines, fills)
