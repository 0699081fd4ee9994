"""Score a pipeline's reading order against the file order and two geometric baselines.

Every method except "file order" receives the lines in shuffled order.

python -m project.evaluate_order training/order/model-best
"""

from pathlib import Path

import numpy as np
import srsly
import typer
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

import spacy_tpp
from spacy_tpp.document.order import get_successions, require_order, set_order, set_successions
from spacy_tpp.document.snapshot import Snapshot
from spacy_tpp.geometry.boxes import Ints
from spacy_tpp.pipeline.order_scoring import score_order
from spacy_tpp.training.corpus import read_docs

from .baselines import BASELINES, shuffle_lines, sort_lines
from .convert import CORPUS

# The scores for which each corpus has gold labels.
SCORES = {
    "dp-bench": ("bleu", "ard"),
    "roor": ("succession_f",),
    "funsd-r": ("continuous",),
    "cord-r": ("continuous",),
}


def _predict_example(nlp: Language, gold: Doc, method: str) -> Example:
    example = spacy_tpp.make_example(nlp, gold)
    lines = spacy_tpp.get_layout(gold).lines
    order: Ints = np.arange(len(gold))
    if method != "file order":
        permutation = shuffle_lines(gold, np.random.default_rng(0))
        doc = Snapshot.from_doc(example.predicted).select_tokens(permutation).to_doc(nlp.vocab)
        if method in BASELINES:
            order = permutation[sort_lines(doc, BASELINES[method])]
        else:
            order = permutation[require_order(nlp(doc))]
    if method == "model":
        # The model predicts a succession graph. The other methods derive theirs from the order.
        example.predicted = nlp(example.predicted)
    else:
        pairs = np.stack([order[:-1], order[1:]], 1)
        set_successions(example.predicted, pairs[lines[order[:-1]] != lines[order[1:]]])
    set_order(example.predicted, order)
    return example


def main(model: str, split: str = "test", output: Path | None = None) -> None:
    nlp = spacy_tpp.load(model, disable=["token_path_ner", "token_path_linker"])
    results: dict[str, dict[str, dict[str, float]]] = {}
    for name, keys in SCORES.items():
        if not (path := CORPUS / name / f"{split}.spacy").exists():
            continue
        docs = [doc for doc in read_docs(path, nlp.vocab) if len(doc)]
        methods = ["file order", *BASELINES, "model"]
        if name == "dp-bench":
            methods.remove("file order")  # Its file order is the gold order.
        if name == "roor":
            methods.append("model's path")
        for method in methods:
            examples = [_predict_example(nlp, doc, method) for doc in docs]
            if name == "roor" and get_successions(examples[0].predicted) is None:
                continue  # The model was not trained on successions.
            scores = score_order(examples)
            metrics = {key: scores[f"order_tpp_{key}"] for key in keys}
            results.setdefault(name, {})[method] = metrics
            print(name, method, *(f"{key} {value:.4f}" for key, value in metrics.items()), sep="\t")
    if output:
        srsly.write_json(output, results)


if __name__ == "__main__":
    typer.run(main)
