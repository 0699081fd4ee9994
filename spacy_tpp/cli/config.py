"""The `spacy-tpp config` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import TppError
from . import options
from .output import claim_optional_output, write_chunks

_CONFIG_DIRECTORY = Path(__file__).parents[1] / "configs"
_CONFIG_FILES = {
    path.relative_to(_CONFIG_DIRECTORY).with_suffix("").as_posix(): path
    for path in sorted(_CONFIG_DIRECTORY.rglob("*.cfg"))
}
_NAMES = ", ".join(_CONFIG_FILES)


def config(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"One of {_NAMES}.")] = "entities",
    output: options.Output = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Print a config for spacy train."""
    if (path := _CONFIG_FILES.get(name.removesuffix(".cfg"))) is None:
        raise TppError(f"There is no config {name!r}. The configs are {_NAMES}.")
    with claim_optional_output(output, "config", [path], overwrite) as output_file:
        write_chunks([path.read_text(encoding="utf-8")], output_file)
