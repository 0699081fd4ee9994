"""Document types, and the random fonts and formats of their pages."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from .blocks import Block
from .context import PageContext
from .fonts import HANDWRITING_FONT, MONOSPACE_FONT, TextStyle
from .keys import FieldSampler
from .locales import load_locale
from .rng import Rng

_FONT_WEIGHTS = {"Helvetica": 55, "Times-Roman": 18, "Vera": 20, MONOSPACE_FONT: 7}
# Documents with wide fonts use smaller sizes.
_FONT_SIZE_FACTORS = {"Vera": 0.9, MONOSPACE_FONT: 0.92}


class DocumentType(NamedTuple):
    """A template, and the properties of the pages that use it.

    Attributes:
        compose: None for invoices and receipts, whose pages `invoices` assembles.
        topics: The lexicon groups that a page's topic is chosen from.
        ocr_rate: The fraction of pages that are read by OCR.
        fill_in_rate: The fraction of pages whose values were entered after printing.
        page_sizes: The (width, height) pairs to choose from.
    """

    compose: Callable[[PageContext, float], Iterator[Block]] | None
    topics: tuple[str, ...]
    ocr_rate: float
    fill_in_rate: float = 0
    page_sizes: tuple[tuple[int, int], ...] = ((612, 792), (595, 842)) * 16 + ((842, 595),)
    is_publication: bool = False


def _sample_stretch(rng: Rng) -> float:
    """Condense some fonts, in place of the narrower fonts of office software."""
    return rng.uniform(0.82, 1) if rng.random() < 0.4 else 1


def sample_context(rng: Rng, document_type: DocumentType, locale_name: str) -> PageContext:
    is_publication, is_typewritten = document_type.is_publication, document_type.ocr_rate > 0.8
    sampler = FieldSampler(rng, load_locale(locale_name), 0.4 if is_publication else 0.85)
    font_name = rng.choose_weighted(_FONT_WEIGHTS)
    if document_type.ocr_rate >= 0.8 and rng.random() < 0.4:
        font_name = MONOSPACE_FONT
    size = rng.uniform(9, 12.5) if is_typewritten or is_publication else rng.uniform(8, 11.5)
    size, leading = size * _FONT_SIZE_FACTORS.get(font_name, 1), rng.uniform(1.12, 1.5)
    if is_publication:
        leading = rng.uniform(1.05, 1.55) if rng.random() < 0.88 else rng.uniform(1.55, 2.2)
    hyphenate = is_publication and rng.random() < 0.35
    style = TextStyle(font_name, size, leading, _sample_stretch(rng), hyphenate)
    field_style = TextStyle(font_name, size, min(leading, 1.5), style.stretch)
    key_style = field_style.make_bold() if rng.random() < 0.45 else field_style
    if rng.random() < 0.25:
        key_style = key_style.scale(rng.uniform(0.8, 1))
    ctx = PageContext(rng, sampler, style, key_style, field_style, rng.choice(document_type.topics))
    ctx.colon_rate = rng.choice([0.1, 0.5, 0.8, 0.95])
    if is_publication:
        ctx.align = ctx.sample_align("justify", 0.5)
        ctx.indent = rng.uniform(1, 3) if rng.random() < 0.4 else 0
        ctx.paragraph_gap = 0 if ctx.indent and rng.random() < 0.7 else rng.uniform(0.4, 1.4)
    if rng.random() < 0.55 * document_type.fill_in_rate:
        ctx.min_row_gap = rng.uniform(0.4, 1.6)
    if rng.random() < document_type.fill_in_rate:
        font_name = rng.choose_weighted(
            {MONOSPACE_FONT: 25, HANDWRITING_FONT: 25, "Helvetica": 40, "Times-Roman": 10}
        )
        size *= rng.uniform(1.1, 1.5) if font_name == HANDWRITING_FONT else rng.uniform(0.9, 1.2)
        spacing = rng.uniform(1, 5) if font_name == HANDWRITING_FONT else 1
        leading, stretch = min(leading, 1.25), _sample_stretch(rng)
        ctx.value_style = TextStyle(font_name, size, leading, stretch, spacing=spacing)
        ctx.fill_rate = rng.choose_weighted({0: 4, 0.5: 12, 0.8: 36, 0.95: 48})
        ctx.drift = rng.uniform(0.02, rng.choice([0.1, 0.3, 0.65]))
    return ctx
