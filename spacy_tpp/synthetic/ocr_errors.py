"""Simulation of the text errors of an OCR engine."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..geometry.boxes import Ints
from .blocks import Line
from .fonts import CHECKBOX_GLYPHS, HANDWRITING_FONT
from .rng import Rng
from .typos import add_typo

_CHECKBOX_OCR_OUTPUTS = {"☐": "☐☐☐□□□口OOD[0", "☑": "☑☑☑☒X√Vx", "☒": "☒☒XXx区凶"}


def split_words(rng: Rng, texts: list[str], source_offsets: Ints) -> tuple[list[str], Ints]:
    """Insert spaces into `texts`, mostly beside punctuation, and -1 into `source_offsets`."""
    letter_rate, punctuation_rate = rng.uniform(0, 0.025), rng.uniform(0, 0.5)
    split_texts, positions, offset = [], [], 0
    for text in texts:
        characters = [text[0]]
        for index, (previous, character) in enumerate(pairwise(text), 1):
            rate = letter_rate * (3 if index == 1 else 1)
            if previous.isalnum() != character.isalnum():
                rate = punctuation_rate
            if " " not in (previous, character) and rng.random() < rate:
                characters.append(" ")
                positions.append(offset + index)
            characters.append(character)
        split_texts.append("".join(characters))
        offset += len(text)
    return split_texts, np.insert(source_offsets, np.array(positions, int), -1)


def add_ocr_errors(rng: Rng, lines: Sequence[Line]) -> list[str]:
    """Return the words of `lines` with typos and lost punctuation, and "" for each lost word."""
    severity = rng.choose_weighted({0.1: 45, 0.4: 35, 1: 20})
    typo_rate, punctuation_loss_rate, word_loss_rate = (
        severity * rng.uniform(0, maximum) for maximum in (0.14, 0.25, 0.03)
    )
    leader_recall, checkbox_recall = rng.choice([0, 0, 0.2, 0.9]), rng.choice([0, 0.6, 1, 1])
    texts = []
    for line in lines:
        line_typo_rate = typo_rate + (0.12 if line.style.font_name == HANDWRITING_FONT else 0)
        for text in line.words:
            if rng.random() < word_loss_rate:
                text = ""
            elif text in CHECKBOX_GLYPHS:
                is_detected = rng.random() < checkbox_recall + (0 if text == "☐" else 0.9)
                text = rng.choice(_CHECKBOX_OCR_OUTPUTS[text]) if is_detected else ""
            elif (len(text) > 2 or line.words[:3] == ["."] * 3) and not text.strip("_.-=*"):
                if rng.random() >= leader_recall + (0 if text[0] == "_" else 0.3):
                    text = ""
            else:
                if rng.random() < line_typo_rate:
                    text = add_typo(text, rng)
                if text[-1] in ".,:" and rng.random() < punctuation_loss_rate:
                    text = text[:-1]
            texts.append(text)
    return texts
