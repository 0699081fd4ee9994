"""The comparisons with the paper, keyed by the stem of their file in `project/metrics`."""

from pathlib import Path
from typing import Any, NamedTuple

METRICS = Path("project/metrics")


class Experiment(NamedTuple):
    """One training run.

    Attributes:
        config_name: A config in `configs`, without its suffix.
        corpus: A directory name in `corpus`.
        overrides: Config values by dotted key.
        encoder: "compact", or a config in `configs/encoders` to merge in.
        pretrain: Whether `spacy pretrain` first runs on the corpus's training pages.
    """

    config_name: str
    corpus: str
    overrides: dict[str, Any]
    encoder: str = "compact"
    pretrain: bool = False


_ENCODER = "components.tok2vec.model."
_HEAD = "components.token_path_ner.model."
_STEPS = 500
# These give 15 epochs of FUNSD-r and 5 of CORD-r, which is feasible on two cores.
BATCH_SIZES = {"funsd-r": 4, "cord-r": 8}
# These optimizer settings suit a short run, and replace those of the paper's configs.
_SHORT_RUN = {
    "training.accumulate_gradient": 1,
    "training.optimizer.learn_rate.initial_rate": 0.001,
    "training.optimizer.learn_rate.warmup_steps": 40,
    _ENCODER + "learn_rate_scale": 0.05,
    _ENCODER + "freeze_words": True,
    _ENCODER + "attention_dropout": 0.0,
}
_FIRST_CORD_RUN = "training/cord-r-layoutlm/model-best"
_TWO_LAYERS = {_ENCODER + "layers": 2}
_LOCAL_POSITIONS = {_ENCODER + "positions": "local", _ENCODER + "attention_bias": "buckets"}
_ONE_SAMPLE = {_HEAD + "dropout_samples": 1}
ABLATIONS: dict[str, dict[str, Any]] = {
    "global-line": {},
    "none-line": {_ENCODER + "positions": "none"},
    "global-word": {_ENCODER + "boxes": "word"},
    "local-line": _LOCAL_POSITIONS,
    "local-word": _LOCAL_POSITIONS | {_ENCODER + "boxes": "word"},
    "one-dropout": _ONE_SAMPLE,
    "one-dropout-no-residual": _ONE_SAMPLE | {_ENCODER + "positional_residual": False},
}


def _make_budget(batch_size: int) -> dict[str, Any]:
    return {"training.max_steps": _STEPS, "training.batcher.size": batch_size}


def _build_experiments() -> dict[str, Experiment]:
    runs = {}
    for corpus, batch_size in BATCH_SIZES.items():
        name = f"{corpus}-layoutlm"
        short_run = _make_budget(batch_size) | _SHORT_RUN
        runs[name] = Experiment("entities", corpus, _make_budget(batch_size), "layoutlm")
        runs[f"{name}-bio"] = Experiment(f"paper/{corpus}-bio", corpus, short_run)
        runs[f"{name}-grid"] = Experiment(f"paper/{corpus}", corpus, short_run)
    callback = {"@callbacks": "spacy_tpp.start_from.v1", "pipeline": _FIRST_CORD_RUN}
    continued = _make_budget(BATCH_SIZES["cord-r"]) | {
        "initialize.after_init": callback,
        "system.seed": 1,
    }
    runs["cord-r-layoutlm-continued"] = Experiment("entities", "cord-r", continued, "layoutlm")
    four_layers = _make_budget(BATCH_SIZES["funsd-r"]) | {_ENCODER + "layers": 4}
    runs["funsd-r-layoutlm-4-layers"] = Experiment("entities", "funsd-r", four_layers, "layoutlm")
    runs["funsd-links-layoutlm"] = Experiment("links", "funsd", {}, "layoutlm")
    runs["funsd-r-compact-plain"] = Experiment("entities", "funsd-r", {})
    runs["funsd-r-compact-pretrained"] = Experiment("entities", "funsd-r", {}, pretrain=True)
    small = _make_budget(BATCH_SIZES["funsd-r"]) | _SHORT_RUN | _TWO_LAYERS
    for name, overrides in ABLATIONS.items():
        runs[f"funsd-r-small-grid-{name}"] = Experiment(
            "paper/funsd-r", "funsd-r", small | overrides
        )
    # With local positions the input is invariant to line order, so one run covers every fraction
    # of shuffled pages. The control uses global positions.
    runs["order-small-grid-100"] = Experiment("paper/order", "shuffled-100", small)
    in_file_order = small | {_ENCODER + "positions": "file"}
    runs["order-small-grid-global-0"] = Experiment("paper/order", "shuffled-0", in_file_order)
    return runs


EXPERIMENTS = _build_experiments()
# These runs score the model of a BIO run on its corpus in predicted reading order.
PREORDERED = {f"{corpus}-layoutlm-bio-preordered": corpus for corpus in BATCH_SIZES}
