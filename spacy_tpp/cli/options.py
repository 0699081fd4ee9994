"""The arguments and options that commands share."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ..jobs import settings

DEFAULT_MODEL = "forms"
DEFAULT_MAX_MEMORY = settings.DEFAULT_MAX_MEMORY
_MAX_PAGE_NUMBER = 1_000_000
_PAGE_RANGE = re.compile(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?")


class OcrMode(StrEnum):
    """The values of `--ocr`."""

    auto = "auto"
    always = "always"
    never = "never"


def _check_min_score(min_score: float) -> float:
    if not 0 <= min_score <= 1:
        raise typer.BadParameter("give a number from 0 to 1.")
    return min_score


File = Annotated[
    str, typer.Argument(metavar="FILE", help="A PDF, a scan, OCR output or words JSON.")
]
Model = Annotated[
    str,
    typer.Option(
        "--model",
        "-m",
        metavar="NAME_OR_DIR",
        help="forms, invoices, receipts, or a trained pipeline.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="PATH", readable=False, help="Write to this file, not to stdout."
    ),
]
Overwrite = Annotated[
    bool,
    typer.Option("--overwrite", help="Replace an output file that you created or edited."),
]
MinScore = Annotated[
    float,
    typer.Option(
        metavar="X", callback=_check_min_score, help="Mark values with a lower score for review."
    ),
]
Password = Annotated[
    str | None, typer.Option(envvar="SPACY_TPP_PASSWORD", help="The password of encrypted PDFs.")
]
Pages = Annotated[
    str | None, typer.Option(metavar="LIST", help="Read only these pages, such as 1,3-5.")
]
Ocr = Annotated[
    OcrMode, typer.Option(help="When to run OCR: where there is no usable text, always or never.")
]
Timeout = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="SECONDS", help="The time limit for a file. By default 60, plus 60 a page."
    ),
]
MaxMemory = Annotated[
    int, typer.Option(min=1, metavar="MB", help="The memory limit for a file, beyond the model's.")
]
GpuId = Annotated[int, typer.Option(min=-1, metavar="N", help="The GPU to use, or -1 for the CPU.")]


def parse_page_numbers(text: str | None) -> list[int] | None:
    """Parse the value of `--pages`, so that `1,3-5` becomes `[1, 3, 4, 5]`."""
    if text is None:
        return None
    numbers: set[int] = set()
    for part in text.split(","):
        match = _PAGE_RANGE.fullmatch(part)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= last <= _MAX_PAGE_NUMBER:
            message = (
                f"give page numbers from 1 to {_MAX_PAGE_NUMBER:,} and ranges, such as 1,3-5, not "
                f"{text!r}."
            )
            raise typer.BadParameter(message, param_hint="--pages")
        numbers.update(range(first, last + 1))
    return sorted(numbers)
