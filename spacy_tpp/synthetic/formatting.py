"""Random dates and numbers, in CLDR formats or in the informal formats of the lexicon."""

from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from functools import cache

import babel
from babel import dates, numbers

from .locales import Locale
from .rng import Rng

# Currencies are looked up for a fixed date, so that the output does not depend on the clock.
_CURRENCY_DATE = date(2025, 1, 1)
_ORDINAL_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}
# CLDR patterns contain no-break spaces and invisible direction marks.
_PLAIN_TEXT = str.maketrans("\xa0\u202f", "  ", "\u200e\u200f\u061c")


@cache
def _load_cldr(locale_name: str) -> tuple[babel.Locale, str, list[str]]:
    """Return Babel's locale, its currency code, and all country names in its language."""
    cldr = babel.Locale.parse(locale_name)
    currency_code = numbers.get_territory_currencies(locale_name[3:], _CURRENCY_DATE)[0]
    countries = [name for code, name in sorted(cldr.territories.items()) if code.isalpha()]
    return cldr, currency_code, countries


class ValueFormatter:
    """Samples dates and numbers in formats that are consistent within one page.

    In an amount format, `#` is the number, `¤` the currency symbol and `¤¤` the currency code.
    """

    def __init__(self, rng: Rng, locale: Locale) -> None:
        self._rng, formats = rng, locale.lexicon["format"]
        cldr, self.currency_code, self._countries = _load_cldr(locale.name)
        self._cldr, self.country_code = cldr, locale.name[3:]

        year = rng.randint(1965, 2001) if rng.random() < 0.22 else rng.randint(2002, 2032)
        self._page_date = date(year, 1, 1) + timedelta(rng.randint(0, 364))
        self._date_format, self._rare_date_format = (
            length if rng.random() < 0.3 else rng.choose_ranked(formats["date"], 2)
            for length in rng.choices(["short", "medium", "long", "full"], [3, 3, 3, 1], k=2)
        )
        self._has_uppercase_dates = rng.random() < 0.06
        self._time_format = rng.choice([*formats["time"], "short"])

        if rng.random() < 0.08:
            self.currency_code = rng.choice(["EUR", "EUR", "USD", "GBP", "CHF"])
        standard = cldr.currency_formats["standard"]
        cldr_pattern = f"{standard.prefix[0]}#{standard.suffix[0]}"
        pattern = rng.choices([cldr_pattern, rng.choice(formats["amount"]), "#"], [30, 45, 25])[0]
        pattern = pattern.replace("¤¤", self.currency_code)
        symbol = numbers.get_currency_symbol(self.currency_code, cldr)
        self._amount_format = pattern.replace("¤", symbol).translate(_PLAIN_TEXT)
        self._negative_format = rng.choose_weighted({"-#": 11, "#": 5, "(#)": 2, "- #": 1, "#-": 1})

        group = numbers.get_group_symbol(cldr).translate(_PLAIN_TEXT)
        self.decimal_separator = numbers.get_decimal_symbol(cldr)
        if rng.random() < 0.07:
            # Software from another country keeps its own separators.
            group, self.decimal_separator = tuple(rng.choice([",.", ",.", ".,", " ,", " ."]))
        group = "" if rng.random() < 0.2 else group.replace("’", rng.choice("'’"))
        self._separators = str.maketrans({",": group, ".": self.decimal_separator})
        self._amount_precision = 0 if rng.random() < 0.07 else 2
        self._percent_suffix = rng.choice(["%", "%", " %"])

    def _format_date(self, day: date, pattern: str) -> str:
        pattern = pattern.replace("'th'", f"'{_ORDINAL_SUFFIXES.get(day.day, 'th')}'")
        text = dates.format_date(day, pattern, self._cldr).translate(_PLAIN_TEXT)
        return text.upper() if self._has_uppercase_dates else text

    def _sample_day(self) -> date:
        return self._page_date + timedelta(int(self._rng.gauss(0, 50)))

    def sample_date(self) -> str:
        pattern = self._rare_date_format if self._rng.random() < 0.12 else self._date_format
        return self._format_date(self._sample_day(), pattern)

    def iterate_dates(self, has_year: bool) -> Iterator[str]:
        """Yield ascending dates without end, some of them repeatedly."""
        rng, day = self._rng, self._page_date
        patterns = [
            "short",
            "medium",
            "y-MM-dd",
            "dd MMM y",
            "dd MMM yy",
            "long",
            self._date_format,
        ]
        if not has_year:
            patterns = ["dd/MM", "dd.MM.", "dd.MM", "dd-MM", "dd MMM", "d MMM", "d MMM"]
            patterns = ["MM/dd", "MM/dd", "M/d", "MMM d"] if self.country_code == "US" else patterns
        pattern = rng.choice(patterns)
        while True:
            yield from [self._format_date(day, pattern)] * rng.choice([1, 1, 1, 2, 3])
            day += timedelta(rng.randint(1, 4))

    def sample_transaction(self) -> float:
        """Return a positive amount that `format_amount` prints without rounding."""
        precision = 0 if self._rng.random() < 0.25 else self._amount_precision
        return round(10 ** self._rng.triangular(0, 3.8, 1.6), precision)

    def sample_birth_date(self) -> str:
        day = self._page_date - timedelta(self._rng.randint(5 * 365, 75 * 365))
        return self._format_date(day, self._date_format)

    def sample_year(self) -> str:
        return str(self._sample_day().year)

    def sample_month(self) -> str:
        return self._format_date(self._sample_day(), "LLLL")

    def sample_monthyear(self) -> str:
        pattern = self._rng.choice(["LLLL y", "LLLL y", "LLL y", "MM/y"])
        return self._format_date(self._sample_day(), pattern)

    def sample_time(self) -> str:
        value = time(self._rng.randint(6, 22), self._rng.randint(0, 59), self._rng.randint(0, 59))
        return dates.format_time(value, self._time_format, locale=self._cldr).translate(_PLAIN_TEXT)

    def sample_country(self) -> str:
        if self._rng.random() < 0.8:
            return self._cldr.territories[self.country_code]
        return self._rng.choice(self._countries)

    def format_decimal(self, value: float, precision: int) -> str:
        return f"{value:,.{precision}f}".translate(self._separators)

    def format_amount(self, value: float, omit_currency: bool = False) -> str:
        number = self.format_decimal(value, self._amount_precision)
        return number if omit_currency else self._amount_format.replace("#", number)

    def sample_price(self) -> float:
        rng = self._rng
        value = 10 ** rng.triangular(-0.5, 5.3, 1.8)
        precision = rng.choice([0, 0, -1, -2]) if rng.random() < 0.4 else self._amount_precision
        return round(value, precision) or round(value, 2)

    def sample_amount(self, omit_currency: bool = False) -> str:
        return self.format_amount(self.sample_price(), omit_currency)

    def sample_negative(self) -> str:
        return self._negative_format.replace("#", self.sample_amount())

    def sample_count(self) -> str:
        return str(int(10 ** self._rng.uniform(0, 1.6)))

    def sample_large_number(self) -> str:
        return self.format_decimal(10 ** self._rng.uniform(2, 6), 0)

    def sample_number(self) -> str:
        precision = self._rng.choice([0, 1, 1, 2, 2, 3])
        return self.format_decimal(10 ** self._rng.uniform(-0.7, 2.6), precision)

    def sample_percent(self) -> str:
        return self.create_percent_sampler()()

    def create_percent_sampler(self) -> Callable[[], str]:
        """Return a function that samples percentages of one range and precision."""
        rng = self._rng
        precision, maximum = rng.choice([0, 0, 0, 1, 2]), rng.choice([10, 25, 25, 100])
        return lambda: self.format_decimal(rng.random() * maximum, precision) + self._percent_suffix

    def create_number_sampler(self) -> Callable[[], str]:
        """Return a function that samples numbers of one format, as in a column of statistics."""
        rng, draw = self._rng, self._rng.random()
        if draw < 0.1:
            return lambda: str(rng.randint(1975, 2030))
        if draw < 0.35:
            return rng.choice([self.sample_amount, self.sample_count, self.sample_count])
        if draw < 0.55:
            return self.create_percent_sampler()
        precision, maximum = rng.choice([0, 0, 1, 2]), 10 ** rng.randint(1, 5)
        return lambda: self.format_decimal(rng.random() * maximum, precision)
