"""The lines, taxes and totals of a random invoice. They add up exactly."""

from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from ..rng import Rng

_ZERO = Decimal(0)


class Item(NamedTuple):
    """An invoice line. `unit_price` is for `price_base` units, and `discount` is a percentage."""

    quantity: Decimal
    unit_price: Decimal
    price_base: int
    discount: int
    tax_rate: Decimal
    amount: Decimal


class TaxGroup(NamedTuple):
    """The net amount and the tax at one rate."""

    rate: Decimal
    base: Decimal
    tax: Decimal


@dataclass(slots=True)
class Amounts:
    """The figures of an invoice.

    Attributes:
        taxes: One group for each rate. The only rate is 0 if the invoice has no tax.
        is_gross: Whether the prices, the discount and the charge include tax.
        precision: The number of decimal places of all amounts.
        discount_rate: The percentage of the subtotal that `discount` is.
        withholding: The part of the total that the buyer pays to the tax office.
    """

    items: list[Item]
    taxes: list[TaxGroup]
    is_gross: bool
    precision: int
    discount_rate: int
    discount: Decimal
    charge: Decimal
    rounding: Decimal | None = None
    paid: Decimal = _ZERO
    withholding: Decimal = _ZERO
    previous_balance: Decimal = _ZERO

    @property
    def quantity(self) -> Decimal:
        return sum((item.quantity for item in self.items), _ZERO)

    @property
    def subtotal(self) -> Decimal:
        return sum((item.amount for item in self.items), _ZERO)

    @property
    def net_total(self) -> Decimal:
        return sum((group.base for group in self.taxes), _ZERO)

    @property
    def tax_total(self) -> Decimal:
        return sum((group.tax for group in self.taxes), _ZERO)

    @property
    def total(self) -> Decimal:
        return self.net_total + self.tax_total + (self.rounding or 0)

    @property
    def amount_due(self) -> Decimal:
        return self.total - self.paid - self.withholding + self.previous_balance


def sample_amounts(
    rng: Rng, item_count: int, rates: list[Decimal], *, is_receipt: bool = False, sign: int = 1
) -> Amounts:
    """Return figures with one or more of the tax `rates`, or none. A `sign` of -1 negates them."""
    precision = 0 if rng.random() < (0.01 if is_receipt else 0.1) else 2
    rate_count = 2 if rng.random() < 0.38 else 1
    rates = [_ZERO] if rng.random() < 0.17 else rng.choices(rates, k=rate_count * 2 - 1)
    items = _sample_items(rng, item_count, rates, precision, is_receipt, sign)
    is_gross = rng.random() < (0.7 if is_receipt else 0.1)
    discount_rate = rng.choice([2, 3, 5, 10, 10, 15, 20]) if rng.random() < 0.17 else 0
    sums: dict[Decimal, Decimal] = {}
    for item in items:
        sums[item.tax_rate] = sums.get(item.tax_rate, _ZERO) + item.amount
    discounts = {rate: round(sums[rate] * discount_rate / 100, precision) for rate in sums}
    charge = _ZERO
    if rng.random() < (0.08 if is_receipt else 0.14):
        charge = sign * _sample_price(rng, 0.2 if is_receipt else 1, precision)
    sums[items[0].tax_rate] += charge
    taxes = []
    for rate in sums:
        amount = sums[rate] - discounts[rate]
        tax = round(amount * rate / (100 + rate if is_gross else 100), precision)
        taxes.append(TaxGroup(rate, amount - tax if is_gross else amount, tax))
    discount = sum(discounts.values(), _ZERO)
    amounts = Amounts(items, taxes, is_gross, precision, discount_rate, discount, charge)
    if precision and rng.random() < (0.45 if is_receipt else 0.04):
        step = Decimal("0.05" if is_receipt or rng.random() < 0.4 else "1")
        amounts.rounding = round(amounts.total / step) * step - amounts.total
    draw = 1 if is_receipt else rng.random()
    if draw < 0.14:
        amounts.paid = round(
            amounts.total * rng.choice([10, 25, 30, 50, 100, 100]) / 100, precision
        )
    elif draw < 0.16:
        amounts.previous_balance = _sample_price(rng, 2.3, precision)
    elif draw < 0.18:
        amounts.withholding = round(amounts.net_total * 15 / 100, precision)
    return amounts


def _sample_price(rng: Rng, magnitude: float, precision: int) -> Decimal:
    """Return a positive price near `10 ** magnitude`. Many prices are round."""
    price = Decimal(10 ** rng.gauss(magnitude, 0.45))
    decimal_places = min(precision, rng.choice([2, 2, 1, 0, 0, -1 if price > 30 else 0]))
    return round(round(price, decimal_places), precision) or Decimal(1)


def _sample_items(
    rng: Rng, item_count: int, rates: list[Decimal], precision: int, is_receipt: bool, sign: int
) -> list[Item]:
    magnitude = rng.uniform(0.2, 1.2) if is_receipt else rng.triangular(0.3, 3.7, 1.7)
    max_exponent = rng.choice([0, 0.5, 0.7] if is_receipt else [0, 0.7, 1, 1, 1.4, 1.7, 2.7, 3.3])
    discount_fraction = 0.6 if rng.random() < 0.14 else 0
    fractional_rate = 0.5 if rng.random() < 0.15 else 0
    price_base = 100 if max_exponent > 2 and rng.random() < 0.15 else 1
    negates_price, items = rng.random() < 0.35, []
    for index in range(item_count):
        quantity = Decimal(1 if rng.random() < 0.25 else int(10 ** rng.uniform(0, max_exponent)))
        if rng.random() < fractional_rate:
            quantity += Decimal(rng.choice(["0.5", "0.5", "0.25", "0.75", "0.348", "-0.5"]))
        price = _sample_price(rng, magnitude, precision)
        if (-sign if index and rng.random() < 0.02 else sign) < 0:
            quantity, price = (quantity, -price) if negates_price else (-quantity, price)
        discount = rng.choice([2, 5, 10, 10, 15, 20, 50]) if rng.random() < discount_fraction else 0
        amount = round(quantity * price * (100 - discount) / 100 / price_base, precision)
        items.append(Item(quantity, price, price_base, discount, rng.choice(rates), amount))
    return items
