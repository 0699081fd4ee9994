"""The top of an invoice's first page: its title, numbers, dates and parties."""

from collections.abc import Callable, Iterator
from functools import partial

from ..blocks import Block, join_columns, split_width, stack_blocks
from ..typesetting import Align
from . import letterheads, metadata, parties
from .context import InvoiceContext
from .endings import build_payment_details

# Rows are separated by "/" and columns by spaces. "+" stacks parts, and "-" is an empty column.
_LAYOUT_WEIGHTS = {
    "letterhead title/buyer metadata": 9,
    "letterhead title+metadata/buyer other?": 10,
    "title letterhead/buyer metadata": 4,
    "title+metadata letterhead/buyer other?": 4,
    "letterhead -/title/buyer metadata": 4,
    "letterhead/title/buyer other? metadata": 4,
    "letterhead metadata/title/buyer other?": 2,
    "letterhead title/buyer other?/metadata_row": 4,
    "title/letterhead metadata/buyer other?": 4,
    "title -/metadata -/letterhead buyer other?": 3,
    "logo? title/letterhead buyer/metadata_row": 2,
    "logo? title+metadata/seller buyer": 9,
    "title+metadata logo?/seller buyer": 6,
    "title/seller buyer/metadata_row": 5,
    "title/metadata_row/seller buyer other?": 3,
    "title logo?/metadata -/seller buyer": 3,
    "title metadata/buyer seller": 2,
    "seller+buyer title+metadata": 3,
    "title/seller buyer metadata": 2,
    "title/metadata -/seller -/buyer -": 2,
    "letterhead+title+metadata+buyer -": 2,
    "logo title/buyer metadata": 3,
    "logo title/customer_metadata": 3,
    "letterhead/title/customer_metadata": 2,
    "letterhead title/customer_metadata -": 1.5,
    "title letterhead/recipient+metadata -": 2,
    "title+recipient+metadata letterhead": 3,
    "logo+window+title+metadata letterhead": 2,
    "letterhead+recipient+dateline+title -": 2,
    "logo?/window metadata+letterhead/title": 2,
    "logo/title/buyer metadata": 2,
    "letterhead -/recipient metadata/title": 5,
    "title/seller buyer/bank metadata": 3,
    "title+metadata letterhead/recipient -": 2,
    "logo? title+metadata/letterhead recipient": 2,
    "title metadata/letterhead -/buyer -": 3,
    "title/buyer -/metadata -": 2,
    "title+metadata -/buyer letterhead": 2,
    "letterhead buyer/title/metadata_row": 3,
    "letterhead -/- recipient/title/metadata_row": 3,
    "letterhead recipient/title+metadata -": 2,
    "letterhead title+metadata/- recipient": 2,
    "- letterhead/window metadata/title": 5,
    "- logo?/window metadata/title": 5,
    "- logo?/window letterhead/title/metadata_row": 3,
    "- letterhead/recipient -/title metadata": 3,
    "- letterhead/recipient -/- dateline/title": 2,
    "letterhead -/recipient -/title/metadata -": 3,
    "sender_line/recipient -/- dateline/title": 1.5,
    "logo? -/window -/- dateline/title/metadata -": 1.5,
    "recipient letterhead/title/metadata_row": 2,
}


def _build_bank_details(ctx: InvoiceContext, width: float, align: Align) -> Block:
    return build_payment_details(ctx, width)


_PARTS: dict[str, Callable[..., Block]] = {
    "bank": _build_bank_details,
    "customer_metadata": metadata.build_customer_metadata,
    "title": metadata.build_title,
    "metadata": metadata.build_metadata,
    "metadata_row": metadata.build_metadata_row,
    "dateline": metadata.build_dateline,
    "letterhead": letterheads.build_letterhead,
    "logo": letterheads.build_logo,
    "sender_line": letterheads.build_sender_line,
    "window": letterheads.build_window,
    "recipient": letterheads.build_recipient,
    "seller": partial(parties.build_party, party="seller"),
    "buyer": partial(parties.build_party, party="buyer"),
    "other": partial(parties.build_party, party="other_party"),
}


def compose_opening(ctx: InvoiceContext, width: float) -> Iterator[Block]:
    """Yield the rows of a random layout. A part whose name ends in "?" is optional."""
    rng, layout = ctx.rng, ctx.rng.choose_weighted(_LAYOUT_WEIGHTS)
    for row in layout.split("/"):
        columns = [
            "-" if name.endswith("?") and ctx.has_chance(0.6) else name.rstrip("?")
            for name in row.split()
        ]
        if len(columns) == 3 and "-" in columns:
            columns.remove("-")
        if ctx.has_chance(0.1) and "other" not in columns:
            columns.reverse()
        gap = ctx.sample_ems(1.5, 4)
        widths = split_width(width, [rng.uniform(1, 1.35) for _ in columns], gap)
        is_decorated, blocks = len(columns) > 1 and ctx.has_chance(0.12), []
        for index, (column, column_width) in enumerate(zip(columns, widths, strict=True)):
            is_last = 0 < index == len(columns) - 1
            right_rate = 0.75 if "title" in column else 0.4
            align = ctx.sample_align("right", right_rate if is_last else 0)
            if len(columns) == 1 and "window" not in layout and "recipient" not in layout:
                align = ctx.sample_align("center" if ctx.has_chance(0.75) else "right", 0.4)
            parts = [_PARTS[name] for name in column.split("+") if name != "-"]
            stack = [part(ctx, column_width, align=align) for part in parts]
            block = stack_blocks(stack, ctx.sample_ems(0.5, 2))
            if is_decorated and block.lines and column in ("seller", "buyer", "other"):
                block = block.add_frame(column_width, 0.4 * gap)
            elif is_last and not block.fills and ctx.has_chance(0.45):
                block = block.align_right(column_width)
            blocks.append(block.translate(y=ctx.sample_ems(0, 3, probability=0.15)))
        yield join_columns(blocks, widths, gap)
    if "metadata" not in layout and "number" not in ctx.printed:
        yield metadata.build_metadata(ctx, width / 2)
    elif ctx.has_chance(0.1):
        yield metadata.build_order_row(ctx, width)
