"""List the text, path and image objects of a page as arrays, in paint order."""

import ctypes
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2 as pdfium
from pypdfium2 import raw

from ...errors import ReadError
from ...geometry.boxes import Bools, Floats, Ints, compute_sizes
from ...geometry.overlap import intersect_boxes
from .document import Viewport
from .native import ADDRESS, bind, collect_outputs, convert_floats, make_pointer, point_to_rows
from .paths import Paths, read_clip_bounds

MAX_OBJECTS = 2_000_000

_get_page_object = bind(raw.FPDFPage_GetObject, ADDRESS)
_count_form_objects = bind(raw.FPDFFormObj_CountObjects, ctypes.c_int)
_get_form_object = bind(raw.FPDFFormObj_GetObject, ADDRESS)
_get_type = bind(raw.FPDFPageObj_GetType, ctypes.c_int)
_get_bounds = bind(raw.FPDFPageObj_GetBounds)
_get_matrix = bind(raw.FPDFPageObj_GetMatrix)
_set_matrix = bind(raw.FPDFPageObj_SetMatrix)
_get_fill_color = bind(raw.FPDFPageObj_GetFillColor)
_get_stroke_width = bind(raw.FPDFPageObj_GetStrokeWidth)
_get_draw_mode = bind(raw.FPDFPath_GetDrawMode)
_count_segments = bind(raw.FPDFPath_CountSegments, ctypes.c_int)
_has_transparency = bind(raw.FPDFPageObj_HasTransparency, ctypes.c_int)
_get_clip_path = bind(raw.FPDFPageObj_GetClipPath, ADDRESS)
_count_clip_paths = bind(raw.FPDFClipPath_CountPaths, ctypes.c_int)
_get_render_mode = bind(raw.FPDFTextObj_GetTextRenderMode, ctypes.c_int)
_get_font_size = bind(raw.FPDFTextObj_GetFontSize)
_get_font = bind(raw.FPDFTextObj_GetFont, ADDRESS)
_set_is_active = bind(raw.FPDFPageObj_SetIsActive)


@dataclass
class Objects:
    """The attributes that all page objects have, one row for each object.

    Attributes:
        handles: The addresses of pdfium's objects.
        paint_order: Objects with a higher value are painted later.
        root_indices: The index in the page of the object, or of its outermost form XObject.
        boxes: (n, 4) in display coordinates.
        colors: (n, 4) RGBA from 0 to 255.
    """

    handles: Ints
    paint_order: Ints
    root_indices: Ints
    boxes: Floats
    colors: Ints


@dataclass
class Shapes(Objects):
    """The images, shadings, filled paths and thick strokes of a page.

    Attributes:
        is_image: Whether the object is an image.
        has_known_color: Whether the whole object has the value in `colors`.
        segment_counts: The number of segments of a path.
    """

    is_image: Bools
    has_known_color: Bools
    segment_counts: Ints


@dataclass
class TextObjects(Objects):
    """The text objects of a page. Only active objects are rendered and extracted.

    Attributes:
        fonts: The addresses of pdfium's fonts.
        font_sizes: The displayed font size, in points.
        is_collapsed: Whether the glyphs are scaled to almost no width.
        lacks_outlines: Whether no glyph can be rendered, as in a font that is not installed.
        angles: The direction of the baseline in PDF space, in degrees counterclockwise.
        render_modes: The text rendering mode, from 0 to 7.
        has_effects: Whether clipping, transparency or an inherited color may apply.
        is_artifact: Whether the object is tagged as a header, a footer or a watermark.
        is_active: The current state, which `set_active` changes.
    """

    fonts: Ints
    font_sizes: Floats
    is_collapsed: Bools
    lacks_outlines: Bools
    angles: Floats
    render_modes: Ints
    has_effects: Bools
    is_artifact: Bools
    is_active: Bools

    def set_active(self, is_active: Bools) -> None:
        changed = is_active != self.is_active
        pointers = map(make_pointer, self.handles[changed].tolist())
        list(map(_set_is_active, pointers, is_active[changed].tolist()))
        self.is_active = is_active.copy()

    @contextmanager
    def activate_only(self, is_active: Bools) -> Iterator[None]:
        """Apply `is_active` for the duration of the block."""
        previous = self.is_active
        self.set_active(is_active)
        try:
            yield
        finally:
            self.set_active(previous)

    @contextmanager
    def displace_inactive(self) -> Iterator[None]:
        """Move the inactive objects off the page for the duration of the block.

        pdfium's text page omits an object that repeats an earlier one, even an inactive one.
        """
        if self.is_active.all():
            yield
            return
        pointers = list(map(make_pointer, self.handles[~self.is_active].tolist()))
        matrices = _read_floats(_get_matrix, pointers, 6, is_struct=True)
        _write_matrices(pointers, matrices + np.array([0, 0, 0, 0, 1e6, 0]))
        try:
            yield
        finally:
            _write_matrices(pointers, matrices)

    def find_indices(self, handles: Ints) -> Ints:
        """Return the row of each address in `handles`."""
        order = np.argsort(self.handles)
        return order[np.searchsorted(self.handles, handles, sorter=order).clip(max=len(order) - 1)]


