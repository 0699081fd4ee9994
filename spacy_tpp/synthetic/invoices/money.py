"""The formats of an invoice's amounts, quantities and rates."""

from decimal import Decimal

from babel import numbers

from ..values import ValueSampler

_FOREIGN_CURRENCIES = (
    ("EUR",) * 6 + ("USD",) * 4 + ("GBP", "CHF", "INR", "ZAR", "SGD", "AED", "NOK")
)


class MoneyFormatter:
    """Formats numbers consistently within one page. Amounts have `precision` decimal places."""

    def __init__(self, sampler: ValueSampler, precision: int) -> None:
        rng, locale = sampler.rng, sampler.locale
        self._format_decimal, self._precision = sampler.formatter.format_decimal, precision
        self.currency_code = sampler.formatter.currency_code
        if rng.random() < (0.25 if locale.name in ("en_GB", "en_US") else 0.02):
            self.currency_code = rng.choice(_FOREIGN_CURRENCIES)
        symbol = numbers.get_currency_symbol(self.currency_code, locale.name).strip("\u200f")
        patterns = [*locale.lexicon["format"]["amount"] * 3, "# ¤", "¤ #", "¤#", "#¤", "# ¤¤"]
        pattern = "#" if rng.random() < 0.17 else rng.choice(patterns)
        self._pattern = pattern.replace("¤¤", self.currency_code).replace("¤", symbol)
        self._sign_position = rng.choose_weighted(
            {"outer": 50, "inner": 30, "spaced": 8, "brackets": 6, "trailing": 6}
        )
        self._suffix = ",-" if not precision and rng.random() < 0.12 else ""
        self._strips_zeros = rng.random() < 0.025
        self._quantity_precision = rng.choose_weighted({0: 70, 1: 4, 2: 19, 3: 4, 4: 3})
        self._rate_precision = rng.choose_weighted({0: 74, 1: 7, 2: 19})
        self._percent_sign = rng.choice(["%", "%", " %"])

    def format_amount(
        self, value: Decimal, has_currency: bool = True, extra_decimals: int = 0
    ) -> str:
        precision = self._precision + extra_decimals
        number = self._format_number(
            abs(value), min(precision, 1) if self._strips_zeros else precision
        )
        number, pattern = number + self._suffix, self._pattern if has_currency else "#"
        if value >= 0:
            return pattern.replace("#", number)
        if self._sign_position in ("inner", "trailing"):
            return pattern.replace(
                "#", f"-{number}" if self._sign_position == "inner" else f"{number}-"
            )
        signed = {"outer": "-{}", "spaced": "- {}", "brackets": "({})"}[self._sign_position]
        return signed.format(pattern.replace("#", number))

    def format_quantity(self, value: Decimal) -> str:
        return self._format_number(value, self._quantity_precision)

    def format_rate(self, value: Decimal | int, has_sign: bool = True) -> str:
        number = self._format_number(Decimal(value), self._rate_precision)
        return number + self._percent_sign if has_sign else number

    def _format_number(self, value: Decimal, min_precision: int) -> str:
        precision = len(f"{value:.4f}".rstrip("0").partition(".")[2])
        return self._format_decimal(float(value), max(precision, min_precision))
