"""Values for the placeholders of a template, with correct arithmetic."""

from collections.abc import Collection
from datetime import date, timedelta

from babel.dates import format_date

from spacy_tpp.synthetic.values import ValueSampler

_VALUE_TYPES = {
    **{"contact": "name", "salesperson": "name", "phone_number": "phone", "fax_number": "phone"},
    **{"email": "email", "website": "web", "customer_id": "short_code", "payment_terms": "terms"},
    **{"method": "carrier", "iban": "iban", "account_code": "account", "branch_code": "routing"},
    **{"bic": "bic", "street": "street", "city": "town", "postcode": "postcode", "tax_id": "vat"},
    **{"invoice_number": "code", "order_number": "code"},
}
_TAX_RATES = (0, 5, 5.5, 6, 7, 7.7, 8, 8.25, 9, 10, 13, 16, 19, 19, 20, 20, 21, 21, 22, 23)


def sample_text(name: str, sampler: ValueSampler) -> str:
    """Return a value for the placeholder `name`. A newline separates the lines of an address."""
    if name.endswith("address"):
        separator = sampler.rng.choice(["\n", "\n", "\n", ", "])
        return separator.join(map(" ".join, sampler.sample_address(include_name=False)))
    if name.endswith("slogan"):
        return sampler.sample_phrase("prose", "slogan")
    default_type = "bank" if "bank" in name else "company"
    return " ".join(sampler.sample_value(_VALUE_TYPES.get(name.split(".")[-1], default_type)))


def sample_dates(sampler: ValueSampler) -> dict[str, str]:
    rng = sampler.rng
    pattern = rng.choose_ranked([*sampler.lexicon["format"]["date"], "medium", "long"], 1.5)
    issue_date = date(2008, 1, 1) + timedelta(rng.randint(0, 8000))
    offsets = {
        "invoice_date": 0,
        "invoice_due_date": rng.choice([0, 7, 10, 14, 15, 30, 30, 45, 60]),
        "delivery_date": -rng.randint(0, 12),
    }
    return {
        name: format_date(issue_date + timedelta(days), pattern, sampler.locale.name)
        for name, days in offsets.items()
    }


def sample_amounts(
    names: Collection[str], row_count: int, sampler: ValueSampler
) -> tuple[dict[str, str], bool]:
    """Return the values of the lines and totals of a template with the placeholders `names`.

    Returns:
        The values by placeholder, and whether a discount or charge separates the sum of the lines
        from the net total.
    """
    rng, formatter = sampler.rng, sampler.formatter
    has_integer_amounts = formatter.format_amount(1, omit_currency=True) == "1"
    precision = 0 if has_integer_amounts else 2
    rate = rng.choice(_TAX_RATES) if "summary.tax_total" in names else 0
    rate_text = f"{rate:g}".replace(".", formatter.decimal_separator) + rng.choice(["%", "%", " %"])
    values = {"summary.tax_rate": rate_text}
    omits_currency, quantity_precision = rng.random() < 0.5, rng.choice([0, 0, 0, 0, 1, 2])
    codes = sampler.sample_column(rng.choice(["code", "short_code", "model"]), row_count)
    has_row_numbers = rng.random() < 0.35
    subtotal = 0.0
    for row in range(row_count):
        quantity = int(10 ** rng.uniform(0, 1.5)) if rng.random() < 0.7 else 1
        quantity = quantity if "products.0.quantity" in names else 1
        price = round(10 ** rng.triangular(0, 3.5, 1.6), rng.choice([0, precision, precision]))
        subtotal += quantity * price
        description = sampler.sample_value(rng.choice(["product", "goods", "text"]))
        if rng.random() < 0.2:
            description += [rng.choice(["-", "/"]), *sampler.sample_fragment(2, 9)]
        cells = {
            "id": str(row + 1) if has_row_numbers else " ".join(codes[row]),
            "description": " ".join(description),
            "quantity": formatter.format_decimal(quantity, quantity_precision),
            "unit_price": formatter.format_amount(price, omits_currency),
            "tax_rate": rate_text,
            "total": formatter.format_amount(quantity * price, omits_currency),
        }
        values |= {f"products.{row}.{column}": text for column, text in cells.items()}
    discount = shipping = 0.0
    if "summary.discount" in names and rng.random() < 0.7:
        discount = round(subtotal * rng.choice([0.02, 0.05, 0.1, 0.2]), precision)
    if "summary.shipping.price" in names and rng.random() < 0.7:
        shipping = round(rng.uniform(3, 60), rng.choice([0, precision]))
    net_total = subtotal - discount + shipping
    tax = round(net_total * rate / 100, precision)
    totals = {
        "subtotal": subtotal,
        "discount": discount,
        "subtotal_less_discount": subtotal - discount,
        "shipping.price": shipping,
        "tax_total": tax,
        "balance": net_total + tax,
    }
    omits_currency &= rng.random() < 0.5
    for name, amount in totals.items():
        values[f"summary.{name}"] = formatter.format_amount(
            amount, omits_currency and name != "balance"
        )
    if discount and rng.random() < 0.5:
        values["summary.discount"] = "-" + values["summary.discount"]
    return values, bool(discount or shipping)
