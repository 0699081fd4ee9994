"""Run `spacy train` with a config and an encoder, then calibrate the model on the dev split.

python -m project.train funsd-r funsd-r training/funsd-r --encoder layoutlm
"""

from pathlib import Path
from typing import Any

import spacy
import typer
from spacy.cli.train import train as spacy_train
from thinc.api import Config

from spacy_tpp.memory import keep_freed_memory
from spacy_tpp.training.callbacks import calibrate
from spacy_tpp.training.corpus import read_docs

from .convert import CORPUS

CONFIGS = Path("configs")


def make_config(task: str, encoder: str, overrides: dict[str, Any]) -> Config:
    """Load a config, and fit its learning rate schedule and `eval_frequency` to `max_steps`.

    Args:
        task: A config in `configs`, without its suffix.
        encoder: "compact", or a config in `configs/encoders` to merge in.
        overrides: Config values by dotted key.
    """
    config = spacy.util.load_config(CONFIGS / f"{task}.cfg")
    if encoder != "compact":
        overlay = spacy.util.load_config(CONFIGS / "encoders" / f"{encoder}.cfg")
        config = config.merge(overlay)
        # The callback loads bundled weights, which only fit the compact encoder.
        config["initialize"].pop("after_init", None)
        config["components"]["tok2vec"]["model"] = overlay["components"]["tok2vec"]["model"]
    for name, value in overrides.items():
        section, _, key = name.rpartition(".")
        spacy.util.dot_to_object(config, section)[key] = value
    training = config["training"]
    schedule = training["optimizer"]["learn_rate"]
    schedule["total_steps"] = training["max_steps"]
    schedule["warmup_steps"] = min(schedule["warmup_steps"], training["max_steps"] // 10)
    training["eval_frequency"] = max(1, training["max_steps"] // 5)
    return config


def train(config: Config, corpus: str, output: Path, gpu: int) -> Path:
    """Train on `corpus/CORPUS`, calibrate the best checkpoint and return its path."""
    dev = CORPUS / corpus / "dev.spacy"
    config["paths"].update(train=(CORPUS / corpus / "train.spacy").as_posix(), dev=dev.as_posix())
    output.mkdir(parents=True, exist_ok=True)
    config.to_disk(output / "config.cfg", interpolate=False)
    spacy_train(output / "config.cfg", output, use_gpu=gpu)
    best_path = output / "model-best"
    nlp = spacy.load(best_path)
    calibrate(nlp, read_docs(dev, nlp.vocab)).to_disk(best_path)
    return best_path


def main(
    task: str, corpus: str, output: Path, encoder: str = "compact", gpu: int = -1, steps: int = 0
) -> None:
    """Train a pipeline. `--steps 0` keeps the config's `max_steps`."""
    keep_freed_memory()
    overrides = {"training.max_steps": steps} if steps else {}
    train(make_config(task, encoder, overrides), corpus, output, gpu)


if __name__ == "__main__":
    typer.run(main)
