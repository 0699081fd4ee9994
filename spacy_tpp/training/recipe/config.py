"""Build the training config for a corpus."""

import configparser
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import spacy
from spacy.tokens import Doc
from spacy.util import load_config
from thinc.api import Config

from ...document.entities import get_paths, has_entities
from ...document.grids import get_grids
from ...document.items import find_item_labels
from ...document.known_values import get_known_values
from ...document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL, get_index_links
from ...document.order import get_order, get_successions
from ...document.storage import get_layout
from ...errors import TppError
from ...pipeline.bundled import (
    BUNDLED_DIRECTORY,
    BUNDLED_NAMES,
    DEFAULT_PIPELINE,
    resolve_model_directory,
)
from .escaping import escape_config_value
from .split import MIN_DEV_DOCUMENTS

_BASE_CONFIG_PATH = Path(__file__).with_name("base.cfg")
_NER, _LINKER, _ORDER = "token_path_ner", "token_path_linker", "token_path_order"
_TABLES, _INVOICES = "token_path_tables", "token_path_invoices"
_HEAD_ARCHITECTURES = {
    _NER: "spacy_tpp.SuccessorHead.v1",
    _LINKER: "spacy_tpp.LinkHead.v1",
    _TABLES: "spacy_tpp.TableHead.v1",
    _INVOICES: "spacy_tpp.SuccessorHead.v1",
    _ORDER: "spacy_tpp.OrderHead.v1",
}
_EVALUATION_COUNT = 10
_PATIENCE_EVALUATIONS = 5
# A small dev set reaches its best score before the model has learned to reject other fields.
_MIN_PATIENCE_STEPS = 150
# The default step count is one of these times the square root of the document count.
_COMPACT_STEP_FACTOR = 70
_TRANSFORMER_STEP_FACTOR = 50
_TRANSFORMER_DROPOUT = 0.1
_TRANSFORMER_LEARN_RATE = 0.001
# On an unseen template, the best candidate for a field is often correct with a score below 0.5.
_UNCALIBRATED_THRESHOLD = 0.3
_INVOICE_LEARN_RATE = 0.0005


def make_config(docs: Sequence[Doc], dev_count: int, *, encoder: str, steps: int | None) -> Config:
    """Return a config with a component for each type of annotation in `docs`.

    If `encoder` is an invoice pipeline, the config has the components of that pipeline.

    Args:
        docs: The training documents.
        dev_count: The number of dev documents. With few, the last step is kept, uncalibrated.
        encoder: The name of a bundled pipeline, the directory of a trained pipeline, or the name
            or directory of a transformer.
        steps: The maximum number of steps, or None to derive it from the number of documents.

    Raises:
        TppError: If `docs` have no annotations, or if `encoder` cannot be loaded.
    """
    config = load_config(_BASE_CONFIG_PATH)
    component_names = _select_components(docs)
    if _INVOICES in _set_encoder(config, encoder):
        component_names = [_TABLES, _INVOICES, _ORDER]
        _add_generated_invoices(config, sum(len(get_layout(doc).pages) for doc in docs))
    config["nlp"]["pipeline"] += component_names
    config["initialize"]["components"] = {}
    for name in component_names:
        listener = {
            "@architectures": "spacy.Tok2VecListener.v1",
            "width": "${components.tok2vec.model.width}",
            "upstream": "tok2vec",
        }
        model = {"@architectures": _HEAD_ARCHITECTURES[name], "tok2vec": listener}
        config["components"][name] = {"factory": name, "model": model}
        if name not in (_TABLES, _ORDER):
            label_reader = {"@readers": "spacy_tpp.Labels.v1", "path": "${paths.train}"}
            config["initialize"]["components"][name] = {"labels": label_reader}
    if _NER in component_names:
        _configure_entities(config, list(filter(has_entities, docs)), encoder)

    step_factor = _COMPACT_STEP_FACTOR
    if "CompactEncoder" not in config["components"]["tok2vec"]["model"]["@architectures"]:
        step_factor = _TRANSFORMER_STEP_FACTOR
        config["training"]["dropout"] = _TRANSFORMER_DROPOUT
        config["training"]["optimizer"]["@optimizers"] = "Adam.v1"
        config["training"]["optimizer"]["learn_rate"]["initial_rate"] = _TRANSFORMER_LEARN_RATE
    _set_schedule(config, steps or round(step_factor * len(docs) ** 0.5))
    if dev_count < MIN_DEV_DOCUMENTS:
        _disable_tuning(config, component_names, has_dev=dev_count > 0)
    if not dev_count:
        config["corpora"]["dev"]["share"] = 1 / len(docs)
    return config


def _configure_entities(config: Config, docs: Sequence[Doc], encoder: str) -> None:
    labels = {path.label for doc in docs for path in get_paths(doc)}
    known_item_labels = {
        label for known in map(get_known_values, docs) if known for label in known.item_labels
    }
    item_labels = sorted(labels & known_item_labels) or find_item_labels(docs)
    single_labels = sorted(_find_single_labels(docs).difference(item_labels))
    config["components"][_NER]["single_labels"] = escape_config_value(single_labels)
    config["components"][_NER]["item_labels"] = escape_config_value(item_labels)
    if encoder == DEFAULT_PIPELINE and labels.isdisjoint([KEY_LABEL, VALUE_LABEL, HEADER_LABEL]):
        callback = {"@callbacks": "spacy_tpp.start_from_roles.v1", "path": "${paths.train}"}
        config["initialize"]["after_init"] = callback


