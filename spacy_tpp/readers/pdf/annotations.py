"""Read the text of annotations: form fields, check boxes, free text and stamps."""

import ctypes
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw
from rapidfuzz.distance import LCSseq

from ...geometry.boxes import NO_BOXES, Bools, Floats, enclose_runs
from ...geometry.overlap import find_overlaps, is_centered_in, is_centered_in_any, shrink_boxes
from .document import Viewport, open_page
from .native import convert_floats
from .raster import render_region
from .structure import PageStructure
from .text_layer import PageContent
from .words import CHECKED, NO_WORDS, UNCHECKED, Words, group_words

_TEXT_SUBTYPES = (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP)
_IGNORED_SUBTYPES = (
    raw.FPDF_ANNOT_FILEATTACHMENT,
    raw.FPDF_ANNOT_LINK,
    raw.FPDF_ANNOT_POPUP,
    raw.FPDF_ANNOT_REDACT,
    raw.FPDF_ANNOT_SOUND,
    raw.FPDF_ANNOT_TEXT,
    raw.FPDF_ANNOT_UNKNOWN,
    raw.FPDF_ANNOT_WATERMARK,
)
_HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_TOGGLE_TYPES = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_CHOICE_TYPES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_COMB_FLAG = 1 << 24
# The font size in points of a value that has no appearance stream.
_DEFAULT_FONT_SIZE = 11


class _Field(NamedTuple):
    """An annotation with a value.

    Attributes:
        uses_appearance: Whether the text of its appearance stream takes precedence over `value`.
        is_comb: Whether it has one cell for each character.
        may_be_covered: Whether it is not a widget, or overlaps an annotation that is not one.
    """

    value: str
    box: Floats
    uses_appearance: bool
    is_comb: bool = False
    may_be_covered: bool = False


class Annotations(NamedTuple):
    """The visible annotations of a page. Boxes are in display coordinates.

    Attributes:
        boxes: The boxes of all of them.
        stamp_boxes: The boxes of the stamps, which may hold an image.
        fields: The annotations that have a value.
        needs_appearances: Whether their appearance streams have to be read.
        strikes: The segments that strike-out annotations draw, in both directions.
    """

    boxes: Floats
    stamp_boxes: Floats
    fields: list[_Field]
    needs_appearances: bool
    strikes: Floats

    @property
    def field_boxes(self) -> Floats:
        return np.reshape([field.box for field in self.fields], (-1, 4))


def list_annotations(
    page: pdfium.PdfPage, viewport: Viewport, structure: PageStructure
) -> Annotations:
    """Return the annotations of `page` that are content, and hide the others in memory."""
    subtype_list, box_list, fields, struck_boxes = [], [], [], []
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        subtype, flags = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_GetFlags(annotation)
        is_hidden = flags & _HIDDEN_FLAGS or index in structure.hidden_annotations
        if is_hidden or subtype in _IGNORED_SUBTYPES:
            raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN)
        else:
            subtype_list.append(subtype)
            box_list.append(_get_box(annotation, viewport))
            if field := _read_field(page.formenv, annotation, box_list[-1]):
                fields.append(field)
            if subtype == raw.FPDF_ANNOT_STRIKEOUT:
                struck_boxes += _get_marked_boxes(annotation, viewport) or box_list[-1:]
        raw.FPDFPage_CloseAnnot(annotation)

    if not box_list:
        return Annotations(NO_BOXES, NO_BOXES, [], False, NO_BOXES)
    subtypes, boxes = np.array(subtype_list, int), np.reshape(box_list, (-1, 4))
    field_boxes = np.reshape([field.box for field in fields], (-1, 4))
    markup_boxes = boxes[subtypes != raw.FPDF_ANNOT_WIDGET]
    for index in set(find_overlaps(field_boxes, markup_boxes)[0].tolist()):
        fields[index] = fields[index]._replace(may_be_covered=True)
    value_only_count = sum(not (field.uses_appearance or field.may_be_covered) for field in fields)
    needs_appearances = bool(np.isin(subtypes, _TEXT_SUBTYPES).sum() > value_only_count)
    strikes = [
        shrink_boxes(np.reshape(struck_boxes, (-1, 4)), axis) for axis in ((0, 0.5), (0.5, 0))
    ]
    stamp_boxes = boxes[subtypes == raw.FPDF_ANNOT_STAMP]
    return Annotations(boxes, stamp_boxes, fields, needs_appearances, np.vstack(strikes))


def _get_box(annotation: Any, viewport: Viewport) -> Floats:
    rect = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, rect)
    corners = np.nan_to_num([[rect.left, rect.bottom, rect.right, rect.top]]).clip(-1e9, 1e9)
    return viewport.convert_boxes(corners)[0]


def _get_marked_boxes(annotation: Any, viewport: Viewport) -> list[Floats]:
    """Return the box of each line of text that a markup annotation applies to."""
    quads = np.zeros((raw.FPDFAnnot_CountAttachmentPoints(annotation), 4, 2), np.float32)
    for index, quad in enumerate(quads):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, raw.FS_QUADPOINTSF.from_buffer(quad))
    corners = convert_floats(np.hstack([quads.min(1), quads.max(1)]), 1e9)
    return list(viewport.convert_boxes(corners))


