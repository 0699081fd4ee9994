"""Simulation of single-character OCR and typing errors."""

import random

# Maps a character to the one that OCR engines most often confuse it with.
_CONFUSABLE_CHARACTERS = dict(
    zip(
        "oOlI10S5eca.,hBt:#/iumnDG8$€ZéèàçñäöüßãóíÉ°º",
        "001lIO5Sceo,.b8f;H1lvnr0CBSE2eeacnaouBaoiEoo",
        strict=True,
    )
)


def add_typo(text: str, rng: random.Random) -> str:
    """Return `text` with at most one character replaced or deleted.

    A random character is replaced with a visually similar one. In an alphabetic word of three or
    more letters, it may instead be deleted or replaced with another letter of the word, which
    works in any script. The result is never empty and has no added white space.

    Args:
        text: A non-empty word.
        rng: The source of randomness.

    Returns:
        The modified word, or `text` if no error applies to the selected character.
    """
    index = rng.randrange(len(text))
    character = text[index]
    replacement = _CONFUSABLE_CHARACTERS.get(character, character)
    is_editable = index > 0 and len(text) > 2 and text.isalpha()
    if is_editable and (replacement == character or rng.random() < 0.3):
        replacement = rng.choice(["", *text[1:]])
    return text[:index] + replacement + text[index + 1 :]
