"""Strings in which values are marked with their invoice roles.

Marked strings are joined, formatted and converted to uppercase as any others. `parse_markup` moves
the marks to an annotation, and `assign_roles` moves them from there to the typeset lines.
"""

import re
from dataclasses import dataclass, replace

from ...document.roles import INVOICE_ROLES
from ..blocks import Annotation, Block, RoleSpan, Words
from ..fonts import TextStyle
from ..typesetting import Align, typeset_rows

# A mark starts with the private-use character of its role, and ends with `_END`.
_FIRST_CODE_POINT, _END = 0xE000, "\ue0ff"
_MARK = re.compile(f"([\ue000-\ue0fe])(.*?){_END}", re.DOTALL)


@dataclass(slots=True, eq=False)
class RoleAnnotation(Annotation):
    """An annotation with the roles in its text. Their offsets do not count white space."""

    roles: tuple[RoleSpan, ...] = ()


def mark_role(role: str, text: str) -> str:
    """Return `text` marked with `role`, which is one of `INVOICE_ROLES` or "" for no mark."""
    return f"{chr(_FIRST_CODE_POINT + INVOICE_ROLES.index(role))}{text}{_END}" if role else text


def remove_marks(text: str) -> str:
    return _MARK.sub(r"\2", text)


def parse_markup(
    text: str, label: str = "", parents: tuple[Annotation, ...] = (), value_type: str = ""
) -> tuple[list[Words], RoleAnnotation]:
    """Return the words of each row of `text`, and their annotation."""
    roles = []
    if _END in text:
        for index, match in enumerate(_MARK.finditer("".join(text.split()))):
            entity = Annotation(INVOICE_ROLES[ord(match[1]) - _FIRST_CODE_POINT])
            start = match.start() - 2 * index
            roles.append(RoleSpan(entity, start, start + len(match[2])))
        text = remove_marks(text)
    rows = [words for row in text.split("\n") if (words := row.split())]
    return rows, RoleAnnotation(label, parents, value_type, tuple(roles))


def typeset_markup(
    style: TextStyle,
    text: str,
    width: float,
    align: Align = "left",
    label: str = "",
    value_type: str = "",
) -> Block:
    """Return the rows of a marked `text`, as one form entity if it has a `label`."""
    rows, annotation = parse_markup(text, label, (), value_type)
    return typeset_rows(style, rows, width, align, annotation)


def assign_roles(page: Block) -> Block:
    """Return a copy of `page` whose lines have the roles of their `RoleAnnotation`s."""
    offsets: dict[Annotation, int] = {}
    lines = list(page.lines)
    for index, line in enumerate(lines):
        if isinstance(annotation := line.annotation, RoleAnnotation) and annotation.roles:
            offset, length = offsets.get(annotation, 0), sum(map(len, line.words))
            offsets[annotation] = offset + length
            spans = tuple(
                RoleSpan(entity, max(start - offset, 0), min(end - offset, length))
                for entity, start, end in annotation.roles
                if start < offset + length and end > offset
            )
            lines[index] = replace(line, roles=spans)
    return replace(page, lines=lines)
