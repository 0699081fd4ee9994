"""Extension names are process-wide, so each test runs a script in a new process."""

import subprocess
import sys

from spacy.tokens import DocBin

from tests.labelled_pages import make_labelled_form


def run_script(script, *arguments):
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_extensions_of_other_packages_are_kept():
    run_script("""
import spacy
from spacy.tokens import Doc, Token

Token.set_extension("page", default="before")
import spacy_tpp

read, nlp = spacy_tpp.read, spacy.blank("xx")
Doc.set_extension("entities", default="after")
doc = read([("Total", [0, 0, 50, 10])], nlp.vocab)
Token.set_extension("box", default="forced", force=True)
spacy_tpp.set_entities(doc, [("question", 0)])

assert (doc[0]._.page, doc._.entities, doc[0]._.box) == ("before", "after", "forced")
assert (doc[0]._.tpp_page, doc[0]._.tpp_box, doc[0]._.line) == (1, (0, 0, 50, 10), 0)
(entity,) = doc._.tpp_entities
assert (entity.page, entity.boxes) == (1, [(0, 0, 50, 10)])
assert spacy_tpp.to_record(doc)["entities"][0]["page"] == 1
""")


def test_loading_a_saved_doc_registers_the_extensions(tmp_path):
    DocBin(docs=[make_labelled_form()]).to_disk(tmp_path / "corpus.spacy")
    script = """
import sys
import spacy
from spacy.tokens import DocBin

(doc,) = DocBin().from_disk(sys.argv[1]).get_docs(spacy.blank("xx").vocab)
assert (doc._.entities[0].text, doc[0]._.page) == ("Delivery note", 1)
"""
    run_script(script, tmp_path / "corpus.spacy")
