"""Write assets/example.pdf: `python -m project.make_example`.

The invoice's table is drawn a row of text at a time, as many report writers do. The figures
interrupt the wrapped description in the file, so no run of BIO tags can label it.
"""

from io import BytesIO
from itertools import accumulate
from pathlib import Path

from reportlab.lib.pagesizes import LETTER
from reportlab.pdfgen.canvas import Canvas

EXAMPLE_PATH = Path(__file__).parents[1] / "assets" / "example.pdf"

WIDTH, HEIGHT = LETTER
LEFT, MIDDLE, RIGHT = 60, 330, WIDTH - 60
REGULAR, BOLD, SIZE, LEADING = "Helvetica", "Helvetica-Bold", 11, 15

TITLE = "INVOICE"
SELLER = ["Example Packaging Ltd.", "48 Mill Street, Dayton, OH 45402"]
FIELDS = [
    [("Invoice No:", "INV-48213"), ("Date:", "March 14, 2025")],
    [("Order No:", "PO-20481"), ("Due Date:", "April 13, 2025")],
    [("Bill To:", "Sample Foods Inc."), ("Approved By:", "")],
]
COLUMNS = {"Description": 252, "Quantity": 80, "Unit Price": 80, "Amount": 80}
# The lines of each cell.
ROWS = [
    [
        ["Corrugated shipping cartons,", "double wall, printed in two colors"],
        ["2,500"],
        ["$1.25"],
        ["$3,125.00"],
    ],
    [["Packing tape, clear"], ["40"], ["$3.50"], ["$140.00"]],
]
TOTALS = [("Subtotal:", "$3,265.00"), ("Sales Tax (8%):", "$261.20"), ("Total:", "$3,526.20")]


def draw_fields(canvas: Canvas, rows: list[list[tuple[str, str]]], y: float) -> float:
    """Draw rows of two fields downwards from `y`, and return the y coordinate below them."""
    for row in rows:
        for (key, value), x, end in zip(row, (LEFT, MIDDLE), (MIDDLE - 24, RIGHT), strict=True):
            start = x + canvas.stringWidth(key, BOLD, SIZE) + 12
            canvas.setFont(BOLD, SIZE)
            canvas.drawString(x, y, key)
            canvas.setFont(REGULAR, SIZE)
            canvas.drawString(start, y, value)
            canvas.line(start - 4, y - 5, end, y - 5)
        y -= 26
    return y


def draw_table(canvas: Canvas, top: float) -> float:
    """Draw the table downwards from `top`, and return the y coordinate of its bottom edge."""
    xs, ys = list(accumulate(COLUMNS.values(), initial=LEFT)), [top]
    for index, cells in enumerate([[[header] for header in COLUMNS], *ROWS]):
        canvas.setFont(REGULAR if index else BOLD, SIZE)
        line_count = max(map(len, cells))
        for line in range(line_count):
            for lines, x in zip(cells, xs, strict=False):
                if line < len(lines):
                    canvas.drawString(x + 10, ys[-1] - 17 - line * LEADING, lines[line])
        ys.append(ys[-1] - line_count * LEADING - 11)
    canvas.grid(xs, ys)
    return ys[-1]


def draw_totals(canvas: Canvas, y: float) -> None:
    """Draw `TOTALS` downwards from `y`, at the right margin."""
    for index, (key, value) in enumerate(TOTALS):
        canvas.setFont(BOLD, SIZE)
        canvas.drawRightString(RIGHT - 80, y - 20 * index, key)
        canvas.setFont(REGULAR, SIZE)
        canvas.drawRightString(RIGHT - 10, y - 20 * index, value)


def build_example_pdf() -> bytes:
    """Return the contents of the example PDF."""
    file = BytesIO()
    # Without timestamps, random ids or compression, the output is identical on every machine.
    canvas = Canvas(file, pagesize=LETTER, invariant=True, pageCompression=0)
    canvas.setTitle(TITLE.capitalize())
    canvas.setStrokeGray(0.6)
    canvas.setLineWidth(0.5)
    canvas.setFont(BOLD, 18)
    canvas.drawRightString(RIGHT, HEIGHT - 60, TITLE)
    canvas.setFont(BOLD, 14)
    canvas.drawString(LEFT, HEIGHT - 60, SELLER[0])
    canvas.setFont(REGULAR, SIZE)
    canvas.drawString(LEFT, HEIGHT - 77, SELLER[1])
    y = draw_fields(canvas, FIELDS, HEIGHT - 120)
    y = draw_table(canvas, y)
    draw_totals(canvas, y - 26)
    canvas.save()
    return file.getvalue()


if __name__ == "__main__":
    EXAMPLE_PATH.write_bytes(build_example_pdf())
