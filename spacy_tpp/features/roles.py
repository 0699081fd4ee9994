"""The gold invoice roles of an example, split by page."""

from collections.abc import Sequence

from spacy.training import Example

from ..document.entities import get_paths
from ..document.known_values import get_known_values
from ..document.roles import INVOICE_ROLES, get_roles
from .labels import EntityLabels, extract_entity_labels, split_paths_by_page
from .pages import PageFeatures


def extract_role_labels(
    example: Example, pages: Sequence[PageFeatures], labels: Sequence[str]
) -> list[EntityLabels] | None:
    """Return each page's gold roles, or None if the example is labelled for another task.

    The source is the reference's roles, or else its entities if they come from `annotate` or all
    have one of `labels`.
    """
    reference = example.reference
    if (roles := get_roles(reference)) is not None:
        paths = roles.paths
        incomplete = [*roles.incomplete, *(label for label in labels if label not in INVOICE_ROLES)]
    elif get_known_values(reference) is not None:
        return extract_entity_labels(example, pages, labels)
    else:
        paths = get_paths(reference)
        used_labels = {path.label for path in paths}
        if not used_labels or not used_labels.issubset(labels):
            return None
        incomplete = [label for label in labels if label not in used_labels]
    return [
        EntityLabels(list(page_paths.values()), incomplete)
        for page_paths in split_paths_by_page(paths, pages)
    ]
