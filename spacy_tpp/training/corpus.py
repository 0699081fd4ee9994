"""Corpus readers that keep the layout."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.training.corpus import walk_corpus
from spacy.util import registry
from spacy.vocab import Vocab

from ..document.builder import make_aligned_doc
from ..document.entities import get_paths, set_spans_key
from ..document.order import set_order
from ..document.page import Page
from ..document.storage import has_layout
from ..errors import TppError
from ..pipeline.examples import make_example
from ..pipeline.language import override_language_methods

Reader = Callable[[Language], Iterable[Example]]
Augmenter = Callable[[Language, Example], Iterator[Example]]


def read_docs(path: str | Path | None, vocab: Vocab, spans_key: str | None = None) -> list[Doc]:
    """Return the Docs of a `.spacy` file or directory, with the entities of `spans_key`, if any."""
    if path is None:
        raise TppError("The corpus has no path. Pass --paths.train and --paths.dev to spacy train.")
    if Path(path).is_file() and Path(path).suffix != ".spacy":
        raise TppError(
            f"{path}: the file is not a .spacy corpus. Make one from a table of values with "
            "`spacy-tpp annotate`, or from labelled pages with `spacy-tpp convert`."
        )
    docs: list[Doc] = []
    for file in walk_corpus(path, ".spacy") if Path(path).exists() else ():
        try:
            file_docs = list(DocBin().from_disk(file).get_docs(vocab))
        except ValueError:
            raise TppError(f"{file}: this is not a .spacy corpus, or it is cut off.") from None
        if not all(map(has_layout, file_docs)):
            raise TppError(
                f"{file}: its Docs have no layout. Make them with spacy_tpp.read, not from "
                "plain text."
            )
        docs += file_docs
    if not docs:
        raise TppError(f"{path}: no .spacy file with a document in it was found there.")
    for doc in docs:
        if spans_key and spans_key in doc.spans:
            set_spans_key(doc, spans_key)
    return docs


def make_ordered_doc(page: Page, vocab: Vocab) -> Doc:
    """Return a Doc whose gold reading order is the order of the words of `page`."""
    doc, offsets = make_aligned_doc([page], vocab)
    set_order(doc, np.argsort(offsets))
    return doc


class KeyedReader(ABC):
    """A corpus reader that lists an epoch as small keys, so that other processes can read them."""

    supports_workers = True

    @abstractmethod
    def list_keys(self, nlp: Language) -> list[Any]:
        """Return the keys of the next epoch."""

    @abstractmethod
    def read_examples(self, nlp: Language, key: Any) -> Iterable[Example]:
        """Return the examples for one key."""

    def __call__(self, nlp: Language) -> Iterator[Example]:
        # Sourced components are not created by their factories, which otherwise do this.
        override_language_methods(nlp)
        keys = self.list_keys(nlp)
        return (example for key in keys for example in self.read_examples(nlp, key))


class _DocReader(KeyedReader):
    """A reader whose keys identify labelled Docs."""

    def __init__(self, augmenter: Augmenter | None) -> None:
        self.augmenter = augmenter

    @abstractmethod
    def get_doc(self, vocab: Vocab, key: int) -> Doc: ...

    def read_examples(self, nlp: Language, key: int) -> Iterable[Example]:
        example = make_example(nlp, self.get_doc(nlp.vocab, key))
        return self.augmenter(nlp, example) if self.augmenter else [example]


class _FileReader(_DocReader):
    def __init__(
        self,
        path: Path | None,
        augmenter: Augmenter | None,
        shuffle: bool,
        fraction: float,
        spans_key: str | None,
    ) -> None:
        super().__init__(augmenter)
        self.path, self.shuffle, self.fraction, self.spans_key = path, shuffle, fraction, spans_key
        self._docs: dict[Vocab, list[Doc]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_docs": {}}

    def _load_docs(self, vocab: Vocab) -> list[Doc]:
        if vocab not in self._docs:
            self._docs[vocab] = read_docs(self.path, vocab, self.spans_key)
        return self._docs[vocab]

    def list_keys(self, nlp: Language) -> list[int]:
        indices = range(len(self._load_docs(nlp.vocab)))
        if self.shuffle or self.fraction < 1:
            return random.sample(indices, max(round(self.fraction * len(indices)), 1))
        return list(indices)

    def get_doc(self, vocab: Vocab, key: int) -> Doc:
        return self._load_docs(vocab)[key]


class _GeneratedReader(_DocReader):
    def __init__(
        self,
        generate_doc: Callable[[int, Vocab], Doc],
        page_count: int,
        seed: int,
        augmenter: Augmenter | None,
    ) -> None:
        super().__init__(augmenter)
        self.generate_doc, self.page_count, self.next_seed = generate_doc, page_count, seed

    def list_keys(self, nlp: Language) -> list[int]:
        self.next_seed += self.page_count
        return list(range(self.next_seed - self.page_count, self.next_seed))

    def get_doc(self, vocab: Vocab, key: int) -> Doc:
        return self.generate_doc(key, vocab)


class _ForeignReader(KeyedReader):
    """Adapts another package's reader. Its keys are the examples themselves."""

    supports_workers = False

    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def list_keys(self, nlp: Language) -> list[Example]:
        return list(self.reader(nlp))

    def read_examples(self, nlp: Language, key: Example) -> Iterable[Example]:
        return [key]


