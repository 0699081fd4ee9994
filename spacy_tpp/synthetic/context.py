"""The state that all parts of a page share, and the key-value field."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..document.links import KEY_LABEL, VALUE_LABEL
from .blocks import Annotation, Block, Line, Words
from .fonts import TextStyle
from .keys import FieldSampler
from .labels import TOTAL_GROUPS
from .rng import Rng
from .typesetting import Align, typeset_rows, typeset_text


@dataclass(slots=True)
class Field:
    """A key, the rows of its value, the value's type, and the key's annotation."""

    key: Words
    rows: list[Words]
    value_type: str
    annotation: Annotation

    def typeset_key(self, style: TextStyle, width: float, align: Align = "left") -> Block:
        return typeset_text(style, self.key, width, align, self.annotation)

    def typeset_value(self, style: TextStyle, width: float, align: Align = "left") -> Block:
        return typeset_rows(style, self.rows, width, align, self.create_value_annotation())

    def create_value_annotation(self) -> Annotation:
        return Annotation(VALUE_LABEL, (self.annotation,), self.annotation.value_type)

    def measure_value(self, style: TextStyle) -> float:
        return max(map(style.measure_line, self.rows), default=0)


@dataclass(slots=True)
class PageContext:
    """The samplers and style settings of a page. Parts vary them with `dataclasses.replace`.

    Attributes:
        style, key_style, value_style: The styles of running text, keys and values.
        topic: The lexicon group that keys are sampled from.
        fill_rate: The fraction of fields that have a value.
        colon_rate: The fraction of key-value lists whose keys end in a colon.
        drift: How far values are displaced, in ems. Nonzero if they were entered after printing.
        min_row_gap: The minimum gap between rows of fields, in ems.
        parents: The section header that links to the keys, if there is one.
        align, indent, paragraph_gap: The format of paragraphs. The lengths are in ems.
        body_height: The height available between the page's header and footer, in points.
    """

    rng: Rng
    sampler: FieldSampler
    style: TextStyle
    key_style: TextStyle
    value_style: TextStyle
    topic: str
    fill_rate: float = 0.97
    colon_rate: float = 0.5
    drift: float = 0
    min_row_gap: float = 0
    parents: tuple[Annotation, ...] = ()
    align: Align = "left"
    indent: float = 0
    paragraph_gap: float = 0
    body_height: float = 0

    def scale(self, factor: float) -> "PageContext":
        """Return a copy whose font sizes are multiplied by `factor`."""
        return replace(
            self,
            style=self.style.scale(factor),
            key_style=self.key_style.scale(factor),
            value_style=self.value_style.scale(factor),
        )

    def sample_ems(self, low: float, high: float, probability: float = 1) -> float:
        """With `probability`, return a length of `low` to `high` ems in points; otherwise 0."""
        if probability < 1 and self.rng.random() >= probability:
            return 0
        return self.style.size * (low + (high - low) * self.rng.random())

    def sample_style(self, low: float, high: float, bold_rate: float = 0) -> TextStyle:
        """Return the running text's style, single-spaced and at `low` to `high` times its size."""
        style = self.style.scale(self.rng.uniform(low, high), max_leading=1.35)
        return style.make_bold() if self.rng.random() < bold_rate else style

    def sample_align(self, align: Align, probability: float) -> Align:
        """With `probability`, return `align`; otherwise "left"."""
        return align if self.rng.random() < probability else "left"

    def sample_row_gap(self, low: float, high: float) -> float:
        """Return a gap of `low` to `high` ems, or more if values drift or are larger than keys."""
        size_difference = max(0, self.value_style.size - self.key_style.size)
        clearance = 1.2 * self.drift * self.style.size + size_difference
        return max(self.sample_ems(low, high), clearance, self.min_row_gap * self.style.size)

    def sample_colon(self, odds_factor: float = 1) -> str:
        """Return a colon or "". `odds_factor` multiplies the page's odds of a colon."""
        odds = odds_factor * self.colon_rate / (1 - self.colon_rate)
        return self.sampler.colon if self.rng.random() < odds / (1 + odds) else ""

    def sample_field(self, colon: str, group: str = "") -> Field:
        """Return a field whose key is from the lexicon's `group`, by default the topic."""
        rng, sampler, group = self.rng, self.sampler, group or self.topic
        key, value_type = sampler.sample_key(group)
        if value_type == "page":
            # Without a colon, this would be a page number, which is not a field.
            colon, rows = sampler.colon, [sampler.expand_pattern("1|1|#|1/#|1 / #|00#").split()]
        elif rng.random() >= self.fill_rate:
            rows = []
        elif value_type == "address" and rng.random() < 0.85:
            rows = sampler.sample_address(include_name=group == "party")
            if group == "party" and rng.random() < 0.15:
                rows.append(sampler.sample_value(rng.choice(["email", "phone"])))
        elif value_type == "name" and self.topic == "memo" and rng.random() < 0.15:
            rows = [sampler.sample_value("name") for _ in range(rng.randint(2, 4))]
        else:
            rows = [sampler.sample_value(value_type)]
        return self.create_field(append_colon(key, colon), rows, value_type, group)

    def create_field(self, key: str, rows: list[Words], value_type: str, group: str = "") -> Field:
        tag_type = group if group in TOTAL_GROUPS else value_type
        return Field(key.split(), rows, value_type, Annotation(KEY_LABEL, self.parents, tag_type))

    def position_value(self, value: Block, line: Line, x: float) -> Block:
        """Shift `value` by `x` and onto the baseline of `line`, with the page's random drift."""
        value = value.align_baseline(line, x)
        if not self.drift:
            return value
        displaced = value.translate(y=-self.drift * self.sample_ems(-0.4, 1))
        return Block(displaced.lines, value.height, displaced.rules)

    def build_random_part(self, weights: Mapping["Part", float], width: float) -> Block:
        """Build one of the parts, chosen by its weight."""
        return self.rng.choose_weighted(weights)(self, width)

    def build_optional_parts(self, rates: Mapping["Part", float], width: float) -> Iterator[Block]:
        """Build each of the parts with its probability."""
        return (part(self, width) for part, rate in rates.items() if self.rng.random() < rate)


# A part lays out one element of a page, such as a table, within a width.
Part = Callable[[PageContext, float], Block]
# A flow part also tries to stay within a maximum height.
FlowPart = Callable[[PageContext, float, float], Block]


def append_colon(key: str, colon: str) -> str:
    return key if key[-1] in "?:" else key + colon
