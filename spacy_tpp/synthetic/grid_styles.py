"""The appearance of tables."""

from typing import Literal, NamedTuple

from .context import PageContext
from .typesetting import Align

HorizontalRules = Literal["none", "header", "sections", "rows"]
Frame = Literal["none", "horizontal", "box"]

# The horizontal rules, whether there are vertical rules, and the frame.
_RULE_WEIGHTS: dict[tuple[HorizontalRules, bool, Frame], float] = {
    ("none", False, "none"): 15,
    ("header", False, "none"): 11,
    ("header", False, "horizontal"): 10,
    ("sections", False, "horizontal"): 8,
    ("rows", False, "none"): 10,
    ("rows", False, "horizontal"): 5,
    ("rows", False, "box"): 3,
    ("header", False, "box"): 3,
    ("header", True, "box"): 6,
    ("sections", True, "horizontal"): 3,
    ("rows", True, "none"): 2,
    ("rows", True, "box"): 24,
}


class GridStyle(NamedTuple):
    """The appearance of a table. Lengths are in points.

    Attributes:
        gap: The distance between columns.
        padding: The margin above and below the text of each cell. It must be positive.
        header_margin: The additional height of a header row.
        horizontal_rules: None, below the header, also above section and total rows, or everywhere.
        filled_roles: The roles of the rows that are shaded.
        has_stripes: Whether every other row is shaded.
        header_align: None to align each header as its column.
        vertical_align: 0 for top, 0.5 for middle and 1 for bottom.
        max_text_width, max_header_width: The widths above which text may wrap.
        date_width_fraction: With `wraps_dates`, a date column's width relative to its dates.
        total_margin: The additional space above the first total.
        stretch: The fraction of the unneeded width that the table takes.
    """

    gap: float
    padding: float
    header_margin: float
    horizontal_rules: HorizontalRules
    has_vertical_rules: bool
    frame: Frame
    filled_roles: tuple[str, ...]
    has_stripes: bool
    number_align: Align
    text_align: Align
    header_align: Align | None
    vertical_align: float
    header_vertical_align: float
    max_text_width: float
    max_header_width: float
    wraps_dates: bool = False
    rotates_headers: bool = False
    stretch: float = 1
    fills_first_column: bool = False
    date_width_fraction: float = 0.7
    total_margin: float = 0


def sample_grid_style(ctx: PageContext) -> GridStyle:
    """Return a random style for a table that takes the whole width."""
    rng = ctx.rng
    horizontal_rules, has_vertical_rules, frame = rng.choose_weighted(_RULE_WEIGHTS)
    number_align_weights: dict[Align, float] = {"right": 5, "left": 1, "center": 2}
    number_align = rng.choose_weighted(number_align_weights)
    filled_roles: dict[tuple[str, ...], float] = {
        (): 60,
        ("header",): 28,
        ("header", "section", "total"): 9,
        ("section", "total", "carry"): 3,
        ("header", "data", "item"): 3,
    }
    return GridStyle(
        gap=ctx.sample_ems(0.15 if has_vertical_rules else 0.35, rng.choice([0.5, 0.9, 1.5, 2.5])),
        padding=ctx.sample_ems(0.03, rng.choice([0.2, 0.7])),
        header_margin=ctx.sample_ems(0, 0.6),
        horizontal_rules=horizontal_rules,
        has_vertical_rules=has_vertical_rules,
        frame=frame,
        filled_roles=rng.choose_weighted(filled_roles),
        has_stripes=rng.random() < 0.13,
        number_align=number_align,
        text_align=ctx.sample_align("center", 0.4 if number_align == "center" else 0),
        header_align=rng.choice([None] * 6 + ["center", "center", "center", "left"]),
        vertical_align=rng.choose_weighted({0: 56, 0.5: 27, 1: 17}),
        header_vertical_align=rng.choice([0, 0.5, 1]),
        max_text_width=ctx.sample_ems(11, 15),
        max_header_width=ctx.sample_ems(2, 7) if rng.random() < 0.4 else ctx.sample_ems(9, 12),
        fills_first_column=rng.random() < 0.04,
        wraps_dates=rng.random() < 0.22,
        date_width_fraction=rng.uniform(0.2, 0.8),
        rotates_headers=rng.random() < 0.025,
        total_margin=0 if horizontal_rules == "rows" else ctx.sample_ems(0.3, 1.5, probability=0.4),
    )
