"""Converts predictions to Label Studio tasks, and builds the matching label config."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from lxml import etree
from lxml.builder import E
from spacy.tokens import Doc

from ..corpora.importers.label_studio.regions import CONTINUES
from ..corpora.importers.label_studio.token_index import TokenIndex, make_region_id
from ..document.entities import get_paths, split_by_line
from ..document.links import get_index_links
from ..errors import TppError
from ..readers.ocr_output.label_studio import embedded
from ..readers.ocr_output.label_studio.shapes import parse_shape
from .label_studio_images import PageImage

# The names of the label config's tags, to which each result refers.
_IMAGE_TAG, _LABEL_TAG = "pages", "label"


def build_label_config(labels: Iterable[str]) -> str:
    """Return the XML label config for tasks whose entities have the given labels.

    Raises:
        TppError: If a label contains a control character.
    """
    label_tags = map(_build_label_tag, labels)
    view = E.View(
        E.Header(value="$source"),
        E.RectangleLabels(*label_tags, name=_LABEL_TAG, toName=_IMAGE_TAG, opacity="0.2"),
        E.Relations(E.Relation(value=CONTINUES)),
        E.Image(name=_IMAGE_TAG, valueList=f"${_IMAGE_TAG}", zoom="true", zoomControl="true"),
    )
    return etree.tostring(view, encoding="unicode", pretty_print=True)


def build_task(doc: Doc, images: Sequence[PageImage], *, url: str, model: str) -> dict[str, Any]:
    """Return a task with the Doc's entities and links as its prediction.

    The prediction's score is the mean over the entities and links, or 0 if there are none.

    Args:
        doc: The predicted Doc.
        images: The image of each page.
        url: The prefix that makes an image's name a URL.
        model: The prediction's `model_version`.
    """
    covering = TokenIndex(doc)
    regions, relations, scores = [], [], []
    first_region_ids = {}
    paths = get_paths(doc)
    # A token takes only one label, so an invoice's currency inside its total is omitted.
    owners = {
        token: index
        for index, path in sorted(
            enumerate(paths), key=lambda pair: (len(pair[1].tokens), -pair[0])
        )
        for token in path.tokens
    }
    for index, path in enumerate(paths):
        if {owners[token] for token in path.tokens} != {index}:
            continue
        token_groups = _split_into_regions(list(path.tokens), covering)
        for tokens in token_groups:
            page_index = int(covering.layout.page_indices[tokens[0]])
            regions.append(
                {
                    "id": make_region_id(tokens),
                    "type": "rectanglelabels",
                    "from_name": _LABEL_TAG,
                    "to_name": _IMAGE_TAG,
                    "item_index": page_index,
                    "original_width": images[page_index].width,
                    "original_height": images[page_index].height,
                    "image_rotation": 0,
                    "value": {**covering.make_rectangle(tokens), "rectanglelabels": [path.label]},
                    "score": round(path.score, 4),
                }
            )
        region_ids = list(map(make_region_id, token_groups))
        first_region_ids[index] = region_ids[0]
        scores.append(path.score)
        for from_id, to_id in pairwise(region_ids):
            relations.append(_build_relation(from_id, to_id) | {"labels": [CONTINUES]})
    for head, tail, score in get_index_links(doc):
        if head in first_region_ids and tail in first_region_ids:
            relations.append(_build_relation(first_region_ids[head], first_region_ids[tail]))
            scores.append(score)
    score = round(fmean(scores or [0]), 4)
    return {
        "data": {
            "source": covering.layout.source,
            _IMAGE_TAG: [url + image.name for image in images],
            embedded.KEY: embedded.embed_doc(doc),
        },
        "predictions": [{"model_version": model, "score": score, "result": regions + relations}],
    }


def _build_label_tag(label: str) -> Any:
    try:
        # In `value`, a dollar sign starts a variable. Results contain the alias.
        if "$" in label:
            return E.Label(value=label.replace("$", "＄"), alias=label)
        return E.Label(value=label)
    except ValueError:
        raise TppError(
            f"The label {label!r} has a control character, which a label config cannot contain."
        ) from None


def _split_into_regions(tokens: list[int], covering: TokenIndex) -> list[list[int]]:
    """Return one region if its rectangle imports as exactly `tokens`, and else one per line."""
    layout = covering.layout
    shape = parse_shape(covering.make_rectangle(tokens))
    if shape and covering.find_covered_tokens(shape, layout.page_indices[tokens[0]]) == tokens:
        return [tokens]
    return split_by_line(tokens, layout.lines)


def _build_relation(from_id: str, to_id: str) -> dict[str, Any]:
    return {"type": "relation", "from_id": from_id, "to_id": to_id, "direction": "right"}
