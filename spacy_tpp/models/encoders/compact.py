"""A small layout encoder that trains from scratch on a CPU.

Tokens mix with their neighbours in the line, and lines attend to nearby lines. No step compares
all pairs of tokens, so the cost is close to linear in the size of the page.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...features.appearance import APPEARANCE_FEATURE_COUNT
from ...features.compact import COMPACT_FEATURE_COUNT, CompactInputs
from ..layers.attention import NodeEncoder
from ..layers.dropout import Dropout
from ..layers.tensors import gather_rows


class CompactEncoder(nn.Module):
    """The arguments are options of `spacy_tpp.CompactEncoder.v1`."""

    version_1_names: ClassVar[dict[str, str]] = {
        "spelling": "hash_embedding",
        "before": "input_mixers",
        "spread": "line_projection",
        "after": "output_mixers",
    }

    def __init__(self, *, width: int, depth: int, embed_rows: int, embed_width: int) -> None:
        super().__init__()
        self.hash_embedding = _HashEmbedding(embed_rows, embed_width)
        self.embed = nn.Linear(embed_width + COMPACT_FEATURE_COUNT, width)
        self.input_mixers = nn.ModuleList(_LineMixer(width, dilation) for dilation in (1, 2))
        self.lines = NodeEncoder(token_width=width, width=width, depth=depth)
        self.line_projection = nn.Linear(width, width)
        self.output_mixers = nn.ModuleList(_LineMixer(width, dilation) for dilation in (3, 1))
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout()

    def migrate_weights(self, weights: dict[str, Tensor], version: int) -> dict[str, Tensor]:
        """Give zero weights to the appearance features, which version 1 did not have."""
        padded = functional.pad(weights["embed.weight"], (0, APPEARANCE_FEATURE_COUNT))
        return {**weights, "embed.weight": padded}

    def forward(self, inputs: CompactInputs) -> Tensor:
        """Return (tokens, width) vectors."""
        embeddings = self.dropout(self.hash_embedding(inputs))
        states = self.embed(torch.cat([embeddings, inputs.features], 1))
        for mixer in self.input_mixers:
            states = mixer(states, inputs.line_indices)
        line_states = self.line_projection(self.lines(states, inputs.lines))
        states = states + gather_rows(line_states, inputs.line_indices)
        for mixer in self.output_mixers:
            states = mixer(states, inputs.line_indices)
        return self.norm(states)


class _HashEmbedding(nn.Module):
    """Embeds a token as the sum of the rows of its hashes, so that it needs no vocabulary."""

    def __init__(self, row_count: int, width: int) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(row_count, width, mode="sum")
        nn.init.normal_(self.table.weight, std=0.05)

    def forward(self, inputs: CompactInputs) -> Tensor:
        return self.table(inputs.embedding_rows, inputs.embedding_starts) * inputs.embedding_scales


class _LineMixer(nn.Module):
    """A dilated convolution over three tokens that does not cross the ends of lines."""

    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Sequential(
            nn.Linear(3 * width, width), nn.GELU(), nn.Linear(width, width), Dropout()
        )

    def forward(self, states: Tensor, line_indices: Tensor) -> Tensor:
        dilation, normalized = self.dilation, self.norm(states)
        padded = functional.pad(normalized, (0, 0, dilation, dilation))
        padded_lines = functional.pad(line_indices, (dilation, dilation), value=-1)
        left = padded[: -2 * dilation] * (padded_lines[: -2 * dilation] == line_indices)[:, None]
        right = padded[2 * dilation :] * (padded_lines[2 * dilation :] == line_indices)[:, None]
        return states + self.mix(torch.cat([left, normalized, right], 1))
