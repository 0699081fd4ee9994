"""Links every checked option to the prompt of its group, however far from the prompt it is."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..document.entities import TokenPath
from ..document.links import VALUE_LABEL, IndexLink
from ..document.storage import get_layout

_CHECKED_BOXES = ("☑", "☒")


def link_checked_options(
    doc: Doc, paths: Sequence[TokenPath], links: Sequence[IndexLink]
) -> list[IndexLink]:
    """Return `links`, with a link to each checked option that no earlier entity is the key of.

    Such an option takes the prompt of the nearest checked option before it, unless an entity other
    than a checked option lies between them.
    """
    starts = {index: path.tokens[0] for index, path in enumerate(paths) if path.tokens}
    options = {
        index
        for index, start in starts.items()
        if paths[index].label == VALUE_LABEL and start and doc[start - 1].text in _CHECKED_BOXES
    }
    if len(options) < 2:
        return list(links)
    layout = get_layout(doc)
    prompt_links = {
        link.tail: link
        for link in sorted(links, key=lambda link: link.score)
        if link.tail in options and starts.get(link.head, len(doc)) < starts[link.tail]
    }
    new_links = {}
    group: list[IndexLink] = []
    for index in sorted(starts, key=starts.__getitem__):
        page_index = layout.page_indices[starts[index]]
        group = [link for link in group if layout.page_indices[starts[link.tail]] == page_index]
        if index not in options:
            group = []
        elif index in prompt_links:
            group.append(prompt_links[index])
        elif group:
            offsets = (
                layout.boxes[[starts[link.tail] for link in group]] - layout.boxes[starts[index]]
            )
            nearest = group[abs(offsets).sum(1).argmin()]
            score = min(nearest.score, paths[index].score)
            group.append(IndexLink(nearest.head, index, score))
            new_links[index] = group[-1]
    return [link for link in links if link.tail not in new_links] + list(new_links.values())
