"""Inspect a page's dictionary and content streams, for the facts that pdfium does not report."""

import io
import logging
import re
import threading
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

import numpy as np
import pikepdf
import pypdfium2 as pdfium
from pikepdf import Array, Dictionary, Name, Stream
from pypdfium2 import raw

from ...errors import ReadError
from .embedded_invoices import read_embedded_invoices

MAX_CONTENT_MB = 250
# pdfium parses a form XObject again for each use, which takes at least this much memory.
_FORM_OVERHEAD_BYTES = 1000
# pdfium ignores forms that are nested more deeply.
_MAX_FORM_DEPTH = 40
_XOBJECT_USE = re.compile(rb"(/[^\s/<>\[\]()]+)\s+Do\b")
_INLINE_IMAGE = re.compile(rb"\sID\s")
_PARSE_ERRORS = (pikepdf.PikepdfError, AttributeError, RuntimeError, TypeError, ValueError)


@dataclass
class PageStructure:
    """The facts about one page. The defaults apply if only pdfium can parse the file.

    Attributes:
        user_unit: The length of one unit of PDF space, in points.
        is_damaged: Whether a content stream is corrupt or missing.
        has_optional_content: Whether the document has layers that can be switched off.
        has_watermark_tags: Whether any content is tagged as a watermark artifact.
        hidden_annotations: The indices of the annotations whose layer is switched off.
        redactions: The rectangles of redaction annotations, in PDF space.
    """

    user_unit: float = 1.0
    is_damaged: bool = False
    has_optional_content: bool = True
    has_watermark_tags: bool = False
    hidden_annotations: set[int] = field(default_factory=set)
    redactions: list[list[float]] = field(default_factory=list)


class _ContentSummary(NamedTuple):
    """The totals of a content stream and of every use of a form XObject in it."""

    size: int
    is_damaged: bool
    has_watermark_tags: bool


class StructureReader:
    """Reads the `PageStructure` of the pages of one document."""

    def __init__(self, pdf: pikepdf.Pdf | None) -> None:
        self._pdf = pdf
        self._form_summaries: dict[tuple[int, int], _ContentSummary] = {}

    def read_embedded_invoices(self) -> list[dict[str, list[str]]]:
        return [] if self._pdf is None else read_embedded_invoices(self._pdf)

    def inspect_page(self, number: int) -> PageStructure:
        """Return the structure of page `number`, counted from 1.

        Raises:
            ReadError: If the page's content expands to more than `MAX_CONTENT_MB`.
        """
        if self._pdf is None:
            return PageStructure()
        try:
            page = self._pdf.pages[number - 1].obj
            summary = self._summarize(page, _list_items(page.get("/Contents")), None, depth=0)
            user_unit = float(page.get("/UserUnit", 1))
            annotations = {
                index: annotation
                for index, annotation in enumerate(_list_items(page.get("/Annots")))
                if isinstance(annotation, Dictionary)
            }
            hidden_annotations = {
                index
                for index, annotation in annotations.items()
                if not _is_layer_on(annotation.get("/OC"), self._pdf.Root)
            }
            redactions = list(_find_redactions(annotations.values()))
        except _PARSE_ERRORS:
            return PageStructure()
        if summary.size > MAX_CONTENT_MB * 1e6:
            raise ReadError(
                f"the content of page {number} expands to more than {MAX_CONTENT_MB} MB, the "
                "memory limit for one page. Export the PDF again, or choose its other pages."
            )
        return PageStructure(
            user_unit=user_unit if 0 < user_unit <= 75_000 else 1.0,
            is_damaged=summary.is_damaged,
            has_optional_content="/OCProperties" in self._pdf.Root,
            has_watermark_tags=summary.has_watermark_tags,
            hidden_annotations=hidden_annotations,
            redactions=redactions,
        )

    def _summarize(
        self, container: Any, streams: list[Any], parent_xobjects: Any, depth: int
    ) -> _ContentSummary:
        """Summarize the `streams` of `container`, a page or a form. Each form is read once."""
        content, is_damaged = bytearray(), False
        for stream in streams:
            data, is_intact = _decode_stream(stream)
            content += data + b"\n"
            is_damaged |= not is_intact
            if len(content) > MAX_CONTENT_MB * 1e6:
                return _ContentSummary(len(content), is_damaged, False)
        # A stream without compression has no checksum, so only its syntax can show damage.
        if not is_damaged and any("/Filter" not in stream for stream in streams):
            is_damaged = _has_corrupt_syntax(content)
        size, has_watermark_tags = len(content), b"/Watermark" in content
        resources = container.get("/Resources")
        xobjects = resources.get("/XObject") if isinstance(resources, Dictionary) else None
        if not isinstance(xobjects, Dictionary):
            xobjects = parent_xobjects
        if xobjects is None or depth >= _MAX_FORM_DEPTH:
            return _ContentSummary(size, is_damaged, has_watermark_tags)

        for name, use_count in Counter(_XOBJECT_USE.findall(bytes(content))).items():
            form = xobjects.get(cast(pikepdf.Name, pikepdf.Object.parse(name)))
            if not isinstance(form, Stream) or form.get("/Subtype") != Name.Form:
                continue
            if form.objgen not in self._form_summaries:
                # The placeholder ends the recursion if a form uses itself.
                self._form_summaries[form.objgen] = _ContentSummary(0, False, False)
                summary = self._summarize(form, [form], xobjects, depth + 1)
                self._form_summaries[form.objgen] = summary
            summary = self._form_summaries[form.objgen]
            size += use_count * (summary.size + _FORM_OVERHEAD_BYTES)
            is_damaged |= summary.is_damaged
            has_watermark_tags |= summary.has_watermark_tags
        return _ContentSummary(size, is_damaged, has_watermark_tags)


