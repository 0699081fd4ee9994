"""Transfer of a typeset page's annotations to the tokens that were read from it.

| Text | Label | Linked from |
|---|---|---|
| Title, section header, header over several columns or rows | header | |
| Key, column header, row header, prompt of check boxes | question | Its section header |
| Value, table cell, checked option's caption | answer | Its key, column or row header, or prompt |
| Sender, address without a key, prose, leader, separator, page number, stamp | none | |

- Marks, unchecked captions and struck text have no label. The caption of a box without a prompt is
  a key, and the mark is its value.
- A key includes its number, its colon, and a hint, rate or currency that follows it in the same
  style. A hint in a smaller size on its own line has no label. A blank key has no link.
- A value is one entity, including all its lines, its currency symbol and its unit.
- A title that is followed by the document's number is that number's key, as "dated" is a date's.
- The first cell of a row is a key if the header cell above it is empty, and otherwise a value of
  that header. On a receipt without column headers, an item's name is the key of its price.
- The cells of a table without headers are values without a key.
- A key is read before its value, even if it is below it. Adjacent lists are read one by one.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from spacy.attrs import TAG
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..corpora.importers.labelling import CharacterLabeller
from ..document.entities import TokenPath
from ..document.grids import Grid, GridCell, set_grids
from ..document.links import KEY_LABEL, VALUE_LABEL
from ..document.order import set_order
from ..document.page import Page
from ..document.roles import INVOICE_ROLES, Roles, set_roles
from ..geometry.boxes import Ints, find_run_starts
from .blocks import TITLE_ROW, Annotation, Block, CellAnnotation, Line

# The lexicon groups of the rows below the line items. Each is a separate value type in tags.
TOTAL_GROUPS = ("sum", "extra", "total", "tender")
_TAGGED_TYPES = (
    *TOTAL_GROUPS,
    *("amount", "count", "percent", "date", "time", "code", "taxid", "iban", "phone"),
    *("name", "company", "address", "recipient", "text"),
)
_OTHER = "other"
# The values of `token.tag_`. An auxiliary tagger learns them, which teaches the encoder the value
# types that users' own labels are likely to stand for.
TOKEN_TAGS = (
    _OTHER,
    *(f"{label} {name}" for label in (KEY_LABEL, VALUE_LABEL, _OTHER) for name in _TAGGED_TYPES),
)


class SyntheticPage(NamedTuple):
    """A typeset page.

    Attributes:
        ocr_rate: The probability that a page of its type is read by OCR.
        has_roles: Whether all invoice roles are annotated. A page that is no invoice has none.
    """

    block: Block
    width: float
    height: float
    ocr_rate: float = 0
    is_right_to_left: bool = False
    has_roles: bool = False


def create_labelled_doc(
    source: SyntheticPage,
    page: Page,
    source_offsets: Ints,
    vocab: Vocab,
    *,
    split_lines: bool = True,
    has_entities: bool = True,
) -> Doc:
    """Return a Doc of `page` with the entities, links, grids, roles, order and tags of `source`.

    Args:
        source: The typeset page.
        page: The words that were read from it.
        source_offsets: For each character of `page.texts`, its offset in the concatenated words
            of `source`, or -1 for white space and noise.
        vocab: The Doc's vocabulary.
        split_lines: Whether lines are split at wide gaps.
        has_entities: Whether to set the entities, links and tags.
    """
    lines = source.block.lines
    offset_to_line = np.repeat(np.arange(len(lines)), [len("".join(line.words)) for line in lines])
    # Noise takes the reading position and the tag of the preceding character.
    is_aligned = source_offsets >= 0
    previous_aligned = np.maximum.accumulate(np.where(is_aligned, np.arange(len(is_aligned)), 0))
    filled_offsets = source_offsets[previous_aligned].clip(0)
    character_order = np.argsort(filled_offsets, kind="stable")

    aligned = character_order[is_aligned[character_order]]
    line_indices, characters = offset_to_line[source_offsets[aligned]], aligned.tolist()
    entity_characters: dict[Annotation, list[int]] = {}
    cell_characters: dict[CellAnnotation, list[int]] = {}
    for start, end in pairwise([*find_run_starts(line_indices).tolist(), len(characters)]):
        line = lines[line_indices[start]]
        if line.annotation and line.annotation.label:
            entity_characters.setdefault(line.annotation, []).extend(characters[start:end])
        if line.cell:
            cell_characters.setdefault(line.cell, []).extend(characters[start:end])
    ids = {entity: index for index, entity in enumerate(entity_characters)}
    labelling = CharacterLabeller(page, vocab, source="", split_lines=split_lines)
    if has_entities:
        labelling.set_entities(
            {ids[entity]: (entity.label, entity_characters[entity]) for entity in ids},
            [(ids[key], ids[child]) for child in ids for key in child.parents if key in ids],
        )

    doc = labelling.doc
    set_grids(doc, _create_grids(labelling, cell_characters))
    if source.has_roles:
        offsets = source_offsets[aligned].tolist()
        set_roles(doc, _create_roles(labelling, lines, offsets, characters))
    is_visible = np.array([not character.isspace() for character in "".join(page.texts)])
    character_order = character_order[is_visible[character_order]]
    token_ranks = np.unique(
        labelling.get_token_indices(character_order.tolist()), return_index=True
    )[1]
    set_order(doc, token_ranks.argsort())
    if not has_entities:
        return doc
    line_tags = [vocab.strings.add(_get_tag(line.annotation)) for line in lines]
    token_lines = offset_to_line[filled_offsets[character_order[token_ranks]]]
    tags = np.array(line_tags, np.uint64)[token_lines]
    return doc.from_array([TAG], tags)  # type: ignore[arg-type]


def _create_grids(
    labelling: CharacterLabeller, cell_characters: dict[CellAnnotation, list[int]]
) -> list[Grid]:
    """Return the grid of each table, without the rows and columns in which no cell starts."""
    tables: dict[object, dict[CellAnnotation, list[int]]] = {}
    assigned_tokens: set[int] = set()
    for cell, characters in cell_characters.items():
        if tokens := labelling.select_tokens(characters, assigned_tokens):
            tables.setdefault(cell.table, {})[cell] = tokens
    grids = []
    for table, cell_tokens in tables.items():
        title = cell_tokens.pop(CellAnnotation(table, TITLE_ROW), [])
        row_roles = {cell.row: cell.row_role for cell in cell_tokens}
        rows, columns = sorted(row_roles), sorted({cell.column for cell in cell_tokens})
        cells = []
        for cell in sorted(cell_tokens, key=lambda cell: (cell.row, cell.column)):
            row, column = bisect_left(rows, cell.row), bisect_left(columns, cell.column)
            row_span = bisect_left(rows, cell.row + cell.row_span) - row
            column_span = bisect_left(columns, cell.column + cell.column_span) - column
            cells.append(GridCell(row, column, cell_tokens[cell], row_span, column_span, cell.role))
        if cells:
            grids.append(Grid(cells, [row_roles[row] for row in rows], title))
    return grids


def _create_roles(
    labelling: CharacterLabeller, lines: Sequence[Line], offsets: list[int], characters: list[int]
) -> Roles:
    """Return the invoice roles. `offsets` has the ascending source offset of each character."""
    role_characters: dict[Annotation, list[int]] = {}
    line_offset = 0
    for line in lines:
        for entity, *bounds in line.roles:
            start, end = (bisect_left(offsets, line_offset + bound) for bound in bounds)
            role_characters.setdefault(entity, []).extend(characters[start:end])
        line_offset += sum(map(len, line.words))
    assigned_tokens: set[int] = set()
    paths = [
        TokenPath(entity.label, labelling.select_tokens(entity_characters, assigned_tokens))
        for entity, entity_characters in role_characters.items()
    ]
    # A letter has a sender and a recipient too, so it says nothing about the parties' roles.
    party_roles = [role for role in INVOICE_ROLES if role.startswith(("seller", "buyer", "iban"))]
    return Roles([path for path in paths if path.tokens], () if paths else party_roles)


def _get_tag(annotation: Annotation | None) -> str:
    if annotation is None or annotation.value_type not in _TAGGED_TYPES:
        return _OTHER
    return f"{annotation.label or _OTHER} {annotation.value_type}"
