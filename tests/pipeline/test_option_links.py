import pytest

from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.links import IndexLink
from spacy_tpp.pipeline.option_links import link_checked_options
from tests.table_pages import make_table_doc

LABELS = {"Q": "question", "A": "answer"}


@pytest.mark.parametrize(
    ("pages", "links", "expected"),
    [
        (["Q ☑ A ☐ no\n☑ A ☒ A"], [(0, 1)], [(0, 1), (0, 2), (0, 3)]),
        (["Q ☑ A\n☑ A\nQ"], [(0, 1), (3, 2)], [(0, 1), (0, 2)]),
        (["Q ☑ A\nQ ☑ A"], [(0, 1)], [(0, 1)]),
        (["Q ☑ A ☐ A"], [(0, 1)], [(0, 1)]),
        (["Q ☑ A", "☑ A"], [(0, 1)], [(0, 1)]),
    ],
)
def test_each_checked_option_takes_the_prompt_of_its_group(pages, links, expected):
    doc = make_table_doc(*pages)
    paths = [TokenPath(LABELS[token.text], [token.i]) for token in doc if token.text in LABELS]
    actual = link_checked_options(doc, paths, [IndexLink(*link) for link in links])
    assert [link[:2] for link in actual] == expected
