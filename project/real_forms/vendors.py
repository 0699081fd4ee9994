"""Read the key-value pairs that Textract and Document AI predicted from their responses.

Azure's sample responses contain no pairs.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import srsly

from .matching import CHECKED_BOX, Pair


def read_vendor_pairs(file: Path) -> list[Pair]:
    """Return the non-empty pairs of a vendor response, uncorrected, or [] for other files."""
    read_pairs = {"textract": _read_textract_pairs, "document_ai": _read_document_ai_pairs}.get(
        file.parent.name
    )
    pairs = read_pairs(srsly.read_json(file)) if read_pairs else ()
    return [pair for pair in pairs if pair.key.strip() and pair.value.strip()]


def _read_textract_pairs(response: dict[str, Any]) -> Iterator[Pair]:
    blocks = {block["Id"]: block for block in response["Blocks"]}

    def get_related_blocks(block: dict[str, Any], link_type: str) -> list[dict[str, Any]]:
        links = [link for link in block.get("Relationships") or () if link["Type"] == link_type]
        return [blocks[block_id] for link in links for block_id in link["Ids"]]

    def get_text(*parents: dict[str, Any]) -> str:
        return " ".join(
            CHECKED_BOX if child.get("SelectionStatus") == "SELECTED" else child.get("Text") or ""
            for parent in parents
            for child in get_related_blocks(parent, "CHILD")
        )

    for block in blocks.values():
        if block["BlockType"] == "KEY_VALUE_SET" and "KEY" in block["EntityTypes"]:
            yield Pair(
                block.get("Page") or 1,
                get_text(block),
                get_text(*get_related_blocks(block, "VALUE")),
            )


def _read_document_ai_pairs(response: dict[str, Any]) -> Iterator[Pair]:
    for page in response["pages"]:
        for field in page.get("formFields", ()):
            key, value = (
                " ".join(field[side]["textAnchor"]["content"].split())
                for side in ("fieldName", "fieldValue")
            )
            yield Pair(page["pageNumber"], key, value)
