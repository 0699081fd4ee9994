"""National Archives Forms (Davis et al., ICDAR 2019; CDLA-Permissive-1.0).

Its boxes are lines and fields. Only a field with one printed label gives a pair: blanks in prose,
table columns and illegible fields are left unknown.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from scipy.cluster.hierarchy import DisjointSet
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.roles import Roles, set_roles

from .words import WordLabeller

# The pages of a group have the same template.
_MAX_PAGES_PER_GROUP = 8
_MIN_PAIR_COUNT = 3
_MAX_TOKEN_COUNT = 500
_MAX_SLOPE = 0.2


def load_docs(directory: Path, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    # The original splits share no group, and the text of `valid` and `test` was corrected.
    for split, groups in srsly.read_json(directory / "train_valid_test_split.json").items():
        for group in groups:
            paths = sorted(directory.glob(f"groups/{group}/*.json"))
            docs = [doc for path in paths if (doc := create_labelled_doc(path, vocab))]
            for doc in docs[:_MAX_PAGES_PER_GROUP]:
                yield "train" if split == "train" else "dev", doc


def create_labelled_doc(path: Path, vocab: Vocab) -> Doc | None:
    """Return the page at `path`, or None if it is too long or has too few legible pairs."""
    record = srsly.read_json(path)
    regions = {region["id"]: region for region in record["textBBs"] + record["fieldBBs"]}
    words: list[Word] = []
    indices: dict[str, int] = {}
    for region_id, region in regions.items():
        if word := create_word(region, record.get("transcriptions", {}).get(region_id) or ""):
            indices[region_id] = len(words)
            words.append(word)
    pairs = [
        ([indices[id_] for id_ in key], [indices[id_] for id_ in value if id_ in indices])
        for key, value in find_pairs(record, regions)
        if all(id_ in indices and is_legible(words[indices[id_]].text) for id_ in key)
    ]
    if sum(bool(value) for _, value in pairs) < _MIN_PAIR_COUNT:
        return None
    page = Page.from_words(words, width=record["width"], height=record["height"])
    labeller = WordLabeller(page, vocab, source=path.stem)
    types = [regions[region_id]["type"] for region_id in indices]
    printed = [i for i, name in enumerate(types) if name.startswith("text") and name != "textInst"]
    entered = [i for i, name in enumerate(types) if not name.startswith("text")]
    labeller.set_pairs(pairs, {HEADER_LABEL: printed, KEY_LABEL: printed, VALUE_LABEL: entered})
    set_roles(labeller.doc, Roles([]))
    return labeller.doc if len(labeller.doc) <= _MAX_TOKEN_COUNT else None


def create_word(region: dict[str, Any], transcription: str) -> Word | None:
    """Return the text of `region` as one line, or None if it is empty, illegible or rotated."""
    text = " ".join(re.sub("[«»¿§]", "", transcription).split())
    corners = np.array(region["poly_points"], float)
    width, rise = corners[1] - corners[0]
    if not text or abs(rise) > _MAX_SLOPE * width or region["type"] in ("fieldCol", "fieldRow"):
        return None
    left, top = (corners[0] + corners[[3, 1], [0, 1]]) / 2
    right, bottom = (corners[2] + corners[[1, 3], [0, 1]]) / 2
    # The box of a field covers the whole blank, however short its value is.
    right = min(right, left + 0.8 * (bottom - top) * len(text))
    return Word(text, [left, top, right, bottom], region["id"])


def is_legible(text: str) -> bool:
    """Return whether the OCR text of a label is mostly words of several letters."""
    return len("".join(re.findall(r"\b[A-Za-z][a-z]+\b|\b[A-Z]{2,}\b", text))) >= 0.6 * len(text)


def find_pairs(
    record: dict[str, Any], regions: dict[str, dict[str, Any]]
) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the region ids of the lines of each label, and of the one field that it labels."""
    groups = DisjointSet(regions)
    for first, second in record["samePairs"]:
        if {first, second} <= regions.keys() and regions[first]["type"] == regions[second]["type"]:
            groups.merge(first, second)
    keys_by_field: dict[str, set[str]] = {}
    for pair in record["pairs"]:
        field, key = sorted(pair)
        if set(pair) <= regions.keys() and regions[key]["type"] != "textInst":
            keys_by_field.setdefault(groups[field], set()).add(groups[key])

    def sort_lines(region_id: str) -> list[str]:
        return sorted(
            groups.subset(region_id), key=lambda id_: regions[id_]["poly_points"][0][::-1]
        )

    for field, (key, *other_keys) in keys_by_field.items():
        is_simple = regions[field]["type"] == "field" and regions[key]["type"] in (
            "text",
            "textMinor",
        )
        if is_simple and not other_keys and max(map(groups.subset_size, (key, field))) <= 3:
            yield sort_lines(key), sort_lines(field)
