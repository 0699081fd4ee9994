import re
from collections import Counter

import pytest

import spacy_tpp
from spacy_tpp.export.terminal import format_tables


def format_table(doc, *, source="form.pdf", width=100, styled=False):
    record = spacy_tpp.to_record(doc) | {"source": source}
    return "".join(format_tables([record], width=width, styled=styled))


def test_table_lists_fields_and_unlinked_entities(form):
    title, header, _, *rows = (re.split(" {2,}", line) for line in format_table(form).splitlines())
    assert (title, header) == (["form.pdf"], ["Key", "Value", "Page", "Score"])
    assert rows == [
        ["(header)", "Order", "1", "0.90"],
        ["Total", "9.00", "1", "0.80"],
        ["Signed", "(blank)", "1", "0.90"],
        ["(no key)", "stray", "2", "0.90"],
    ]


def test_rows_follow_the_reading_order(form):
    spacy_tpp.set_reading_order(form, [5, 0, 1, 2, 3, 4, 6])
    keys = [line.split()[0] for line in format_table(form).splitlines()[3:]]
    assert keys == ["Signed", "(header)", "Total", "(no"]


def test_custom_label_is_used_as_key(make_doc, label_doc):
    doc = label_doc(make_doc(["Tea"]), [("menu.nm", "Tea")])
    assert format_table(doc).splitlines()[-1].split() == ["menu.nm", "Tea", "1", "0.90"]


def test_items_have_separate_table_and_low_scores_are_marked(receipt):
    record = spacy_tpp.to_record(receipt, min_score=0.6, date_order="DMY")
    lines = "".join(format_tables([record], width=100, styled=False)).splitlines()
    assert [" ".join(line.split()) for line in lines[1:] if line.strip("─ ")] == [
        "Key Value Parsed Page Score",
        "date 03/04/2020 2020-04-03 1 0.90",
        "total 31.50 1 0.70",
        "total 13.50 1 0.90",
        "quantity name price Page Score",
        "2 Tea 9.50 1 ? 0.50",
        "+ Ice 1 0.90",
        "Cake 4.00 1 0.90",
        "To review: menu.price",
    ]


def test_items_too_wide_for_the_terminal_are_listed_as_fields(receipt):
    assert re.search(r"menu.nm +Cake", format_table(receipt, width=40))


def test_file_without_entities_prints_message(make_doc):
    assert format_table(make_doc(["text"])) == "form.pdf\nNo entities found.\n"


@pytest.mark.parametrize("width", [1, 40, 80])
@pytest.mark.parametrize(("key", "value"), [("q" * 60, "z" * 65), ("q", "語" * 60)])
def test_long_text_wraps_and_is_not_truncated(make_doc, label_doc, width, key, value):
    doc = label_doc(make_doc([key, value]), [("question", key), ("answer", value)], [(0, 1)])
    table = format_table(doc, width=width)
    assert Counter(table) >= Counter(key + value)
    assert "0.80" in table


@pytest.mark.parametrize("styled", [False, True])
def test_text_is_neither_markup_nor_terminal_control(make_doc, label_doc, styled):
    text = "[red]x[/bold] :smile: \u202eabc"
    doc = label_doc(make_doc([text]), [("[/b]", text)])
    table = format_table(doc, source="[i]a\x1b[2J\x9b\n.pdf", styled=styled)
    assert r"[red]x[/bold] :smile: \u202eabc" in table
    assert r"[i]a\x1b[2J\x9b\n.pdf" in table
    assert "[/b]" in table
    assert set(re.findall("\x1b...", table)) <= ({"\x1b[0m", "\x1b[1m"} if styled else set())
