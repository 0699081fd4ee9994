"""Invoice fields and lines on other producers' PDFs, and the fields of SROIE's receipts."""

import io
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import pypdfium2 as pdfium
import srsly
from dateutil.parser import ParserError
from dateutil.parser import parse as parse_date

import spacy_tpp

from ..sroie import parse_box_file
from .evaluation import (
    Evaluation,
    Scores,
    Split,
    compute_percentage,
    ensure_dataset,
    extract_records,
)

_SCAN_DPI = 200
_SROIE_RECEIPTS = {Split.DEV: range(100, 400), Split.TEST: range(400, 500)}


def load_truths(evaluation: Evaluation) -> tuple[list[Any], list[Path]]:
    """Return the truth and the PDF of each invoice of the split."""
    directory = ensure_dataset("invoices")
    truths = evaluation.apply_limit(list(srsly.read_jsonl(directory / f"{evaluation.split}.jsonl")))
    return truths, [directory / evaluation.split / f"{truth['id']}.pdf" for truth in truths]


def score_invoices(evaluation: Evaluation, load_pdf: Callable[[Path], Any] = Path) -> Scores:
    truths, pdfs = load_truths(evaluation)
    records = extract_records(evaluation.nlp, map(load_pdf, pdfs))
    records = [record | {"source": pdf} for record, pdf in zip(records, pdfs, strict=True)]
    scorer = evaluation.import_scorer("score_invoices")
    return scorer.score_records(truths, records, evaluation.report_error)


def score_scanned_invoices(evaluation: Evaluation) -> Scores:
    return score_invoices(evaluation, render_scan)


def render_scan(path: Path) -> bytes:
    """Return a PDF with only a grey image of each page of the PDF at `path`."""
    with pdfium.PdfDocument(path) as document:
        document.init_forms()
        images = [page.render(_SCAN_DPI / 72, grayscale=True).to_pil() for page in document]
    file = io.BytesIO()
    images[0].save(file, "PDF", save_all=True, append_images=images[1:], resolution=_SCAN_DPI)
    return file.getvalue()


def score_bound_invoices(evaluation: Evaluation) -> Scores:
    """Bind the invoices into one PDF in a fixed random order, and score their page ranges."""
    _, pdfs = load_truths(evaluation)
    Random(0).shuffle(pdfs)
    expected_pages = {}
    with pdfium.PdfDocument.new() as bound:
        for pdf in pdfs:
            first_page = len(bound) + 1
            with pdfium.PdfDocument(pdf) as document:
                bound.import_pages(document)
            expected_pages[pdf.name] = list(range(first_page, len(bound) + 1))
        bound.save(file := io.BytesIO())
    [record] = extract_records(evaluation.nlp, [file.getvalue()])
    predicted_pages = [invoice["pages"] for invoice in record["invoices"]]
    for name, pages in expected_pages.items():
        if pages not in predicted_pages:
            evaluation.report_error(name, pages, [p for p in predicted_pages if {*p} & {*pages}])
    correct_count = sum(pages in predicted_pages for pages in expected_pages.values())
    return {
        "invoices": len(pdfs),
        "predicted": len(predicted_pages),
        "exact_pages": compute_percentage(correct_count, len(pdfs)),
    }


def time_invoices(evaluation: Evaluation) -> Scores:
    """Compare the CPU time from PDF to record with that of the baseline pipeline."""
    _, pdfs = load_truths(evaluation)
    pipelines = {"model": evaluation.nlp, "baseline": spacy_tpp.load(evaluation.baseline)}
    seconds = dict.fromkeys(pipelines, 0.0)
    for nlp in pipelines.values():
        extract_records(nlp, pdfs[:1])  # Warm-up.
    # Alternating the pipelines spreads changes in the machine's load over both.
    for pdf in pdfs:
        for name, nlp in pipelines.items():
            start = time.process_time()
            extract_records(nlp, [pdf])
            seconds[name] += time.process_time() - start
    return {
        **{f"{name}_cpu_seconds": round(value, 2) for name, value in seconds.items()},
        "ratio": round(seconds["model"] / seconds["baseline"], 2),
    }


def score_sroie(evaluation: Evaluation) -> Scores:
    """Score the percentage of known shops, dates and totals that the first invoice has right."""
    directory, scorer = ensure_dataset("sroie"), evaluation.import_scorer("score_invoices")
    gold_counts: Counter[str] = Counter()
    correct: Counter[str] = Counter()
    for number in evaluation.apply_limit(_SROIE_RECEIPTS[evaluation.split]):
        words = parse_box_file((directory / "box" / f"{number:03}.csv").read_text("utf-8"))
        [record] = extract_records(evaluation.nlp, [words])
        fields = record["invoices"][0]["fields"] if record["invoices"] else {}
        truth = parse_sroie_values(srsly.read_json(directory / "key" / f"{number:03}.json"))
        for name, expected in truth.items():
            actual = scorer.get_value(fields, name)
            gold_counts[name] += 1
            if scorer.is_match(name, actual, expected):
                correct[name] += 1
            else:
                evaluation.report_error(number, name, expected, actual)
    scores = {name: compute_percentage(correct[name], count) for name, count in gold_counts.items()}
    return {
        "values": gold_counts.total(),
        "all": compute_percentage(correct.total(), gold_counts.total()),
    } | scores


def parse_sroie_values(values: dict[str, str]) -> dict[str, str]:
    """Return SROIE's values by invoice field, without the total if it is empty."""
    fields = {"seller_name": values["company"], "issue_date": parse_sroie_date(values["date"])}
    total = re.search(r"-?\d+(\.\d+)?", values["total"].replace(",", ""))
    return fields | ({"total": total[0]} if total else {})


def parse_sroie_date(text: str) -> str:
    """Return a day-first or year-first date in ISO format, or `text` if it is no date."""
    separated = re.sub(r"^(\d\d)(\d\d)(20\d\d)$", r"\1/\2/\3", text.strip("()"))
    try:
        return parse_date(separated, dayfirst=not separated[:4].isdigit()).date().isoformat()
    except ParserError:
        return text
