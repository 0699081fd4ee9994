"""The architectures of the TPP paper and of LayoutMask. The models are imported lazily."""

from collections.abc import Callable
from functools import partial

from spacy.util import registry
from spacy.vocab import Vocab
from thinc.api import Model

from ..errors import TppError
from ..features.bio import BioFeaturizer
from ..features.grids import GridEntityFeaturizer, GridLinkFeaturizer, GridOrderFeaturizer
from ..features.masking import Masker

# A grid of this many tokens takes 16 MB, and training keeps one for each label and dropout sample.
MAX_TOKENS = 2048


@registry.architectures("spacy_tpp.GridHead.v1")
def build_grid_head(
    tok2vec: Model,
    size: int = 128,
    grid_per_type: bool = True,
    class_imbalance: bool = True,
    self_loops: bool = True,
    greedy: bool = True,
    dropout_samples: int = 5,
    max_entities: int | None = None,
    max_tokens: int = MAX_TOKENS,
) -> Model:
    """Build the paper's model of `token_path_ner`.

    Args:
        tok2vec: An encoder or a listener.
        size: The width of GlobalPointer's queries and keys.
        grid_per_type: If false, all labels share one grid and a classifier labels each path.
        class_imbalance: If false, the loss is binary cross-entropy on each pair.
        self_loops: Whether the diagonal marks one-token entities. If false, none is predicted.
        greedy: If false, an assignment solver finds the best disjoint paths of each grid.
        dropout_samples: The number of dropout masks that the loss is averaged over.
        max_entities: The maximum number of entities on a page. The most probable are kept.
        max_tokens: A page with more tokens raises `TppError`.
    """
    from ..models.heads.grids import GridEntityHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_grid_entities

    _check_positive(
        size=size, dropout_samples=dropout_samples, max_entities=max_entities, max_tokens=max_tokens
    )
    build = partial(
        GridEntityHead,
        grid_per_type=grid_per_type,
        size=size,
        class_imbalance=class_imbalance,
        dropout_samples=dropout_samples,
    )
    featurizer = GridEntityFeaturizer(max_tokens, grid_per_type, self_loops)
    predict = partial(predict_grid_entities, featurizer, greedy=greedy, max_entities=max_entities)
    return wrap_head(tok2vec, build, HeadAdapter(featurizer, predict))


@registry.architectures("spacy_tpp.GridLinkHead.v1")
def build_grid_link_head(
    tok2vec: Model,
    size: int = 128,
    class_imbalance: bool = True,
    dropout_samples: int = 5,
    max_tokens: int = MAX_TOKENS,
) -> Model:
    """Build the paper's model of `token_path_linker`. See `build_grid_head` for the arguments."""
    from ..models.heads.grids import GridLinkHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_grid_links

    _check_positive(size=size, dropout_samples=dropout_samples, max_tokens=max_tokens)
    build = partial(
        GridLinkHead, size=size, class_imbalance=class_imbalance, dropout_samples=dropout_samples
    )
    featurizer = GridLinkFeaturizer(max_tokens)
    return wrap_head(
        tok2vec, build, HeadAdapter(featurizer, partial(predict_grid_links, featurizer))
    )


@registry.architectures("spacy_tpp.GridOrderHead.v1")
def build_grid_order_head(
    tok2vec: Model,
    size: int = 128,
    class_imbalance: bool = True,
    dropout_samples: int = 5,
    beam_width: int = 8,
    max_tokens: int = MAX_TOKENS,
) -> Model:
    """Build the paper's model of `token_path_order`.

    A `beam_width` of 1 is greedy search. See `build_grid_head` for the other arguments.
    """
    from ..models.heads.grids import GridOrderHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_grid_order

    _check_positive(
        size=size, dropout_samples=dropout_samples, beam_width=beam_width, max_tokens=max_tokens
    )
    build = partial(
        GridOrderHead, size=size, class_imbalance=class_imbalance, dropout_samples=dropout_samples
    )
    featurizer = GridOrderFeaturizer(max_tokens)
    predict = partial(predict_grid_order, featurizer, beam_width=beam_width)
    return wrap_head(tok2vec, build, HeadAdapter(featurizer, predict))


@registry.architectures("spacy_tpp.BioHead.v1")
def build_bio_head(tok2vec: Model) -> Model:
    """Build the sequence labelling baseline for `token_path_ner`."""
    from ..models.heads.bio import BioHead
    from ..models.wrappers import HeadAdapter, wrap_head
    from .prediction import predict_bio_entities

    return wrap_head(tok2vec, BioHead, HeadAdapter(BioFeaturizer(), predict_bio_entities))


@registry.architectures("spacy_tpp.PretrainLayoutMask.v1")
def create_layout_mask_objective(
    word_share: float = 0.25,
    line_end_weight: float = 3.0,
    box_share: float = 0.15,
    giou_weight: float = 1.0,
    l1_weight: float = 2.0,
    word_classes: int = 8192,
) -> Callable[[Vocab, Model], Model]:
    """Create the objective for `[pretraining.objective]`.

    Args:
        word_share: The fraction of words whose text is masked.
        line_end_weight: The sampling weight of the first and last word of a line.
        box_share: The fraction of words whose box is masked.
        giou_weight: The weight of a box's GIoU loss. The loss of a token's text has weight 1.
        l1_weight: The weight of a box's L1 loss. LayoutMask has none, but without it a small
            encoder predicts the whole page as every box.
        word_classes: The number of classes that token texts are hashed into.
    """
    for name, value in {"word_share": word_share, "box_share": box_share}.items():
        if not 0 <= value < 1:
            raise TppError(f"{name} must be at least 0 and below 1, not {value}.")
    _check_positive(line_end_weight=line_end_weight, word_classes=word_classes)

    def build_objective(vocab: Vocab, tok2vec: Model) -> Model:
        from ..models.heads.layout_mask import LayoutMaskHead
        from ..models.pretraining import wrap_objective

        build_head = partial(
            LayoutMaskHead, word_classes=word_classes, giou_weight=giou_weight, l1_weight=l1_weight
        )
        uses_page_fractions = tok2vec.name == "transformer_encoder"
        masker = Masker(word_share, line_end_weight, box_share, word_classes, uses_page_fractions)
        return wrap_objective(tok2vec, build_head, masker)

    return build_objective


def _check_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and value < 1:
            raise TppError(f"{name} must be at least 1, not {value}.")
