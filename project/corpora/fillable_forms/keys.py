"""Find the keys of a blank form's widgets, by rules that prefer no key to a wrong one."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from spacy_tpp.document.page import Page
from spacy_tpp.geometry.boxes import Box, compute_centers

EMPTY_MARK = "☐"
_LINE_NUMBER = re.compile(r"\d{1,2}[a-z]?\.?|[a-zA-Z]\.?")
_MAX_KEY_WORDS = 45


class TextField(NamedTuple):
    """A text widget's box, and the word indices of its key and of the line number beside it."""

    box: Box
    key: list[int]
    number: list[int]


class Choice(NamedTuple):
    """The word indices of a prompt, and of each option's mark and caption.

    A single check box has its caption as `key`, and no caption.
    """

    key: list[int]
    options: list[tuple[int, list[int]]]


class KeyFinder:
    """Searches the words of one page. All distances are in points."""

    def __init__(self, page: Page, widgets: list[dict[str, Any]]) -> None:
        self.texts, self.boxes, self.lines = page.texts, page.boxes, page.lines
        self.x, self.y = compute_centers(page.boxes).T
        self.is_text = np.array([text not in (".", EMPTY_MARK) for text in page.texts])
        self.widgets = widgets
        self.widget_boxes = np.array([widget["box"] for widget in widgets])

    def find_text_fields(self) -> Iterator[TextField]:
        for widget in self.widgets:
            if widget["type"] == "text":
                box = widget["box"]
                key, number = self._find_numbered_key(box)
                key = key or self._get_tooltip_key(widget) or self._find_caption_above(box)
                key = key or self._find_inline_key(box)
                if 0 < len(key) <= _MAX_KEY_WORDS:
                    yield TextField(box, key, number)

    def find_choices(self) -> Iterator[Choice]:
        marks = [index for index, text in enumerate(self.texts) if text == EMPTY_MARK]
        remaining = sorted(marks, key=lambda mark: (round(self.y[mark] / 4), self.x[mark]))
        while remaining:
            first = remaining[0]
            group = [mark for mark in remaining if abs(self.y[mark] - self.y[first]) < 4]
            if is_vertical := len(group) == 1:
                for mark in remaining[1:]:
                    if (
                        abs(self.x[mark] - self.x[first]) < 3
                        and self.y[mark] - self.y[group[-1]] < 26
                    ):
                        group.append(mark)
            remaining = [mark for mark in remaining if mark not in group]
            for choice in self._create_choices(group, is_vertical):
                if 0 < len(choice.key) <= _MAX_KEY_WORDS:
                    yield choice

    def _create_choices(self, marks: list[int], is_vertical: bool) -> Iterator[Choice]:
        marks = marks if is_vertical else sorted(marks, key=lambda mark: self.x[mark])
        captions = [self._find_caption(mark) for mark in marks]
        if len(marks) == 1:
            key = captions[0] or self._find_prompt(marks[0], is_required=False)
            is_option = re.match(r"(Yes|No|Sí)\.|[a-z]", self._get_text(key))
            if len(key) > 2 and not is_option:
                yield Choice(key, [(marks[0], [])])
        elif all(captions):
            options = list(zip(marks, captions, strict=True))
            # A row may hold several questions. Text that is no caption starts the next one.
            starts = [0] + [
                index
                for index in range(1, len(marks))
                if not is_vertical and self._get_row(marks[index])[-1:] != captions[index - 1][-1:]
            ]
            for start, end in zip(starts, [*starts[1:], len(marks)], strict=True):
                texts = {self._get_text(caption) for caption in captions[start:end]}
                if len(texts) == end - start > 1:
                    yield Choice(self._find_prompt(marks[start]), options[start:end])

    def _select(self, left: float, top: float, right: float, bottom: float) -> list[int]:
        """Return the words whose center is in the rectangle in reading order, without leaders."""
        is_inside = (left < self.x) & (self.x < right) & (top < self.y) & (self.y < bottom)
        words = np.flatnonzero(is_inside & self.is_text)
        words = words[np.argsort(self.y[words])]
        rows = np.cumsum(np.diff(self.y[words], prepend=0) > 3.5)
        return words[np.lexsort((self.x[words], rows))].tolist()

    def _get_text(self, words: list[int]) -> str:
        return " ".join(self.texts[word] for word in words)

    def _get_row(self, word: int) -> list[int]:
        return self._select_left(self.boxes[word, 0], self.y[word] - 4.5, self.y[word] + 4.5)

    def _select_left(self, right: float, top: float, bottom: float) -> list[int]:
        """Return the words between `right` and the nearest widget to its left."""
        _, y0, x1, y1 = self.widget_boxes.T
        is_left = (x1 < right + 1) & (y0 < (top + bottom) / 2) & ((top + bottom) / 2 < y1)
        return self._select(x1[is_left].max(initial=0), top, right, bottom)

    def _take_phrase(self, words: list[int]) -> list[int]:
        """Return the start of `words`, which may be reversed, up to the first wide gap."""
        left, right = self.boxes[words, 0], self.boxes[words, 2]
        gaps = np.maximum(left[1:] - right[:-1], left[:-1] - right[1:])
        return words[: 1 + len(list(takewhile(lambda gap: gap < 7, gaps)))]

    def _has_widget(self, left: float, top: float, right: float, bottom: float) -> bool:
        x, y = compute_centers(self.widget_boxes).T
        return bool(((left < x) & (x < right) & (top < y) & (y < bottom)).any())

    def _find_numbered_key(self, box: Box) -> tuple[list[int], list[int]]:
        """Return the text of a line such as "7 Wages . . . 7 [   ]", and the second number."""
        left, _, _, bottom = box
        numbers = self._select(left - 26, bottom - 12, left, bottom)
        if len(numbers) != 1 or not re.fullmatch(r"\d{1,2}[a-z]?", text := self.texts[numbers[0]]):
            return [], []
        right = self.boxes[numbers[0], 0]
        for start in reversed(self._select(0, bottom - 62, min(right - 60, 130), bottom)):
            is_match = self.texts[start] in (text, text.lstrip("0123456789"), text.rstrip("a"))
            row = self._get_row(start)
            if is_match and (not row or self.boxes[start, 0] - self.boxes[row[-1], 2] > 7):
                area = self.boxes[start, 0] - 1, self.y[start] - 4.5, right, bottom
                key = self._select(*area)
                has_other_number = any(self.x[word] < self.boxes[start, 2] + 2 for word in key[1:])
                is_valid = len(key) > 1 and not has_other_number and not self._has_widget(*area)
                return (key, numbers) if is_valid else ([], [])
        return [], []

    def _get_tooltip_key(self, widget: dict[str, Any]) -> list[int]:
        """Return the words that spell the tooltip, if they are near and start a line."""
        key = widget.get("key")
        if not key or (key[0] > 0 and self.lines[key[0] - 1] == self.lines[key[0]]):
            return []
        key = [word for word in key if self.is_text[word]]
        box, boxes = np.array(widget["box"]), self.boxes[key]
        gaps = np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).max(1)
        return key if gaps.min(initial=np.inf) < 20 else []

    def _find_caption_above(self, box: Box) -> list[int]:
        """Return the line of text at the top left corner of `box`."""
        left, top, right, _ = box
        key = self._select(left - 3, top - 10, right, top + 1)
        if not key or abs(self.boxes[key[0], 0] - left) > 8 or np.ptp(self.y[key]) > 3:
            return []
        # Every line that the words belong to must be complete.
        lines = {self.lines[word] for word in key}
        is_complete = sum(line in lines for line in self.lines) == len(key)
        is_below_text = self._select(left, top - 17, right, top - 10)
        is_label = re.search(r"[A-Z][a-zA-Z]", self._get_text(key[:3]))
        return key if is_complete and is_label and not is_below_text else []

    def _find_inline_key(self, box: Box) -> list[int]:
        """Return the phrase that ends in a colon directly before `box`."""
        left, _, _, bottom = box
        key = self._take_phrase(self._select_left(left + 1, bottom - 12, bottom)[::-1])[::-1]
        if not key or left - self.boxes[key[-1], 2] > 25:
            return []
        return key if re.fullmatch(r"[A-Z].{3,}:", self._get_text(key)) else []

    def _find_caption(self, mark: int) -> list[int]:
        """Return the phrase after `mark`, unless it continues on the next line."""
        right, y = self.boxes[mark, 2], self.y[mark]
        caption = self._take_phrase(self._select(right, y - 4.5, np.inf, y + 4.5))
        if not caption or self.boxes[caption[0], 0] - right > 14:
            return []
        left = self.boxes[caption[0], 0]
        below = self._select(left - 2, y + 5, self.boxes[caption[-1], 2], y + 14)
        is_wrapped = (
            below
            and abs(self.boxes[below[0], 0] - left) < 3
            and not self._has_widget(self.boxes[mark, 0] - 3, y + 5, left, y + 18)
        )
        return [] if is_wrapped else caption

    def _find_prompt(self, mark: int, *, is_required: bool = True) -> list[int]:
        """Return the paragraph that ends before or above `mark`.

        With `is_required`, it must have a question mark or end in a colon.
        """
        left, y = self.boxes[mark, 0], self.y[mark]
        row = self._get_row(mark)
        if not row and is_required:
            above = self._select(left - 40, y - 22, left + 60, y - 5)
            row = self._get_line(above[-1]) if above else []
        elif row:
            row = [word for word in row if word in self._get_line(row[-1])]
        key = row
        # A line that starts in lower case continues the line above.
        while row and not self._starts_paragraph(row):
            left, y = self.boxes[row[0], 0], self.y[row[0]]
            above = self._select(left - 5, y - 15, left + 60, y - 5)
            if not above or self._has_widget(left - 20, y - 15, self.boxes[row[-1], 2], y - 5):
                return []
            row = self._get_line(above[-1])
            key = row + key
        text = self._get_text(key)
        return key if not is_required or "?" in text or text.endswith(":") else []

    def _get_line(self, word: int) -> list[int]:
        """Return the words of the line of `word`, with a line number directly before them."""
        y = self.y[word]
        row = self._select(0, y - 4, np.inf, y + 4)
        index = row.index(word)
        line = self._take_phrase(row[index::-1])[:0:-1] + self._take_phrase(row[index:])
        before = row[: row.index(line[0])][-1:]
        is_numbered = before and _LINE_NUMBER.fullmatch(self.texts[before[0]])
        return before + line if is_numbered and self.x[line[0]] - self.x[before[0]] < 50 else line

    def _starts_paragraph(self, row: list[int]) -> bool:
        """Return whether `row` is numbered, or is capitalized and has no line aligned above it."""
        if (
            len(row) > 1
            and _LINE_NUMBER.fullmatch(self.texts[row[0]])
            and self.texts[row[1]][0].isupper()
        ):
            return True
        left, y = self.boxes[row[0], 0], self.y[row[0]]
        above = self._select(left - 5, y - 13, np.inf, y - 5)
        is_continued = (
            above
            and not self._has_widget(0, y - 15, np.inf, y - 5)
            and self.texts[above[-1]][-1] not in ".?:)"
        )
        return self.texts[row[0]].lstrip("¿(")[:1].isupper() and not (
            is_continued and len(above) > 8
        )
