"""Find the local file that a URL in a task refers to. No URL is ever fetched."""

import os
import re
import unicodedata
from functools import cached_property
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from ....errors import ReadError
from ....suffixes import IMAGE_SUFFIXES

# Files that contain text come first, because reading it is faster and more exact than OCR.
_SUFFIXES_BY_PREFERENCE = (".pdf", ".hocr", ".xml", ".tsv", ".json", *IMAGE_SUFFIXES)
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


class _MatchScore(NamedTuple):
    """How well a file matches a URL. Greater is better."""

    common_directory_count: int
    has_upload_prefix: bool
    has_exact_stem: bool


def parse_url_path(url: Any) -> PurePosixPath:
    """Return the file path in the URL of an upload, a local file or a remote file, if any."""
    try:
        parts = urlsplit(url if isinstance(url, str) and not url.startswith("data:") else "")
    except ValueError:
        return PurePosixPath()
    # Label Studio encodes a space as %20, so "+" is literal.
    query = parse_qs(parts.query.replace("+", "%2B"))
    path = (query.get("d") or query.get("filepath") or [unquote(parts.path)])[0]
    return PurePosixPath(path.replace("\\", "/"))


class DirectoryIndex:
    """The documents in a directory and its subdirectories, indexed by file name."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    @cached_property
    def _paths_by_stem(self) -> dict[str, list[Path]]:
        paths_by_stem: dict[str, list[Path]] = {}
        for root, subdirectories, names in os.walk(self.directory):
            subdirectories[:] = sorted(name for name in subdirectories if not name.startswith("."))
            for path in (Path(root, name) for name in sorted(names)):
                if path.suffix.lower() in _SUFFIXES_BY_PREFERENCE:
                    paths_by_stem.setdefault(_normalize_stem(path.stem), []).append(path)
        return paths_by_stem

    def find_files(self, url_path: PurePosixPath) -> list[Path]:
        """Return the file itself and any PDF or OCR output with the same stem, best first.

        Raises:
            ReadError: If two files with the same suffix match equally well.
        """
        scores = self._score_files(url_path)
        # A file of the same name in a directory that matches less well is another document.
        best_count = max((score.common_directory_count for score in scores.values()), default=0)
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        ranked = [path for path in ranked if scores[path].common_directory_count == best_count]
        files = []
        for suffix in _SUFFIXES_BY_PREFERENCE:
            paths = [path for path in ranked if path.suffix.lower() == suffix]
            if len(paths) > 1 and scores[paths[0]] == scores[paths[1]]:
                raise ReadError(
                    f"{url_path.name} may be {paths[0]} or {paths[1]}. Give a --documents "
                    "directory that holds only one."
                )
            files += paths[:1]
        return files

    def _score_files(self, url_path: PurePosixPath) -> dict[Path, _MatchScore]:
        variants = [url_path]
        if "upload" in url_path.parts and (name := _UPLOAD_PREFIX.sub("", url_path.name)):
            variants.append(url_path.with_name(name))
        scores: dict[Path, _MatchScore] = {}
        for variant in variants:
            for path in self._paths_by_stem.get(_normalize_stem(variant.stem), ()):
                common_count = _count_common_directories(path, variant)
                score = _MatchScore(common_count, variant == url_path, path.stem == variant.stem)
                scores.setdefault(path, score)
        # Other image formats are only candidates if no file has the URL's suffix.
        suffix = url_path.suffix.lower()
        if any(path.suffix.lower() == suffix for path in scores):
            excluded = set(IMAGE_SUFFIXES) - {suffix}
            return {path: scores[path] for path in scores if path.suffix.lower() not in excluded}
        return scores


def _count_common_directories(path: Path, url_path: PurePosixPath) -> int:
    """Return the length of the common suffix of the two parent directories."""
    pairs = zip(path.absolute().parent.parts[::-1], url_path.parent.parts[::-1], strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _normalize_stem(stem: str) -> str:
    """Rename as an upload does: spaces become "_", and punctuation other than "-." is removed."""
    return re.sub(r"[^-\w.]", "", unicodedata.normalize("NFC", stem).strip().replace(" ", "_"))
