"""Run the CPU benchmark and write project/metrics/speed.json.

    python -m project.benchmark [PDF ...]

It measures wall-clock time, so the machine should be idle.
"""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ..experiments import METRICS
from .run import run_benchmark
from .settings import TINY_SETTINGS, Settings


def main(
    pdfs: Annotated[
        list[Path] | None, typer.Argument(help="Additional PDFs to compare with pdfplumber.")
    ] = None,
    tiny: Annotated[bool, typer.Option(help="Use minimal sizes, as a smoke test.")] = False,
    output: Annotated[
        Path | None, typer.Option(help="The directory for speed.json. Default: project/metrics.")
    ] = None,
) -> None:
    if tiny and output is None:
        raise typer.BadParameter("--tiny requires --output, to protect the recorded metrics.")
    with tempfile.TemporaryDirectory() as directory:
        metrics = run_benchmark(TINY_SETTINGS if tiny else Settings(), pdfs or [], Path(directory))
    # Round every float to four significant digits.
    rounded = json.loads(json.dumps(metrics), parse_float=lambda text: float(f"{float(text):.4g}"))
    output_directory = output or METRICS
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "speed.json").write_text(json.dumps(rounded, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
