"""`token_path_invoices`: the role of each value on an invoice, and the invoices that they form."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..decoding.entities import DecodedPath
from ..document.entities import TokenPath
from ..document.invoices import LINE_TYPES
from ..document.known_values import get_known_values
from ..document.roles import INVOICE_ROLES
from ..document.storage import get_layout
from ..features.pages import PageFeatures
from ..features.roles import extract_role_labels
from ..invoices.assembly import assemble_invoices
from ..invoices.candidates import Candidate
from .base import TokenPathPipe

_DEFAULT_THRESHOLD = 0.4
_MIN_ROLE_PROBABILITY = 0.005


class TokenPathInvoices(TokenPathPipe):
    """Sets `doc._.invoices`, and their values as `doc.spans["tpp"]` and `doc._.entities`.

    Args:
        threshold: The minimum probability of a value that no arithmetic supports. None selects
            the default.
    """

    factory = "token_path_invoices"
    extract_labels = extract_role_labels

    def __init__(self, *args: Any, threshold: float | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.threshold = _DEFAULT_THRESHOLD if threshold is None else threshold

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
    ) -> None:
        """Create random weights for `INVOICE_ROLES` and for further `labels`.

        By default the further labels are collected from the examples that `annotate` labelled.
        """
        if labels is None:
            examples = (example for example in get_examples() if get_known_values(example.y))
            labels = sorted(self.collect_labels(examples))
        super().initialize(get_examples, nlp=nlp, labels=[*INVOICE_ROLES, *labels])

    def store_results(
        self, doc: Doc, pages: list[PageFeatures], results: list[list[DecodedPath]]
    ) -> None:
        page_candidates, other_paths = self.collect_candidates(doc, pages, results)
        assemble_invoices(doc, page_candidates, threshold=self.threshold, other_paths=other_paths)

    def collect_candidates(
        self, doc: Doc, pages: list[PageFeatures], results: list[list[DecodedPath]]
    ) -> tuple[list[list[Candidate]], list[TokenPath]]:
        """Return the candidates of each page of the layout, and the entities with other labels."""
        layout, labels = get_layout(doc), self.labels
        page_candidates: list[list[Candidate]] = [[] for _ in layout.pages]
        other_paths, struck_tokens = [], layout.find_struck_tokens()
        for page, paths in zip(pages, results, strict=True):
            for path in paths:
                tokens = page.token_indices[path.tokens].tolist()
                if struck_tokens.issuperset(tokens):
                    continue
                role_probs = {
                    label: probability
                    for label, probability in zip(labels, path.label_probs.tolist(), strict=True)
                    if probability > _MIN_ROLE_PROBABILITY
                }
                candidate = Candidate(tokens, role_probs, path.path_prob)
                page_candidates[layout.page_indices[tokens[0]]].append(candidate)
                is_own_label = path.label not in INVOICE_ROLES and path.label not in LINE_TYPES
                if is_own_label and path.score >= self.threshold:
                    other_paths.append(TokenPath(path.label, tokens, path.score))
        return page_candidates, other_paths
