import random

import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.util import ignore_error

from spacy_tpp import TppError, get_layout
from spacy_tpp.document.order import get_successions, set_successions
from spacy_tpp.document.page import Word
from spacy_tpp.synthetic import generate_page
from tests.labelled_pages import (
    COMPONENTS,
    FORM_ENTITIES,
    FORM_FIELDS,
    FORM_LINES,
    LINKER,
    NER,
    get_annotations,
    get_entity_texts,
    get_field_texts,
    get_scores,
    make_doc_from_words,
    make_labelled_form,
    make_unlabelled_form,
    make_words,
)

FORM_WORDS = make_words(FORM_LINES)


@pytest.fixture(scope="module")
def unfiltered_nlp(pipeline_directory):
    """A pipeline with thresholds of 0, which predicts many entities and links on unseen pages."""
    components = {name: {"threshold": 0.0} for name in (NER, LINKER)}
    return spacy.load(pipeline_directory, config={"components": components})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("has_line_ids", [True, False])
def test_predictions_are_independent_of_word_and_line_order(unfiltered_nlp, seed, has_line_ids):
    page = generate_page(seed)
    lines = page.lines if has_line_ids else [None] * len(page.texts)
    words = list(map(Word, page.texts, page.boxes.tolist(), lines))
    shuffled = random.Random(seed).sample(words, len(words))
    expected = unfiltered_nlp(make_doc_from_words(words, vocab=unfiltered_nlp.vocab))
    actual = unfiltered_nlp(make_doc_from_words(shuffled, vocab=unfiltered_nlp.vocab))
    assert actual.text != expected.text
    assert expected._.entities
    assert get_annotations(actual) == get_annotations(expected)
    assert get_scores(actual) == get_scores(expected)


def test_pages_are_predicted_independently(trained_nlp):
    doc = trained_nlp(make_doc_from_words(FORM_WORDS, [], FORM_WORDS, vocab=trained_nlp.vocab))
    assert get_field_texts(doc) == FORM_FIELDS * 2
    assert [entity.page for entity in doc._.entities] == [1] * 8 + [3] * 8
    assert [token._.page for token in doc._.reading_order] == [1] * 20 + [3] * 20


def test_long_document_is_not_truncated(trained_nlp):
    doc = trained_nlp(make_doc_from_words(*[FORM_WORDS] * 220, vocab=trained_nlp.vocab))
    assert get_entity_texts(doc) == FORM_ENTITIES * 220


def test_large_page_is_not_truncated(unfiltered_nlp):
    lines = [
        (text, x + 400 * (i % 4), y + 200 * (i // 4))
        for i in range(60)
        for text, x, y in FORM_LINES
    ]
    doc = unfiltered_nlp(make_doc_from_words(make_words(lines), vocab=unfiltered_nlp.vocab))
    assert sorted(token.i for token in doc._.reading_order) == list(range(1200))
    assert len(doc._.entities) > 200
    assert max(entity.tokens[0].i for entity in doc._.entities) >= 1180


@pytest.mark.parametrize(
    "words",
    [
        [],
        [Word("a", (0, 0, 5, 10))],
        [Word("a", (3, 3, 3, 3))] * 30,
        [Word("a", (0, 0, 1e-20, 1e-20)), Word("b", (1e25, 1e25, 1e25, 1e25))],
        make_words([("עולם שלום", 0, 0), ("42 חשבון", 0, 20)]),
    ],
)
def test_degenerate_pages_produce_a_permutation_and_finite_scores(unfiltered_nlp, words):
    doc = unfiltered_nlp(make_doc_from_words(words, vocab=unfiltered_nlp.vocab))
    assert sorted(token.i for token in doc._.reading_order) == list(range(len(doc)))
    assert all(0 <= score <= 1 for score in get_scores(doc))


@pytest.mark.parametrize("options", [{}, {"batch_size": 1}, {"n_process": 2, "batch_size": 2}])
def test_pipe_matches_individual_calls(trained_nlp, options):
    def make_docs():
        documents = [[FORM_WORDS], [[]], [FORM_WORDS[2:], FORM_WORDS], [], [FORM_WORDS[:5]]]
        return [make_doc_from_words(*pages, vocab=trained_nlp.vocab) for pages in documents]

    # The parent process predicts first, to check that a worker forked afterwards does not hang.
    expected_docs = [trained_nlp(doc) for doc in make_docs()]
    for expected, actual in zip(
        expected_docs, trained_nlp.pipe(make_docs(), **options), strict=True
    ):
        assert get_annotations(actual) == get_annotations(expected)
        assert get_scores(actual) == pytest.approx(get_scores(expected), abs=1e-4)
        assert get_layout(actual).pages == get_layout(expected).pages


def test_second_call_replaces_every_annotation(trained_nlp):
    doc = make_labelled_form(trained_nlp.vocab)
    doc.spans["tpp"].append(Span(doc, 18, 20, "stale"))
    set_successions(doc, [(1, 2)])
    assert get_annotations(trained_nlp(doc)) == get_annotations(make_labelled_form())
    assert get_successions(doc) is None


def test_second_call_works_after_merging_tokens(trained_nlp):
    doc = trained_nlp(make_unlabelled_form(trained_nlp.vocab))
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[14:17])
    assert sorted(token.i for token in trained_nlp(doc)._.reading_order) == list(range(18))


def test_linker_accepts_manually_assigned_spans(trained_nlp):
    doc = trained_nlp(make_unlabelled_form(trained_nlp.vocab))
    spans = [
        Span(doc, span.start, span.end, span.label, span_id=f"my{span.id_}")
        for span in doc.spans["tpp"]
    ]
    doc.spans["tpp"] = spans[-1:] + spans[:-1]
    assert doc._.links == []
    trained_nlp.get_pipe(LINKER)(doc)
    assert get_field_texts(doc) == FORM_FIELDS[-1:] + FORM_FIELDS[:-1]
    assert {entity.score for entity in doc._.entities} == {1}


def test_threshold_discards_entities_with_lower_scores(pipeline_directory):
    nlp = spacy.load(pipeline_directory, config={"components": {NER: {"threshold": 1.01}}})
    assert nlp(make_unlabelled_form(nlp.vocab))._.fields == []


@pytest.mark.parametrize(
    ("disable", "message"), [("tok2vec", "received no token vectors"), (NER, "has none set")]
)
def test_disabled_upstream_component_raises_a_specific_error(trained_nlp, disable, message):
    with pytest.raises(TppError, match=message):
        trained_nlp(make_unlabelled_form(trained_nlp.vocab), disable=[disable])


@pytest.mark.parametrize("name", ["tok2vec", *COMPONENTS])
def test_doc_that_lost_its_layout_is_rejected(trained_nlp, name):
    doc = make_unlabelled_form(trained_nlp.vocab)
    with pytest.raises(TppError, match="has lost its layout"):
        trained_nlp.get_pipe(name)(doc[:4].as_doc())


def test_error_handler_skips_the_failing_batch(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    nlp.set_error_handler(ignore_error)
    doc = make_unlabelled_form(nlp.vocab)
    docs = nlp.pipe([Doc.from_docs([doc, doc]), doc], batch_size=1)
    assert [get_field_texts(doc) for doc in docs] == [FORM_FIELDS]
