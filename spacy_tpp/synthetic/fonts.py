"""Text styles, measured with the metrics of the standard PDF fonts and Bitstream Vera."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from unicodedata import east_asian_width

from reportlab.pdfbase import pdfmetrics, ttfonts

# The distance from the top of a line to its baseline, in ems.
ASCENT = 0.8
CHECKBOX_GLYPHS = "☐☑☒"
MONOSPACE_FONT = "Courier"
HANDWRITING_FONT = "Times-Italic"
_BOLD_FONTS = {
    "Helvetica": "Helvetica-Bold",
    "Times-Roman": "Times-Bold",
    "Courier": "Courier-Bold",
    "Vera": "VeraBd",
}


@cache
def load_font(font_name: str) -> pdfmetrics.Font | ttfonts.TTFont:
    """Return one of the fonts that ReportLab includes. To draw with it, register it first."""
    if font_name.startswith("Vera"):
        return ttfonts.TTFont(font_name, f"{font_name}.ttf")
    return pdfmetrics.getFont(font_name)


@cache
def _load_font_metrics(font_name: str) -> Callable[[str], float]:
    """Return a function from a word to its width in ems."""
    font = load_font(font_name)

    @cache
    def measure_character(character: str) -> float:
        if character in CHECKBOX_GLYPHS:
            return 0.9
        if east_asian_width(character) in "WF":
            return 1
        # The fonts cover Windows-1252 only. Any other character is as wide as an "n".
        return font.stringWidth(character if character.encode("cp1252", "ignore") else "n", 1)

    @lru_cache(maxsize=1 << 14)
    def measure_word(word: str) -> float:
        return sum(map(measure_character, word))

    return measure_word


class TextStyle:
    """A font at one size. Treat instances as immutable.

    Args:
        font_name: The font's name in ReportLab.
        size: The font size in points.
        leading: The line height in ems.
        stretch: The horizontal scale factor of the glyphs.
        hyphenate: Whether words may be split at the end of a line.
        spacing: The scale factor of the spaces.
    """

    def __init__(
        self,
        font_name: str,
        size: float,
        leading: float,
        stretch: float = 1,
        hyphenate: bool = False,
        spacing: float = 1,
    ) -> None:
        self.font_name = font_name
        self.size = size
        self.leading = leading
        self.stretch = stretch
        self.hyphenate = hyphenate
        self.measure_ems = _load_font_metrics(font_name)
        self.em_width = size * stretch
        self.spacing = spacing
        self.space_width = spacing * self.em_width * self.measure_ems(" ")
        self.line_height = size * leading

    @property
    def is_monospaced(self) -> bool:
        return self.font_name.startswith(MONOSPACE_FONT)

    @property
    def is_bold(self) -> bool:
        return self.font_name in _BOLD_FONTS.values()

    def measure_word(self, word: str) -> float:
        """Return the width of `word` in points."""
        return self.em_width * self.measure_ems(word)

    def measure_line(self, words: Sequence[str]) -> float:
        """Return the width in points of `words` on one line, with a space between each pair."""
        ems = sum(map(self.measure_ems, words))
        return self.em_width * ems + self.space_width * (len(words) - 1)

    def scale(self, factor: float, max_leading: float = 3) -> "TextStyle":
        """Return a copy whose size is multiplied by `factor`."""
        leading = min(self.leading, max_leading)
        return TextStyle(
            self.font_name, self.size * factor, leading, self.stretch, self.hyphenate, self.spacing
        )

    def make_bold(self) -> "TextStyle":
        """Return a copy in the font's bold variant, if it has one."""
        font_name = _BOLD_FONTS.get(self.font_name, self.font_name)
        return TextStyle(font_name, self.size, self.leading, self.stretch, spacing=self.spacing)
