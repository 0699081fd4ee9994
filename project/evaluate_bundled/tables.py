"""Table structure on ICDAR 2013, the rows of DeepForm, and a generated table of 12 pages."""

import io
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from random import Random
from typing import Any

import srsly
from reportlab.pdfgen.canvas import Canvas

from spacy_tpp.document.known_values import normalize_text

from .evaluation import (
    Evaluation,
    Record,
    Scores,
    Split,
    compute_percentage,
    ensure_dataset,
    extract_records,
)

# The test list of every other split of VRDU is a subset of this one's.
_DEEPFORM_SPLIT = "DeepForm-mixed_template-train_200-test_300-valid_100-SD_0.json"
_LONG_TABLE_HEADER = ["No.", "Date", "Description", "Quantity", "Amount"]
_LONG_TABLE_EDGES = [50, 95, 175, 400, 470, 550]
_LONG_TABLE_ROWS, _ROWS_PER_PAGE, _ROW_HEIGHT = 500, 42, 16
_GOODS = ["Copper pipe", "Hex bolts", "Sealant", "Cable duct", "Wall bracket", "Valve", "Hinge set"]


def list_icdar_pdfs(split: Split) -> list[Path]:
    """Return the odd-numbered documents as dev and the even-numbered as test."""
    paths = sorted(ensure_dataset("icdar2013-eu").glob("*.pdf"))
    return [path for path in paths if (int(path.stem[3:6]) % 2 == 1) == (split == Split.DEV)]


def score_icdar_records(scorer: Any, pdfs: Sequence[Path], records: Sequence[Record]) -> Scores:
    """Score `records` on only `pdfs`. The scorer reads every document of a directory."""
    with tempfile.TemporaryDirectory() as directory:
        for pdf in pdfs:
            for path in pdf.parent.glob(f"{pdf.stem.removesuffix('a')}*"):
                shutil.copy(path, directory)
        return scorer.score_records(directory, records)


def score_icdar(evaluation: Evaluation) -> Scores:
    pdfs = evaluation.apply_limit(list_icdar_pdfs(evaluation.split))
    scorer, records = (
        evaluation.import_scorer("score_tables"),
        extract_records(evaluation.nlp, pdfs),
    )
    for pdf in pdfs if evaluation.prints_errors else ():
        evaluation.report_error(pdf.name, score_icdar_records(scorer, [pdf], records))
    return score_icdar_records(scorer, pdfs, records)


def score_deepform(evaluation: Evaluation) -> Scores:
    """Score the percentage of labelled rows whose cells are distinct cells of one table row.

    For `exact_rows`, each cell has the letters and digits of its label. For `contained_rows` it
    may have more, as the labels omit some lines of a cell.
    """
    directory = ensure_dataset("deepform")
    test_files = set(srsly.read_json(directory / "splits" / _DEEPFORM_SPLIT)["test"])
    documents = [
        document
        for document in srsly.read_jsonl(directory / "labels.jsonl")
        if document.get("line_items")
        and (f"{document['id']}.pdf" in test_files) == (evaluation.split == Split.TEST)
    ]
    counts: dict[str, Counter[str]] = {"all": Counter()}
    for document in evaluation.apply_limit(documents):
        path = directory / "words" / f"{document['id']}.json"
        [record], pages = extract_records(evaluation.nlp, [path]), srsly.read_json(path)["pages"]
        for row in document["line_items"]:
            is_contained, is_exact = match_row(row, pages[row["page"] - 1]["words"], record)
            for name in ("all", document["layout"]):
                counts.setdefault(name, Counter()).update(
                    rows=1, contained=is_contained, exact=is_exact
                )
            if not is_exact:
                texts = [cell["text"] for name, cell in row.items() if name != "page"]
                evaluation.report_error(path.stem, row["page"], f"{is_contained=}", *texts)
    return {
        name: {
            "rows": count["rows"],
            "exact_rows": compute_percentage(count["exact"], count["rows"]),
            "contained_rows": compute_percentage(count["contained"], count["rows"]),
        }
        for name, count in counts.items()
    }


