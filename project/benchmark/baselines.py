"""Speed baselines: LayoutLM in plain transformers and PyTorch, on prepared arrays."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from spacy.tokens import Doc
from spacy.util import minibatch
from torch import Tensor, nn
from torch.nn import functional

from spacy_tpp.document.entities import get_paths
from spacy_tpp.document.storage import get_layout
from spacy_tpp.features.grids import list_path_cells
from spacy_tpp.geometry.boxes import Ints, enclose_runs, find_run_starts

TAGGER = "transformers token classification"
RECIPE = "the paper's recipe in plain PyTorch"
_MAX_WINDOW_LENGTH = 512


class _Page(NamedTuple):
    """A page as arrays. The last row of `boxes` and of `tags` is for the special tokens."""

    words: list[str]
    boxes: Ints
    tags: Ints
    paths: list[tuple[int, Sequence[int]]]


class _Baseline:
    def __init__(self, docs: list[Doc], checkpoint: Path, device: torch.device) -> None:
        self.docs, self.device = docs, device
        self.labels = sorted({path.label for doc in docs for path in get_paths(doc)})
        self.tokenizer = transformers.BertTokenizer.from_pretrained(checkpoint)

    def make_inputs(self) -> list[_Page]:
        return list(map(self._prepare_page, self.docs))

    def _prepare_page(self, doc: Doc) -> _Page:
        layout = get_layout(doc)
        sizes = np.array([[page.width, page.height] * 2 for page in layout.pages])
        boxes = (layout.boxes / sizes[layout.page_indices]).clip(0, 1) * 1000
        boxes = enclose_runs(boxes, find_run_starts(layout.lines))[layout.lines]
        paths = [(self.labels.index(path.label), path.tokens) for path in get_paths(doc)]
        tags = np.append(np.zeros(len(doc), int), -100)
        for label_id, tokens in paths:
            tags[list(tokens)] = 2 * label_id + 2
            tags[list(tokens[:1])] -= 1
        words = [token.text for token in doc]
        return _Page(words, np.pad(boxes.astype(int), ((0, 1), (0, 0))), tags, paths)

    def _encode(
        self, pages: Sequence[_Page], **options: Any
    ) -> tuple[dict[str, Tensor], list[tuple[_Page, list[int]]]]:
        """Return the model inputs, and each window's page and word index per piece (or -1)."""
        encoded = self.tokenizer(
            [page.words for page in pages],
            is_split_into_words=True,
            truncation=True,
            max_length=_MAX_WINDOW_LENGTH,
            **options,
        )
        page_indices = encoded.pop("overflow_to_sample_mapping", range(len(pages)))
        windows = [
            (pages[index], [-1 if word is None else word for word in encoded.word_ids(window)])
            for window, index in enumerate(page_indices)
        ]
        arrays = {**encoded, "bbox": [page.boxes[words] for page, words in windows]}
        return {name: self._to_tensor(values) for name, values in arrays.items()}, windows

    def _to_tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(np.array(values), device=self.device)


