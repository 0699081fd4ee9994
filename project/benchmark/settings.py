"""The input sizes and repetition counts of the benchmark."""

from pathlib import Path
from typing import NamedTuple


class Settings(NamedTuple):
    """Benchmark settings.

    Attributes:
        corpus: The labelled pages for the encoders and `extract`. If None, pages are generated.
        word_count: The number of words on the large page and in the table.
        page_count: The number of pages of the long PDF.
        copy_count: The number of times that `extract` reads each page of the corpus.
        file_count: The number of small files in the memory measurement.
        sample_size: The number of pages for each encoder.
        step_count: The number of `spacy train` steps.
        max_repeats: The maximum number of runs of a short measurement.
        is_tiny: Whether to use a small model and skip the slow measurements.
    """

    corpus: Path | None = Path("corpus/funsd-r/train.spacy")
    word_count: int = 5000
    page_count: int = 500
    copy_count: int = 8
    file_count: int = 10_000
    sample_size: int = 40
    step_count: int = 40
    max_repeats: int = 9
    is_tiny: bool = False


TINY_SETTINGS = Settings(
    corpus=None,
    word_count=100,
    page_count=3,
    copy_count=4,
    file_count=20,
    sample_size=4,
    step_count=2,
    max_repeats=1,
    is_tiny=True,
)
