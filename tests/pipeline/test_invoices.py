from pathlib import Path

import pytest
import spacy
from spacy.training import Example

import spacy_tpp
from spacy_tpp.document.entities import TokenPath
from spacy_tpp.document.known_values import KnownValues, set_known_values
from spacy_tpp.document.roles import INVOICE_ROLES, Roles, set_roles
from spacy_tpp.features.pages import get_page_features
from spacy_tpp.features.roles import extract_role_labels
from spacy_tpp.pipeline.invoice_scoring import score_roles
from spacy_tpp.training.recipe.config import make_config
from tests.labelled_pages import make_single_line_doc

LABELS = (*INVOICE_ROLES, "project")


def make_labelled_doc(*entities):
    doc = make_single_line_doc("Total EUR 90 Roof")
    spacy_tpp.set_entities(doc, entities)
    return doc


def make_annotated_doc():
    doc = make_labelled_doc(("total", 2), ("project", 3))
    set_known_values(doc, KnownValues({"total": ["90"], "project": ["Roof"]}))
    return doc


def extract_labels(doc):
    return extract_role_labels(Example(doc, doc), get_page_features(doc), LABELS)


def test_roles_take_precedence_and_say_nothing_of_other_labels():
    doc = make_labelled_doc(("answer", 2))
    assert extract_labels(doc) is None
    set_roles(doc, Roles([TokenPath("total", [2])], ["iban"]))
    (labels,) = extract_labels(doc)
    assert (labels.paths, labels.incomplete) == ([TokenPath("total", [2])], ["iban", "project"])


@pytest.mark.parametrize("is_annotated", [False, True])
def test_roles_without_a_column_are_incomplete(is_annotated):
    doc = make_annotated_doc() if is_annotated else make_labelled_doc(("total", 2), ("project", 3))
    (labels,) = extract_labels(doc)
    assert set(labels.incomplete) == set(INVOICE_ROLES) - {"total"}


def test_scorer_ignores_currencies_and_labels_without_a_column():
    predicted = make_labelled_doc(("total", [1, 2]), ("number", 0))
    scores = score_roles([Example(predicted, make_annotated_doc())])
    assert (scores["invoices_tpp_p"], scores["invoices_tpp_r"]) == (1, 0.5)


def test_fine_tuning_starts_with_all_roles_and_the_same_tables(tmp_path):
    corpus = tmp_path / "train.spacy"
    spacy.tokens.DocBin(docs=[make_annotated_doc()]).to_disk(corpus)
    config = make_config([make_annotated_doc()], 1, encoder="invoices", steps=1)
    assert set(config["corpora"]["train"]["corpora"]) == {"labelled", "generated"}
    config["paths"].update(train=str(corpus), dev=str(corpus))
    nlp = spacy.util.load_model_from_config(config.interpolate(), auto_fill=True)
    nlp.initialize(lambda: [spacy_tpp.make_example(nlp, make_annotated_doc())])
    assert nlp.get_pipe("token_path_invoices").labels == LABELS

    def extract_cell_texts(pipeline):
        path = Path(__file__).parents[2] / "assets/example.pdf"
        doc = pipeline(spacy_tpp.read(path, pipeline.vocab))
        return [[cell.text for cell in table.cells] for table in doc._.tables]

    assert extract_cell_texts(nlp) == extract_cell_texts(spacy_tpp.load("invoices")) != []
