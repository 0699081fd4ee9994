"""Blank US and German federal forms (public domain, MIT), filled with generated values.

Only a widget whose key is known is filled, so every value is labelled. Other text may be a key.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import srsly
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_tpp.document.links import HEADER_LABEL, KEY_LABEL, VALUE_LABEL
from spacy_tpp.document.page import Page, Word
from spacy_tpp.document.roles import Roles, set_roles
from spacy_tpp.geometry.boxes import Floats
from spacy_tpp.synthetic.locales import load_locale
from spacy_tpp.synthetic.rng import Rng
from spacy_tpp.synthetic.values import ValueSampler

from ..words import WordLabeller
from .keys import EMPTY_MARK, Choice, KeyFinder, TextField

# No other edition or translation of these forms is in the data set.
DEV_FORMS = (
    "Antrag_auf_Bewilligung_von_Beratungshilfe",
    "VA9",
    "f8839",
    "f8888",
    "f8910",
    "f8936",
    "f8959",
    "f4547",
    "fw2",
    "f1040sa",
)
_MAX_CROP_WORDS = 300
_MIN_PAIR_COUNT = 2
# Numbered amount lines are most of the fields, so a crop with other fields is filled more often.
_FILLING_COUNTS = {"numbered": 1, "other": 4}
# The first pattern that matches a key gives the type of its value.
_VALUE_TYPES = {
    r"^(number of|anzahl|how many)": "count",
    r"social security|seguro social|\b(ssn|[ei]?tin|ein|pin)\b|identif": "personid",
    r"phone|contact number|tel[eé]fon": "phone",
    r"e-?mail|correo": "email",
    r"birth|nacimiento|geburtsd": "birth_date",
    r"\bdate|fecha|datum": "date",
    r"\byear\b|\baño\b": "year",
    r"zip|postal": "postcode",
    r"city|ciudad|\bort\b": "city",
    r"country|país": "country",
    r"\bstate\b|estado|province": "state",
    r"\bapt": "house_number",
    r"address|direcci|anschrift": "street",
    r"last name|apellido": "last_name",
    r"first name|primer nombre": "first_name",
    r"occupation|ocupaci|beruf|job|title": "job",
    r"familienstand": "marital",
    r"employer|firm|empresa|organization": "company",
    r"name|nombre|signature": "name",
    r"number|número|nummer|\bno\.": "code",
    r"amount|cantidad|tax|wages|income|betrag|eur\b|kosten|total|konto|steuer": "amount",
}


def load_docs(directory: Path, vocab: Vocab) -> Iterator[tuple[str, Doc]]:
    for path in sorted(directory.glob("*/*.words.json")):
        name = path.name.removesuffix(".words.json")
        all_widgets = srsly.read_json(path.with_name(f"{name}.widgets.json"))
        for record in srsly.read_json(path)["pages"]:
            if not (widgets := [w for w in all_widgets if w["page"] == record["number"]]):
                continue
            words = (Word(word["text"], word["box"], word["line"]) for word in record["words"])
            page = Page.from_words(words, width=record["width"], height=record["height"])
            finder = KeyFinder(page, widgets)
            fields: list[TextField | Choice] = [*finder.find_text_fields(), *finder.find_choices()]
            boxes = np.array([w["box"] for w in widgets if w["type"] == "text"]).reshape(-1, 4)
            for crop_index, crop in enumerate(split_page(page)):
                crop_fields = select_fields(fields, crop)
                is_numbered = all(isinstance(f, TextField) and f.number for f in crop_fields)
                for filling in range(_FILLING_COUNTS["numbered" if is_numbered else "other"]):
                    source = f"{name}-{record['number']}-{crop_index}-{filling}"
                    sampler = ValueSampler(Rng(source), load_locale(detect_locale(page)))
                    if doc := fill_crop(page, crop, crop_fields, boxes, sampler, vocab, source):
                        yield "dev" if name in DEV_FORMS else "train", doc


def detect_locale(page: Page) -> str:
    counts = {"en_US": "the", "es_MX": "de", "de_DE": "und"}
    return max(counts, key=lambda locale_name: page.texts.count(counts[locale_name]))


def split_page(page: Page) -> list[list[int]]:
    """Return the word indices of horizontal bands of equal word count, cut between lines."""
    order = np.argsort(page.boxes[:, 3], kind="stable")
    counts = np.cumsum([page.texts[word] != "." for word in order])
    band_count = -(-counts[-1] // _MAX_CROP_WORDS)
    gaps = np.flatnonzero(np.diff(page.boxes[order, 3]) > 7)
    targets = counts[-1] * np.arange(1, band_count) / band_count
    boundaries = np.unique([gaps[abs(counts[gaps] - target).argmin()] + 1 for target in targets])
    return [sorted(band.tolist()) for band in np.split(order, boundaries.astype(int))]


def select_fields(fields: list[TextField | Choice], crop: list[int]) -> list[TextField | Choice]:
    """Return the fields that are within `crop` and share no word with an earlier one."""
    selected, free_words = [], set(crop)
    for field in fields:
        options = field.options if isinstance(field, Choice) else []
        words = {*field.key, *(word for mark, caption in options for word in (mark, *caption))}
        if words <= free_words:
            selected.append(field)
            free_words -= words
    return selected


def fill_crop(
    page: Page,
    crop: list[int],
    fields: list[TextField | Choice],
    widget_boxes: Floats,
    sampler: ValueSampler,
    vocab: Vocab,
    source: str,
) -> Doc | None:
    """Return the words `crop` of `page` with values in `fields`, or None if it has few pairs."""
    rng = sampler.rng
    has_leaders = rng.random() < 0.25
    words = {
        index: Word(page.texts[index], page.boxes[index], page.lines[index])
        for index in crop
        if has_leaders or page.texts[index] != "."
    }
    pairs: list[tuple[list[int], list[int]]] = []
    # These words are known to be no key: marks, leaders, unchecked captions and repeated numbers.
    negatives = {index for index in words if words[index].text in (".", EMPTY_MARK)}
    fill_rate, size, checked_symbol = rng.uniform(0.6, 1), rng.uniform(8.5, 12), rng.choice("☑☑☒")
    for value_index, field in enumerate(fields, len(page.texts)):
        value: list[int] = []
        is_filled = rng.random() < fill_rate
        if isinstance(field, Choice):
            negatives.update(word for _, caption in field.options for word in caption)
            mark, caption = rng.choice(field.options)
            if is_filled and (caption or rng.random() < 0.6):
                words[mark] = words[mark]._replace(text=checked_symbol)
            value = [mark] if not caption else caption if is_filled else []
        else:
            negatives.update(field.number)
            if is_filled:
                key_text = " ".join(page.texts[word] for word in field.key)
                words[value_index] = sample_value(field, key_text, size, sampler)
                value = [value_index]
        pairs.append((field.key, value))
    if sum(bool(value) for _, value in pairs) < _MIN_PAIR_COUNT:
        return None
    filled_page = Page.from_words(words.values(), width=page.width, height=page.height)
    if rng.random() < 0.7:
        filled_page = replace(filled_page, ruling_lines=compute_outlines(widget_boxes, filled_page))
    labeller = WordLabeller(filled_page, vocab, source=source)
    indices = {word: index for index, word in enumerate(words)}
    unknown = [indices[word] for word in words.keys() - negatives]
    # Printed pairs such as "OMB No. 1545-0074" are not labelled.
    numbers = [index for index in unknown if re.search(r"\d\d", filled_page.texts[index])]
    labeller.set_pairs(
        [([indices[w] for w in key], [indices[w] for w in value]) for key, value in pairs],
        {HEADER_LABEL: unknown, KEY_LABEL: unknown, VALUE_LABEL: numbers},
    )
    set_roles(labeller.doc, Roles([]))
    return labeller.doc


def sample_value(field: TextField, key_text: str, size: float, sampler: ValueSampler) -> Word:
    """Return a value that suits `key_text`, as one line of height `size` inside the widget."""
    rng = sampler.rng
    left, top, right, bottom = field.box
    types = (name for pattern, name in _VALUE_TYPES.items() if re.search(pattern, key_text.lower()))
    value_type = (
        "amount" if field.number else next(types, "remark" if right - left > 110 else "count")
    )
    if value_type == "amount":
        text = sampler.formatter.sample_amount(omit_currency=rng.random() < 0.85)
    else:
        text = " ".join(sampler.sample_value(value_type))
    width = min(0.47 * size * len(text), right - left - 3)
    x = right - 2 - width if value_type == "amount" else left + 2
    y = top + 1 if bottom - top > 30 else (top + bottom - size) / 2
    return Word(text, [x, y, x + width, y + size], (left, top))


def compute_outlines(boxes: Floats, page: Page) -> Floats:
    """Return the four sides of each of `boxes` that is within the vertical extent of the words."""
    boxes = boxes[(boxes[:, 3] > page.boxes[:, 1].min()) & (boxes[:, 1] < page.boxes[:, 3].max())]
    return boxes[:, [[0, 1, 2, 1], [0, 3, 2, 3], [0, 1, 0, 3], [2, 1, 2, 3]]].reshape(-1, 4)
