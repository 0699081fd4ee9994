"""A corpus reader that prepares examples in worker processes while the model trains.

The workers read or generate each page, augment it, and compute its features and every component's
targets. The training process only collates them and runs the model.
"""

import pickle
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

import numpy as np
import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import registry
from thinc.api import Model, get_current_ops

from ..errors import TppError
from ..features.pages import PageFeatures, cache_page_features, get_page_features
from ..features.targets import TargetBuilder, cache_targets
from ..pipeline.examples import make_example
from .corpus import KeyedReader, Reader, to_keyed_reader

_KEYS_PER_TASK = 8
_PENDING_TASKS_PER_WORKER = 6
# A worker takes seconds to start, so the training process runs the first tasks itself. A run that
# ends before `_WORKER_START_TASK` starts no process.
_WORKER_START_TASK = 3
_LOCAL_TASK_COUNT = 24
# One worker keeps up with a model on a CPU, but not on a GPU.
_MAX_GPU_WORKERS = 6
# Idle workers exit after this many seconds, also if the training process was killed.
_IDLE_TIMEOUT = 600


@registry.readers("spacy_tpp.Prefetch.v1")
def create_prefetch_reader(corpus: Any, workers: int | None = None) -> Reader:
    """Create a training corpus that is prepared in worker processes.

    It needs `training.max_epochs = -1`. A run is reproducible for one seed and worker count.

    Args:
        corpus: One of the corpus readers of spacy_tpp.
        workers: The number of processes. The default is 1 for the compact encoder on several cores,
            up to 6 on a GPU, and otherwise 0, with which the training process does the work.
    """
    if workers is not None and workers < 0:
        raise TppError(f"workers must be null or at least 0, not {workers}.")
    reader = to_keyed_reader(corpus)
    if not reader.supports_workers:
        raise TppError(
            "spacy_tpp.Prefetch.v1 works only with the corpus readers of spacy_tpp. Set "
            'training.train_corpus = "corpora.train" and remove [corpora.prefetched].'
        )
    return _PrefetchReader(reader, workers)


class _PreparedExample(NamedTuple):
    """The result of a worker.

    Attributes:
        reference: The labelled Doc from `Doc.to_dict`, without its span groups.
        span_groups: The attributes and spans of each group. spaCy's own serialization of a group
            scans the installed entry points, which takes longer than all the rest.
        targets: One entry for each of `_WorkerPlan.builders`.
    """

    reference: dict[str, Any]
    span_groups: dict[str, tuple[dict[str, Any], list[tuple[int, int, str, str, str]]]]
    pages: list[PageFeatures]
    targets: list[list[Any]]


@dataclass(frozen=True)
class _WorkerPlan:
    """Everything that a worker needs. It holds no weights."""

    reader: KeyedReader
    language: str
    precompute_functions: list[Callable[[PageFeatures], None]]
    builders: list[TargetBuilder]


class _PrefetchReader:
    def __init__(self, reader: KeyedReader, worker_count: int | None) -> None:
        self._reader, self._worker_count = reader, worker_count
        self._nlp: Language | None = None
        self._stream: Iterator[Example | None] = iter(())

    def __call__(self, nlp: Language) -> Iterator[Example]:
        if nlp is not self._nlp:
            components: list[Any] = [
                component
                for name, component in nlp.pipeline
                if hasattr(component, "target_builder")
                and name not in nlp.config["training"]["frozen_components"]
            ]
            worker_count = self._choose_worker_count(nlp)
            is_streamed = nlp.config["training"]["max_epochs"] == -1
            # spaCy also reads the corpus to initialize the components, before they have labels.
            is_initialized = all(component.has_weights for component in components)
            if not (worker_count and is_streamed and is_initialized):
                return self._reader(nlp)
            builders = [component.target_builder for component in components]
            self._nlp, self._stream = nlp, _stream_epochs(self._reader, nlp, builders, worker_count)
        return iter(partial(next, self._stream), None)

    def _choose_worker_count(self, nlp: Language) -> int:
        from loky import cpu_count

        if self._worker_count is not None:
            return self._worker_count
        if get_current_ops().device_type == "gpu":
            return min(_MAX_GPU_WORKERS, cpu_count() - 1)
        # A transformer on a CPU is so much slower than the data path that a worker gains nothing.
        return int(_is_compact_on_cpu(nlp) and cpu_count() > 1)


def _list_layers(nlp: Language) -> list[Model]:
    models = [getattr(component, "model", None) for _, component in nlp.pipeline]
    return [layer for model in models if isinstance(model, Model) for layer in model.walk()]


def _is_compact_on_cpu(nlp: Language) -> bool:
    has_transformer = any("transformer" in layer.name for layer in _list_layers(nlp))
    return get_current_ops().device_type == "cpu" and not has_transformer