def list_objects(
    page: pdfium.PdfPage, viewport: Viewport, number: int, *, check_tags: bool
) -> tuple[TextObjects, Shapes, Paths]:
    """Return the objects of page `number`. `check_tags` enables the test for `is_artifact`."""
    handles, types, parents = (np.array(row, int) for row in _walk_forms(page, number))
    count = len(handles)
    pointers = np.fromiter(map(make_pointer, handles.tolist()), object, count)
    bounds = _read_floats(_get_bounds, pointers, 4)
    colors = collect_outputs(_get_fill_color, [pointers], (count, 4), np.uint32).astype(int)
    matrices = np.zeros((count, 3, 3))
    matrices[:, :, :2] = _read_floats(_get_matrix, pointers, 6, is_struct=True).reshape(-1, 3, 2)
    matrices[:, 2, 2] = 1

    is_text, is_form = types == raw.FPDF_PAGEOBJ_TEXT, types == raw.FPDF_PAGEOBJ_FORM
    is_path, is_image = types == raw.FPDF_PAGEOBJ_PATH, types == raw.FPDF_PAGEOBJ_IMAGE
    has_effects, is_tagged = np.zeros(count, bool), np.zeros(count, bool)
    # pdfium removes a rectangular clipping path from each object that lies inside it.
    clip_paths = np.fromiter(map(make_pointer, map(_get_clip_path, pointers)), object, count)
    clip_counts = np.fromiter(map(_count_clip_paths, clip_paths), int, count)
    containers = np.flatnonzero(is_text | is_form)
    is_transparent = np.fromiter(map(_has_transparency, pointers[containers]), bool)
    has_effects[containers] = (clip_counts[containers] > 0) | is_transparent
    clipped = np.flatnonzero((clip_counts > 0) & (is_path | is_form))
    if len(clipped):
        clip_bounds = read_clip_bounds(clip_paths[clipped], clip_counts[clipped])
        bounds[clipped] = intersect_boxes(bounds[clipped], clip_bounds)
    is_clipped_out = (compute_sizes(bounds) < 0).any(1)
    # The content of a form that sets no color reports black, but is painted in the form's color.
    has_effects |= is_form & colors[:, :3].any(1)
    if check_tags:
        is_tagged[containers] = list(map(_has_subtype_tag, handles[containers].tolist()))

    root_indices = np.cumsum(parents < 0) - 1
    members = np.flatnonzero(parents >= 0)
    ancestors = parents[members]
    corners = np.ones((count, 4, 3), order="F")
    corners[:, :, :2] = bounds[:, [[0, 1], [0, 3], [2, 1], [2, 3]]]
    local_matrices, local_alphas = matrices.copy(), colors[:, 3].copy()
    lineage = []
    while len(members):
        lineage.append((members, ancestors))
        corners[members] = corners[members] @ local_matrices[ancestors]
        matrices[members] = matrices[members] @ local_matrices[ancestors]
        colors[members, 3] = np.minimum(colors[members, 3], local_alphas[ancestors])
        has_effects[members] |= has_effects[ancestors]
        is_tagged[members] |= is_tagged[ancestors]
        is_nested = parents[ancestors] >= 0
        members, ancestors = members[is_nested], parents[ancestors[is_nested]]
    boxes = viewport.convert_boxes(np.hstack([corners.min(1)[:, :2], corners.max(1)[:, :2]]))
    visible_boxes = boxes.copy()
    for members, ancestors in lineage:
        visible_boxes[members] = intersect_boxes(visible_boxes[members], boxes[ancestors])
        is_clipped_out[members] |= is_clipped_out[ancestors]
    x_scales, scales = np.hypot(matrices[:, :2, 0], matrices[:, :2, 1]).T * viewport.user_unit

    def select_rows(mask: Bools) -> tuple[Ints, Ints, Ints, Floats, Ints]:
        return handles[mask], np.flatnonzero(mask), root_indices[mask], boxes[mask], colors[mask]

    text_pointers = pointers[is_text].tolist()
    signed_sizes = _read_floats(_get_font_size, text_pointers, 1)[:, 0]
    font_sizes = np.abs(signed_sizes) * scales[is_text]
    x_directions, y_directions = matrices[is_text, 0, :2].T * np.sign(signed_sizes)
    # The box of text without outlines is its baseline. Extend it to where the glyphs would be.
    lacks_outlines = compute_sizes(boxes[is_text]).min(1) == 0
    boxes[is_text] += (lacks_outlines * font_sizes)[:, None] * (-0.7, -0.7, 0.7, 0.7)
    texts = TextObjects(
        *select_rows(is_text),
        fonts=np.fromiter(map(_get_font, text_pointers), int),
        font_sizes=font_sizes,
        is_collapsed=(x_scales < 0.05 * scales)[is_text],
        lacks_outlines=lacks_outlines,
        angles=np.degrees(np.arctan2(y_directions, x_directions)),
        render_modes=np.fromiter(map(_get_render_mode, text_pointers), int),
        has_effects=has_effects[is_text],
        is_artifact=is_tagged[is_text],
        is_active=np.ones(len(text_pointers), bool),
    )

    rows = np.flatnonzero(is_path & ~is_clipped_out & (compute_sizes(visible_boxes) >= 0).all(1))
    draw_modes = collect_outputs(_get_draw_mode, [pointers[rows]], (len(rows), 2), "i4")
    is_filled, is_stroked = (draw_modes != 0).T
    stroked = rows[is_stroked]
    stroke_widths, segment_counts = np.full(count, -1.0), np.zeros(count, int)
    stroke_widths[stroked] = _read_floats(_get_stroke_width, pointers[stroked], 1)[:, 0]
    stroke_widths[stroked] *= scales[stroked]
    segment_counts[rows] = np.fromiter(map(_count_segments, pointers[rows]), int, len(rows))
    # Rules and borders are too thin to hide text or to serve as its background.
    is_thin = compute_sizes(boxes).min(1) < 2
    is_shape = ~is_text & ~is_form & ~is_clipped_out & ~is_thin
    fill_colors = colors[rows] * is_filled[:, None]
    paths = Paths(
        pointers[rows],
        rows,
        visible_boxes[rows],
        matrices[rows],
        fill_colors,
        stroke_widths[rows],
        segment_counts[rows],
        boxes[is_image & is_thin & ~is_clipped_out],
    )

    is_thick = stroke_widths >= 2.5
    is_shape[rows] &= is_filled | is_thick[rows]
    shapes = Shapes(
        *select_rows(is_shape),
        is_image=is_image[is_shape],
        has_known_color=(is_path & ~has_effects & ~is_thick)[is_shape],
        segment_counts=segment_counts[is_shape],
    )
    return texts, shapes, paths


