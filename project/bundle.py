"""Copy trained components into the package, in half precision and without their training text.

python -m project.bundle forms training/forms/model-last
"""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

import spacy
import torch
import typer

from spacy_tpp.models.wrappers import get_shim
from spacy_tpp.pipeline.bundled import BUNDLED_DIRECTORY
from spacy_tpp.pipeline.thresholded import DEFAULT_THRESHOLD, ThresholdedPipe
from spacy_tpp.training.callbacks import calibrate
from spacy_tpp.training.corpus import read_docs

MAX_BYTES = 8_000_000
# A doubtful table of invoice lines is still useful, because arithmetic checks it.
_TABLE_THRESHOLDS = {"forms": 0.75, "invoices": 0.3}
# The optimizer that `nlp.resume_training` returns.
_FINE_TUNING_OPTIMIZER = {
    "@optimizers": "Adam.v1",
    "beta2": 0.98,
    "L2": 0.02,
    "use_averages": False,
    "learn_rate": {
        "@schedules": "warmup_linear.v1",
        "initial_rate": 0.001,
        "warmup_steps": 150,
        "total_steps": 1500,
    },
}
_JOINT_SOURCES = [
    "Generated pages",
    "US federal PDFs and forms (public domain)",
    "German federal legal-aid forms (MIT)",
    "HiTab (C-UDA), TAT-QA, eLife and PLOS tables (CC BY, CC0)",
    "Inv3D templates (MIT)",
    "Softmatic's German receipts (CC BY 4.0)",
    "National Archives Forms (CDLA-Permissive-1.0)",
    "Invoice wording of GOBL, KoSIT, Spree and Bagisto (Apache-2.0, BSD, MIT)",
]


class Bundle(NamedTuple):
    heads: list[str]
    description: str
    license: str
    sources: list[str]


BUNDLES = {
    "forms": Bundle(
        ["token_path_ner", "token_path_linker", "token_path_tables", "token_path_order"],
        "Headers, questions and answers, their links, tables and reading order.",
        "MIT",
        _JOINT_SOURCES,
    ),
    "invoices": Bundle(
        ["token_path_tables", "token_path_invoices", "token_path_order"],
        "The fields and lines of invoices, credit notes and receipts.",
        "MIT",
        _JOINT_SOURCES,
    ),
    "receipts": Bundle(
        ["token_path_ner", "token_path_order"],
        "CORD's receipt labels, and reading order.",
        "CC BY 4.0",
        ["CORD-r", *_JOINT_SOURCES],
    ),
}


def main(
    name: str,
    model_path: Path,
    output_directory: Path = BUNDLED_DIRECTORY,
    calibration: Path | None = None,
) -> None:
    """Bundle the components of `name`, with their scores fitted to the corpus `calibration`."""
    bundle, source = BUNDLES[name], spacy.load(model_path)
    names = ["tok2vec", *bundle.heads]
    if calibration:
        source.select_pipes(enable=names)
        calibrate(source, read_docs(calibration, source.vocab))
        # The best threshold on partially labelled pages is too high for other forms.
        for _, pipe in source.pipeline:
            if isinstance(pipe, ThresholdedPipe):
                pipe.cfg["threshold"] = pipe.calibration.apply([DEFAULT_THRESHOLD])[0]
    config = {
        "nlp": {**source.config["nlp"], "pipeline": names},
        "components": {key: source.config.interpolate()["components"][key] for key in names},
        "training": {"optimizer": _FINE_TUNING_OPTIMIZER},
    }
    if name in _TABLE_THRESHOLDS:
        config["components"]["token_path_tables"]["threshold"] = _TABLE_THRESHOLDS[name]
    # The trained pipeline's vocab holds every word of the corpus, so the copy gets a new one.
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    component: Any
    for component_name, component in nlp.pipeline:
        trained: Any = source.get_pipe(component_name)
        component.from_bytes(trained.to_bytes(exclude=["vocab"]))
        get_shim(component.model).saved_dtype = torch.float16
    sources = [{"name": source_name} for source_name in bundle.sources]
    nlp.meta.update(
        name=name,
        version="0.2.0",
        description=bundle.description,
        license=bundle.license,
        sources=sources,
    )
    target = output_directory / name
    shutil.rmtree(target, ignore_errors=True)
    nlp.to_disk(target)
    if name == "invoices" and output_directory == BUNDLED_DIRECTORY:
        # `spacy_tpp.load` reads the shared components from `forms`.
        for shared_name in {"tok2vec", *BUNDLES["forms"].heads}.intersection(names):
            shutil.rmtree(target / shared_name)
    size = sum(file.stat().st_size for file in target.rglob("*") if file.is_file())
    print(f"{name}: {size / 1e6:.2f} MB")
    if size > MAX_BYTES:
        raise SystemExit(f"{name} exceeds the size limit of {MAX_BYTES / 1e6:.0f} MB.")


if __name__ == "__main__":
    typer.run(main)
