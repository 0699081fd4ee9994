"""python -m project.real_forms forms --split all --output scores.json"""

from pathlib import Path
from typing import Annotated, Any

import srsly
import typer

import spacy_tpp

from .documents import Split
from .evaluation import VIEWS, Results, evaluate_pipeline, select_split, summarize_results

_SCORE_HEADERS = {"p": "P", "r": "R", "f": "F1", "cells_r": "Cells R", "blanks_r": "Blanks R"}
_COUNT_KEYS = ("pairs", "correct", "incorrect")


def main(
    model: Annotated[str, typer.Argument(help="A bundled pipeline's name, or a directory.")],
    samples: Annotated[Path, typer.Option(envvar="TPP_SAMPLES", exists=True, file_okay=False)],
    split: Split = Split.DEV,
    errors: Annotated[bool, typer.Option("--errors", help="List the dev split's errors.")] = False,
    output: Annotated[Path | None, typer.Option(help="Also write the scores as JSON.")] = None,
) -> None:
    """Score a pipeline's key-value pairs on real invoices and forms."""
    if errors and split == Split.TEST:
        raise typer.BadParameter("errors are listed for the dev split only.", param_hint="--errors")
    results = evaluate_pipeline(spacy_tpp.load(model), split, samples)
    if errors:
        _print_errors(select_split(results, Split.DEV))
    split_names = [member.value for member in Split] if split == Split.ALL else [split.value]
    scores = {name: summarize_results(results, name) for name in split_names}
    for name, views in scores.items():
        _print_scores(name, views, by_file=name != Split.ALL)
    if output:
        srsly.write_json(output, scores)


def _print_errors(results: Results) -> None:
    # The "pdfs" view is a subset of "labels".
    for view in (view for view in VIEWS if view != "pdfs"):
        for name, result in results[view].items():
            print(f"\n{VIEWS[view]}: {name}")
            for error_type, pairs in (("missed", result.missed), ("incorrect", result.incorrect)):
                for page, key, value in pairs:
                    print(f"  {error_type:9} page {page}  {key!r} -> {value!r}")


def _print_scores(split: str, views: dict[str, Any], *, by_file: bool) -> None:
    print()
    _print_row(split, [*_SCORE_HEADERS.values(), *map(str.capitalize, _COUNT_KEYS)])
    for view, metrics in views.items():
        _print_metrics(VIEWS[view], metrics)
        if by_file:
            for name, file_metrics in metrics["files"].items():
                _print_metrics(f"  {name}", file_metrics)


def _print_metrics(name: str, metrics: dict[str, Any]) -> None:
    scores = [metrics[key] for key in _SCORE_HEADERS]
    percentages = ["-" if score is None else f"{100 * score:.1f}" for score in scores]
    _print_row(name, [*percentages, *(metrics[key] for key in _COUNT_KEYS)])


def _print_row(name: str, columns: list[Any]) -> None:
    print(f"{name:36}" + "".join(f"{column:>10}" for column in columns))


if __name__ == "__main__":
    typer.run(main)
