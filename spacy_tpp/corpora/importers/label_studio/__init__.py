"""Import Label Studio's JSON exports.

The words of a task are the tokens that `review` embedded in it, the transcriptions of its regions,
or the words of its document.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from pathlib import Path

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ....document.storage import get_layout
from ....errors import ReadError
from ....readers.ocr_output.fields import convert_structure_errors
from ....readers.ocr_output.label_studio import embedded
from ....readers.ocr_output.label_studio.regions import Region, replace_surrogates
from ....readers.ocr_output.label_studio.tasks import FORMAT_NAME, Task
from ..log import ImportLog
from .documents import list_images, read_document
from .entities import apply_annotation
from .files import DirectoryIndex
from .tasks import ExportedTask, parse_export, select_annotations
from .token_index import TokenIndex
from .transcriptions import make_transcribed_doc

__all__ = ["ExportedTask", "embedded", "import_tasks", "parse_export"]

# A Doc, and the token indices of each region id.
_AlignedDoc = tuple[Doc, dict[str, list[int]]]


def import_tasks(
    tasks: Iterable[ExportedTask],
    vocab: Vocab,
    log: ImportLog,
    documents: Path | None = None,
    unlabelled: Collection[str] = (),
) -> Iterator[Doc]:
    """Yield a labelled Doc for each annotated task. The options are those of `import_sources`."""
    annotated = list(select_annotations(tasks, log))
    regions: list[Region] = []
    # The regions of tasks that `review` did not write.
    external_regions: list[Region] = []
    # Whether a project has links or transcriptions only shows in all of its tasks together.
    has_links = False
    for exported, annotation in annotated:
        regions += annotation.regions
        if embedded.KEY not in exported.task.data:
            external_regions += annotation.regions
        has_links |= any(not relation.is_continuation for relation in annotation.relations)
    transcription_count = sum(bool(region.text) for region in external_regions)
    uses_transcriptions = documents is None and 2 * transcription_count > len(external_regions)
    log.add_count(
        "Regions left out that have no label",
        sum(not (region.labels or region.text) for region in regions),
    )
    _remove_labels(regions, unlabelled, log)
    if uses_transcriptions and all(region.labels for region in external_regions):
        log.warn(
            "The corpus holds only the transcribed words, and all of them are labelled, so a "
            "model would not learn which text to ignore. Give --documents to read entire pages, "
            "or --unlabelled with the label of plain text."
        )

    get_index = cache(DirectoryIndex)
    for exported, annotation in annotated:
        with log.capture_errors(exported.name):
            if uses_transcriptions and embedded.KEY not in exported.task.data:
                aligned = _align_transcriptions(exported, annotation.regions, vocab, log)
            else:
                index = get_index(documents or exported.path.parent)
                aligned = _align_document(exported.task, annotation.regions, index, vocab, log)
            if aligned:
                doc, tokens_by_region = aligned
                apply_annotation(doc, annotation, tokens_by_region, log, has_links=has_links)
                yield doc


def _remove_labels(regions: list[Region], labels: Collection[str], log: ImportLog) -> None:
    for unused in sorted(set(labels).difference(*(region.labels for region in regions))):
        log.warn(f"No region has the label {unused!r} that --unlabelled names.")
    for region in regions:
        region.labels = [label for label in region.labels if label not in labels]


def _align_transcriptions(
    exported: ExportedTask, regions: list[Region], vocab: Vocab, log: ImportLog
) -> _AlignedDoc | None:
    images = list_images(exported.task.data, regions)
    _check_page_indices(regions, len(images) or 2**30)
    source = replace_surrogates(images[0] if images else exported.name)
    transcribed = [region for region in regions if region.text]
    doc, tokens_by_region = make_transcribed_doc(transcribed, vocab, source=source)
    for region in regions:
        if region.labels and region.id not in tokens_by_region:
            log.warn(f"{region} has no transcription, and is left out.")
    if not tokens_by_region:
        log.warn("no region has a transcription, so the task has no words and is left out.")
        return None
    return doc, tokens_by_region


def _align_document(
    task: Task, regions: list[Region], index: DirectoryIndex, vocab: Vocab, log: ImportLog
) -> _AlignedDoc:
    if embedded.KEY in task.data:
        with convert_structure_errors(FORMAT_NAME):
            doc = embedded.restore_doc(task.data[embedded.KEY], vocab)
    else:
        doc = read_document(task.data, regions, index, vocab, log)
    _check_page_indices(regions, len(get_layout(doc).pages))
    log.add_count(
        "Transcriptions left out in favour of the documents' words",
        sum(bool(region.text) for region in regions),
    )
    return doc, TokenIndex(doc).assign_tokens([region for region in regions if region.labels], log)


def _check_page_indices(regions: list[Region], page_count: int) -> None:
    for region in regions:
        if not 0 <= region.page_index < page_count:
            raise ReadError(f"{region} is past the task's last page.")
