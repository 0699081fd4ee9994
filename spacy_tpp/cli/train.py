"""The `spacy-tpp train` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..export.terminal import escape_control_characters
from ..jobs.settings import require_gpu
from ..memory import keep_freed_memory
from ..writing import translate_write_errors
from . import options
from .reporting import print_message

if TYPE_CHECKING:
    from spacy.language import Language

_SUMMARY_TITLES = {
    "spans_tpp": "All entities",
    "links_tpp": "Links",
    "invoices_tpp": "Invoice fields",
    "order_tpp_succession": "Line succession",
}


def train(
    corpora: Annotated[
        list[Path], typer.Argument(metavar="CORPUS", help=".spacy files, or directories of them.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="DIR", help="The directory for model-best and config.cfg."
        ),
    ],
    encoder: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The initial weights: forms, invoices, receipts, an earlier model's directory, "
            "or a transformer such as microsoft/layoutlm-base-uncased.",
        ),
    ] = options.DEFAULT_MODEL,
    dev: Annotated[
        Path | None,
        typer.Option(
            metavar="CORPUS", help="The dev corpus. By default, 15% of 130 documents or more."
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="The maximum step count. By default set by the corpus size."
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")
    ] = 0,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier model in DIR.")
    ] = False,
    gpu_id: options.GpuId = -1,
) -> None:
    """Train a pipeline on the annotations of a corpus."""
    from ..training.recipe.run import train as train_pipeline

    if gpu_id >= 0:
        require_gpu(gpu_id)
    keep_freed_memory()
    nlp, scores = train_pipeline(
        corpora,
        output,
        dev=dev,
        encoder=encoder,
        steps=steps,
        seed=seed,
        gpu_id=gpu_id,
        overwrite=overwrite,
    )
    has_dev = (output / "dev.spacy").exists()
    title = "Scores on dev" if has_dev else "Scores on the training documents"
    with translate_write_errors("stdout"):
        Console().print(_build_score_table(nlp, scores, title))
    if not has_dev:
        print_message(
            "The corpus is small, so all of it was trained on. New documents will score lower: "
            "pass some with --dev to measure that."
        )
    print_message(
        f"The model is in {output / 'model-best'}. To train it with other settings, edit "
        f"{output / 'config.cfg'} and run `spacy train` on it."
    )


def _build_score_table(nlp: "Language", scores: dict[str, Any], title: str) -> Table:
    score_columns = (Column(name, justify="right") for name in ("Precision", "Recall", "F1"))
    table = Table(Column("Label", overflow="fold"), "Values", *score_columns, title=title)
    if "token_path_ner" in nlp.pipe_names:
        ner: Any = nlp.get_pipe("token_path_ner")
        cardinalities = dict.fromkeys(ner.single_labels, "single")
        cardinalities |= dict.fromkeys(ner.item_labels, "line items")
        for label in ner.labels:
            cells = ["not in dev"]
            if label_scores := scores["spans_tpp_per_type"].get(label):
                cells = [_format_percent(label_scores[metric]) for metric in "prf"]
            table.add_row(
                Text(escape_control_characters(label)),
                cardinalities.get(label, "any number"),
                *cells,
            )
    for label, label_scores in (scores.get("invoices_tpp_per_type") or {}).items():
        cells = [_format_percent(label_scores[metric]) for metric in "prf"]
        table.add_row(Text(escape_control_characters(label)), "", *cells)
    for key, name in _SUMMARY_TITLES.items():
        if scores.get(f"{key}_f") is not None:
            cells = [_format_percent(scores[f"{key}_{metric}"]) for metric in "prf"]
            table.add_row(name, "", *cells)
    if (bleu := scores.get("order_tpp_bleu")) is not None:
        table.caption = f"Reading order: BLEU {_format_percent(bleu)}"
    return table


def _format_percent(fraction: float) -> str:
    return f"{100 * fraction:.1f}"
