"""List the files of each source, detect their formats and import them."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ...document.entities import get_paths
from ...document.links import get_index_links
from ...errors import ReadError
from ...readers.formats import parse_json
from ...readers.ocr_output.fields import convert_structure_errors
from ...readers.page_images import render_page_images
from ...readers.signatures import is_json
from ...readers.sources import get_source_name, read_source_bytes
from ...readers.text import decode_text
from . import cord, label_studio, reading_bank, tagged_words, token_paths, xfund
from .log import ImportLog

# The directory itself, and the subdirectories in which FUNSD, CORD and FUNSD-r keep annotations.
_ANNOTATION_DIRECTORIES = ("", "annotations", "json", "jsons")


def import_sources(
    sources: Iterable[Path],
    vocab: Vocab,
    log: ImportLog,
    *,
    documents: Path | None = None,
    unlabelled: Collection[str] = (),
    tag_names: Sequence[str] = (),
) -> Iterator[Doc]:
    """Import labelled files as Docs.

    Args:
        sources: Files, directories, or lists of a split such as `data.train.txt`.
        vocab: The vocabulary of the Docs.
        log: Receives a warning for each label that is dropped, and an error for each file or task
            that cannot be imported.
        documents: The directory of Label Studio's documents. The default is that of the export.
        unlabelled: Label Studio labels that mark plain text.
        tag_names: The tag of each class id in `ner_tags`.

    Yields:
        One labelled Doc per document.
    """
    # The annotations of a task may be in several files, so all tasks are imported together.
    tasks: list[label_studio.ExportedTask] = []
    for path in _list_all_files(sources, log):
        with log.capture_errors(str(path)):
            if reading_bank.is_text_file(path):
                yield from reading_bank.import_file(path, vocab)
                continue
            if tagged_words.is_row_file(path):
                yield from tagged_words.import_file(path, vocab, log, tag_names)
                continue
            content = read_source_bytes(path) or b""
            value: Any = parse_json(content) if is_json(content) else None
            if tagged_words.is_row_list(value):
                source = get_source_name(path)
                yield from tagged_words.import_rows(value, source, vocab, log, tag_names)
            elif (export := label_studio.parse_export(value, path)) is not None:
                tasks += export
            else:
                yield from _import_dataset_file(value, path, vocab, log)
    yield from label_studio.import_tasks(tasks, vocab, log, documents, unlabelled)


def _list_all_files(sources: Iterable[Path], log: ImportLog) -> list[Path]:
    files: dict[str, Path] = {}
    for source in sources:
        with log.capture_errors(str(source)):
            for path in _list_files(source):
                files.setdefault(os.path.realpath(path), path)
    return list(files.values())


def _list_files(source: Path) -> list[Path]:
    """Return the files of `source`. A recursive search would mix test and training splits."""
    if not os.path.isdir(source):
        if source.match("data.*.txt"):
            return token_paths.list_split_files(
                decode_text(read_source_bytes(source) or b""), source.parent
            )
        return [source]
    if split_lists := sorted(path.name for path in source.glob("data.*.txt")):
        names = ", ".join(split_lists)
        raise ReadError(f"the directory holds several splits. Give one of their lists: {names}.")
    for name in _ANNOTATION_DIRECTORIES:
        # Label Studio's target storage may name a file by its id, without a suffix.
        files = [
            path
            for path in sorted((source / name).glob("[!.]*"))
            if path.is_file() and (path.suffix.lower() == ".json" or path.name.isdecimal())
        ]
        if files:
            return list(filter(reading_bank.is_text_file, files)) or files
    raise ReadError(
        "the directory holds no .json files. Give an export, or the directory of one split."
    )


def _import_dataset_file(value: Any, path: Path, vocab: Vocab, log: ImportLog) -> Iterator[Doc]:
    source = get_source_name(path)
    match value:
        case {"documents": [*records]}:
            for position, record in enumerate(records, 1):
                with log.capture_errors(f"{source}:{position}"), convert_structure_errors("XFUND"):
                    yield _import_form(record, vocab, f"{source}:{position}", log)
        case {"form": items}:
            with convert_structure_errors("FUNSD"):
                record = {"document": items, "img": _read_funsd_page_size(path)}
                yield _import_form(record, vocab, source, log)
        case {"valid_line": _}:
            with convert_structure_errors("CORD"):
                doc = cord.import_page(value, vocab, source=source)
                _log_lost_labels(doc, (), log)
                yield doc
        case {"label_entities": _}:
            with convert_structure_errors("FUNSD-r, CORD-r or ROOR"):
                doc = token_paths.import_page(value, vocab, source=source)
                _log_lost_labels(doc, value.get("label_linkings") or (), log)
                yield doc
        case _:
            raise ReadError(
                "this is in none of the formats that convert supports: a Label Studio JSON "
                "export, JSON Lines or Parquet with ner_tags, FUNSD, XFUND, CORD, FUNSD-r, CORD-r, "
                "ROOR and ReadingBank."
            )


def _import_form(record: dict[str, Any], vocab: Vocab, source: str, log: ImportLog) -> Doc:
    doc = xfund.import_page(record, vocab, source=source)
    _log_lost_labels(doc, xfund.list_links(record), log)
    return doc


def _read_funsd_page_size(path: Path) -> dict[str, int | None]:
    """Return the size of the image for the annotation file `path`, or None values without one."""
    image_path = path.absolute().parent.parent / "images" / f"{path.stem}.png"
    images = render_page_images(image_path, [1], max_side=2**31) if image_path.is_file() else {}
    width, height = images[1].size if images else (None, None)
    return {"width": width, "height": height}


def _log_lost_labels(doc: Doc, source_links: Iterable[Iterable[int]], log: ImportLog) -> None:
    log.add_count(
        "Links left out, as an end is not an entity or both ends are the same",
        len(set(map(frozenset, source_links))) - len(get_index_links(doc)),
    )
    log.add_count(
        "Entities that start or end inside a token, and so cannot be predicted",
        sum(bool(path.characters) for path in get_paths(doc)),
    )