def match_row(
    row: dict[str, Any], words: list[dict[str, Any]], record: Record
) -> tuple[bool, bool]:
    """Return whether one row of `record` contains the cells of `row`, and if it equals them."""
    cells = [
        ((table_index, cell["row"]), cell)
        for table_index, table in enumerate(record["tables"])
        for cell in table["cells"]
        if cell["page"] == row["page"]
    ]
    rows, columns, is_exact = set(), [], True
    for label in (label for name, label in row.items() if name != "page"):
        left, top, right, bottom = words[label["words"][0]]["box"]
        x, y, text = (left + right) / 2, (top + bottom) / 2, normalize_text(label["text"])
        for row_id, cell in cells:
            is_at_word = any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in cell["boxes"])
            if is_at_word and text in normalize_text(cell["text"]):
                rows.add(row_id)
                columns.append(cell["column"])
                is_exact &= text == normalize_text(cell["text"])
                break
        else:
            return False, False
    is_contained = len(rows) == 1 and len(set(columns)) == len(columns)
    return is_contained, is_contained and is_exact


def score_long_table(evaluation: Evaluation) -> Scores:
    """Count the rows of a 500-row table that are exactly right in the best predicted table."""
    rng = Random(evaluation.split.value)
    rows = [
        [
            str(number),
            f"{rng.randint(1, 28):02}/{1 + number // _ROWS_PER_PAGE:02}/2025",
            f"{rng.choice(_GOODS)} {rng.randint(4, 90)} mm",
            str(rng.randint(1, 60)),
            f"{rng.uniform(1, 5000):,.2f}",
        ]
        for number in range(1, _LONG_TABLE_ROWS + 1)
    ]
    scores = {}
    for is_ruled in (True, False):
        for repeats_header in (True, False):
            pdf = render_long_table(rows, is_ruled=is_ruled, repeats_header=repeats_header)
            [record] = extract_records(evaluation.nlp, [pdf])
            counts = [count_correct_rows(table, rows) for table in record["tables"]]
            name = ("ruled" if is_ruled else "unruled") + (
                "_repeated_header" if repeats_header else ""
            )
            scores[name] = {"tables": len(counts), "correct_rows": max(counts, default=0)}
    return scores


def render_long_table(rows: list[list[str]], *, is_ruled: bool, repeats_header: bool) -> bytes:
    canvas = Canvas(file := io.BytesIO(), (595, 842))
    for page_index, page_rows in enumerate(batched(rows, _ROWS_PER_PAGE)):
        lines = [_LONG_TABLE_HEADER, *page_rows] if repeats_header or not page_index else page_rows
        for index, cells in enumerate(lines):
            canvas.setFont("Helvetica-Bold" if cells is _LONG_TABLE_HEADER else "Helvetica", 9)
            baseline = 769 - _ROW_HEIGHT * index
            for column, text in enumerate(cells):
                if column < 3:
                    canvas.drawString(_LONG_TABLE_EDGES[column] + 4, baseline, text)
                else:
                    canvas.drawRightString(_LONG_TABLE_EDGES[column + 1] - 4, baseline, text)
        if is_ruled:
            canvas.grid(_LONG_TABLE_EDGES, [780 - _ROW_HEIGHT * i for i in range(len(lines) + 1)])
        canvas.drawCentredString(297, 40, f"Page {page_index + 1}")
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def count_correct_rows(table: dict[str, Any], expected_rows: list[list[str]]) -> int:
    rows: dict[int, list[str]] = {}
    for cell in sorted(table["cells"], key=lambda cell: cell["column"]):
        rows.setdefault(cell["row"], []).append(cell["text"])
    return len(set(map(tuple, rows.values())) & set(map(tuple, expected_rows)))