def _disable_tuning(config: Config, component_names: Sequence[str], *, has_dev: bool) -> None:
    """Let dev decide nothing. Of checkpoints with equal scores, spaCy keeps the last."""
    del config["training"]["before_to_disk"]
    if config["components"].get(_NER, {}).get("single_labels"):
        config["components"][_NER]["threshold"] = _UNCALIBRATED_THRESHOLD
    config["training"]["patience"] = 0
    nlp = spacy.blank(config["nlp"]["lang"])
    # A weight of 0 shows the score in the log, and None hides it.
    config["training"]["score_weights"] = {
        key: 0.0 if has_dev and weight is not None else None
        for name in component_names
        for key, weight in (nlp.get_factory_meta(name).default_score_weights or {}).items()
    }


def _select_components(docs: Sequence[Doc]) -> list[str]:
    is_annotated = {
        _NER: any(map(get_paths, docs)),
        _LINKER: any(map(get_index_links, docs)),
        _TABLES: any(map(get_grids, docs)),
        _ORDER: any(get_order(doc) is not None or get_successions(doc) is not None for doc in docs),
    }
    if not any(is_annotated.values()):
        raise TppError(
            "The corpus has no entities, links, tables or reading order. Make one with `spacy-tpp "
            "annotate` or `spacy-tpp convert`."
        )
    return [name for name in is_annotated if is_annotated[name]]


def _find_single_labels(docs: Sequence[Doc]) -> set[str]:
    """Return the columns of known values that never have two values or entities in a document."""
    tables = [known.values for known in map(get_known_values, docs) if known]
    entity_counts = [Counter(path.label for path in get_paths(doc)) for doc in docs]
    return {
        label
        for label in set().union(*tables)
        if all(len(table.get(label, ())) <= 1 for table in tables)
        and max(counts[label] for counts in entity_counts) == 1
    }


def _add_generated_invoices(config: Config, page_count: int) -> None:
    """Mix in as many generated pages, so that the roles and tables without labels are retained."""
    labelled = config["corpora"]["train"]
    # The generated pages have negative examples, and swapping amounts would break the sums.
    labelled["augmenter"] = {"@augmenters": "spacy_tpp.vary_pages.v1", "swap": 0.0, "drop": 0.0}
    generated = {"@readers": "spacy_tpp.GeneratedInvoices.v1", "pages": page_count}
    corpora = {"labelled": labelled, "generated": generated}
    config["corpora"]["train"] = {"@readers": "spacy_tpp.Mix.v1", "corpora": corpora}
    config["training"]["batcher"]["size"] *= 2
    config["training"]["optimizer"]["learn_rate"]["initial_rate"] = _INVOICE_LEARN_RATE


def _set_encoder(config: Config, encoder: str) -> list[str]:
    """Set the `tok2vec` model and the source of the weights, and return the source's components."""
    if encoder in BUNDLED_NAMES:
        config["initialize"]["after_init"]["pipeline"] = encoder
        return load_config(BUNDLED_DIRECTORY / encoder / "config.cfg")["nlp"]["pipeline"]
    directory = resolve_model_directory(Path(encoder))
    if (encoder.startswith(".") or directory.is_absolute()) and not directory.is_dir():
        raise TppError(f"--encoder {encoder}: there is no such directory.")
    if (directory / "config.cfg").is_file():
        try:
            pipeline_config = load_config(directory / "config.cfg", interpolate=True)
            model = pipeline_config["components"]["tok2vec"]["model"]
        except (KeyError, ValueError, configparser.Error):
            raise TppError(
                f"--encoder {encoder}: its config.cfg is invalid or has no 'tok2vec' component."
            ) from None
        config["components"]["tok2vec"]["model"] = model
        pipeline_path = directory.resolve().as_posix()
        config["initialize"]["after_init"]["pipeline"] = escape_config_value(pipeline_path)
        return list(pipeline_config["components"])
    from ...models.encoders.transformer.checkpoints import read_hidden_size

    config["components"]["tok2vec"]["model"] = {
        "@architectures": "spacy_tpp.TransformerEncoder.v1",
        "name": escape_config_value(encoder),
        "width": read_hidden_size(encoder),
    }
    del config["initialize"]["after_init"]
    return []


def _set_schedule(config: Config, max_steps: int) -> None:
    """Set the step counts so that the last step, with the lowest learning rate, is evaluated."""
    eval_frequency = max(max_steps // _EVALUATION_COUNT, 1)
    max_steps -= max_steps % eval_frequency
    config["training"].update(
        max_steps=max_steps,
        eval_frequency=eval_frequency,
        patience=max(_PATIENCE_EVALUATIONS * eval_frequency, _MIN_PATIENCE_STEPS),
    )
    config["training"]["optimizer"]["learn_rate"]["warmup_steps"] = max_steps // 20
