"""Names, companies and addresses from Faker."""

import threading
from functools import cache
from importlib import import_module
from random import Random
from typing import Any

import faker

# The Faker method for each value type. Faker's personal ids are left out because they depend on
# the clock. The order of its Italian cities differs between processes, so `it.txt` lists its own.
FAKER_METHODS = {
    "first_name": "first_name",
    "last_name": "last_name",
    "company_name": "company",
    "street_address": "street_address",
    "city_name": "city",
    "postcode": "postcode",
    "state": "administrative_unit",
    "province": "state_abbr",
    "phone": "phone_number",
    "user": "user_name",
    "domain": "domain_name",
    "iban": "iban",
    "plate": "license_plate",
    "job": "job",
}
_PROVIDERS = "address automotive bank company internet job person phone_number"
# Faker falls back to English where a locale lacks a provider, so these use a related locale.
_FALLBACK_LOCALES = {
    ("fr_BE", "street_address"): "fr_FR",
    ("fr_BE", "company_name"): "nl_BE",
    ("fr_BE", "iban"): "nl_BE",
    ("fr_BE", "phone"): "nl_BE",
    ("fr_BE", "plate"): "nl_BE",
    ("fr_BE", "job"): "fr_FR",
    ("fr_CA", "job"): "fr_FR",
    ("de_CH", "job"): "de_DE",
}
# The languages whose word list in Faker is not lorem ipsum.
_WORD_LIST_LOCALES = {
    name[:2]: name
    for name in ("en_US", "de_DE", "fr_FR", "es_ES", "nl_NL", "it_IT", "pl_PL", "da_DK")
}
# Threads share the cached Faker instances, each of which holds its caller's random generator.
_FAKER_LOCK = threading.Lock()


@cache
def _create_faker(locale_name: str) -> Any:
    providers = [f"faker.providers.{name}" for name in _PROVIDERS.split()]
    return faker.Factory.create(locale_name, providers, use_weighting=False)


def sample_faker_value(value_type: str, locale_name: str, rng: Random) -> str:
    """Return a value of a type in `FAKER_METHODS`. It depends only on the state of `rng`."""
    with _FAKER_LOCK:
        generator = _create_faker(_FALLBACK_LOCALES.get((locale_name, value_type), locale_name))
        generator.random = rng
        return getattr(generator, FAKER_METHODS[value_type])().replace("\n", ", ")


@cache
def list_common_words(language: str) -> list[str]:
    """Return Faker's words of four or more letters, or [] if it has none for `language`."""
    if language not in _WORD_LIST_LOCALES:
        return []
    provider = import_module(f"faker.providers.lorem.{_WORD_LIST_LOCALES[language]}").Provider
    return [word for word in provider.word_list if len(word) > 3 and word.isalpha()]
