"""Recognizes the headings of other documents that have the fields and the sums of an invoice.

Only a word tells them apart, and the model misses it in unfamiliar layouts.
"""

import re

import numpy as np

from ..values.value_types import fold_text
from .candidates import DocText

# Quotes, orders, delivery notes and reminders, with an optional number.
_OTHER_HEADING = re.compile(
    r"(?:quot(?:e|ation)|estimate|purchase order|order confirmation|delivery note|payment reminder"
    r"|angebot|offerte|kostenvoranschlag|auftragsbestatigung|lieferschein|zahlungserinnerung"
    r"|mahnung|devis|bon de (?:commande|livraison)|presupuesto|cotizacion|albaran|preventivo"
    r"|offerta|conferma d.ordine|sollecito|orderbevestiging|pakbon|betalingsherinnering"
    r"|orcamento|cotacao)\b(?:\W*(?:n[or]?|number)\b)?\W*(?:\S*\d.*)?"
)
# A line of ordinary size may be a key that refers to such a document.
_MIN_RELATIVE_HEIGHT = 1.2


def has_other_heading(text: DocText, page_tokens: range, title: str | None) -> bool:
    """Return whether the predicted `title`, or else a heading, names a type that is no invoice."""
    if title is not None:
        return bool(_OTHER_HEADING.fullmatch(fold_text(title)))
    if not page_tokens:
        return False
    boxes = text.layout.boxes[page_tokens.start : page_tokens.stop]
    heights = boxes[:, 3] - boxes[:, 1]
    large_tokens = page_tokens.start + np.flatnonzero(
        heights >= _MIN_RELATIVE_HEIGHT * np.median(heights)
    )
    lines = set(map(text.get_line_tokens, large_tokens.tolist()))
    return any(_OTHER_HEADING.fullmatch(fold_text(text.get_text(line))) for line in lines)