def _stream_epochs(
    reader: KeyedReader, nlp: Language, builders: list[TargetBuilder], worker_count: int
) -> Iterator[Example | None]:
    """Yield examples without end, and None after each epoch. Prefetching spans epochs."""
    tasks = enumerate(_list_tasks(reader, nlp))
    executors: list[Executor] = []
    pending: deque[tuple[Future, bool]] = deque()

    def submit_task() -> None:
        index, (keys, is_epoch_end) = next(tasks)
        # An augmenter has state, so tasks are assigned to workers in a fixed order.
        executor = executors[index % worker_count]
        pending.append((executor.submit(_run_task, keys, random.getrandbits(32)), is_epoch_end))

    try:
        for index in range(_LOCAL_TASK_COUNT):
            if index == _WORKER_START_TASK:
                executors += _start_workers(reader, nlp, builders, worker_count)
            _, (keys, is_epoch_end) = next(tasks)
            for key in keys:
                yield from reader.read_examples(nlp, key)
            if is_epoch_end:
                yield None
        while True:
            while len(pending) < _PENDING_TASKS_PER_WORKER * worker_count:
                submit_task()
            future, is_epoch_end = pending.popleft()
            # The result stays serialized until it is due, so that no thread competes for the GIL.
            for prepared in pickle.loads(future.result()):
                yield _restore_example(nlp, prepared, builders)
            if is_epoch_end:
                yield None
    finally:
        for executor in executors:
            executor.shutdown(wait=False, kill_workers=True)  # type: ignore[call-arg]


def _list_tasks(reader: KeyedReader, nlp: Language) -> Iterator[tuple[Sequence[Any], bool]]:
    """Yield the keys of each task, and whether the task is the last of its epoch."""
    while True:
        batches = list(batched(reader.list_keys(nlp), _KEYS_PER_TASK)) or [()]
        for index, keys in enumerate(batches, 1):
            yield keys, index == len(batches)


def _start_workers(
    reader: KeyedReader, nlp: Language, builders: list[TargetBuilder], worker_count: int
) -> list[Executor]:
    # Unlike the executors of the standard library, loky's neither fork nor import `__main__`.
    from loky import ProcessPoolExecutor, cpu_count

    from ..models.sharding import SHARD_COUNT
    from ..models.shim import TorchShim

    layers = _list_layers(nlp)
    if _is_compact_on_cpu(nlp) and cpu_count() > 1:
        for shim in (shim for layer in layers for shim in layer.shims):
            if isinstance(shim, TorchShim):
                # OpenMP threads that share a core with a worker stall each other.
                shim.max_threads = max((cpu_count() - worker_count) // SHARD_COUNT, 1)
                shim.is_sharded = True
    functions = [layer.attrs["precompute"] for layer in layers if "precompute" in layer.attrs]
    plan = _WorkerPlan(reader, nlp.lang or "xx", functions, builders)
    executors = [
        ProcessPoolExecutor(
            max_workers=1,
            timeout=_IDLE_TIMEOUT,
            initializer=_initialize_worker,
            initargs=(plan,),
            env={"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""},
        )
        for _ in range(worker_count)
    ]
    for executor in executors:
        # The first task starts the process.
        executor.submit(_run_task, (), 0)
    return executors


def _restore_example(
    nlp: Language, prepared: _PreparedExample, builders: list[TargetBuilder]
) -> Example:
    reference = Doc(nlp.vocab).from_dict(prepared.reference)
    for name, (attrs, rows) in prepared.span_groups.items():
        spans = [
            Span(reference, start, end, label, kb_id=kb_id, span_id=span_id)
            for start, end, label, kb_id, span_id in rows
        ]
        reference.spans[name] = SpanGroup(reference, name=name, attrs=attrs, spans=spans)
    example = make_example(nlp, reference)
    cache_page_features(example.predicted, prepared.pages)
    cache_targets(example.reference, dict(zip(builders, prepared.targets, strict=True)))
    return example


_worker_state: tuple[_WorkerPlan, Language]


def _initialize_worker(plan: _WorkerPlan) -> None:
    global _worker_state
    _worker_state = plan, spacy.blank(plan.language)


def _run_task(keys: Sequence[Any], seed: int) -> bytes:
    """Return the pickled `_PreparedExample`s of `keys`. It runs in a worker."""
    plan, nlp = _worker_state
    random.seed(seed)
    np.random.seed(seed)
    prepared = [
        _prepare_example(plan, example)
        for key in keys
        for example in plan.reader.read_examples(nlp, key)
    ]
    return pickle.dumps(prepared, pickle.HIGHEST_PROTOCOL)


def _prepare_example(plan: _WorkerPlan, example: Example) -> _PreparedExample:
    pages = get_page_features(example.predicted)
    for precompute in plan.precompute_functions:
        for page in pages:
            precompute(page)
    span_groups = {
        name: (group.attrs, [(s.start, s.end, s.label_, s.kb_id_, s.id_) for s in group])
        for name, group in example.reference.spans.items()
    }
    targets = [builder.build(example) for builder in plan.builders]
    return _PreparedExample(
        example.reference.to_dict(exclude=["spans"]), span_groups, pages, targets
    )
