"""The base class of the components: labels, batching, training and serialization."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, ClassVar, Self

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.pipeline.tok2vec import Tok2VecListener
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..document.entities import get_paths
from ..document.inferred_layout import ensure_layout
from ..errors import TppError
from ..features.batching import split_by_budget
from ..features.pages import PageFeatures, get_page_features
from ..features.targets import LabelExtractor, TargetBuilder, pop_cached_targets
from ..models.wrappers import HeadInput, get_shim, require_weights
from .bundled import load_default_weights, read_default_settings
from .validation import check_encoder, check_example, check_training_config

# The token budget of a batch in `pipe`, so that long files are not in memory together.
_PIPE_TOKEN_BUDGET = 50_000
_DEFAULT_WEIGHTS_LOCK = threading.Lock()


class TokenPathPipe(TrainablePipe):
    """A component whose model is a head on an encoder or a listener.

    Subclasses define `extract_labels` for training, and `store_results` for prediction.

    Args:
        vocab: The pipeline's vocabulary.
        model: A model from `wrap_head`.
        name: The component's name in the pipeline.
        scorer: Computes the evaluation scores.
        allows_default_weights: Returns whether the component uses the default pipeline's weights
            until it is initialized or loaded. It is a callback because spaCy sets a pipeline's
            config after creating its components.
        shared_encoder: The model of the `tok2vec` component that `model` listens to.
    """

    factory: ClassVar[str]
    extract_labels: ClassVar[LabelExtractor]
    requires_labels: ClassVar[bool] = False

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        scorer: Callable | None,
        allows_default_weights: Callable[[], bool] | None,
        shared_encoder: Model | None = None,
    ) -> None:
        self.vocab = vocab
        self.model = model
        self.name = name
        self.scorer = scorer
        self.cfg: dict[str, Any] = {"labels": []}
        self._allows_default_weights = allows_default_weights
        self._unverified_encoder = shared_encoder

    def get_page_inputs(self, doc: Doc, pages: list[PageFeatures]) -> list[Any]:
        """Return what the head needs for each page in prediction, besides its tokens."""
        return [None] * len(pages)

    def store_results(self, doc: Doc, pages: list[PageFeatures], results: list[Any]) -> None:
        """Annotate `doc` with the head's result for each page."""
        raise NotImplementedError

    def collect_labels(self, examples: Iterable[Example]) -> set[str]:
        return {path.label for example in examples for path in get_paths(example.reference)}

    @property
    def labels(self) -> tuple[str, ...]:
        """The entity labels that the model was initialized with."""
        return tuple(self._settings["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def has_weights(self) -> bool:
        return get_shim(self.model).module is not None

    @property
    def target_builder(self) -> TargetBuilder:
        featurizer = self.model.attrs["adapter"].featurizer
        return TargetBuilder(type(self).extract_labels, featurizer, self.labels)

    @property
    def _uses_default_weights(self) -> bool:
        return self._allows_default_weights is not None and self._allows_default_weights()

    @property
    def _settings(self) -> dict[str, Any]:
        return read_default_settings(self.factory) if self._uses_default_weights else self.cfg

    @property
    def _added_labels(self) -> list[str]:
        return [] if self._uses_default_weights else self.cfg["labels"]

    def add_label(self, label: str) -> int:
        """Add an entity label before `initialize`, and return 1 if it is new and otherwise 0."""
        if not isinstance(label, str) or not label:
            raise TppError(f"The labels of {self.name!r} must be non-empty strings, not {label!r}.")
        if not self._uses_default_weights:
            if label in self.labels:
                return 0
            if self.has_weights:
                raise TppError(
                    f"{self.name!r} is already initialized, so the label {label!r} cannot be "
                    "added. Add a new component, and give it all labels before initialize."
                )
        self._reset_model([*self._added_labels, label])
        return 1

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        """Create random weights.

        Args:
            get_examples: Returns the training examples.
            nlp: The pipeline.
            labels: The entity labels. By default they are collected from the examples.
        """
        validate_get_examples(get_examples, f"{self.name}.initialize")
        new_labels = sorted(self.collect_labels(get_examples())) if labels is None else labels
        self._unverified_encoder = None
        if self.requires_labels and not (self._added_labels or new_labels):
            raise TppError(
                f"{self.name!r} found no labels. Initialize it on examples with entities, or call "
                "add_label first. For gold spans outside doc.spans['tpp'], set spans_key in the "
                "component, Corpus.v1 and Labels.v1. To use the bundled weights, do not call "
                "initialize."
            )
        self._reset_model([*self._added_labels, *new_labels])
        docs = [example.predicted for example in islice(get_examples(), 10)]
        self.model.initialize(X=docs, Y=self.labels)
        if nlp is not None and nlp.config.get("paths", {}).get("train"):
            check_training_config(self.name, nlp, get_examples(), self.get_targets)

    def _reset_model(self, labels: list[str]) -> None:
        self._allows_default_weights = None
        self.cfg = {"labels": list(dict.fromkeys(labels))}
        get_shim(self.model).clear()

    def predict(self, docs: Iterable[Doc]) -> list[list[Any]]:
        """Return the head's result for each page of each Doc. Plain text is given a layout."""
        self._load_default_weights()
        docs = list(docs)
        for doc in docs:
            ensure_layout(doc)
            self._verify_encoder(doc)
        page_inputs = [self.get_page_inputs(doc, get_page_features(doc)) for doc in docs]
        return self.model.predict(HeadInput(self.name, docs, page_inputs))

    def _verify_encoder(self, doc: Doc) -> None:
        """Check once that another pipeline, which has sourced this component, has its encoder."""
        encoder = self._unverified_encoder
        if encoder and len(doc) and doc.vocab is not self.vocab:
            # `replace_listeners` may have replaced the listener.
            if isinstance(self.model.get_ref("tok2vec"), Tok2VecListener):
                check_encoder(self.name, encoder, doc)
            self._unverified_encoder = None

    def set_annotations(self, docs: Iterable[Doc], scores: list[list[Any]]) -> None:
        for doc, results in zip(docs, scores, strict=True):
            self.store_results(doc, get_page_features(doc), results)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in split_by_budget(stream, len, _PIPE_TOKEN_BUDGET, batch_size):
            try:
                self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Backpropagate the loss of `examples`, and return `losses` with that loss added.

        Examples without this component's type of annotation are skipped.
        """
        examples = list(examples)
        validate_examples(examples, f"{self.name}.update")
        if self._uses_default_weights:
            raise TppError(
                f"{self.name!r} has no weights of its own to train. Call nlp.initialize, or "
                'fine-tune spacy_tpp.load("forms").'
            )
        require_weights(self.model, self.name)
        self._unverified_encoder = None
        for example in examples:
            check_example(self.name, example)
        docs = [example.predicted for example in examples]
        targets = list(map(self.get_targets, examples))
        set_dropout_rate(self.model, drop)
        loss, backprop = self.model.begin_update(HeadInput(self.name, docs, targets))
        backprop(1.0)
        for node in self.model.walk():
            if isinstance(node, Tok2VecListener):
                # The listener would keep this batch, whose callback cannot be pickled.
                node.receive(None, None, None)  # type: ignore[arg-type]
        if sgd:
            self.finish_update(sgd)
        losses = {} if losses is None else losses
        losses[self.name] = losses.get(self.name, 0.0) + float(loss)
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        for example in examples:
            check_example(self.name, example)
        return super().score(examples, **kwargs)

    def get_targets(self, example: Example) -> list[Any]:
        """Return the targets of each page, prefetched by a worker process or else built now."""
        builder = self.target_builder
        targets = pop_cached_targets(example.reference, builder)
        return builder.build(example) if targets is None else targets

    def _load_default_weights(self) -> None:
        if not self.has_weights and self._uses_default_weights:
            with _DEFAULT_WEIGHTS_LOCK:
                if not self.has_weights:
                    load_default_weights(self.model, self.factory)

    def _adopt_default_weights(self) -> None:
        """Copy the default weights and settings, so that a later release cannot change them."""
        self._load_default_weights()
        self.cfg = dict(self._settings)

    # The components do not use the vocabulary, which contains the words of processed documents.

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        self._adopt_default_weights()
        return super().to_bytes(exclude=[*exclude, "vocab"])

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._adopt_default_weights()
        super().to_disk(path, exclude=[*exclude, "vocab"])

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        if self._allows_default_weights:
            self._reset_model([])
        return super().from_bytes(bytes_data, exclude=[*exclude, "vocab"])

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if self._allows_default_weights:
            self._reset_model([])
        return super().from_disk(path, exclude=[*exclude, "vocab"])