class Tagger(_Baseline):
    """Token classification from transformers, with overlapping windows and frozen embeddings.

    With `bfloat16`, a GPU uses autocast. A CPU converts the weights once, for inference only.
    """

    def __init__(
        self, docs: list[Doc], checkpoint: Path, device: torch.device, *, bfloat16: bool
    ) -> None:
        super().__init__(docs, checkpoint, device)
        on_gpu = device.type == "cuda"
        # A GPU is faster with large batches and few distinct shapes. A CPU only pays for padding.
        self.batch_size, self.padding_multiple = (32, 32) if on_gpu else (4, 1)
        self.autocast = bfloat16 and on_gpu
        self.model: Any = transformers.AutoModelForTokenClassification.from_pretrained(
            checkpoint,
            num_labels=2 * len(self.labels) + 1,
            attention_probs_dropout_prob=0.0,
            dtype=torch.bfloat16 if bfloat16 and not on_gpu else torch.float32,
        )
        self.model.to(device).get_input_embeddings().requires_grad_(False)
        self.optimizer = torch.optim.AdamW(self.model.parameters(), 5e-5, fused=True)

    def train(self, pages: Sequence[_Page]) -> None:
        self._run_model(self.model.train(), pages).loss.backward()
        nn.utils.clip_grad_norm_(self.model.parameters(), 1.0, foreach=True)
        self.optimizer.step()
        self.optimizer.zero_grad()

    @torch.no_grad()
    def predict(self, pages: Sequence[_Page]) -> None:
        for batch in minibatch(sorted(pages, key=lambda page: len(page.words)), self.batch_size):
            self._run_model(self.model.eval(), batch).logits.argmax(-1).tolist()

    def _run_model(self, model: Any, pages: Sequence[_Page]) -> Any:
        inputs, windows = self._encode(
            pages,
            stride=128,
            return_overflowing_tokens=True,
            padding=True,
            pad_to_multiple_of=self.padding_multiple,
        )
        if model.training:
            inputs["labels"] = self._to_tensor([page.tags[words] for page, words in windows])
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.autocast):
            return model(**inputs)


class PaperRecipe(_Baseline):
    """Training as the paper describes it, with PyTorch's defaults for unspecified settings.

    It trains every weight in single precision. Pages are truncated to 512 word pieces and padded
    to the longest page of their batch.
    """

    head_size = 128
    dropout_samples = 5

    def __init__(self, docs: list[Doc], checkpoint: Path, device: torch.device) -> None:
        super().__init__(docs, checkpoint, device)
        self.encoder: Any = transformers.AutoModel.from_pretrained(checkpoint)
        width = self.encoder.config.hidden_size
        self.norm = nn.LayerNorm(width)
        self.pointer = nn.Linear(width, len(self.labels) * 2 * self.head_size)
        modules = nn.ModuleList([self.encoder, self.norm, self.pointer]).to(device).train()
        self.optimizer = torch.optim.Adam(modules.parameters(), 5e-5, weight_decay=1e-5)

    def train(self, pages: Sequence[_Page]) -> None:
        inputs, windows = self._encode(pages, padding=True)
        states = self.encoder(**inputs).last_hidden_state
        positions = self.encoder.embeddings.position_embeddings.weight[: states.shape[1]]
        states = self.norm(states + positions)
        positives = self._build_gold_grids(windows)
        is_piece = inputs["attention_mask"].bool()
        negatives = ~positives & (is_piece[:, :, None] & is_piece[:, None])[:, None]
        losses = [
            self._compute_loss(states, positives, negatives) for _ in range(self.dropout_samples)
        ]
        torch.stack(losses).mean().backward()
        self.optimizer.step()
        self.optimizer.zero_grad()

    def _build_gold_grids(self, windows: list[tuple[_Page, list[int]]]) -> Tensor:
        """Return the mask of gold path edges, with shape (pages, labels, pieces, pieces)."""
        length = len(windows[0][1])
        grids = np.zeros((len(windows), len(self.labels), length, length), bool)
        for grid, (page, words) in zip(grids, windows, strict=True):
            pieces: dict[int, list[int]] = {}
            for piece, word in enumerate(words):
                pieces.setdefault(word, []).append(piece)
            for label_id, tokens in page.paths:
                path = [piece for token in tokens for piece in pieces.get(token, ())]
                grid[label_id][list_path_cells(path)] = True
        return torch.as_tensor(grids, device=self.device)

    def _compute_loss(self, states: Tensor, positives: Tensor, negatives: Tensor) -> Tensor:
        projected = self.pointer(functional.dropout(states, 0.1)).unflatten(
            2, (-1, 2, self.head_size)
        )
        queries, keys = projected.permute(3, 0, 2, 1, 4)
        logits = queries @ keys.mT / self.head_size**0.5
        masked = (torch.where(positives, -logits, -1e4), torch.where(negatives, logits, -1e4))
        totals = torch.stack([values.flatten(2).logsumexp(2) for values in masked])
        return functional.softplus(totals).sum(0).mean()