def to_keyed_reader(reader: Reader) -> KeyedReader:
    return reader if isinstance(reader, KeyedReader) else _ForeignReader(reader)


class _MixedReader(KeyedReader):
    def __init__(self, readers: Iterable[Reader]) -> None:
        self.readers = list(map(to_keyed_reader, readers))
        self.supports_workers = all(reader.supports_workers for reader in self.readers)

    def list_keys(self, nlp: Language) -> list[tuple[int, Any]]:
        keys = [
            (index, key)
            for index, reader in enumerate(self.readers)
            for key in reader.list_keys(nlp)
        ]
        random.shuffle(keys)
        return keys

    def read_examples(self, nlp: Language, key: tuple[int, Any]) -> Iterable[Example]:
        index, reader_key = key
        return self.readers[index].read_examples(nlp, reader_key)


@registry.readers("spacy_tpp.Corpus.v1")
def create_corpus(
    path: Path | None,
    augmenter: Callable | None = None,
    shuffle: bool = False,
    share: float = 1.0,
    spans_key: str | None = None,
) -> Reader:
    """Create a reader of `.spacy` files, which are loaded once and kept in memory.

    Args:
        path: A `.spacy` file or a directory of them.
        augmenter: Varies each example.
        shuffle: Whether to shuffle each epoch. Set it where `training.max_epochs` is -1, which
            makes spaCy read and augment the corpus in every epoch but not shuffle it.
        share: The fraction of the Docs that each epoch samples.
        spans_key: The span group of the gold entities, if it is not that of `doc._.entities`.
    """
    if not 0 < share <= 1:
        raise TppError(f"share must be above 0 and at most 1, not {share}.")
    return _FileReader(path, augmenter, shuffle, share, spans_key)


@registry.readers("spacy_tpp.GeneratedPages.v1")
def create_generated_pages(pages: int, seed: int = 0, augmenter: Callable | None = None) -> Reader:
    """Create a reader of generated pages with a reading order.

    Args:
        pages: The number of pages in an epoch. Each epoch generates new ones.
        seed: The seed of the first page.
        augmenter: Varies each example.
    """
    return _GeneratedReader(_generate_ordered_doc, pages, seed, augmenter)


def _generate_ordered_doc(seed: int, vocab: Vocab) -> Doc:
    from ..synthetic import generate_page

    return make_ordered_doc(generate_page(seed), vocab)


@registry.readers("spacy_tpp.GeneratedForms.v1")
def create_generated_forms(pages: int, seed: int = 0, augmenter: Callable | None = None) -> Reader:
    """Create a reader of generated forms with entities, links and a reading order.

    The arguments are those of `create_generated_pages`.
    """
    from ..synthetic import generate_form

    return _GeneratedReader(generate_form, pages, seed, augmenter)


@registry.readers("spacy_tpp.GeneratedReports.v1")
def create_generated_reports(
    pages: int, seed: int = 0, augmenter: Callable | None = None, tables: Sequence[Path] = ()
) -> Reader:
    """Create a reader of generated reports with tables and a reading order.

    `tables` are JSON Lines files with the contents for `synthetic.generate_report`. The other
    arguments are those of `create_generated_pages`.
    """
    return _GeneratedReader(partial(_generate_report, tuple(tables)), pages, seed, augmenter)


def _generate_report(paths: tuple[Path, ...], seed: int, vocab: Vocab) -> Doc:
    from ..synthetic import generate_report

    return generate_report(seed, vocab, _read_records(paths))


@registry.readers("spacy_tpp.GeneratedInvoices.v1")
def create_generated_invoices(
    pages: int, seed: int = 0, augmenter: Callable | None = None, wording: Sequence[Path] = ()
) -> Reader:
    """Create a reader of generated invoices and receipts with every type of annotation.

    `wording` are JSON Lines files with further keys for `synthetic.generate_invoice`. The other
    arguments are those of `create_generated_pages`.
    """
    return _GeneratedReader(partial(_generate_invoice, tuple(wording)), pages, seed, augmenter)


def _generate_invoice(paths: tuple[Path, ...], seed: int, vocab: Vocab) -> Doc:
    from ..synthetic import generate_invoice

    return generate_invoice(seed, vocab, _read_records(paths) or None)


@cache
def _read_records(paths: tuple[Path, ...]) -> list[Any]:
    return [record for path in paths for record in srsly.read_jsonl(path)]


@registry.readers("spacy_tpp.Mix.v1")
def create_mix(corpora: dict[str, Any]) -> Reader:
    """Create a reader that shuffles one epoch of each of `corpora` together."""
    return _MixedReader(corpora.values())


@registry.readers("spacy_tpp.GeneratedTags.v1")
def read_generated_tags() -> list[str]:
    """Return the values of `token.tag_` on generated forms."""
    from ..synthetic import TOKEN_TAGS

    return list(TOKEN_TAGS)


@registry.readers("spacy_tpp.Labels.v1")
def read_labels(path: Path | None, spans_key: str | None = None) -> list[str]:
    """Return all entity labels of a corpus. spaCy samples only 100 examples of a streamed one."""
    docs = read_docs(path, Vocab(), spans_key)
    return sorted({entity.label for doc in docs for entity in get_paths(doc)})
