"""The `spacy-tpp` command.

Its modules import spaCy and the rest of the package inside functions, so that `--help` and
usage errors do not wait for those imports.
"""

import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from .annotate import annotate
from .config import config
from .convert import convert
from .extract import extract
from .reporting import handle_errors
from .review import review
from .show import show
from .train import train
from .words import words

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    # Typer's own tracebacks can print local variables, a password among them.
    pretty_exceptions_enable=False,
)
for command in (extract, words, show, annotate, train, convert, config, review):
    app.command()(handle_errors(command))


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"spacy-tpp {version('spacy-tpp')}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version and exit."
        ),
    ] = False,
) -> None:
    """Entities, key-value links and reading order from PDFs, scans and OCR output."""


def main() -> None:
    """Run the command line as the program of this process."""
    # Unwinding the stack removes temporary files and stops the workers, as it does for Ctrl-C.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    app(prog_name="spacy-tpp")
