import math

import numpy as np
import pytest
import spacy
import torch
from thinc.api import Adam, fix_random_seed

import spacy_tpp
from spacy_tpp.document.builder import make_doc
from spacy_tpp.document.order import set_successions
from spacy_tpp.document.page import Page, Word
from spacy_tpp.features.grids import GridTargets
from spacy_tpp.models.layers.pointer import GlobalPointer

# Two columns, listed row by row, so that the first entity is discontinuous.
LINES = [("Name of", 0, 0), ("Total", 200, 0), ("account", 0, 12), ("nine euros", 200, 12)]
PATHS = [("key", [0, 1, 3]), ("key", [2]), ("value", [4, 5])]
ORDER = [0, 1, 3, 2, 4, 5]
HEAD_COMPONENTS = {
    "GridHead": "token_path_ner",
    "BioHead": "token_path_ner",
    "GridLinkHead": "token_path_linker",
    "GridOrderHead": "token_path_order",
}


def make_labelled_doc(vocab, *, has_total_order=True):
    words = [
        Word(text, (x, y, x + 6 * len(text), y + 10), line)
        for line, (text, x, y) in enumerate(LINES)
    ]
    doc = make_doc([Page.from_words(words)], vocab)
    spacy_tpp.set_entities(doc, PATHS)
    spacy_tpp.set_links(doc, [(1, 2)])
    if has_total_order:
        spacy_tpp.set_reading_order(doc, ORDER)
    return doc


def create_pipeline(head, **options):
    fix_random_seed(0)
    nlp = spacy.blank("xx")
    encoder = {"@architectures": "spacy_tpp.CompactEncoder.v1", "width": 32, "depth": 1}
    model = {"@architectures": f"spacy_tpp.{head}.v1", "tok2vec": encoder | {"word_dropout": 0.0}}
    nlp.add_pipe(HEAD_COMPONENTS[head], config={"model": model | options})
    return nlp


def train_and_predict(nlp, gold=None, steps=40):
    """Train `nlp` on `gold`, serialize and reload it, and return its prediction for that page."""
    example = spacy_tpp.make_example(nlp, gold or make_labelled_doc(nlp.vocab))
    nlp.initialize(lambda: [example])
    optimizer = Adam(0.005)
    for _ in range(steps):
        nlp.update([example], sgd=optimizer)
    loaded = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    return loaded(example.predicted)


def get_entity_paths(doc):
    return [(entity.label, [token.i for token in entity.tokens]) for entity in doc._.entities]


def get_order_indices(doc):
    return [token.i for token in doc._.reading_order]


@pytest.mark.parametrize(
    "options",
    [{}, {"grid_per_type": False}, {"class_imbalance": False, "greedy": False}],
    ids=str,
)
def test_grid_head_learns_discontinuous_and_single_token_entities(options):
    assert get_entity_paths(train_and_predict(create_pipeline("GridHead", **options))) == PATHS


def test_grid_head_without_self_loops_omits_single_token_entities():
    doc = train_and_predict(create_pipeline("GridHead", self_loops=False, dropout_samples=1))
    assert get_entity_paths(doc) == [PATHS[0], PATHS[2]]


def test_max_entities_keeps_the_highest_scores():
    def predict_scores(max_entities):
        doc = train_and_predict(create_pipeline("GridHead", max_entities=max_entities), steps=0)
        return sorted(entity.score for entity in doc._.entities)

    all_scores = predict_scores(None)
    assert len(all_scores) > 2
    assert predict_scores(2) == all_scores[-2:]


def test_bio_head_splits_a_discontinuous_entity_unless_the_doc_is_reordered():
    nlp = create_pipeline("BioHead")
    assert get_entity_paths(train_and_predict(nlp)) == [
        ("key", [0, 1]),
        ("key", [2]),
        ("key", [3]),
        PATHS[2],
    ]
    doc = train_and_predict(nlp, spacy_tpp.reorder(make_labelled_doc(nlp.vocab)))
    assert {entity.text for entity in doc._.entities} == {"Name of account", "Total", "nine euros"}


@pytest.mark.parametrize("head", ["GridHead", "BioHead"])
def test_default_threshold_keeps_every_entity(head):
    nlp = create_pipeline(head)
    doc = train_and_predict(nlp, steps=0)
    [[predictions]] = nlp.get_pipe("token_path_ner").predict([doc])
    assert len(predictions) == len(doc._.entities) > 0


def test_grid_link_head_learns_link_direction():
    doc = train_and_predict(create_pipeline("GridLinkHead"))
    assert [(link.head.id, link.tail.id) for link in doc._.links] == [(1, 2)]


def test_grid_order_head_learns_a_total_order():
    assert get_order_indices(train_and_predict(create_pipeline("GridOrderHead"))) == ORDER


def test_grid_order_head_learns_from_successions_and_entities():
    nlp = create_pipeline("GridOrderHead")
    gold = make_labelled_doc(nlp.vocab, has_total_order=False)
    set_successions(gold, [(3, 2), (2, 4)])
    assert get_order_indices(train_and_predict(nlp, gold)) == ORDER


@pytest.mark.parametrize("head", HEAD_COMPONENTS)
def test_single_unlabelled_token_trains_and_predicts(head):
    nlp = create_pipeline(head)
    train_and_predict(nlp, steps=0)
    gold = make_doc([Page.from_words([Word("x", (0, 0, 5, 9))])], nlp.vocab)
    spacy_tpp.set_entities(gold, [])
    spacy_tpp.set_links(gold, [])
    example = spacy_tpp.make_example(nlp, gold)
    assert math.isfinite(nlp.update([example])[HEAD_COMPONENTS[head]])
    assert len(nlp(example.predicted)) == 1


@pytest.mark.parametrize("head", ["GridHead", "GridLinkHead", "GridOrderHead"])
@pytest.mark.parametrize("steps", [0, 1])
def test_page_above_max_tokens_is_rejected(head, steps):
    with pytest.raises(spacy_tpp.TppError, match=r"Page 1 has 6 tokens.*max_tokens is 5"):
        train_and_predict(create_pipeline(head, max_tokens=5), steps=steps)


def test_beam_width_below_one_is_rejected():
    with pytest.raises(spacy_tpp.TppError, match="beam_width must be at least 1"):
        create_pipeline("GridOrderHead", beam_width=0)


def test_loss_matches_the_class_imbalance_formula():
    options = {"size": 4, "dropout_samples": 2, "class_imbalance": True}
    pointer = GlobalPointer(token_width=3, grid_count=2, **options).eval()
    vectors, cells = torch.randn(4, 3), np.array([[0, 1, 2], [0, 3, 3]])
    queries, keys = pointer(vectors)
    logits, gold_masks = (queries @ keys.mT).detach().numpy(), np.zeros((2, 4, 4), bool)
    gold_masks[*cells.T] = True
    expected = sum(
        np.log1p(np.exp(grid[~is_gold]).sum()) + np.log1p(np.exp(-grid[is_gold]).sum())
        for grid, is_gold in zip(logits, gold_masks, strict=True)
    )
    loss = pointer.compute_loss(vectors, GridTargets(4, torch.tensor(cells.T)))
    assert loss.item() == pytest.approx(expected, rel=1e-5)
