"""A pool of worker processes that enforces a time and a memory limit on each file.

One thread supervises each worker, so a crash or an exceeded limit is traced to its file and
affects no other. This process never forks: workers come from a single-threaded fork server, or
are spawned.
"""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import forkserver
from queue import LifoQueue, SimpleQueue
from typing import Any, Self

import psutil

from ..errors import ReadError, TppError
from .files import get_file_size, read_descriptor
from .messages import FileResult, InputFile, Limits, PipelineInfo
from .preload import PRELOAD_VARIABLE
from .settings import Settings
from .worker import Converter, run_worker
from .worker_count import count_cores

_MAX_TASK_FILES = 16
_MAX_TASK_BYTES = 500_000
# This keeps workers busy behind one slow file, and bounds the results that wait for it.
_MAX_PENDING_FILES_PER_WORKER = 128
_POLL_SECONDS = 0.05
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS")
# The slow imports of every worker, and those of a worker that loads a pipeline.
_READER_MODULES = ("spacy_tpp.jobs.worker", "spacy_tpp.readers")
_PIPELINE_MODULES = ("spacy_tpp.registration", "scipy.sparse.csgraph")
_NO_LIMITS = Limits([], math.inf, 0.0, math.inf)


class _LimitExceeded(Exception):
    """The worker exceeded its `Limits`. The message is the cause to report for the file."""


class _WorkerCrashed(Exception):
    """The worker process ended. The message is its signal or exit status."""


