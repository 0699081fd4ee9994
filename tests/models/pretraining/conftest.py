import pytest
from spacy.tokens import DocBin
from spacy.vocab import Vocab
from thinc.api import fix_random_seed
from transformers import BertTokenizerFast, LayoutLMConfig, LayoutLMModel

from spacy_tpp import set_entities, set_links, set_reading_order
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.page import Page, Word

LINES = ["name of account", "total due today", "nine euros only", "paid by card"]


@pytest.fixture(scope="module")
def corpus_directory(tmp_path_factory):
    """A directory with `raw.spacy` and `labelled.spacy`."""
    directory = tmp_path_factory.mktemp("corpora")
    words = [Word(line, (9, 20 * y, 99, 20 * y + 9), y) for y, line in enumerate(LINES, 1)]
    doc = make_doc([Page.from_words(words)], Vocab())
    DocBin(docs=[doc] * 24).to_disk(directory / "raw.spacy")
    set_entities(doc, [("key", [3, 4]), ("value", [6, 7])])
    set_links(doc, [(0, 1)])
    set_reading_order(doc, range(len(doc)))
    DocBin(docs=[doc] * 4).to_disk(directory / "labelled.spacy")
    return directory


@pytest.fixture(scope="module")
def layoutlm_overrides(tmp_path_factory):
    """The config overrides that select a small LayoutLM with random weights."""
    directory = tmp_path_factory.mktemp("layoutlm")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *" ".join(LINES).split()]
    (directory / "vocab.txt").write_text("\n".join(pieces))
    BertTokenizerFast.from_pretrained(directory).save_pretrained(directory)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = LayoutLMConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    fix_random_seed(0)
    LayoutLMModel(config).save_pretrained(directory)
    options = {"name": str(directory), "width": 32, "bfloat16": "never"}
    return {f"components.tok2vec.model.{name}": value for name, value in options.items()}
