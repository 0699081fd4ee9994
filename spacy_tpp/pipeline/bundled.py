"""The pipelines that ship with the package."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import spacy
import srsly
from spacy.language import Language
from thinc.api import Config, Model

from ..errors import TppError

BUNDLED_DIRECTORY = Path(__file__).parent.parent / "bundled"
BUNDLED_NAMES = ("forms", "invoices", "receipts")
DEFAULT_PIPELINE = "forms"


def load(name: str | Path = DEFAULT_PIPELINE, **options: Any) -> Language:
    """Load a bundled or trained pipeline.

    Args:
        name: `"forms"`, `"invoices"`, `"receipts"`, the directory of a pipeline or of a training
            run, or the name of an installed pipeline package.
        **options: Arguments of `spacy.load`, such as `exclude` and `config`.

    Returns:
        The pipeline. Several threads may use it for prediction.

    Raises:
        TppError: If `name` is none of these.
    """
    if name in BUNDLED_NAMES:
        return _load_bundled(BUNDLED_DIRECTORY / name, **options)
    if Path(name).is_dir():
        name = resolve_model_directory(Path(name))
        if not (name / "config.cfg").exists():
            raise TppError(f"{name} is not a pipeline: the directory has no config.cfg.")
    elif not spacy.util.is_package(str(name)):
        raise TppError(
            f"{str(name)!r} is not a bundled pipeline ({', '.join(BUNDLED_NAMES)}), the "
            "directory of a trained pipeline, or an installed package."
        )
    return spacy.load(name, **options)


def _load_bundled(
    directory: Path, *, config: Any = None, exclude: str | Iterable[str] = (), **options: Any
) -> Language:
    """Load as `spacy.load` does. A component without a directory is the default pipeline's."""
    excluded = [exclude] if isinstance(exclude, str) else list(exclude)
    overrides = spacy.util.dict_to_dot(config or {}, for_overrides=True)
    nlp = spacy.util.load_model_from_config(
        spacy.util.load_config(directory / "config.cfg", overrides=overrides),
        meta=spacy.util.get_model_meta(directory),
        exclude=excluded,
        **options,
    )
    shared_names = [name for name in nlp.component_names if not (directory / name).is_dir()]
    for name in shared_names:
        component: Any = nlp.get_pipe(name)
        component.from_disk(BUNDLED_DIRECTORY / DEFAULT_PIPELINE / name, exclude=["vocab"])
    return nlp.from_disk(directory, exclude=[*excluded, *shared_names], overrides=overrides)


def resolve_model_directory(directory: Path) -> Path:
    """Return the `model-best` of a training run's directory, or else `directory` itself."""
    best = directory / "model-best"
    return best if best.is_dir() else directory


def _get_default_directory(factory: str) -> Path:
    """Return the bundled pipeline whose component `factory` supplies the default weights."""
    return BUNDLED_DIRECTORY / (
        "invoices" if factory == "token_path_invoices" else DEFAULT_PIPELINE
    )


@cache
def read_default_settings(factory: str) -> dict[str, Any]:
    """Return the saved `cfg` of the bundled component `factory`."""
    return srsly.read_json(_get_default_directory(factory) / factory / "cfg")


@cache
def _read_default_config(factory: str) -> Config:
    return spacy.util.load_config(_get_default_directory(factory) / "config.cfg")


def fits_default_weights(model: Model, factory: str) -> bool:
    """Return whether `model` has its own encoder and the weight shapes of the default pipeline."""
    components = _read_default_config(factory)["components"]
    for layer, name in ((model.get_ref("tok2vec"), "tok2vec"), (model, factory)):
        expected = components[name]["model"]
        # The architectures build their modules from a `partial` with the sizes as keywords.
        build = getattr(layer.shims[0], "build_module", None) if layer.shims else None
        if not (
            isinstance(build, partial)
            and expected["@architectures"] == f"spacy_tpp.{build.func.__name__}.v1"
            and build.keywords.items() <= expected.items()
        ):
            return False
    return True


def load_default_weights(model: Model, factory: str) -> None:
    """Load the default pipeline's encoder and head into a model that has its own encoder."""
    model.get_ref("tok2vec").from_disk(BUNDLED_DIRECTORY / DEFAULT_PIPELINE / "tok2vec" / "model")
    saved_head = srsly.read_msgpack(_get_default_directory(factory) / factory / "model")
    model.shims[0].from_bytes(saved_head["shims"][0][0])
