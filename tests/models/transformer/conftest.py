import string
from functools import cache

import pytest
import spacy
import torch
import transformers
from tokenizers.pre_tokenizers import ByteLevel

import spacy_tpp
import spacy_tpp.registration

WIDTH = 192
SIZES = {"hidden_size": WIDTH, "num_attention_heads": 2, "intermediate_size": 32}
ROBERTA_CONFIG = {"max_position_embeddings": 514, "pad_token_id": 1}
ROBERTA_CONFIGS = {
    "layoutlmv3": {**ROBERTA_CONFIG, "coordinate_size": 32, "shape_size": 32, "input_size": 64},
    "lilt": ROBERTA_CONFIG,
    "roberta": ROBERTA_CONFIG,
    "xlm-roberta": ROBERTA_CONFIG,
    "camembert": ROBERTA_CONFIG,
}


def build_tokenizer(model_type):
    """Return a tokenizer with one piece for each character, and a few pieces for numbers."""
    special_tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    if model_type == "xlm-roberta":
        pieces = [*special_tokens, "▁", "▁25", "/03/", "2024", *string.ascii_lowercase, *":/0123"]
        return transformers.XLMRobertaTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    if model_type in ROBERTA_CONFIGS:
        pieces = [*special_tokens, *sorted(ByteLevel.alphabet())]
        vocab = {piece: index for index, piece in enumerate(pieces)}
        return transformers.RobertaTokenizer(vocab=vocab, merges=[], add_prefix_space=True)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ":", "/", "[", "]", "a4"]
    characters = string.ascii_lowercase + string.digits
    pieces += [prefix + character for prefix in ("", "##") for character in characters]
    return transformers.BertTokenizer(vocab={piece: index for index, piece in enumerate(pieces)})


@pytest.fixture(scope="session")
def get_checkpoint(tmp_path_factory):
    """Return a function that gives the directory of a tiny model with random weights."""

    @cache
    def save_checkpoint(model_type="layoutlm"):
        directory = tmp_path_factory.mktemp(model_type)
        config_values = {**SIZES, **ROBERTA_CONFIGS.get(model_type, {})}
        config = transformers.AutoConfig.for_model(
            model_type, vocab_size=261, num_hidden_layers=2, **config_values
        )
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config)
        for parameter in model.parameters():
            parameter.data += 0.1 * torch.randn_like(parameter)
        model.save_pretrained(directory)
        build_tokenizer(model_type).save_pretrained(directory)
        return directory

    return save_checkpoint


@pytest.fixture
def build_encoder(get_checkpoint):
    def build_model(model_type="layoutlm", *, initialize=True, **options):
        architecture = spacy.registry.architectures.get("spacy_tpp.TransformerEncoder.v1")
        model = architecture(**{"name": str(get_checkpoint(model_type)), "width": WIDTH, **options})
        return model.initialize() if initialize else model

    return build_model


@pytest.fixture
def build_pipeline(get_checkpoint, vocab):
    """Return a function that gives an uninitialized pipeline with a `transformer` component."""

    def build_nlp(model_type="layoutlm", **options):
        nlp = spacy.blank("xx", vocab=vocab)
        model = {
            "@architectures": "spacy_tpp.LayoutTransformerModel.v1",
            "name": str(get_checkpoint(model_type)),
        }
        nlp.add_pipe("transformer", config={"model": model | options})
        return nlp

    return build_nlp


@pytest.fixture
def make_doc(vocab):
    """Return a function that reads pages of 1024 by 512, each a list of lines `(text, x, y)`."""

    def read_pages(*page_lines):
        pages = []
        for lines in page_lines:
            words = [
                {"text": word, "box": [left, y, left + 64, y + 16], "line": line_index}
                for line_index, (text, x, y) in enumerate(lines)
                for left, word in zip(range(x, 10_000, 72), text.split(), strict=False)
            ]
            pages.append({"width": 1024, "height": 512, "words": words})
        return spacy_tpp.read({"pages": pages}, vocab)

    return read_pages
