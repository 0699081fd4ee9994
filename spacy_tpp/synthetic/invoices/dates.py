"""The dates of an invoice."""

from datetime import timedelta

import babel

from ..formatting import ValueFormatter
from ..locales import Locale
from ..rng import Rng


class InvoiceDateFormatter(ValueFormatter):
    """Prefers recent dates and the formats of billing software, and orders the due date."""

    def __init__(self, rng: Rng, locale: Locale) -> None:
        super().__init__(rng, locale)
        self._page_date = self._page_date.replace(rng.randint(2008, 2030), day=rng.randint(1, 28))
        if rng.random() < 0.12:
            self._date_format = "y-MM-dd"
        elif rng.random() < 0.04:
            # Some programs print English dates in every language.
            self._date_format, self._cldr = "MMM d, y", babel.Locale("en")
        if rng.random() < 0.8:
            self._rare_date_format = self._date_format

    def sample_issue_and_due_dates(self) -> tuple[str, str]:
        issue_date = self._sample_day()
        due_date = issue_date + timedelta(self._rng.choice([0, 7, 10, 14, 15, 30, 30, 60]))
        issue_text = self._format_date(issue_date, self._date_format)
        return issue_text, self._format_date(due_date, self._rare_date_format)
