"""Build a page from the regions of the OCR template, in which each region has its own text."""

from collections.abc import Iterator, Sequence

from ....document.page import Page
from ....geometry.boxes import get_corners
from ..orientation import LETTER_SIZE
from ..pages import make_page
from ..paragraphs import wrap_paragraph
from ..words import OcrWord, Polygon, clean_text, split_line
from .regions import Region


def make_transcribed_page(regions: Sequence[Region], number: int) -> tuple[Page, list[str]]:
    """Return the page, and for each item of its `texts` the id of the region that it is from."""
    size = next((region.image_size for region in regions if all(region.image_size)), LETTER_SIZE)
    words, region_ids = [], []
    for region in regions:
        for word in _read_words(region, size):
            if clean_text(word.text):
                words.append(word)
                region_ids.append(region.id)
    return make_page(words, number, *size), region_ids


def _read_words(region: Region, size: tuple[float, float]) -> Iterator[OcrWord]:
    """Yield words without line ids, because one line per region would reveal the entities."""
    assert region.shape is not None
    # The text is wrapped in the unrotated shape, and each line is then rotated with the shape.
    points = region.shape.offsets * size
    for line in wrap_paragraph(region.text, (*points.min(0), *points.max(0)), None):
        if line.box:
            line_shape = region.shape._replace(offsets=get_corners(line.box) / size)
            outline = Polygon(*line_shape.compute_outline(size).T.tolist())
            yield from split_line(line.text, outline, None)
