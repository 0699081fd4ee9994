"""Store labels and paths that contain `$` in a spaCy config.

confection has no escape for `$` that survives a round trip. It treats every `${x}` as a variable,
and it doubles each other `$` on saving but does not undo that when spaCy loads the file. Such a
value is therefore stored percent-encoded, as the argument of a function that decodes it.
"""

from typing import Any
from urllib.parse import unquote

from spacy.util import registry

_DECODER_NAME = "spacy_tpp.percent_decode.v1"


def escape_config_value(value: str | list[str]) -> Any:
    """Return `value` if it contains no `$`, or else a config block that resolves to it."""
    texts = [value] if isinstance(value, str) else value
    if not any("$" in text for text in texts):
        return value
    encoded = [text.replace("%", "%25").replace("$", "%24") for text in texts]
    return {"@misc": _DECODER_NAME, "value": encoded[0] if isinstance(value, str) else encoded}


@registry.misc(_DECODER_NAME)
def decode_config_value(value: str | list[str]) -> str | list[str]:
    """Return a string, or each string of a list, with `%24` as `$` and `%25` as `%`."""
    return unquote(value) if isinstance(value, str) else [unquote(text) for text in value]
