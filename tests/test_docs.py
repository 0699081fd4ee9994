"""Test the documentation's examples and links, and the predictions that it shows."""

import json
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import spacy
from markdown_it import MarkdownIt
from thinc.api import Config

import spacy_tpp
from spacy_tpp.corpora.annotation.table import read_table
from spacy_tpp.document.order import get_order
from spacy_tpp.document.text import get_text
from tests.doc_examples import run_python_block, run_shell_block
from tests.documented_files import create_example_files, create_example_namespace

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def forms_nlp():
    return spacy_tpp.load("forms")


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("examples")
    create_example_files(directory)
    return directory


def parse_markdown(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def get_code_blocks(page):
    """Return the language and text of each fenced block. Output blocks have no language."""
    return [
        (token.info, token.content)
        for token in parse_markdown(page)
        if token.type == "fence" and token.info
    ]


def check_config(block):
    """Check the registered names in a config fragment, which may omit its parent sections."""
    sections = [name.split(".") for name in re.findall(r"^\[(.+)]$", block, re.M)]
    parent_sections = {".".join(parts[:end]) for parts in sections for end in range(1, len(parts))}
    config_text = (
        "".join(f"[{name}]\n" for name in sorted(parent_sections) if f"[{name}]" not in block)
        + block
    )
    for (*_, key), name in spacy.util.walk_dict(Config().from_str(config_text, interpolate=False)):
        if key.startswith("@"):
            assert spacy.registry.get(key[1:], name)


@parametrize_pages
def test_examples_run(page, example_directory, tmp_path, monkeypatch):
    # A page's blocks run in order, so files that they write with --output must not exist yet.
    outputs = re.findall(r"--output (\S+)", page.read_text(encoding="utf-8"))
    shutil.copytree(example_directory, tmp_path, dirs_exist_ok=True, ignore=lambda *_: outputs)
    monkeypatch.chdir(tmp_path)
    namespace = create_example_namespace()
    for language, block in get_code_blocks(page):
        if language == "python":
            run_python_block(block, namespace)
        elif language in ("sh", "bash"):
            run_shell_block(block, monkeypatch)
        elif language == "ini":
            check_config(block)
        elif language == "csv":
            Path("example.csv").write_text(block, encoding="utf-8")
            assert read_table("example.csv").labels == block.splitlines()[0].split(",")[1:]
        else:
            assert language in ("json", "text")


def read_json_example(name):
    (block,) = [
        text for language, text in get_code_blocks(ROOT / "docs" / name) if language == "json"
    ]
    return json.loads(block)


def test_documented_words_json_is_readable(vocab):
    assert spacy_tpp.read(read_json_example("reading.md"), vocab).text == "Total"


def test_documented_record_matches_to_record(vocab):
    def normalize_scores(record):
        return json.loads(re.sub(r'"score": [\d.]+', '"score": 1', json.dumps(record)))

    expected = read_json_example("output.md")
    words = [(entity["text"], entity["boxes"][0]) for entity in expected["entities"]]
    doc = spacy_tpp.read({"words": words, "width": 612, "height": 792}, vocab)
    spacy_tpp.set_links(doc, [spacy_tpp.set_entities(doc, [("question", 0), ("answer", doc[1:])])])
    spacy_tpp.set_reading_order(doc, doc)
    record = spacy_tpp.to_record(doc) | {"source": expected["source"]}
    assert normalize_scores(record) == normalize_scores(expected)


def get_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    tokens = parse_markdown(page)
    titles = [
        tokens[index + 1].content
        for index, token in enumerate(tokens)
        if token.type == "heading_open"
    ]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@parametrize_pages
def test_relative_links_resolve(page):
    inline_tokens = [child for token in parse_markdown(page) for child in token.children or ()]
    urls = [
        url for child in inline_tokens if (url := child.attrs.get("href") or child.attrs.get("src"))
    ]

    def is_resolvable(url):
        target = page.parent / unquote(url.path) if url.path else page
        return target.exists() and (not url.fragment or url.fragment in get_anchors(target))

    assert [url for url in urls if not (urlsplit(url).scheme or is_resolvable(urlsplit(url)))] == []


def test_wrapped_cell_with_interleaved_lines_is_one_value(forms_nlp):
    doc = forms_nlp(spacy_tpp.read(ROOT / "assets/example.pdf", forms_nlp.vocab))
    fields = {field.key: field for field in reversed(doc._.fields)}
    assert fields["Order No:"].value == "PO-20481"
    assert fields["Approved By:"].value is None
    cell = fields["Description"].value_entity
    assert cell.text == "Corrugated shipping cartons, double wall, printed in two colors"
    assert len(cell.spans) > 1
    assert cell.text not in doc.text
    assert cell.text in " ".join(spacy_tpp.reorder(doc).text.split())


def test_columns_are_ordered_vertically_and_tables_by_row(forms_nlp, samples):
    doc = forms_nlp(spacy_tpp.read(samples / "pdf/two_column.pdf", forms_nlp.vocab))
    text = " ".join(get_text(doc, get_order(doc)).split())
    assert text.startswith(
        "Two-Column Document with Lorem Ipsum Your Name January 3, 2024 Abstract"
    )
    assert "Austria 8.9 83,879 Vienna German Belgium 11.5 30,689 Brussels" in text
