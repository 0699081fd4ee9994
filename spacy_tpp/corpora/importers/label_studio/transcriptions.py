"""Build a Doc from the transcriptions of a task's regions."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ....document.builder import make_aligned_doc
from ....readers.ocr_output.label_studio.regions import Region
from ....readers.ocr_output.label_studio.transcriptions import make_transcribed_page


def make_transcribed_doc(
    regions: Sequence[Region], vocab: Vocab, *, source: str
) -> tuple[Doc, dict[str, list[int]]]:
    """Return a Doc of the pages with text, and each region's tokens in transcription order."""
    regions_by_page: dict[int, list[Region]] = {}
    for region in regions:
        regions_by_page.setdefault(region.page_index, []).append(region)
    pages, word_to_region = [], []
    for page_index, page_regions in sorted(regions_by_page.items()):
        page, region_ids = make_transcribed_page(page_regions, page_index + 1)
        pages.append(page)
        word_to_region += region_ids
    doc, offsets = make_aligned_doc(pages, vocab, source=source)
    word_ends = np.cumsum([len(text) for page in pages for text in page.texts])
    token_order = np.argsort(offsets)
    word_indices = np.searchsorted(word_ends, offsets[token_order], "right")
    tokens_by_region: dict[str, list[int]] = {}
    for token, word_index in zip(token_order.tolist(), word_indices.tolist(), strict=True):
        tokens_by_region.setdefault(word_to_region[word_index], []).append(token)
    return doc, tokens_by_region
