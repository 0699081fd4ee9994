"""Determine the weight of text, and the characters of the check box glyphs of symbol fonts."""

import ctypes
import re
from typing import Any

import numpy as np
from pypdfium2 import raw

from ...geometry.boxes import Floats, Ints, compute_sizes, find_run_starts
from .objects import TextObjects

# "Medi" is the bold of the URW fonts, and "BX" that of TeX's fonts.
_BOLD_NAME = re.compile(
    rb"(?i:bold|black|heavy|demi|fett|gras\b|^(cm|sf|ec)(ss)?bx|-medi(ital)?$)|Bd|Blk|Hv|[-_,]BI?$"
)
_REGULAR_NAME = re.compile(rb"regular|roman|book|light|medium|normal|italic|MT$", re.IGNORECASE)
_SUBSET_PREFIX = re.compile(rb"^[A-Z]{6}\+")
_SYMBOLS = {
    b"wingdings": dict(zip(b"opqr\xa8x\xfd\xfe\xfb\xfc", "☐☐☐☐☐☒☒☑✗✓", strict=True)),
    b"wingdings2": dict(zip(b"*\xa3QSTROP", "☐☐☒☒☒☑✗✓", strict=True)),
    b"zapfdingbats": dict(zip(b"345678Hlnu", "✓✔✕✖✗✘★●■◆", strict=True)),
}
_FORCE_BOLD_FLAG = 1 << 18
_MIN_BOLD_WEIGHT = 600
# Simulated bold type repeats the text within this fraction of the font size.
_MAX_OVERPRINT_OFFSET = 0.08


def read_text_styles(texts: TextObjects) -> Floats:
    """Return the (objects, 2) font size and whether the text is bold."""
    fonts, font_indices = np.unique(texts.fonts, return_inverse=True)
    is_bold = np.array(list(map(_is_bold_font, fonts.tolist())), bool)[font_indices]
    is_bold |= texts.render_modes == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    offsets = np.abs(np.diff(texts.boxes, axis=0)).max(1)
    is_overprinted = (offsets < _MAX_OVERPRINT_OFFSET * texts.font_sizes[1:]) & (offsets > 0.01)
    is_overprinted &= np.abs(np.diff(compute_sizes(texts.boxes), axis=0)).max(1) < 0.01
    is_bold[1:] |= is_overprinted
    is_bold[:-1] |= is_overprinted
    return np.column_stack([texts.font_sizes, is_bold])


def translate_symbols(codes: Ints, fonts: Ints) -> None:
    """Replace, in place, the font-specific `codes` of check boxes and check marks by Unicode."""
    for font in set(fonts[find_run_starts(fonts)].tolist()):
        name = re.sub(rb"[\W_]|regular|mt$|itc", b"", _get_font_name(font).lower())
        for code, character in _SYMBOLS.get(name, {}).items():
            # Producers map such a code to itself, or to the Private Use Area.
            codes[(fonts == font) & ((codes == code) | (codes == 0xF000 + code))] = ord(character)


def _get_font_name(address: int) -> bytes:
    buffer = ctypes.create_string_buffer(256)
    raw.FPDFFont_GetBaseFontName(ctypes.cast(address, raw.FPDF_FONT), buffer, len(buffer))
    return _SUBSET_PREFIX.sub(b"", buffer.value)


def _is_bold_font(address: int) -> bool:
    font, name = ctypes.cast(address, raw.FPDF_FONT), _get_font_name(address)
    if _BOLD_NAME.search(name):
        return True
    if _REGULAR_NAME.search(name):
        return False
    if weight := _read_embedded_weight(font):
        return weight >= _MIN_BOLD_WEIGHT
    # pdfium derives the weight from /StemV, which many producers only estimate.
    return bool(
        raw.FPDFFont_GetWeight(font) >= _MIN_BOLD_WEIGHT
        or max(raw.FPDFFont_GetFlags(font), 0) & _FORCE_BOLD_FLAG
    )


def _read_embedded_weight(font: Any) -> int | None:
    """Return 700 or 400 from the style bits in the `head` table of an embedded TrueType font."""
    size = ctypes.c_size_t()
    if raw.FPDFFont_GetIsEmbedded(font) != 1 or not raw.FPDFFont_GetFontData(font, None, 0, size):
        return None
    buffer = (ctypes.c_uint8 * size.value)()
    raw.FPDFFont_GetFontData(font, buffer, size.value, size)
    data = memoryview(buffer)
    record = bytes(data[:512]).find(b"head")
    # The table directory has records of 16 bytes from offset 12: tag, checksum, offset, length.
    if record < 0 or record % 16 != 12:
        return None
    offset = int.from_bytes(data[record + 8 : record + 12])
    return 700 if int.from_bytes(data[offset + 44 : offset + 46]) & 1 else 400
