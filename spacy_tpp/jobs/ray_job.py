"""A job on Ray Data, whose output is a directory of part files.

An actor writes a part under a hidden name. The command then records it in the journal and renames
it, so neither a task that Ray repeats nor a resumed job duplicates a record or leaves half of one.
"""

import json
import logging
import os
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import ReadError, TppError
from ..export.json_text import format_json_line
from ..writing import compute_file_digest, open_atomically, translate_write_errors
from .journal import Journal, ResumeError, match_sources, read_resumable_journal
from .messages import FileResult
from .pool import WorkerPool
from .ray_session import LOCAL_ADDRESS, open_ray_session
from .settings import Settings, convert_to_record
from .worker_count import count_cores

_MIN_PART_FILES = 8
_MAX_PART_FILES = 500
_TARGET_PART_COUNT = 256
_REMEDY = "To start again, give --output another directory."


class PartOutput:
    """A directory of part files, which the caller has created and locked.

    The `checksums` of a journal entry are the name and the digest of the file's part.

    Attributes:
        pending_parts: The name of each part that remains to be written, with its input files.
    """

    def __init__(
        self,
        directory: Path,
        identity: Mapping[str, str],
        sources: Sequence[str],
        *,
        resume: bool,
    ) -> None:
        self.directory = Path(os.path.realpath(directory))
        self._journal = Journal(self.directory / ".progress", identity)
        finished_indices: set[int] = set()
        with translate_write_errors(directory):
            if names := {name for name in os.listdir(directory) if not name.startswith(".")}:
                if not resume:
                    raise TppError(
                        f"{directory}: the directory is not empty. Add --resume to continue its "
                        "job, or give another directory."
                    )
                self._journal = read_resumable_journal(
                    self._journal.path, directory, identity, _REMEDY
                )
                finished_indices = self._remove_stale_parts(directory, names, sources)
            self._journal.save()

        self.pending_parts: dict[str, list[str]] = {}
        size = min(max(len(sources) // _TARGET_PART_COUNT, _MIN_PART_FILES), _MAX_PART_FILES)
        for number, start in enumerate(range(0, len(sources), size)):
            indices = range(start, min(start + size, len(sources)))
            if part_sources := [sources[i] for i in indices if i not in finished_indices]:
                name = f"part-{number:06}-{os.urandom(6).hex()}.{identity['--format']}"
                self.pending_parts[name] = part_sources

    def commit_part(self, name: str, digest: str, results: Sequence[FileResult]) -> None:
        """Record a part that an actor has written, and give it its visible name."""
        entries = [
            self._journal.create_entry(result.source, result.digest, [name, digest])
            for result in results
            if result.error is None
        ]
        with translate_write_errors(self.directory / name):
            if entries:
                self._journal.append_entries(entries)
                (self.directory / f".{name}").replace(self.directory / name)

    def _remove_stale_parts(
        self, directory: Path, names: set[str], sources: Sequence[str]
    ) -> set[int]:
        """Delete the parts that have a changed file, and return the finished files' indices."""
        journal = self._journal
        journal.entries = [entry for entry in journal.entries if entry.checksums[0] in names]
        digests = {entry.checksums[0]: entry.checksums[1] for entry in journal.entries}
        pairs, stale_indices = match_sources(journal, sources)
        stale_names = {journal.entries[index].checksums[0] for index in stale_indices}
        finished_indices = set()
        for index, entry in enumerate(journal.entries):
            name = entry.checksums[0]
            if name in stale_names and index not in pairs:
                reason = f"{name} must be written again, but {entry.path} is no longer an input"
                raise ResumeError(directory, reason, _REMEDY)
            if name not in stale_names and index in pairs:
                finished_indices.add(pairs[index])
        for name in stale_names:
            if compute_file_digest(directory / name) != digests[name]:
                raise ResumeError(directory, f"{name} was edited", _REMEDY)
        for name in stale_names:
            (directory / name).unlink()
        journal.entries = [e for e in journal.entries if e.checksums[0] not in stale_names]
        return finished_indices


def run_on_ray(
    output: PartOutput, settings: Settings, address: str, jobs: int | None
) -> Generator[FileResult, None, None]:
    """Write the pending parts, and yield a result for each of their files in no fixed order.

    The value of a result has only the record's `review` and its doubtful `fields`.
    """
    parts = output.pending_parts
    if not parts:
        return
    uses_gpu = settings.gpu_id >= 0
    is_local = address == LOCAL_ADDRESS
    actor_count = jobs or len(parts)
    if is_local:
        actor_count = min(len(parts), jobs or (1 if uses_gpu else count_cores()))
    gpus_per_actor = 0.0
    if uses_gpu:
        gpus_per_actor = 1 / actor_count if is_local else 1.0
        # Ray shows each actor only its own GPU.
        settings = replace(settings, gpu_id=0)

    with open_ray_session(address, cpu_count=actor_count, gpu_count=int(uses_gpu)):
        import ray.data

        _silence_ray_data(ray.data.DataContext.get_current())
        rows = [{"name": name, "sources": json.dumps(files)} for name, files in parts.items()]
        dataset = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _PartWriter,
            fn_constructor_args=(settings, output.directory, os.getcwd()),
            compute=ray.data.ActorPoolStrategy(
                min_size=actor_count if is_local else 1, max_size=actor_count
            ),
            num_cpus=1,
            num_gpus=gpus_per_actor,
        )
        for row in dataset.iter_rows():
            results = [_decode_result(fields) for fields in json.loads(row["results"])]
            output.commit_part(row["name"], row["digest"], results)
            yield from results


def _silence_ray_data(context: Any) -> None:
    context.enable_progress_bars = False
    # The detectors query the dashboard about slow tasks.
    context.issue_detectors_config.detectors = []
    logging.getLogger("ray.data").setLevel(logging.ERROR)


class _PartWriter:
    """A Ray actor. It runs the model in a child process, because Ray retries a crash forever."""

    def __init__(self, settings: Settings, directory: Path, working_directory: str) -> None:
        if os.path.isdir(working_directory):
            os.chdir(working_directory)
        self._directory = directory
        # The pool lasts as long as the actor, and its worker exits with the actor's process.
        self._pool = WorkerPool(settings, convert_to_record, thread_count=1, start_method="spawn")

    def __call__(self, row: Mapping[str, str]) -> dict[str, str]:
        results = list(self._pool.process_files(json.loads(row["sources"])))
        digest = ""
        if records := [result.value for result in results if result.error is None]:
            path = self._directory / f".{row['name']}"
            with translate_write_errors(self._directory / row["name"]):
                _write_part(records, path)
                digest = compute_file_digest(path)
        encoded_results = json.dumps([_encode_result(result) for result in results])
        return {"name": row["name"], "digest": digest, "results": encoded_results}


def _write_part(records: list[Any], path: Path) -> None:
    with open_atomically(path) as file:
        if path.suffix == ".parquet":
            from ..export.parquet import write_parquet

            write_parquet(records, Path(file.name))
        else:
            file.writelines(format_json_line(record).encode() for record in records)


def _encode_result(result: FileResult) -> dict[str, Any]:
    if result.error is not None:
        return vars(result) | {"error": result.error.cause}
    doubtful_fields = [field for field in result.value["fields"] if field["doubtful"]]
    return vars(result) | {"value": {"review": result.value["review"], "fields": doubtful_fields}}


def _decode_result(fields: dict[str, Any]) -> FileResult:
    cause = fields.pop("error")
    return FileResult(**fields, error=ReadError(cause, fields["source"]) if cause else None)