@contextmanager
def open_structure(
    content: bytes, password: str | None, pdfium_pdf: pdfium.PdfDocument
) -> Iterator[StructureReader]:
    """Open the PDF file `content`, which pdfium has opened as `pdfium_pdf`."""
    # pikepdf warns about a password that is not needed.
    is_encrypted = raw.FPDF_GetSecurityHandlerRevision(pdfium_pdf) >= 0
    with ExitStack() as stack:
        stack.enter_context(_suppress_qpdf_log())
        try:
            password = password if is_encrypted else None
            pdf = stack.enter_context(pikepdf.open(io.BytesIO(content), password=password or ""))
            # The two libraries may repair a damaged page tree differently.
            reader = StructureReader(pdf if len(pdf.pages) == len(pdfium_pdf) else None)
        except _PARSE_ERRORS:
            reader = StructureReader(None)
        yield reader


@contextmanager
def _suppress_qpdf_log() -> Iterator[None]:
    """Discard qpdf's messages from this thread, which `logging` would print to stderr."""
    thread_id = threading.get_ident()

    def is_from_other_thread(_record: logging.LogRecord) -> bool:
        return threading.get_ident() != thread_id

    logger = logging.getLogger("pikepdf._core")
    logger.addFilter(is_from_other_thread)
    try:
        yield
    finally:
        logger.removeFilter(is_from_other_thread)


def _list_items(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Array) else [value]


def _decode_stream(stream: Any) -> tuple[bytes, bool]:
    """Return the data of `stream`, and whether it is intact."""
    if not isinstance(stream, Stream):
        return b"", False
    filters = _list_items(stream.get("/Filter"))
    try:
        if filters[-1:] != [Name.FlateDecode] or stream.get("/DecodeParms"):
            return stream.read_bytes(pikepdf.StreamDecodeLevel.specialized), True
        # qpdf ignores a wrong checksum and has no output limit, so zlib does the last step.
        stream.Filter = Array(filters[:-1])
        compressed = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        stream.Filter = Array(filters)
        decompressor = zlib.decompressobj()
        data = decompressor.decompress(compressed, MAX_CONTENT_MB * 1_000_000 + 1)
        if decompressor.eof or not compressed.strip():
            return data, True
        # Some producers omit the checksum after the last block.
        decompressor.decompress(zlib.adler32(data).to_bytes(4))
        return data, decompressor.eof
    except (pikepdf.PikepdfError, zlib.error):
        return b"", False


def _has_corrupt_syntax(content: bytearray) -> bool:
    """Return whether `content` has a zeroed block, or binary data outside strings and images."""
    if _INLINE_IMAGE.search(content):
        return False
    if bytes(32) in content:
        return True
    if content.isascii():
        return False
    detector = _BinaryTokenDetector()
    with pikepdf.new() as scratch_pdf:
        page = scratch_pdf.add_blank_page()
        page.Contents = Stream(scratch_pdf, bytes(content))
        page.get_filtered_contents(detector)
    return detector.has_binary_token


class _BinaryTokenDetector(pikepdf.TokenFilter):
    has_binary_token = False

    def handle_token(self, token: pikepdf.Token) -> None:  # type: ignore[override]
        if token.type_ in (pikepdf.TokenType.word, pikepdf.TokenType.bad):
            self.has_binary_token |= not token.raw_value.isascii()


def _is_layer_on(layer: Any, catalog: Any) -> bool:
    """Return the default state of an optional content group or membership dictionary."""
    if not isinstance(layer, Dictionary) or "/OCProperties" not in catalog:
        return True
    config = catalog.OCProperties.get("/D", {})

    def is_group_on(group: Any) -> bool:
        if any(group.objgen == other.objgen for other in _list_groups(config.get("/OFF"))):
            return False
        if any(group.objgen == other.objgen for other in _list_groups(config.get("/ON"))):
            return True
        return bool(config.get("/BaseState") != Name.OFF)

    if layer.get("/Type") != Name.OCMD:
        return is_group_on(layer)
    states = [is_group_on(group) for group in _list_groups(layer.get("/OCGs"))]
    policies = {"/AllOn": all(states), "/AnyOff": not all(states), "/AllOff": not any(states)}
    return not states or policies.get(str(layer.get("/P")), any(states))


def _list_groups(value: Any) -> list[Any]:
    return [item for item in _list_items(value) if isinstance(item, Dictionary)]


def _find_redactions(annotations: Iterable[Any]) -> Iterator[list[float]]:
    for annotation in annotations:
        if annotation.get("/Subtype") == Name.Redact:
            key, corner_count = ("/QuadPoints", 4) if "/QuadPoints" in annotation else ("/Rect", 2)
            coordinates = [float(value) for value in _list_items(annotation.get(key))]
            for corners in np.reshape(coordinates, (-1, corner_count, 2)):
                yield [*corners.min(0), *corners.max(0)]
