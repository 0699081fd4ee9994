"""spaCy's entry point: importing this registers all that a config or a Doc can name."""

from .document import extensions
from .models import optimizers
from .models.encoders.transformer import architecture
from .pipeline import architectures, paper_architectures
from .pipeline.factories import (
    make_merge_layout_tokens,
    make_token_path_invoices,
    make_token_path_linker,
    make_token_path_ner,
    make_token_path_order,
    make_token_path_tables,
)
from .training import augmenters, callbacks, corpus, prefetch, recipe

__all__ = [
    "architecture",
    "architectures",
    "augmenters",
    "callbacks",
    "corpus",
    "extensions",
    "make_merge_layout_tokens",
    "make_token_path_invoices",
    "make_token_path_linker",
    "make_token_path_ner",
    "make_token_path_order",
    "make_token_path_tables",
    "optimizers",
    "paper_architectures",
    "prefetch",
    "recipe",
]
