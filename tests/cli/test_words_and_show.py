import json
import re
from pathlib import Path

import pytest
from spacy.tokens import DocBin

import spacy_tpp
from project.make_example import EXAMPLE_PATH


def get_texts(result):
    return [[word["text"] for word in page["words"]] for page in json.loads(result.stdout)["pages"]]


def test_words_can_be_read_back(run):
    run("words", EXAMPLE_PATH, "-o", "words.json")
    result = run("words", "words.json")
    assert get_texts(result)[0][:5] == ["Example", "Packaging", "Ltd.", "INVOICE", "48"]
    assert get_texts(result) == get_texts(run("words", EXAMPLE_PATH))


def test_words_of_selected_pages(run, write_words):
    result = run("words", write_words("a.json", "one", "", "three"), "--pages", "2-3")
    assert get_texts(result) == [[], ["three"]]
    assert re.fullmatch(r"warning: a\.json: .*page 2\.\n", result.stderr)


def test_words_in_predicted_order(run, write_words, by_rule):
    file = write_words("a.json", "one two three")
    assert 'no "token_path_order"' in run("words", file, "--order", status=1).stderr
    write_words(file, "one two reverse")
    assert get_texts(run("words", file, "--order")) == [["reverse", "two", "one"]]


@pytest.mark.usefixtures("by_rule")
def test_show_writes_the_page_with_its_image(run):
    assert run("show", EXAMPLE_PATH, "-o", "page.html").stderr == "Wrote page.html\n"
    html = Path("page.html").read_text("utf-8")
    assert "<title>example.pdf</title>" in html
    assert "data:image/webp" in html
    assert run("show", EXAMPLE_PATH).stdout == html


@pytest.mark.usefixtures("by_rule")
def test_show_finds_the_gold_doc_in_a_corpus(run, write_words, vocab):
    files = [write_words(f"{name}.json", f"Key {name}") for name in "abc"]
    docs = [spacy_tpp.read(file, vocab) for file in files[:2]]
    spacy_tpp.set_entities(docs[1], [("question", docs[1][:1]), ("header", docs[1][1:])])
    DocBin(docs=docs).to_disk("gold.spacy")
    assert "answer, should be header" in run("show", "b.json", "--gold", "gold.spacy").stdout
    assert "has no document" in run("show", "c.json", "--gold", "gold.spacy", status=1).stderr
    Path("bad.spacy").write_text("no corpus")
    for corpus in ("a.json", "bad.spacy", "gone.spacy"):
        assert corpus in run("show", "b.json", "--gold", corpus, status=1).stderr
