"""Convert regions and relations to the entities and links of a Doc."""

from collections.abc import Iterator, Mapping

from spacy.tokens import Doc

from ....document.entities import TokenPath, set_paths
from ....document.links import IndexLink, set_index_links
from ..labelling import get_link_rank
from ..log import ImportLog
from .regions import CONTINUES, Annotation


def apply_annotation(
    doc: Doc,
    annotation: Annotation,
    tokens_by_region: Mapping[str, list[int]],
    log: ImportLog,
    *,
    has_links: bool,
) -> None:
    """Set the entities of `doc`. If the project `has_links`, set its links, even if it has none."""
    names = {region.id: str(region) for region in annotation.regions}
    labels = {}
    for region in annotation.regions:
        if region.labels and tokens_by_region.get(region.id):
            labels[region.id] = region.labels[0]
            if len(region.labels) > 1:
                log.warn(f"{region} keeps only its first label.")

    chains, links = _RegionChains(list(labels)), []
    for relation in dict.fromkeys(annotation.relations):
        head, tail = relation.head, relation.tail
        name = f"the relation from {names.get(head, head)} to {names.get(tail, tail)}"
        if head not in labels or tail not in labels:
            log.warn(f"{name} is left out, as it does not join two entities.")
        elif not relation.is_continuation:
            links.append((name, relation))
        elif labels[head] != labels[tail]:
            log.warn(f'{name} is left out: "{CONTINUES}" needs the same label on both regions.')
        elif not chains.join(head, tail):
            log.warn(f'{name} is left out: "{CONTINUES}" must not make a fork or a loop.')

    paths: list[TokenPath] = []
    region_to_entity = {}
    for chain in chains:
        region_to_entity.update(dict.fromkeys(chain, len(paths)))
        tokens = [token for region_id in chain for token in tokens_by_region[region_id]]
        paths.append(TokenPath(labels[chain[0]], tokens))
    set_paths(doc, paths)

    edges = []
    for name, relation in links:
        head_index, tail_index = region_to_entity[relation.head], region_to_entity[relation.tail]
        if head_index == tail_index:
            log.warn(f"{name} is left out, as it does not join two entities.")
            continue
        is_backwards = get_link_rank(labels[relation.head]) > get_link_rank(labels[relation.tail])
        if is_backwards and relation.is_directed:
            log.warn(
                f"{name} is kept, but runs backwards and gives no field. Links run from header "
                "to question to answer."
            )
        elif is_backwards:
            head_index, tail_index = tail_index, head_index
        edges.append(IndexLink(head_index, tail_index))
    if has_links:
        set_index_links(doc, dict.fromkeys(edges))


class _RegionChains:
    """Disjoint sequences of region ids. Each region starts as a chain of its own."""

    def __init__(self, region_ids: list[str]) -> None:
        self._successors: dict[str, str] = {}
        self._first_by_last = {region_id: region_id for region_id in region_ids}
        self._last_by_first = dict(self._first_by_last)

    def join(self, head: str, tail: str) -> bool:
        """Append the chain that starts at `tail` to the one that ends at `head`, if possible."""
        if head not in self._first_by_last or tail not in self._last_by_first:
            return False
        if self._first_by_last[head] == tail:
            return False
        first, last = self._first_by_last.pop(head), self._last_by_first.pop(tail)
        self._successors[head] = tail
        self._first_by_last[last], self._last_by_first[first] = first, last
        return True

    def __iter__(self) -> Iterator[list[str]]:
        for first in self._last_by_first:
            chain = [first]
            while chain[-1] in self._successors:
                chain.append(self._successors[chain[-1]])
            yield chain
