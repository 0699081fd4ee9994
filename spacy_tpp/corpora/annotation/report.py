"""The report of `annotate`: the result for each value, file and row."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

LOCATED_STATUSES = ("found", "ambiguous", "approximate")
VALUE_STATUSES = (*LOCATED_STATUSES, "conflicting", "missing", "unplaced", "empty")

_LOW_CONFIDENCE_THRESHOLD = 0.6
_MAX_LISTED_FINDINGS = 10
_MAX_QUOTE_LENGTH = 60
# The sections of the summary, by status. Of `ambiguous` only those with low confidence are listed.
_SECTION_TITLES = {
    "missing": "Not found",
    "conflicting": "Not labelled, as the page has the opposite sign or day and month swapped",
    "unplaced": "Found only where another value is, or far from its line item",
    "approximate": "Found with differences",
    "ambiguous": "Found several times, with no clear choice",
    "no file": "Rows without a file",
    "no row": "Files without a row",
    "unclear name": "Rows that match several files",
    "unreadable": "Files that cannot be read",
}


class Finding(NamedTuple):
    """The result for one value, or for a file or row that is not in the corpus.

    Attributes:
        file: The file name.
        label: The label, or an empty string for a file or row.
        value: The value from the table.
        status: One of `VALUE_STATUSES`, or `no row`, `no file`, `unclear name` or `unreadable`.
        text: The document's text at the selected or conflicting occurrence. For a file or row,
            the reason why it is not in the corpus.
        page: The page number of that occurrence.
        places: The number of occurrences of the value.
        confidence: The probability that the selected occurrence is the correct one.
    """

    file: str
    label: str
    value: str
    status: str
    text: str = ""
    page: int | None = None
    places: int | None = None
    confidence: float | None = None


@dataclass
class Report:
    """The findings of one `annotate` call. `str(report)` is the summary that the command prints."""

    findings: list[Finding] = field(default_factory=list)

    @property
    def located_count(self) -> int:
        """The number of values that were labelled."""
        return sum(finding.status in LOCATED_STATUSES for finding in self.findings)

    @property
    def value_count(self) -> int:
        """The number of non-empty values in the rows of the annotated documents."""
        return sum(bool(finding.value) for finding in self.findings)

    def count_statuses(self) -> dict[str, Counter[str]]:
        """Return, for each label, the number of values with each status."""
        status_counts: dict[str, Counter[str]] = {}
        for finding in self.findings:
            if finding.status in VALUE_STATUSES:
                status_counts.setdefault(finding.label, Counter())[finding.status] += 1
        return status_counts

    def format_lines(self) -> Iterator[str]:
        """Yield the summary: the first findings that need review, then the counts by label."""
        for status, title in _SECTION_TITLES.items():
            findings = [
                finding
                for finding in self.findings
                if finding.status == status and _needs_review(finding)
            ]
            if findings:
                yield f"{title}:"
                yield from map(_format_finding, findings[:_MAX_LISTED_FINDINGS])
                if (unlisted_count := len(findings) - _MAX_LISTED_FINDINGS) > 0:
                    yield f"  ... and {unlisted_count:,} more. --report FILE.csv lists them all."
                yield ""
        status_counts = self.count_statuses()
        label_width = max(map(len, ["label", *status_counts]))
        yield "  ".join(["label".ljust(label_width), *VALUE_STATUSES])
        for label, counts in status_counts.items():
            cells = (f"{counts[status]:>{len(status)},}" for status in VALUE_STATUSES)
            yield "  ".join([label.ljust(label_width), *cells])
        files = {finding.file for finding in self.findings if finding.status in VALUE_STATUSES}
        yield ""
        yield (
            f"{self.located_count:,} of {self.value_count:,} values located "
            f"({self.located_count / max(self.value_count, 1):.1%}) in {len(files):,} documents."
        )

    def __str__(self) -> str:
        return "\n".join(self.format_lines())


def _needs_review(finding: Finding) -> bool:
    return finding.status != "ambiguous" or (finding.confidence or 0) < _LOW_CONFIDENCE_THRESHOLD


def _format_finding(finding: Finding) -> str:
    if finding.status not in VALUE_STATUSES:
        return f"  {finding.text}"
    line = f"  {finding.file}  {finding.label}  {_quote_text(finding.value)}"
    if finding.status in ("approximate", "conflicting"):
        line += f" -> {_quote_text(finding.text)}"
    return line


def _quote_text(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > _MAX_QUOTE_LENGTH:
        text = text[: _MAX_QUOTE_LENGTH - 3] + "..."
    return f'"{text}"'
