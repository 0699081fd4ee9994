"""The default architectures. Every `spacy.blank` imports this, so models are imported lazily."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..features.compact import CompactFeaturizer, CompactInputs
from ..features.entities import EntityFeaturizer
from ..features.links import LinkFeaturizer
from ..features.order import OrderFeaturizer
from ..features.pages import PageFeatures
from ..features.tables import TableFeaturizer


@registry.architectures("spacy_tpp.CompactEncoder.v1")
def build_compact_encoder(
    width: int = 128,
    depth: int = 2,
    embed_rows: int = 24576,
    embed_width: int = 64,
    reach: int = 96,
    word_dropout: float = 0.15,
) -> Model[list[Doc], list[Floats2d]]:
    """Build a small layout encoder, for the `tok2vec` component or a head's `tok2vec` setting.

    Args:
        width: The size of a token vector.
        depth: The number of attention layers between lines.
        embed_rows: The number of rows of the hash embedding table.
        embed_width: The size of a row of that table.
        reach: The number of nearby lines that each block of up to 16 lines attends to.
        word_dropout: In training, the fraction of tokens that are embedded by shape alone.
    """
    from ..models.encoders.compact import CompactEncoder
    from ..models.wrappers import wrap_encoder

    featurizer = CompactFeaturizer(embed_rows, reach, word_dropout)
    build = partial(
        CompactEncoder, width=width, depth=depth, embed_rows=embed_rows, embed_width=embed_width
    )
    collate = partial(_collate_compact_inputs, featurizer)
    return wrap_encoder(build, collate, width=width, precompute=featurizer.precompute)


def _collate_compact_inputs(
    featurizer: CompactFeaturizer, pages: Sequence[PageFeatures], encoder: Any, is_train: bool
) -> CompactInputs:
    return featurizer.collate(pages, is_train=is_train, on_gpu=encoder.embed.weight.is_cuda)


@registry.architectures("spacy_tpp.SuccessorHead.v1")
def build_successor_head(
    tok2vec: Model, width: int = 128, depth: int = 2, reach: int = 96, degree: int = 24
) -> Model:
    """Build the default model of `token_path_ner`, whose nodes are runs of tokens.

    Args:
        tok2vec: An encoder or a listener.
        width: The size of a node's state.
        depth: The number of attention layers between nodes.
        reach: The number of nearby nodes that each block of up to 16 nodes attends to.
        degree: The number of candidate edges from a node, to its nearest among those `reach`.
    """
    from ..models.heads.entities import SuccessorHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_entities

    featurizer = EntityFeaturizer(reach, degree)
    adapter = HeadAdapter(featurizer, partial(predict_entities, featurizer))
    return wrap_head(tok2vec, partial(SuccessorHead, width=width, depth=depth), adapter)


@registry.architectures("spacy_tpp.LinkHead.v1")
def build_link_head(
    tok2vec: Model, width: int = 128, depth: int = 2, reach: int = 160, degree: int = 64
) -> Model:
    """Build the default model of `token_path_linker`, whose nodes are entities.

    The arguments are those of `build_successor_head`.
    """
    from ..models.heads.links import LinkHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_links

    featurizer = LinkFeaturizer(reach, degree)
    adapter = HeadAdapter(featurizer, partial(predict_links, featurizer))
    return wrap_head(tok2vec, partial(LinkHead, width=width, depth=depth), adapter)


@registry.architectures("spacy_tpp.OrderHead.v1")
def build_order_head(
    tok2vec: Model, width: int = 128, depth: int = 2, reach: int = 96, degree: int = 24
) -> Model:
    """Build the default model of `token_path_order`, whose nodes are lines.

    The arguments are those of `build_successor_head`.
    """
    from ..models.heads.order import OrderHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_order

    featurizer = OrderFeaturizer(reach, degree)
    adapter = HeadAdapter(featurizer, partial(predict_order, featurizer))
    return wrap_head(tok2vec, partial(OrderHead, width=width, depth=depth), adapter)


@registry.architectures("spacy_tpp.TableHead.v1")
def build_table_head(
    tok2vec: Model, width: int = 96, depth: int = 4, reach: int = 96, degree: int = 5
) -> Model:
    """Build the default model of `token_path_tables`, whose nodes are segments of lines.

    Args:
        tok2vec: An encoder or a listener.
        width: The size of a node's state.
        depth: The number of message-passing layers.
        reach: The number of nearby nodes among which each block of up to 16 selects neighbours.
        degree: The number of neighbours of a node in each of the four directions.
    """
    from ..models.heads.tables import TableHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_tables

    featurizer = TableFeaturizer(reach, degree)
    adapter = HeadAdapter(featurizer, partial(predict_tables, featurizer))
    return wrap_head(tok2vec, partial(TableHead, width=width, depth=depth, degree=degree), adapter)


@registry.architectures("spacy_tpp.SideTask.v1")
def build_side_task(tok2vec: Model, weight: float) -> Model:
    """Build the `tok2vec` setting of one of spaCy's own components that shares our encoder.

    Args:
        tok2vec: A listener.
        weight: The weight of the component's loss on one token, relative to one decision of our
            heads.
    """
    from ..models.wrappers import wrap_side_task

    return wrap_side_task(tok2vec, weight)
