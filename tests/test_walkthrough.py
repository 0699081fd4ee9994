"""Run the commands of docs/own-documents.md on generated invoices, with a short training run."""

import csv
import io
import re
import shlex
from glob import glob
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas
from typer.testing import CliRunner

from spacy_tpp.cli import app

DOC_PATH = Path(__file__).parents[1] / "docs/own-documents.md"
SUPPLIERS = ["Harbour Tools Ltd", "Mill Lane Bakery", "Northern Glass Co", "Field & Sons"]


def write_invoice(path, number):
    """Write an invoice as a PDF, and return its row in the table of values."""
    supplier, day, total = SUPPLIERS[number % 4], number + 1, 1100 + 37.5 * number
    canvas = Canvas(str(path))
    canvas.drawString(72, 760, supplier)
    canvas.drawString(72, 745, f"{number + 3} Station Road, Leeds")
    canvas.drawString(400, 760, f"Date: {day} March 2024")
    canvas.drawString(400, 745, f"Due: {day} April 2024")
    for y, key, fraction in [(600, "Net", 0.8), (580, "Tax", 0.2), (560, "Total", 1)]:
        canvas.drawString(72, y, key)
        canvas.drawString(400, y, f"{total * fraction:,.2f}")
    canvas.save()
    return [path.name, supplier, f"2024-03-{day:02}", total]


def test_documented_commands_extract_the_values_of_new_invoices(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = {}
    for directory, numbers in ("invoices", range(10)), ("new", range(20, 23)):
        Path(directory).mkdir()
        rows[directory] = [
            write_invoice(Path(directory, f"{number:04}.pdf"), number) for number in numbers
        ]
    with open("values.csv", "w", newline="") as file:
        csv.writer(file).writerows([["file", "supplier", "date", "total"], *rows["invoices"]])

    for command in re.search(r"```sh\n(.*?)```", DOC_PATH.read_text(), re.S)[1].splitlines():
        _, *patterns = shlex.split(command)
        arguments = [path for pattern in patterns for path in sorted(glob(pattern)) or [pattern]]
        if arguments[0] == "train":
            arguments += ["--steps", "60"]
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, result.output

    actual = [
        [Path(row["source"]).name, row["supplier"], row["date_parsed"], float(row["total_parsed"])]
        for row in csv.DictReader(io.StringIO(result.stdout))
    ]
    assert actual == rows["new"]
