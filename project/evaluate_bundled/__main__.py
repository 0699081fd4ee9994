"""python -m project.evaluate_bundled icdar xfund --model forms --split dev --tools DIRECTORY"""

import json
from pathlib import Path
from typing import Annotated

import srsly
import typer

from . import forms, invoices, tables
from .evaluation import Evaluation, Split

# The default pipeline and the scoring function of each set.
SETS = {
    "icdar": ("forms", tables.score_icdar),
    "deepform": ("forms", tables.score_deepform),
    "long-table": ("forms", tables.score_long_table),
    "xfund": ("forms", forms.score_xfund),
    "invoices": ("invoices", invoices.score_invoices),
    "invoices-scanned": ("invoices", invoices.score_scanned_invoices),
    "invoices-bound": ("invoices", invoices.score_bound_invoices),
    "invoices-time": ("invoices", invoices.time_invoices),
    "sroie": ("invoices", invoices.score_sroie),
}


def main(
    sets: Annotated[list[str], typer.Argument(help=f"Any of {', '.join(SETS)}.")],
    tools: Annotated[
        Path, typer.Option(envvar="TPP_TOOLS", help="The directory of the score_*.py scripts.")
    ],
    model: Annotated[
        str | None, typer.Option(help="A name or directory. Default: the set's bundled pipeline.")
    ] = None,
    split: Split = Split.DEV,
    baseline: Annotated[str, typer.Option(help="The baseline of invoices-time.")] = "forms",
    limit: Annotated[int | None, typer.Option(min=1, help="Use at most N documents.")] = None,
    errors: Annotated[bool, typer.Option("--errors", help="List the dev split's errors.")] = False,
    output: Annotated[Path | None, typer.Option(help="Also write the scores as JSON.")] = None,
) -> None:
    """Score a pipeline on real tables, forms and invoices."""
    if unknown_sets := [name for name in sets if name not in SETS]:
        raise typer.BadParameter(f"{unknown_sets[0]!r} is not one of {', '.join(SETS)}.")
    if errors and split == Split.TEST:
        raise typer.BadParameter("errors are listed for the dev split only.", param_hint="--errors")
    scores = {}
    for name in sets:
        default_model, score_set = SETS[name]
        evaluation = Evaluation(model or default_model, split, tools, limit, errors, baseline)
        scores[name] = score_set(evaluation)
        print(f"{name} {split}: {json.dumps(scores[name])}", flush=True)
        if output:
            srsly.write_json(output, {split.value: scores})


if __name__ == "__main__":
    typer.run(main)