class WorkerPool:
    """A context manager that runs up to `worker_count` processes, started when needed.

    Args:
        settings: How to read and predict each file, and its limits.
        convert: A picklable function of a Doc and `settings`. It runs in the worker, and its
            return value becomes `FileResult.value`.
        worker_count: The maximum number of workers.
        thread_count: The threads of each worker. By default the workers share all cores.
        start_method: "forkserver" or "spawn". By default "forkserver" on Linux without a GPU,
            because neither CUDA nor the system libraries of macOS survive a fork.
    """

    def __init__(
        self,
        settings: Settings,
        convert: Converter,
        worker_count: int = 1,
        *,
        thread_count: int | None = None,
        start_method: str | None = None,
    ) -> None:
        if start_method is None:
            can_fork = sys.platform == "linux" and settings.gpu_id < 0
            start_method = "forkserver" if can_fork else "spawn"
        thread_count = thread_count or max(1, count_cores() // worker_count)
        self._launcher = _Launcher(settings, convert, thread_count, start_method)
        self._workers = [_Worker(self._launcher, settings) for _ in range(worker_count)]
        self._idle_workers: LifoQueue[_Worker] = LifoQueue()
        for worker in reversed(self._workers):
            self._idle_workers.put(worker)
        self._executor = ThreadPoolExecutor(worker_count)
        self._pipeline_info: PipelineInfo | None = None

    def __enter__(self) -> Self:
        self._launcher.start_fork_server()
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.is_closed.set()
        self._executor.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.stop()

    def get_pipeline_info(self) -> PipelineInfo:
        """Wait until the first worker has loaded the pipeline, and return its description.

        Raises:
            TppError: If the pipeline cannot be loaded.
        """
        if self._pipeline_info is None:
            self._pipeline_info = self._workers[0].start()
            for message in self._pipeline_info.warnings:
                warnings.warn(message, stacklevel=2)
        return self._pipeline_info

    def process_files(self, sources: Iterable[str]) -> Iterator[FileResult]:
        """Yield a result for each path in `sources`, in input order."""
        self.get_pipeline_info()
        pending: deque[Iterator[FileResult]] = deque()
        pending_file_count = 0
        max_pending_file_count = _MAX_PENDING_FILES_PER_WORKER * len(self._workers)
        for task in _group_into_tasks(sources, len(self._workers)):
            pending.append(self._submit_task(task))
            pending_file_count += len(task)
            while pending_file_count > max_pending_file_count:
                for result in pending.popleft():
                    pending_file_count -= 1
                    yield result
        while pending:
            yield from pending.popleft()

    def _submit_task(self, task: list[InputFile]) -> Iterator[FileResult]:
        """Queue `task` now, and return an iterator that yields each result as it arrives."""
        results: SimpleQueue[FileResult | None] = SimpleQueue()

        def run_task() -> None:
            worker = self._idle_workers.get()
            try:
                for result in worker.run_task(task):
                    results.put(result)
            finally:
                self._idle_workers.put(worker)
                results.put(None)

        def yield_results() -> Iterator[FileResult]:
            while (result := results.get()) is not None:
                yield result
            future.result()

        future = self._executor.submit(run_task)
        return yield_results()


def _group_into_tasks(sources: Iterable[str], worker_count: int) -> Iterator[list[InputFile]]:
    """Group small files. The first tasks are shorter, so that a short job uses every worker."""
    task: list[InputFile] = []
    byte_count = 0
    for index, source in enumerate(sources):
        task.append(InputFile(source, read_descriptor(source)))
        byte_count += get_file_size(source)
        max_file_count = _MAX_TASK_FILES
        if worker_count > 1:
            max_file_count = min(max_file_count, index // (4 * worker_count))
        if len(task) >= max_file_count or byte_count >= _MAX_TASK_BYTES:
            yield task
            task, byte_count = [], 0
    if task:
        yield task


class _Launcher:
    """Starts worker processes with the environment that their libraries read on import."""

    def __init__(
        self, settings: Settings, convert: Converter, thread_count: int, start_method: str
    ) -> None:
        self.is_closed = threading.Event()
        self._context: Any = multiprocessing.get_context(start_method)
        self._arguments = (settings, convert)
        self._lock = threading.Lock()
        # OpenBLAS starts its threads on import, and CUDA its own when CuPy counts the devices.
        self._environment = {"OPENBLAS_NUM_THREADS": "1"}
        if settings.gpu_id < 0:
            self._environment["CUDA_VISIBLE_DEVICES"] = ""
        user_limits = [os.environ.get(name, "") for name in _THREAD_VARIABLES]
        thread_count = min([thread_count, *(int(text) for text in user_limits if text.isdecimal())])
        self._environment |= dict.fromkeys(_THREAD_VARIABLES, str(thread_count))
        self._preloaded_modules: tuple[str, ...] = _READER_MODULES
        if settings.model is not None:
            self._preloaded_modules += _PIPELINE_MODULES

    def start_fork_server(self) -> None:
        """Start the fork server, if there is one, without waiting for its imports."""
        if self._context.get_start_method() == "forkserver":
            self._context.set_forkserver_preload(["spacy_tpp.jobs.preload"])
            with self._set_environment({PRELOAD_VARIABLE: " ".join(self._preloaded_modules)}):
                try:
                    forkserver.ensure_running()
                except OSError:  # Its socket needs a writable temporary directory.
                    self._context = multiprocessing.get_context("spawn")

    def start_process(self) -> tuple[Any, Any]:
        """Return a new worker process and the connection to it."""
        if self.is_closed.is_set():
            raise CancelledError
        connection, child_connection = self._context.Pipe()
        process = self._context.Process(
            target=run_worker, args=(child_connection, *self._arguments), daemon=True
        )
        with child_connection, self._set_environment({}):
            process.start()
        return process, connection

    @contextmanager
    def _set_environment(self, extra_variables: dict[str, str]) -> Iterator[None]:
        variables = self._environment | extra_variables
        with self._lock:
            previous_values = {name: os.environ[name] for name in variables if name in os.environ}
            os.environ.update(variables)
            try:
                yield
            finally:
                for name in variables:
                    del os.environ[name]
                os.environ.update(previous_values)


class _Worker:
    """Supervises one worker process, and replaces it after a crash or an exceeded limit."""

    def __init__(self, launcher: _Launcher, settings: Settings) -> None:
        self._launcher = launcher
        self._max_memory = settings.max_memory
        self._process: Any = None
        self._connection: Any = None

    def start(self) -> PipelineInfo:
        try:
            self._process, self._connection = self._launcher.start_process()
            return self._receive_message(_NO_LIMITS)
        except (_WorkerCrashed, EOFError, OSError) as error:
            raise TppError(
                f"A worker process failed to start ({error}). If memory ran out, use fewer --jobs."
            ) from None

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None

    def run_task(self, task: list[InputFile], *, is_retry: bool = False) -> Iterator[FileResult]:
        """Yield a result for each file. After a failure, unfinished files are retried alone."""
        if self._process is None:
            self.start()
        with suppress(OSError):  # A crash is detected when the next message is read.
            self._connection.send(task)
        result_count = 0
        limits = _NO_LIMITS
        failed_index, cause = None, ""
        try:
            while result_count < len(task):
                message = self._receive_message(limits)
                if isinstance(message, Limits):
                    limits = message
                else:
                    yield from message
                    result_count += len(message)
                    limits = _NO_LIMITS
            return
        except _LimitExceeded as error:
            if len(limits.indices) == 1:
                failed_index, cause = limits.indices[0], str(error)
        except _WorkerCrashed as error:
            if is_retry:
                failed_index = 0
                cause = (
                    f"the worker process crashed twice on this file ({error}). If memory ran "
                    "out, use fewer --jobs."
                )
        self.stop()
        for index in range(result_count, len(task)):
            source = task[index].source
            if index == failed_index:
                yield FileResult(source, error=ReadError(cause, source))
            else:
                yield from self.run_task([task[index]], is_retry=True)

    def _receive_message(self, limits: Limits) -> Any:
        elapsed = limits.elapsed
        last_poll_time = time.monotonic()
        try:
            while not self._connection.poll(_POLL_SECONDS):
                # Time during which the command was suspended, as by Ctrl-Z, does not count.
                elapsed += min(time.monotonic() - last_poll_time, 1.0)
                last_poll_time = time.monotonic()
                self._check_limits(limits, elapsed)
            message = self._connection.recv()
        except (EOFError, OSError):
            self._process.join(5)
            code = self._process.exitcode or 0
            status = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise _WorkerCrashed(status) from None
        if isinstance(message, TppError):
            raise message
        return message

    def _check_limits(self, limits: Limits, elapsed: float) -> None:
        if self._launcher.is_closed.is_set():
            raise CancelledError
        if elapsed > limits.timeout:
            raise _LimitExceeded(
                f"processing exceeded the time limit of {limits.timeout:,} s. If the file is "
                "valid, raise --timeout."
            )
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(self._process.pid).memory_info().rss > limits.max_rss:
                raise _LimitExceeded(
                    f"processing exceeded the memory limit of {self._max_memory:,} MB. If the "
                    "file is valid, raise --max-memory."
                )
