"""The torch module that both transformer architectures run."""

import json
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad
from transformers import AutoConfig

from ....features.graphs import NODE_FEATURE_COUNT
from ....features.pages import PageFeatures
from ....features.tokens import TOKEN_FEATURE_COUNT
from ....features.transformer.collation import (
    LENGTH_MULTIPLE,
    TransformerInputs,
    WindowBatch,
    WindowCollator,
)
from ....features.transformer.options import TransformerOptions
from ....features.transformer.word_pieces import SpecialTokenIds, WordPieceSplitter
from ...layers.tensors import gather_rows
from ...shim import supports_bfloat16
from .backbones import get_backbone_class, quantize_boxes
from .biases import BucketBias, GeometryBias, build_zero_linear

# This keeps the geometry features small beside the pretrained embeddings early in training.
_FEATURE_SCALE = 0.2
_PADDING_BIAS = -1e4
# A GPU gains more from few large batches than it loses to padding.
_GPU_BUCKET_WIDTH = 256
# cuDNN's kernel is left out, because it builds an execution plan for each new shape.
_ATTENTION_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TransformerEncoder(nn.Module):
    """A pretrained transformer with geometry features and an attention bias.

    The backbone's weights are uninitialized until a checkpoint or a saved pipeline is loaded. The
    keyword arguments are saved with the weights, so loading needs no other file.

    Args:
        options: The architecture's options.
        config: The `transformers` config, as JSON.
        tokenizer: The `tokenizers` tokenizer, as JSON.
        special_token_ids: The fields of `SpecialTokenIds`.
        markers: The name under which version 1 weights store `special_token_ids`.
    """

    def __init__(
        self,
        options: TransformerOptions,
        *,
        config: str,
        tokenizer: str,
        special_token_ids: Sequence[int] = (),
        markers: Sequence[int] = (),
    ) -> None:
        super().__init__()
        config_values = json.loads(config)
        backbone_class = get_backbone_class(config_values["model_type"], options.name)
        model_config = AutoConfig.for_model(**config_values)
        self.options = options
        self.width = model_config.hidden_size
        self.backbone = backbone_class(model_config, options)
        max_window = model_config.max_position_embeddings - self.backbone.position_offset
        if options.window > max_window:
            options.raise_invalid("window", f"at most {max_window}, the model's position count")
        self.collator = WindowCollator(
            options=options,
            splitter=WordPieceSplitter(tokenizer, SpecialTokenIds(*(special_token_ids or markers))),
            separator_coordinate=self.backbone.separator_coordinate,
            image_size=self.backbone.image_size,
        )

        self.features = self.geometry_bias = self.bucket_bias = self.residual_norm = None
        if options.geometry_features:
            self.features = build_zero_linear(TOKEN_FEATURE_COUNT + NODE_FEATURE_COUNT, self.width)
        if options.attention_bias == "geometry":
            self.geometry_bias = GeometryBias(model_config.num_attention_heads)
        if options.attention_bias == "buckets":
            self.bucket_bias = BucketBias(model_config.num_attention_heads)
        if options.positional_residual:
            self.residual_norm = nn.LayerNorm(self.width)

    def forward(self, inputs: TransformerInputs[Tensor]) -> Tensor:
        """Return the mean of each token's piece vectors, of shape (tokens, width)."""
        piece_states = self.encode_positions(inputs).index_select(0, inputs.aligned_positions)
        sums = piece_states.new_zeros(len(inputs.token_features), self.width)
        sums.index_add_(0, inputs.aligned_tokens, piece_states)
        counts = sums.new_zeros(len(sums))
        counts.index_add_(0, inputs.aligned_tokens, sums.new_ones(len(piece_states)))
        return sums / counts[:, None]

    def encode_positions(self, inputs: TransformerInputs[Tensor]) -> Tensor:
        """Return the last hidden states of all `inputs.batches`, of shape (positions, width)."""
        token_embeddings = None
        if self.features is not None:
            token_embeddings = self.features(inputs.token_features) * _FEATURE_SCALE
            # Row 0 holds zeros, for the positions whose token index is -1.
            token_embeddings = pad(token_embeddings, (0, 0, 1, 0))
        batch_states = [
            self._encode_batch(batch, token_embeddings, inputs.line_geometry).flatten(0, 1)
            for batch in inputs.batches
        ]
        return torch.cat(batch_states)

    def _encode_batch(
        self, batch: WindowBatch[Tensor], token_embeddings: Tensor | None, line_geometry: Tensor
    ) -> Tensor:
        device, mode = line_geometry.device, self.options.bfloat16
        use_bfloat16 = mode == "always" or (mode == "training" and self.training)
        use_bfloat16 = use_bfloat16 and supports_bfloat16(device)
        with (
            torch.autocast(device.type, torch.bfloat16, enabled=use_bfloat16),
            sdpa_kernel(_ATTENTION_KERNELS),
        ):
            states = self.backbone.embed_windows(batch)
            if token_embeddings is not None:
                token_indices = pad(batch.token_indices, (0, self.backbone.patch_count), value=-1)
                states = states + gather_rows(token_embeddings, token_indices + 1)
            dtype = torch.bfloat16 if use_bfloat16 else torch.float32
            mask = self._compute_attention_mask(batch, line_geometry, dtype)
            states = self.backbone.encode_windows(batch, states, mask)
        states = states[:, : batch.piece_ids.shape[1]].float()
        if self.residual_norm is not None:
            states = self.residual_norm(states + self.backbone.embed_positions(batch))
        return states

    def _compute_attention_mask(
        self, batch: WindowBatch[Tensor], line_geometry: Tensor, dtype: torch.dtype
    ) -> Tensor:
        """Return the additive 4D mask: the learned bias, and a large negative value at padding."""
        patch_padding = (0, self.backbone.patch_count)
        is_attended = pad(batch.attention_mask, patch_padding, value=True)
        mask = torch.where(is_attended, 0, _PADDING_BIAS).to(dtype)[:, None, None]
        if self.geometry_bias is not None:
            line_indices = pad(batch.line_indices, patch_padding, value=-1)
            mask = mask + self.geometry_bias(line_geometry[:, batch.window_lines], line_indices)
        if self.bucket_bias is not None:
            boxes = pad(quantize_boxes(batch.boxes), (0, 0, *patch_padding))
            mask = mask + self.bucket_bias(boxes).to(dtype)
        return mask.contiguous()


def collate_pages(
    pages: Sequence[PageFeatures], module: TransformerEncoder, is_train: bool
) -> TransformerInputs[np.ndarray]:
    """Return the inputs of `module`, in batches that suit its device."""
    if next(module.parameters()).is_cpu:
        budget, bucket_width = module.backbone.cpu_budget, LENGTH_MULTIPLE
    else:
        budget, bucket_width = module.backbone.gpu_budget, _GPU_BUCKET_WIDTH
    return module.collator.collate_pages(
        pages, is_train=is_train, budget=budget, bucket_width=bucket_width
    )
