"""Build the package's heads and encoders with random weights, so that nothing is downloaded."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import spacy
import transformers
from spacy.tokens import Doc
from thinc.api import Adam, fix_random_seed
from tokenizers.implementations import BertWordPieceTokenizer

import spacy_tpp.registration  # Replaces the entry points if the package is not installed.
from spacy_tpp.memory import keep_freed_memory

TINY = {"hidden_size": 48, "num_attention_heads": 2, "intermediate_size": 64}

_NO_GEOMETRY = {"positions": "file", "attention_bias": "none", "geometry_features": False}
# Each value is the head architecture and the LayoutLM options, or None for the compact encoder.
MODELS: dict[str, tuple[str, dict[str, Any] | None]] = {
    "BIO head, plain LayoutLM": ("BioHead", _NO_GEOMETRY),
    "grid head, plain LayoutLM": ("GridHead", {**_NO_GEOMETRY, "positional_residual": True}),
    "BIO head, LayoutLM with geometry": ("BioHead", {}),
    "default head, LayoutLM with geometry": ("SuccessorHead", {}),
    "default head, 4 layers with geometry": ("SuccessorHead", {"layers": 4}),
    "default head, compact encoder": ("SuccessorHead", None),
}


def save_random_model(directory: Path, config: Any, texts: Iterable[str]) -> None:
    """Save a checkpoint with random weights and a WordPiece vocabulary learned from `texts`."""
    tokenizer = BertWordPieceTokenizer()
    tokenizer.train_from_iterator(iter(texts), vocab_size=config.vocab_size, show_progress=False)
    transformers.BertTokenizer(vocab=tokenizer.get_vocab()).save_pretrained(directory)
    transformers.AutoModel.from_config(config).save_pretrained(directory)


def prepare_layoutlm(directory: Path, docs: list[Doc], *, tiny: bool) -> None:
    """Save a random LayoutLM checkpoint, and set the seed and the allocator for all models."""
    fix_random_seed(0)
    keep_freed_memory()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.LayoutLMConfig()
    if tiny:
        config.update({**TINY, "num_hidden_layers": 4})
    save_random_model(directory, config, (token.text for doc in docs for token in doc))


class PipelineModel:
    """An entry of `MODELS` as a spaCy pipeline, measured from Docs to annotated Docs."""

    def __init__(self, docs: list[Doc], name: str, checkpoint: Path, *, bfloat16: str) -> None:
        head, options = MODELS[name]
        encoder: dict[str, Any] = {"@architectures": "spacy_tpp.CompactEncoder.v1"}
        width = 128
        if options is not None:
            encoder = {"@architectures": "spacy_tpp.TransformerEncoder.v1", **options}
            encoder.update(name=str(checkpoint), bfloat16=bfloat16)
            width = transformers.AutoConfig.from_pretrained(checkpoint).hidden_size
        self.docs = docs
        self.nlp = spacy.blank("xx", vocab=docs[0].vocab)
        self.nlp.add_pipe("tok2vec", config={"model": {**encoder, "width": width}})
        listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": width, "upstream": "*"}
        model = {"@architectures": f"spacy_tpp.{head}.v1", "tok2vec": listener}
        self.nlp.add_pipe("token_path_ner", config={"model": model})
        self.nlp.initialize(self.make_inputs)
        self.optimizer = Adam(1e-3, L2=0.05, use_averages=False)

    def make_inputs(self) -> list[Any]:
        """Return new examples, so that no page features are cached."""
        return [spacy_tpp.make_example(self.nlp, doc) for doc in self.docs]

    def train(self, examples: Sequence[Any]) -> None:
        self.nlp.update(examples, drop=0.1, sgd=self.optimizer)

    def predict(self, examples: Sequence[Any]) -> None:
        list(self.nlp.pipe([example.predicted for example in examples], batch_size=len(examples)))
