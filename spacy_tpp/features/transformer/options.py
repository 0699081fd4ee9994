"""The options of the transformer architectures."""

from dataclasses import dataclass
from typing import Literal, NoReturn, get_args

from ...errors import TppError

PositionScheme = Literal["place", "file", "local", "none"]
BoxLevel = Literal["line", "word"]
AttentionBias = Literal["geometry", "buckets", "none"]
Bfloat16Mode = Literal["training", "always", "never"]

# Every window starts with the classification token and ends with the separator token.
SPECIAL_TOKEN_COUNT = 2


@dataclass(frozen=True)
class TransformerOptions:
    """The arguments of `TransformerEncoder.v1` and `LayoutTransformerModel.v1`.

    Attributes:
        name: A model name on the Hugging Face Hub, or a directory. Only initialization reads it.
        width: The model's hidden size. `LayoutTransformerModel.v1` infers it if it is None.
        layers: The number of leading layers to keep, or None for all.
        positions: The 1D positions count through the page row by row ("place") or in file order
            ("file"), restart in each line ("local"), or are all equal ("none").
        boxes: Whether a piece's 2D position is the box of its "line" or of its "word".
        attention_bias: A bias learned from the "geometry" of two lines or from "buckets" of x and
            y offsets, or "none".
        geometry_features: Whether to add each token's size, gaps and position to its embedding.
        positional_residual: Whether to add the 1D position embeddings to the output and apply
            layer normalization.
        page_images: Whether LayoutLMv3 receives the page image. Other models take none.
        window: The maximum piece count of a window, with its two special tokens.
        overlap: The minimum piece count that consecutive windows have in common.
        freeze_words: Whether to exclude the word embeddings from training.
        word_masking: The fraction of tokens that training replaces with the mask token.
        attention_dropout: The dropout rate of the attention weights.
        learn_rate_scale: The pretrained weights' learning rate, relative to the optimizer's.
        bfloat16: When to compute in bfloat16, on hardware that supports it.

    Raises:
        TppError: An option has an invalid value.
    """

    name: str = "microsoft/layoutlm-base-uncased"
    width: int | None = None
    layers: int | None = None
    positions: PositionScheme = "place"
    boxes: BoxLevel = "line"
    attention_bias: AttentionBias = "geometry"
    geometry_features: bool = True
    positional_residual: bool = False
    page_images: bool = True
    window: int = 512
    overlap: int = 128
    freeze_words: bool = True
    word_masking: float = 0.1
    attention_dropout: float = 0.0
    learn_rate_scale: float = 0.05
    bfloat16: Bfloat16Mode = "training"

    def __post_init__(self) -> None:
        for option, annotation in (
            ("positions", PositionScheme),
            ("boxes", BoxLevel),
            ("attention_bias", AttentionBias),
            ("bfloat16", Bfloat16Mode),
        ):
            if getattr(self, option) not in get_args(annotation):
                self.raise_invalid(option, " or ".join(map(repr, get_args(annotation))))
        for option in ("word_masking", "attention_dropout"):
            if not 0 <= getattr(self, option) < 1:
                self.raise_invalid(option, "at least 0 and less than 1")
        if self.learn_rate_scale < 0:
            self.raise_invalid("learn_rate_scale", "0 or more")
        if self.window <= SPECIAL_TOKEN_COUNT:
            self.raise_invalid("window", f"at least {SPECIAL_TOKEN_COUNT + 1}")
        if not 0 <= self.overlap < self.window - SPECIAL_TOKEN_COUNT:
            self.raise_invalid("overlap", f"from 0 to {self.window - SPECIAL_TOKEN_COUNT - 1}")

    def raise_invalid(self, option: str, expected: str) -> NoReturn:
        """Raise a `TppError` that names `option`, its value and the `expected` values."""
        raise TppError(
            f"The encoder's option {option} is {getattr(self, option)!r}. It must be {expected}."
        )