def _read_field(form: Any, annotation: Any, box: Floats) -> _Field | None:
    """Return the value of `annotation`, or None if it has only its appearance."""
    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
        contents = _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        return _Field(contents, box, uses_appearance=True)
    field_type = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    flags = raw.FPDFAnnot_GetFormFieldFlags(form, annotation)
    if field_type in _TOGGLE_TYPES:
        state = _read_string(raw.FPDFAnnot_GetStringValue, annotation, b"AS")
        is_checked = state != "Off" if state else raw.FPDFAnnot_IsChecked(form, annotation)
        return _Field(CHECKED if is_checked else UNCHECKED, box, uses_appearance=False)
    value = _read_string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    if field_type in _CHOICE_TYPES:
        labels = [
            _read_string(raw.FPDFAnnot_GetOptionLabel, form, annotation, option)
            for option in range(raw.FPDFAnnot_GetOptionCount(form, annotation))
            if raw.FPDFAnnot_IsOptionSelected(form, annotation, option)
        ]
        # The appearance of a list box also shows the options that are not selected.
        is_combo_box = field_type == raw.FPDF_FORMFIELD_COMBOBOX
        return _Field("\n".join(labels) or value, box, uses_appearance=is_combo_box)
    is_password = flags & raw.FPDF_FORMFLAG_TEXT_PASSWORD
    if field_type != raw.FPDF_FORMFIELD_TEXTFIELD or is_password or not value.strip():
        return None
    return _Field(value, box, uses_appearance=True, is_comb=bool(flags & _COMB_FLAG))


def _read_string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def read_annotation_words(content: PageContent, annotations: Annotations) -> Words:
    """Return the visible words of `annotations`. This flattens the page in memory and closes it."""
    words, has_own_text = NO_WORDS, np.zeros(len(annotations.fields), bool)
    is_covered = has_own_text
    if annotations.needs_appearances and _flatten_page(content.page, content.viewport):
        pdf = content.page.pdf
        content.page.close()
        with open_page(pdf, content.number) as page:
            structure = PageStructure(has_optional_content=False)
            flat = PageContent(page, content.viewport, content.number, structure, NO_BOXES)
            is_covered = np.array([_is_covered(flat, field) for field in annotations.fields], bool)
            words, has_own_text = _read_appearances(flat, annotations)

    value_words = []
    is_replaced = np.zeros(len(words.texts), bool)
    for index, field in enumerate(annotations.fields):
        if not has_own_text[index]:
            if not is_covered[index]:
                value_words.append(_lay_out_value(field))
            continue
        is_inside = is_centered_in(words.boxes, field.box)
        cells = words.select(is_inside)
        text, value = "".join(cells.texts), "".join(field.value.split())
        if field.is_comb and text == value:
            box = enclose_runs(cells.boxes, np.zeros(1, int))
            value_words.append(Words([field.value], box, cells.orientations[:1], cells.styles[:1]))
        elif text and text != value and not field.may_be_covered and _is_excerpt(text, value):
            # A viewer scrolls a value that is too long for its field, so all of it can be seen.
            value_words.append(_lay_out_value(field))
        else:
            continue
        is_replaced |= is_inside
    return Words.concatenate(words.select(~is_replaced), *value_words)


def _is_excerpt(text: str, value: str) -> bool:
    """Return whether the readable characters of `text` are a subsequence of `value`."""
    readable_text = text.replace("\ufffd", "")
    return LCSseq.similarity(readable_text, value) == len(readable_text)


def _flatten_page(page: pdfium.PdfPage, viewport: Viewport) -> bool:
    """Append one form XObject with all appearances to `page`. Return whether there were any."""
    # Flattening would reset inherited page boxes to the default size.
    page.set_mediabox(*viewport.crop_box)
    page.set_cropbox(*viewport.crop_box)
    return bool(raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS)


def _is_covered(flat: PageContent, field: _Field) -> bool:
    """Return whether a field that is read from its value is painted over with one color."""
    if field.uses_appearance or not field.may_be_covered:
        return False
    pixels = render_region(flat.page, flat.viewport, field.box[None], 1).pixels[1:-2, 1:-2]
    return bool((pixels == pixels[:1, :1]).all())


def _read_appearances(flat: PageContent, annotations: Annotations) -> tuple[Words, Bools]:
    """Return the visible words of a flattened page's appearances, and the fields that have text."""
    texts, field_boxes = flat.texts, annotations.field_boxes
    uses_appearance = np.array([field.uses_appearance for field in annotations.fields], bool)
    is_appearance = texts.root_indices == raw.FPDFPage_CountObjects(flat.page) - 1
    is_appearance &= ~is_centered_in_any(texts.boxes, field_boxes[~uses_appearance])
    has_text = np.zeros(len(field_boxes), bool)
    has_text[find_overlaps(field_boxes, shrink_boxes(texts.boxes[is_appearance], (0, 0.4)))[0]] = (
        True
    )
    texts.set_active(is_appearance)
    return group_words(
        flat.read_text_layer().glyphs, flat.text_styles, NO_BOXES
    ), has_text & uses_appearance


def _lay_out_value(field: _Field) -> Words:
    """Return the lines of a value, left-aligned and vertically centered in the field."""
    if field.value in (CHECKED, UNCHECKED):
        return Words.from_boxes([field.value], field.box[None])
    lines = [line.strip() for line in field.value.splitlines() if line.strip()]
    if not lines:
        return NO_WORDS
    left, top, right, bottom = field.box.tolist()
    height = min(_DEFAULT_FONT_SIZE, (bottom - top) / len(lines))
    tops = (top + bottom - height * len(lines)) / 2 + height * np.arange(len(lines))
    boxes = [
        (left, y, min(right, left + 0.5 * height * len(line)), y + height)
        for y, line in zip(tops, lines, strict=True)
    ]
    return Words.from_boxes(lines, np.array(boxes))
