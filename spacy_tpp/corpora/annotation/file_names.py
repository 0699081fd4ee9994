"""Match the file names in a table to the input files."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import PureWindowsPath
from typing import NamedTuple

from .report import Finding
from .rows import Row

# Directory names, innermost first.
_Directories = tuple[str, ...]

_NAME_VARIANT_COUNT = 4
_STEM_VARIANT = 1


class _Candidates(NamedTuple):
    """The input files that match a name best.

    Attributes:
        indices: The indices of the files.
        quality: Whether the name's extension agrees, and whether all its directories agree.
        conflicts: The files that have the same name, but are in a contradicting directory.
    """

    indices: Sequence[int] = ()
    quality: tuple[bool, bool] = (False, False)
    conflicts: Sequence[int] = ()


def match_rows(
    sources: Sequence[str], rows: Sequence[Row]
) -> tuple[list[list[Row]], list[Finding]]:
    """Assign each row to the input file that it names.

    Args:
        sources: The paths of the input files.
        rows: The rows of the table.

    Returns:
        The rows of each source, and a finding for each row that matches no file or several.
    """
    names = list(dict.fromkeys(row.file for row in rows))
    file_index = _FileIndex(sources, names)
    candidates_by_name = {name: file_index.find_candidates(name) for name in names}
    # A row for `a.png` does not apply to `a.pdf` if that file has a row of its own.
    best_quality: dict[int, tuple[bool, bool]] = {}
    for indices, quality, _ in candidates_by_name.values():
        for index in indices:
            best_quality[index] = max(best_quality.get(index, quality), quality)

    rows_by_source: list[list[Row]] = [[] for _ in sources]
    findings = []
    for row in rows:
        indices, quality, conflicts = candidates_by_name[row.file]
        indices = [index for index in indices if quality == best_quality[index]]
        if len(indices) == 1:
            rows_by_source[indices[0]].append(row)
            continue
        if indices:
            paths = " and ".join(sources[index] for index in indices[:3])
            reason = f"{row.file!r} matches {paths}. Add the directory or the extension."
        elif conflicts:
            reason = (
                f"{row.file!r} is not among the files, and {sources[conflicts[0]]} is in another "
                "directory. If it is the same document, remove the directory from the table."
            )
        elif row.file:
            reason = f"{row.file!r} is not among the files."
        else:
            reason = "the file name is empty."
        status = "unclear name" if indices else "no file"
        findings.append(Finding(row.file, "", "", status, f"row {row.number}: {reason}"))
    return rows_by_source, findings


class _FileIndex:
    """The input files, indexed by the variants of their names and by their directories."""

    def __init__(self, sources: Sequence[str], table_names: Sequence[str]) -> None:
        self._sources = sources
        self._files: dict[tuple[int, str, _Directories], list[int]] = {}
        self._source_directories: set[_Directories] = set()
        for index, source in enumerate(sources):
            name, directories = _split_path(os.path.abspath(source))
            for prefix in _get_prefixes(directories):
                self._source_directories.add(prefix)
                for variant, key in _get_name_variants(name):
                    self._files.setdefault((variant, key, prefix), []).append(index)
        self._table_directories = {
            prefix for name in table_names for prefix in _get_prefixes(_split_path(name)[1])
        }

    def find_candidates(self, table_name: str) -> _Candidates:
        """Return the files that share the most directories with `table_name`, and its name."""
        name, directories = _split_path(table_name)
        if not name:
            return _Candidates()
        keys = [(variant, name) for variant in range(_NAME_VARIANT_COUNT)]
        stem, extension = os.path.splitext(name)
        if extension[1:].isalpha():
            # A table often names the scan, while the input file is its OCR output.
            keys.append((_STEM_VARIANT, stem))
        for prefix, (variant, key) in product(_get_prefixes(directories)[::-1], keys):
            if indices := self._files.get((variant, key, prefix)):
                quality = (key == name, prefix == directories)
                # Two files may differ only in case.
                exact_indices = [index for index in indices if self._sources[index] == table_name]
                compatible_indices = exact_indices or [
                    index
                    for index in indices
                    if not self._has_conflict(table_name, index, len(prefix), key == name)
                ]
                return _Candidates(compatible_indices, quality, conflicts=indices)
        return _Candidates()

    def _has_conflict(self, table_name: str, index: int, depth: int, is_same_type: bool) -> bool:
        """Return whether the directories in `table_name` rule out the input file at `index`.

        The innermost `depth` directories agree. The others may still differ for the same
        document, if the table comes from another computer or names the scan of an OCR file.
        """
        source = self._sources[index]
        named = _split_path(table_name)[1]
        actual = _split_path(os.path.abspath(source))[1]
        if depth in (len(named), len(actual)):
            return False
        # The directories tell documents apart if both occur among the files or in the table.
        if named[: depth + 1] in self._source_directories:
            return True
        if actual[: depth + 1] in self._table_directories:
            return True
        # They also do if they are numbered siblings, such as `2023` and `2024`.
        for first, second in zip(named[depth:], actual[depth:], strict=False):
            if first != second and re.sub(r"\d", "", first) == re.sub(r"\d", "", second):
                return True
        if not is_same_type:
            return False
        if os.path.isfile(table_name) and os.path.isfile(source):
            return not os.path.samefile(table_name, source)
        is_absolute = bool(PureWindowsPath(table_name.strip('"')).anchor) or "://" in table_name
        relative_source = os.path.abspath(source).removeprefix(os.getcwd() + os.sep)
        return not is_absolute and len(_split_path(relative_source)[1]) > depth


def _split_path(path: str) -> tuple[str, _Directories]:
    """Return the file name and the directories of a POSIX or Windows path, in lower case."""
    normalized = unicodedata.normalize("NFKC", path).casefold().replace("\\", "/").strip('"')
    parts = [part for part in reversed(normalized.split("/")) if part not in ("", ".", "..")]
    return (parts[0] if parts else ""), tuple(parts[1:])


def _get_prefixes(directories: _Directories) -> list[_Directories]:
    return [directories[:depth] for depth in range(len(directories) + 1)]


def _get_name_variants(name: str) -> Iterator[tuple[int, str]]:
    """Yield a name, its stem, the stem without a second extension, and it without leading zeros."""
    stem = os.path.splitext(name)[0]
    yield 0, name
    yield _STEM_VARIANT, stem
    yield 2, os.path.splitext(stem)[0]
    if stem.isdecimal():
        yield 3, stem.lstrip("0") or "0"
