"""Train and score the experiments that are named, or else all without recorded metrics.

python -m project.reproduce funsd-r-layoutlm-bio
"""

import time
from pathlib import Path
from typing import Annotated

import srsly
import typer
from spacy.cli.evaluate import evaluate
from spacy.training.pretrain import pretrain
from spacy.util import load_config

from spacy_tpp.memory import keep_freed_memory

from .convert import CORPUS
from .derived_corpora import write_preordered_corpus, write_shuffled_corpus
from .experiments import EXPERIMENTS, METRICS, PREORDERED
from .train import CONFIGS, make_config, train


def run_experiment(name: str, gpu: int) -> None:
    experiment = EXPERIMENTS[name]
    output = Path("training") / name
    corpus = CORPUS / experiment.corpus
    if experiment.corpus.startswith("shuffled-"):
        write_shuffled_corpus(int(experiment.corpus.removeprefix("shuffled-")))
    start = time.process_time()
    config = make_config(experiment.config_name, experiment.encoder, experiment.overrides)
    if experiment.pretrain:
        overrides = {"paths.raw_text": (corpus / "train.spacy").as_posix()}
        weights = output / "pretrained"
        weights.mkdir(parents=True, exist_ok=True)
        pretrain_config = load_config(CONFIGS / "pretrain.cfg", overrides, interpolate=True)
        pretrain(pretrain_config, weights, use_gpu=gpu)
        config["paths"]["init_tok2vec"] = (weights / "model-last.bin").as_posix()
    model = train(config, experiment.corpus, output, gpu)
    seconds = round(time.process_time() - start)
    # A second test split, such as test-shuffled, adds its suffix to the name.
    for test in corpus.glob("test*.spacy"):
        scores = evaluate(str(model), test, use_gpu=gpu, silent=True)
        file = METRICS / f"{name}{test.stem.removeprefix('test')}.json"
        srsly.write_json(file, {**scores, "training_cpu_seconds": seconds})


def score_preordered(name: str, gpu: int) -> None:
    base_name = name.removesuffix("-preordered")
    if not (model := Path("training") / base_name / "model-best").exists():
        run_experiment(base_name, gpu)
    evaluate(
        str(model), write_preordered_corpus(PREORDERED[name]), METRICS / f"{name}.json", use_gpu=gpu
    )


def main(names: Annotated[list[str] | None, typer.Argument()] = None, gpu: int = -1) -> None:
    keep_freed_memory()
    all_names = [*EXPERIMENTS, *PREORDERED]
    for name in names or [name for name in all_names if not (METRICS / f"{name}.json").exists()]:
        if name in PREORDERED:
            score_preordered(name, gpu)
        else:
            run_experiment(name, gpu)


if __name__ == "__main__":
    typer.run(main)
