"""`token_path_linker`: directed links between entities."""

from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from ..document.entities import TokenPath, get_paths, has_entities, set_paths
from ..document.links import IndexLink, set_index_links
from ..document.storage import get_layout
from ..errors import TppError
from ..features.labels import extract_link_labels, split_paths_by_page
from ..features.pages import PageFeatures
from .matching import MatchResult, match_links
from .option_links import link_checked_options
from .page_links import LINK_SCORE, link_across_pages
from .thresholded import ThresholdedPipe


class TokenPathLinker(ThresholdedPipe):
    """Links the entities of `doc.spans["tpp"]` and sets `doc._.links`.

    Links stay within a page, except from a key that ends one to the value that opens the next.

    Args:
        threshold: Links with a lower score are discarded. None selects the calibrated value.
    """

    factory = "token_path_linker"
    extract_labels = extract_link_labels

    def get_page_inputs(self, doc: Doc, pages: list[PageFeatures]) -> list[dict[int, TokenPath]]:
        # spaCy runs a pipeline on plain text without its earlier components, as in `add_patterns`.
        if not has_entities(doc) and get_layout(doc).is_inferred:
            set_paths(doc, [])
        if not has_entities(doc):
            raise TppError(
                f'{self.name!r} links entities, and this Doc has none set. Put "token_path_ner" '
                'before it, or set doc.spans["tpp"].'
            )
        return split_paths_by_page(get_paths(doc), pages)

    def get_targets(self, example: Example) -> list[Any]:
        # Prefetched targets do not reflect the entities that an earlier component has set.
        if has_entities(example.predicted):
            return self.target_builder.build(example)
        return super().get_targets(example)

    def match_predictions(self, example: Example) -> MatchResult:
        return match_links(example)

    def store_results(
        self, doc: Doc, pages: list[PageFeatures], results: list[list[IndexLink]]
    ) -> None:
        edges = [edge for page_edges in results for edge in page_edges]
        scores, threshold = self.calibration.apply([edge.score for edge in edges]), self.threshold
        selected: dict[tuple[int, int], float] = {}
        for (head, tail, _), score in zip(edges, scores, strict=True):
            # Of two opposite links, only the more probable one is kept.
            if score >= threshold and score > selected.get((tail, head), 0):
                selected.pop((tail, head), None)
                selected[head, tail] = score
        links = [IndexLink(*pair, score) for pair, score in selected.items()]
        set_index_links(doc, sorted(link_checked_options(doc, get_paths(doc), links)))
        if len(pages) > 1 and threshold <= LINK_SCORE:
            link_across_pages(doc)
