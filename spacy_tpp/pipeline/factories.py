"""The component factories. Every `spacy.blank` imports this, so components are imported lazily."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy.language import Language
from spacy.pipeline import Tok2Vec
from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model

from ..document.extensions import register_extensions
from ..document.merging import merge_tokens
from .bundled import fits_default_weights
from .invoice_scoring import score_roles
from .language import override_language_methods
from .order_scoring import score_order
from .scoring import score_entities, score_links, score_tables


@registry.scorers("spacy_tpp.entity_scorer.v1")
def make_entity_scorer() -> Callable:
    return score_entities


@registry.scorers("spacy_tpp.link_scorer.v1")
def make_link_scorer() -> Callable:
    return score_links


@registry.scorers("spacy_tpp.order_scorer.v1")
def make_order_scorer() -> Callable:
    return score_order


@registry.scorers("spacy_tpp.invoice_scorer.v1")
def make_invoice_scorer() -> Callable:
    return score_roles


@registry.scorers("spacy_tpp.table_scorer.v1")
def make_table_scorer() -> Callable:
    return score_tables


def _make_model_config(head: str) -> dict[str, Any]:
    return {"@architectures": head, "tok2vec": {"@architectures": "spacy_tpp.CompactEncoder.v1"}}


def _create_component(
    component_class: Any, nlp: Language, name: str, model: Model, **settings: Any
) -> Any:
    register_extensions()
    override_language_methods(nlp)
    allows_default_weights = None
    if fits_default_weights(model, component_class.factory):
        allows_default_weights = partial(_is_unfrozen, nlp, name)
    # A listener reads `doc.tensor`, which the last encoder before it sets.
    encoders = [pipe.model for _, pipe in nlp.components if isinstance(pipe, Tok2Vec)]
    return component_class(
        nlp.vocab,
        model,
        name,
        allows_default_weights=allows_default_weights,
        shared_encoder=encoders[-1] if encoders else None,
        **settings,
    )


def _is_unfrozen(nlp: Language, name: str) -> bool:
    """A frozen component is never initialized, and must not silently use the default weights."""
    return name not in nlp.config["training"].get("frozen_components", ())


@Language.factory(
    "token_path_ner",
    assigns=["doc.spans", "doc._.entities"],
    default_config={
        "model": _make_model_config("spacy_tpp.SuccessorHead.v1"),
        "threshold": None,
        "single_labels": [],
        "required_labels": [],
        "item_labels": [],
        "spans_key": "tpp",
        "set_ents": False,
        "scorer": {"@scorers": "spacy_tpp.entity_scorer.v1"},
    },
    default_score_weights={
        "spans_tpp_f": 1.0,
        "spans_tpp_p": 0.0,
        "spans_tpp_r": 0.0,
        "spans_tpp_per_type": None,
    },
)
def make_token_path_ner(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float | None,
    single_labels: list[str],
    required_labels: list[str],
    item_labels: list[str],
    spans_key: str,
    set_ents: bool,
    scorer: Callable | None,
) -> Any:
    from .ner import TokenPathNER

    return _create_component(
        TokenPathNER,
        nlp,
        name,
        model,
        threshold=threshold,
        single_labels=single_labels,
        required_labels=required_labels,
        item_labels=item_labels,
        spans_key=spans_key,
        set_ents=set_ents,
        scorer=scorer,
    )


@Language.factory(
    "token_path_linker",
    requires=["doc.spans"],
    assigns=["doc._.links", "doc._.fields"],
    default_config={
        "model": _make_model_config("spacy_tpp.LinkHead.v1"),
        "threshold": None,
        "scorer": {"@scorers": "spacy_tpp.link_scorer.v1"},
    },
    default_score_weights={"links_tpp_f": 1.0, "fields_tpp_f": 0.0},
)
def make_token_path_linker(
    nlp: Language, name: str, model: Model, threshold: float | None, scorer: Callable | None
) -> Any:
    from .linker import TokenPathLinker

    return _create_component(TokenPathLinker, nlp, name, model, threshold=threshold, scorer=scorer)


@Language.factory(
    "token_path_invoices",
    assigns=["doc.spans", "doc._.entities", "doc._.invoices"],
    default_config={
        "model": _make_model_config("spacy_tpp.SuccessorHead.v1"),
        "threshold": None,
        "scorer": {"@scorers": "spacy_tpp.invoice_scorer.v1"},
    },
    default_score_weights={
        "invoices_tpp_f": 1.0,
        "invoices_tpp_p": 0.0,
        "invoices_tpp_r": 0.0,
        "invoices_tpp_per_type": None,
    },
)
def make_token_path_invoices(
    nlp: Language, name: str, model: Model, threshold: float | None, scorer: Callable | None
) -> Any:
    from .invoices import TokenPathInvoices

    return _create_component(
        TokenPathInvoices, nlp, name, model, threshold=threshold, scorer=scorer
    )


@Language.factory(
    "token_path_order",
    assigns=["doc._.reading_order"],
    default_config={
        "model": _make_model_config("spacy_tpp.OrderHead.v1"),
        "scorer": {"@scorers": "spacy_tpp.order_scorer.v1"},
    },
    default_score_weights={
        "order_tpp_bleu": 0.5,
        "order_tpp_succession_f": 0.5,
        "order_tpp_continuous": 0.0,
    },
)
def make_token_path_order(nlp: Language, name: str, model: Model, scorer: Callable | None) -> Any:
    from .order import TokenPathOrder

    return _create_component(TokenPathOrder, nlp, name, model, scorer=scorer)


@Language.factory(
    "token_path_tables",
    assigns=["doc._.tables"],
    default_config={
        "model": _make_model_config("spacy_tpp.TableHead.v1"),
        "threshold": 0.75,
        "scorer": {"@scorers": "spacy_tpp.table_scorer.v1"},
    },
    default_score_weights={"tables_tpp_f": 1.0, "tables_tpp_p": 0.0, "tables_tpp_r": 0.0},
)
def make_token_path_tables(
    nlp: Language, name: str, model: Model, threshold: float, scorer: Callable | None
) -> Any:
    from .tables import TokenPathTables

    return _create_component(TokenPathTables, nlp, name, model, threshold=threshold, scorer=scorer)


@Language.factory("merge_layout_tokens", retokenizes=True)
def make_merge_layout_tokens(nlp: Language, name: str) -> Callable[[Doc], Doc]:
    return partial(merge_tokens, nlp=nlp)
