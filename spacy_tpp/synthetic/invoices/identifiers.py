"""The numbers and parties of a random invoice, as marked text."""

import re

from ..faker_values import sample_faker_value
from ..values import ValueSampler
from .markup import mark_role
from .wording import Phrases

# `P` is a prefix of the language, and `Y` the year.
_NUMBER_PATTERNS = (
    *("P-Y-{###}", "P-Y-0{###}", "P-00{#}", "P-{####}", "P-0000{##}", "P{######}", "PY{####}"),
    *("Y-00{#}", "Y-{####}", "Y{####}", "Y/{###}", "{##}/Y", "P/Y/{##/####}", "P Y/{##}", "{#}"),
    *("{##}", "{###}", "{####}", "1{###}", "{#####}", "{######}", "00{#}", "0000{##}", "{code}"),
    *("{########}", "{##########}", "{############}", "{code}", "{code}", "{#A#AA###-000#}"),
    *("P-Y{####-###}", "Y-{##-##-#}", "P{##-#####}", "{AAAAAA}-00{#}", "P_{####}", "{slug}"),
    *("{#####}", "{#######}", "{#########}", "P{#########}", "P-{AAAAA}-{####}", "Y{######}"),
    *("P-{AAAA}-Y-{##}", "Y.{####}", "{#/##}/Y", "P {####}", "{###-#######-#######}", "12345"),
)
_PERSON = "{first_name} {last_name}"
_NAME_VARIANTS = (
    "{##} @",
    "{A}.{A}.{A}. @",
    "{word}-@",
    "@ {city}",
    "{word} & @",
    "{word} {word} @",
)
_ORDER_PREFIXES = ("PO", "PO", "PO", "SO", "ORD", "B", "A")
_IBAN_LOCALES = ("de_DE", "en_GB", "fr_FR", "nl_NL", "es_ES", "it_IT", "de_CH")
_EUROPEAN_VAT_IDS = "DE#########|GB#########|FR###########|NL#########B01|ATU########|BE0#########"


def sample_identifiers(sampler: ValueSampler, phrases: Phrases) -> dict[str, str]:
    """Return the invoice's numbers and IBAN, by role."""
    rng, year = sampler.rng, sampler.formatter.sample_year()

    def sample_number(prefix: str) -> str:
        pattern = rng.choice(_NUMBER_PATTERNS).replace("Y", year)
        return sampler.expand_phrase(pattern.replace("P", prefix))

    locale_name = sampler.locale.name
    if locale_name[3:] in ("US", "CA", "AU", "IN", "MY", "MX", "BR", "BE") or rng.random() < 0.1:
        locale_name = rng.choice(_IBAN_LOCALES)
    iban = sample_faker_value("iban", locale_name, rng)
    values = {
        "number": sample_number(rng.choose_ranked(phrases["number_prefix"], 1.5)),
        "order_number": sample_number(rng.choice(_ORDER_PREFIXES)),
        "iban": " ".join(re.findall(".{1,4}", iban)) if rng.random() < 0.6 else iban,
    }
    marked = {role: mark_role(role, text) for role, text in values.items()}
    return marked | {"other_code": sample_number(sampler.expand_pattern("A|AA|AAA"))}


def sample_party(
    sampler: ValueSampler, phrases: Phrases, party: str, is_shop: bool = False
) -> dict[str, str]:
    """Return the name, address, tax id and contact person of the "seller" or "buyer"."""
    rng, draw = sampler.rng, sampler.rng.random()
    if is_shop:
        pattern = rng.choice(phrases["shop"])
        pattern = pattern.replace("{shop_type}", rng.choice(phrases["shop_type"]))
    elif draw < 0.09:
        pattern = rng.choice(phrases[f"placeholder_{party}"])
    elif draw < (0.24 if party == "seller" else 0.42):
        pattern = _PERSON
    elif draw < 0.5:
        pattern = rng.choice(
            ["{word}", "{word} {word}", "{word}{word}", "{AAAA}", "{word} {suffix}"]
        )
    else:
        pattern = "{company}"
    if pattern != _PERSON and rng.random() < 0.1:
        pattern = rng.choice(_NAME_VARIANTS).replace("@", pattern)
    name = sampler.expand_phrase(pattern)
    address = "\n".join(map(" ".join, sampler.sample_address(include_name=False)))
    if not is_shop and sampler.locale.name.startswith("en") and rng.random() < 0.1:
        address = sampler.expand_phrase(rng.choice(phrases["placeholder_address"])).replace(
            ";", "\n"
        )
    if rng.random() < 0.12:
        address = address.replace("\n", ", ", rng.choice([1, 5]))
    elif rng.random() < 0.04:
        address = address.replace("\n", f"\n{sampler.formatter.country_code}{rng.choice('- ')}", 1)
    if rng.random() < 0.1:
        name, address = name.upper(), address.upper() if rng.random() < 0.6 else address
    tax_id = " ".join(sampler.sample_value("vat"))
    if not is_shop and rng.random() < 0.12:
        tax_id = sampler.expand_pattern(_EUROPEAN_VAT_IDS)
    values = {f"{party}_name": name, f"{party}_address": address, f"{party}_tax_id": tax_id}
    contact = "" if pattern == _PERSON else " ".join(sampler.sample_value("name"))
    marked = {role: mark_role(role, text) for role, text in values.items()}
    return marked | {f"{party}_contact": contact}
