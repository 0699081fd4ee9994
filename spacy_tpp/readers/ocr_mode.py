"""The `ocr` option of `read`."""

import reprlib
from typing import Literal, get_args

from ..errors import ReadError

OcrMode = Literal["auto", "always", "never"]


def validate_ocr_mode(ocr: object) -> None:
    """Raise `ReadError` unless `ocr` is an `OcrMode`."""
    if ocr not in get_args(OcrMode):
        raise ReadError(f'ocr must be "auto", "always" or "never", not {reprlib.repr(ocr)}.')


def describe_missing_ocr(ocr: OcrMode) -> str:
    """Return the reason and the remedy for a message that ends in "can only be read by OCR,"."""
    if ocr == "never":
        return 'which is disabled. Use --ocr auto, or ocr="auto" in Python.'
    return 'which is not installed. Run pip install ".[ocr]" in your clone of spacy-tpp.'
