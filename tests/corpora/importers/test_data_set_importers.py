from spacy_tpp.corpora.importers import token_paths, xfund
from spacy_tpp.document.entities import get_paths
from spacy_tpp.document.order import get_successions
from tests.labelled_pages import get_entity_texts, get_field_texts

IMAGE = {"width": 400, "height": 100}


def make_record(segments, entities, **fields):
    """Each segment is a row of words, which are numbered consecutively across the page."""
    ids = iter(range(1000))
    document = [
        {
            "id": y,
            "box": [0, 20 * y, 10 * len(texts), 20 * y + 10],
            "words": [
                {"id": next(ids), "text": text, "box": [10 * x, 20 * y, 10 * x + 9, 20 * y + 10]}
                for x, text in enumerate(texts)
            ],
        }
        for y, texts in enumerate(segments)
    ]
    entities = [
        {"entity_id": key, "label": label, "word_idx": list(words)}
        for key, (label, words) in enumerate(entities)
    ]
    return {"img": IMAGE, "document": document, "label_entities": entities, **fields}


def test_characters_become_tokens_and_links_run_from_the_key(vocab):
    entities = [("answer", [*range(3, 8), 8, 9]), ("question", range(3))]
    page = make_record(["No:12 ab", "cd"], entities, label_linkings=[[0, 1], [1, 0], [1, 99]])
    doc = token_paths.import_page(page, vocab, source="a")
    assert get_field_texts(doc) == [("No:", "12 ab cd")]
    assert [path.characters for path in get_paths(doc)] == [None, None]


def test_entities_inside_a_token_keep_their_true_extent(vocab):
    entities = [("question", [0]), ("answer", [1, 2, 3]), ("answer", [4]), ("header", [5])]
    page = make_record(["1234 x"], entities, label_linkings=[[0, 3]])
    doc = token_paths.import_page(page, vocab, source="a")
    assert [(path.label, path.tokens, path.characters) for path in get_paths(doc)] == [
        ("answer", [0], [(1, 4)]),
        ("header", [1], None),
        ("question", [], [(0, 1)]),
        ("answer", [], [(0, 0)]),
    ]
    assert (get_entity_texts(doc), doc._.links) == ([("answer", "1234"), ("header", "x")], [])


def test_successions_join_the_ends_of_segments(vocab):
    page = make_record([["one", "two"], ["three", "four"]], [], ro_linkings=[[1, 0]])
    doc = token_paths.import_page(page, vocab, source="a")
    assert [doc[i].text for i in get_successions(doc)[0]] == ["four", "one"]


def test_xfund_leaves_other_unlabelled_and_keeps_an_untranscribed_box(vocab):
    def make_item(key, label, text, linking):
        box = [100 * key, 0, 100 * key + 30, 10]
        words = [{"text": text, "box": box}]
        return {"id": key, "label": label, "box": box, "words": words, "linking": linking}

    items = [
        make_item(0, "QUESTION", "Name", [[0, 1], [0, 2]]),
        make_item(1, "ANSWER", "", [[0, 1]]),
        make_item(2, "OTHER", "stamp", [[0, 2]]),
    ]
    doc = xfund.import_page({"img": IMAGE, "document": items}, vocab, source="a")
    assert (doc.text, get_field_texts(doc)) == ("Name \ufffd stamp", [("Name", "\ufffd")])