def _walk_forms(page: pdfium.PdfPage, number: int) -> tuple[list[int], list[int], list[int]]:
    """Return the address, the type and the parent's row (or -1) of each object, depth first."""
    handles: list[int] = []
    types: list[int] = []
    parents: list[int] = []

    def append_objects(get_child: Any, container: Any, indices: Iterable[Any], parent: int) -> None:
        children = list(map(get_child, repeat(container), indices))
        if len(handles) + len(children) > MAX_OBJECTS:
            raise ReadError(
                f"page {number} has more than {MAX_OBJECTS:,} objects, the limit for one page."
            )
        child_types = map(_get_type, map(make_pointer, children))
        for handle, object_type in zip(children, child_types, strict=True):
            handles.append(handle)
            types.append(object_type)
            parents.append(parent)
            if object_type == raw.FPDF_PAGEOBJ_FORM:
                form = make_pointer(handle)
                form_indices = map(ctypes.c_ulong, range(_count_form_objects(form)))
                append_objects(_get_form_object, form, form_indices, len(handles) - 1)

    indices = range(raw.FPDFPage_CountObjects(page))
    append_objects(_get_page_object, make_pointer(page.raw), indices, -1)
    return handles, types, parents


def _read_floats(function: Any, pointers: Any, count: int, *, is_struct: bool = False) -> Floats:
    shape = (len(pointers), count)
    values = collect_outputs(function, [pointers], shape, np.float32, is_struct=is_struct)
    return convert_floats(values, 1e9)


def _write_matrices(pointers: list[Any], matrices: Floats) -> None:
    list(map(_set_matrix, pointers, point_to_rows(np.ascontiguousarray(matrices, np.float32))))


def _has_subtype_tag(address: int) -> bool:
    """Return whether the object is in marked content with a /Subtype, as page artifacts are."""
    handle = ctypes.cast(address, raw.FPDF_PAGEOBJECT)
    marks = (
        raw.FPDFPageObj_GetMark(handle, index)
        for index in range(raw.FPDFPageObj_CountMarks(handle))
    )
    return any(
        raw.FPDFPageObjMark_GetParamValueType(mark, b"Subtype") == raw.FPDF_OBJECT_NAME
        for mark in marks
    )
