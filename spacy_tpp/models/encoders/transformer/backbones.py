"""Adapters that give the supported `transformers` models one interface.

Each calls the library's embedding and encoder modules in turn. The models' top-level `forward` has
no input for additional embeddings, and LayoutLM's accepts only a 2D attention mask.
"""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from transformers import AutoModel

from ....errors import TppError
from ....features.transformer.collation import WindowBatch
from ....features.transformer.options import TransformerOptions
from ...layers.dropout import Dropout


def quantize_boxes(boxes: Tensor) -> Tensor:
    """Convert fractions of the page to the integers from 0 to 1000 that layout models take."""
    return (boxes * 1000).long()


class _FixedDropout(nn.Module):
    """Dropout whose rate `training.dropout` does not override, as it does every `nn.Dropout`'s."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p = p

    def forward(self, values: Tensor) -> Tensor:
        return nn.functional.dropout(values, self.p, self.training)


class BertBackbone(nn.Module):
    """A text-only model, and the base of the others. Its weights start uninitialized."""

    # Each coordinate of the separator token's box, as in pre-training.
    separator_coordinate = 0.0
    # The side of the page image in pixels, and the positions that it appends to each window.
    image_size = 0
    patch_count = 0
    # The maximum position count of a batch.
    cpu_budget = 2560
    gpu_budget = 16384
    attention_implementation = "sdpa"
    # Patterns that map the weight names of published checkpoints to those of the library.
    weight_name_mapping: ClassVar[dict[str, str] | None] = None
    # Whether position ids start after the padding id, as RoBERTa's do.
    has_position_offset = False

    def __init__(self, config: Any, options: TransformerOptions) -> None:
        super().__init__()
        self.position_offset = config.pad_token_id + 1 if self.has_position_offset else 0
        config.attention_probs_dropout_prob = options.attention_dropout
        # The meta device skips random initialization, which takes seconds. The explicit arguments
        # keep a saved config from naming code or an attention kernel to download.
        with torch.device("meta"):
            network = AutoModel.from_config(
                config,
                dtype=torch.float32,
                attn_implementation=self.attention_implementation,
                trust_remote_code=False,
            )
        network.pooler = None
        self.network: Any = network.to_empty(device="cpu")
        self.network.embeddings.word_embeddings.requires_grad_(not options.freeze_words)
        for module in list(self.network.modules()):
            if isinstance(getattr(module, "dropout", None), nn.Dropout):
                module.dropout = Dropout()
        for layer in self.network.encoder.layer:
            layer.attention.self.dropout = _FixedDropout(options.attention_dropout)

    def embed_windows(self, batch: WindowBatch[Tensor]) -> Tensor:
        """Return the embeddings, of shape (windows, length + patch_count, width)."""
        return self.network.embeddings(**self.build_text_inputs(batch))

    def encode_windows(self, batch: WindowBatch[Tensor], states: Tensor, mask: Tensor) -> Tensor:
        """Run the layers on the embeddings `states`. The 4D `mask` is added to attention scores."""
        return self.network.encoder(states, attention_mask=mask)[0]

    def embed_positions(self, batch: WindowBatch[Tensor]) -> Tensor:
        position_ids = batch.position_ids + self.position_offset
        return self.network.embeddings.position_embeddings(position_ids)

    def build_text_inputs(self, batch: WindowBatch[Tensor]) -> dict[str, Tensor]:
        return {
            "input_ids": batch.piece_ids,
            "position_ids": batch.position_ids + self.position_offset,
            "token_type_ids": torch.zeros_like(batch.piece_ids),
        }


class RobertaBackbone(BertBackbone):
    has_position_offset = True


class LayoutLMBackbone(BertBackbone):
    """BERT with embeddings of each box."""

    separator_coordinate = 1.0

    def embed_windows(self, batch: WindowBatch[Tensor]) -> Tensor:
        boxes = quantize_boxes(batch.boxes)
        return self.network.embeddings(**self.build_text_inputs(batch), bbox=boxes)


class LiltBackbone(RobertaBackbone):
    """A text stream and a layout stream that share their attention scores."""

    attention_implementation = "eager"

    def embed_windows(self, batch: WindowBatch[Tensor]) -> Tensor:
        embeddings, _ = self.network.embeddings(**self.build_text_inputs(batch))
        return embeddings

    def encode_windows(self, batch: WindowBatch[Tensor], states: Tensor, mask: Tensor) -> Tensor:
        layout_states = self.network.layout_embeddings(
            bbox=quantize_boxes(batch.boxes), position_ids=batch.position_ids + self.position_offset
        )
        return self.network.encoder(states, layout_states, attention_mask=mask)[0]


class BrosBackbone(BertBackbone):
    """BERT whose attention also scores the offsets between the corners of two boxes."""

    separator_coordinate = 1.0
    # BROS stores a vector for every pair of positions in a window.
    cpu_budget = 1024
    gpu_budget = 4096
    attention_implementation = "eager"
    weight_name_mapping: ClassVar = {r"(?<!bbox_)embeddings\.bbox_": "bbox_embeddings.bbox_"}

    def encode_windows(self, batch: WindowBatch[Tensor], states: Tensor, mask: Tensor) -> Tensor:
        # x and y of the four corners, clockwise from the top left.
        corners = batch.boxes[..., [0, 1, 2, 1, 2, 3, 0, 3]] * self.network.config.bbox_scale
        offsets = self.network.bbox_embeddings(corners)
        return self.network.encoder(states, bbox_pos_emb=offsets, attention_mask=mask)[0]


class LayoutLMv3Backbone(RobertaBackbone):
    """RoBERTa with box embeddings, relative position biases and image patches after the text."""

    def __init__(self, config: Any, options: TransformerOptions) -> None:
        super().__init__(config, options)
        if options.page_images and config.visual_embed:
            self.image_size = config.input_size
            grid_size = config.input_size // config.patch_size
            patch_boxes = self.network.create_visual_bbox((grid_size, grid_size))
            self.patch_boxes = nn.Buffer(patch_boxes, persistent=False)
            self.patch_count = len(patch_boxes)
            # This layer had rate 0 in pre-training, which `training.dropout` would override.
            self.network.pos_drop = nn.Identity()

    def embed_windows(self, batch: WindowBatch[Tensor]) -> Tensor:
        boxes = quantize_boxes(batch.boxes)
        states = self.network.embeddings(**self.build_text_inputs(batch), bbox=boxes)
        if not self.patch_count:
            return states
        patches = self.network.forward_image(batch.images.permute(0, 3, 1, 2) / 127.5 - 1)
        return self.network.dropout(self.network.LayerNorm(torch.cat([states, patches], 1)))

    def encode_windows(self, batch: WindowBatch[Tensor], states: Tensor, mask: Tensor) -> Tensor:
        boxes, positions = quantize_boxes(batch.boxes), batch.position_ids
        if self.patch_count:
            patch_positions = torch.arange(self.patch_count, device=states.device)
            positions = torch.cat([positions, patch_positions.expand(len(states), -1)], 1)
            boxes = torch.cat([boxes, self.patch_boxes.expand(len(states), -1, -1)], 1)
        outputs = self.network.encoder(
            states, bbox=boxes, attention_mask=mask, position_ids=positions
        )
        return outputs[0]


BACKBONES: dict[str, type[BertBackbone]] = {
    "layoutlm": LayoutLMBackbone,
    "layoutlmv3": LayoutLMv3Backbone,
    "lilt": LiltBackbone,
    "bros": BrosBackbone,
    "bert": BertBackbone,
    "roberta": RobertaBackbone,
    "xlm-roberta": RobertaBackbone,
    "camembert": RobertaBackbone,
}


def get_backbone_class(model_type: str, name: str) -> type[BertBackbone]:
    """Return the adapter for a config's `model_type`. `name` is the model's, for the error."""
    if model_type not in BACKBONES:
        raise TppError(
            f"{name}: models of type {model_type!r} are not supported. The supported types are "
            f"{', '.join(BACKBONES)}."
        )
    return BACKBONES[model_type]
