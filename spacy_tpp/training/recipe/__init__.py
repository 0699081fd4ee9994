"""The training recipe of `spacy-tpp train`, which derives all settings from the corpus.

Importing this package registers the functions that the recipe's configs name.
"""

from . import escaping, field_variation, negative_keys, pages, role_transfer

__all__ = ["escaping", "field_variation", "negative_keys", "pages", "role_transfer"]
