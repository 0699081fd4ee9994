"""Split a corpus, write its config, and run spaCy's training."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.cli.train import train as spacy_train
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from thinc.api import Config

from ...errors import TppError
from ...pipeline.bundled import DEFAULT_PIPELINE
from ...pipeline.examples import make_example
from ...writing import translate_write_errors
from ..corpus import read_docs
from .config import make_config
from .escaping import escape_config_value
from .split import split_documents

_MODEL_NAMES = ("model-best", "model-last")
_Splits = dict[str, list[Doc]]
_OUTPUT_NAMES = (*_MODEL_NAMES, "config.cfg", "train.spacy", "dev.spacy")


def train(
    corpora: Sequence[Path],
    output: Path,
    *,
    dev: Path | None = None,
    encoder: str = DEFAULT_PIPELINE,
    steps: int | None = None,
    seed: int = 0,
    gpu_id: int = -1,
    overwrite: bool = False,
) -> tuple[Language, dict[str, Any]]:
    """Train a pipeline on the annotations of `corpora`.

    Args:
        corpora: `.spacy` files, or directories of them.
        output: The directory for `model-best`, `model-last`, `config.cfg` and the two splits.
        dev: The dev corpus. By default it is held out from `corpora`, if they are large enough.
        encoder: The initial weights, as for `make_config`.
        steps: The maximum number of steps. By default it depends on the number of documents.
        seed: The random seed of the split and the training.
        gpu_id: The GPU to use, or -1 for the CPU.
        overwrite: Whether to replace earlier results in `output`, once the new ones are complete.

    Returns:
        `model-best`, and its scores on dev or, without dev, on the training documents.

    Raises:
        TppError: If an argument or a corpus is invalid, or if `output` cannot be written.
    """
    with translate_write_errors(output):
        _check_output_directory(output, [*corpora, dev] if dev else corpora, overwrite)
    vocab = Vocab()
    docs = [doc for corpus in corpora for doc in read_docs(corpus, vocab)]
    train_docs, dev_docs = (docs, read_docs(dev, vocab)) if dev else split_documents(docs, seed)
    splits = {"train": train_docs, "dev": dev_docs} if dev_docs else {"train": train_docs}
    config = make_config(train_docs, len(dev_docs), encoder=encoder, steps=steps)
    config["system"]["seed"] = seed
    config["paths"].update(_get_split_paths(output, splits))

    with translate_write_errors(output):
        output.mkdir(parents=True, exist_ok=True)
        work_directory = Path(tempfile.mkdtemp(prefix="unfinished-", dir=output))
        try:
            _run_training(config, splits, work_directory, gpu_id)
        except BaseException as error:
            # An interrupted run keeps its best checkpoint. A write error may have truncated it.
            if isinstance(error, OSError) or not (work_directory / "model-best").exists():
                shutil.rmtree(work_directory)
            raise
        _replace_results(work_directory, output)
    nlp = spacy.load(output / "model-best")
    docs = read_docs(output / ("dev.spacy" if dev_docs else "train.spacy"), nlp.vocab)
    return nlp, nlp.evaluate(make_example(nlp, doc) for doc in docs)


def _get_split_paths(directory: Path, splits: _Splits) -> dict[str, Any]:
    """Return the `[paths]` of a config whose splits are in `directory`."""
    paths = {
        name: escape_config_value((directory.resolve() / f"{name}.spacy").as_posix())
        for name in splits
    }
    # spaCy's training loop requires a dev corpus.
    return {"dev": paths["train"], **paths}


def _run_training(config: Config, splits: _Splits, work_directory: Path, gpu_id: int) -> None:
    """Write all results to `work_directory`. Their configs keep the `[paths]` of `config`."""
    for name, docs in splits.items():
        DocBin(docs=docs).to_disk(work_directory / f"{name}.spacy")
    config.to_disk(work_directory / "config.cfg", interpolate=False)
    paths = _get_split_paths(work_directory, splits)
    overrides = {f"paths.{name}": path for name, path in paths.items()}
    spacy_train(work_directory / "config.cfg", work_directory, use_gpu=gpu_id, overrides=overrides)
    for name in _MODEL_NAMES:
        config_path = work_directory / name / "config.cfg"
        model_config = spacy.util.load_config(config_path)
        model_config["paths"].update(config["paths"])
        model_config.to_disk(config_path, interpolate=False)


def _replace_results(work_directory: Path, output: Path) -> None:
    """Move the results to `output`. Earlier results are deleted only after all have been moved."""
    for name in _OUTPUT_NAMES:
        if (output / name).exists():
            (output / name).rename(work_directory / f"previous-{name}")
        if (work_directory / name).exists():
            (work_directory / name).rename(output / name)
    shutil.rmtree(work_directory)


def _check_output_directory(output: Path, corpora: Sequence[Path], overwrite: bool) -> None:
    if output.exists() and not output.is_dir():
        raise TppError(f"{output} is a file. --output must name a directory.")
    result_paths = [(output / name).resolve() for name in _OUTPUT_NAMES]
    for corpus in corpora:
        corpus_path = corpus.resolve()
        if any(
            corpus_path.is_relative_to(path) or path.is_relative_to(corpus_path)
            for path in result_paths
        ):
            raise TppError(
                f"Training writes train.spacy and dev.spacy into {output}, which would change "
                f"the corpus {corpus}. Choose another directory."
            )
    existing_names = [path.name for path in result_paths if path.exists()]
    if existing_names and not overwrite:
        raise TppError(
            f"{output} already contains {existing_names[0]!r}. Choose another directory, or pass "
            "--overwrite to replace it."
        )
