import numpy as np
import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam

from spacy_tpp import TppError, make_example, set_entities
from spacy_tpp.document.order import set_successions
from spacy_tpp.training.callbacks import prepare_training
from tests.labelled_pages import (
    COMPONENTS,
    FORM_ORDER,
    LINKER,
    NER,
    ORDER,
    create_small_pipeline,
    get_annotations,
    get_scores,
    make_doc_from_words,
    make_form_examples,
    make_labelled_form,
    make_unlabelled_form,
    train_on_form,
)

SCORE_NAMES = {NER: "spans_tpp_f", LINKER: "links_tpp_f", ORDER: "order_tpp_bleu"}


def serialize_weights(nlp):
    return {name: pipe.model.shims[0].to_bytes() for name, pipe in nlp.components}


def find_updated_components(nlp, old_weights):
    """Return the names of the components whose weights differ from `old_weights`."""
    return {
        name for name, weights in serialize_weights(nlp).items() if weights != old_weights[name]
    }


def run_training_step(nlp, **options):
    """Run one training step with the calls that `spacy train` makes."""
    optimizer = Adam(0.01)
    nlp.update(make_form_examples(nlp), sgd=False, **options)
    for name, pipe in nlp.pipeline:
        if name not in options.get("exclude", ()):
            pipe.finish_update(optimizer)


def test_components_on_a_shared_encoder_learn_wrapped_cells(trained_nlp):
    assert get_annotations(trained_nlp(make_unlabelled_form(trained_nlp.vocab))) == get_annotations(
        make_labelled_form()
    )
    scores = trained_nlp.evaluate(make_form_examples(trained_nlp))
    score_names = [
        *SCORE_NAMES.values(),
        "spans_tpp_discontinuous_f",
        "fields_tpp_f",
        "order_tpp_continuous",
    ]
    assert [scores[name] for name in score_names] == [1] * 6


@pytest.mark.parametrize("name", COMPONENTS)
def test_component_learns_with_an_embedded_encoder(name):
    nlp = train_on_form(create_small_pipeline([name], shared=False), 0)
    assert nlp.evaluate(make_form_examples(nlp))[SCORE_NAMES[name]] < 1
    assert train_on_form(nlp, 70).evaluate(make_form_examples(nlp))[SCORE_NAMES[name]] == 1


def test_order_is_learned_from_line_successions():
    nlp = train_on_form(create_small_pipeline([ORDER], shared=False), 0)
    gold = make_unlabelled_form(nlp.vocab)
    pairs = [(1, 2), (3, 6), (7, 10), (10, 4), (5, 8), (9, 11), (11, 12), (16, 17), (17, 18)]
    set_successions(gold, pairs)
    examples = [make_example(nlp, gold)]
    for _ in range(70):
        nlp.update(examples)
    assert nlp.evaluate(examples)["order_tpp_succession_f"] == 1
    assert [token.i for token in nlp(make_unlabelled_form(nlp.vocab))._.reading_order] == FORM_ORDER


def test_unlabelled_and_empty_examples_add_no_loss():
    nlp = train_on_form(create_small_pipeline(), 0)
    docs = [make_unlabelled_form(nlp.vocab), make_doc_from_words([], vocab=nlp.vocab)]
    for batch in (docs, docs[1:]):
        losses = nlp.update([make_example(nlp, doc) for doc in batch])
        assert losses == dict.fromkeys(nlp.pipe_names, 0)


def test_encoder_is_updated_when_the_last_listener_has_no_targets():
    nlp = train_on_form(create_small_pipeline([NER, LINKER]), 0)
    gold, old_weights = make_unlabelled_form(nlp.vocab), serialize_weights(nlp)
    set_entities(gold, [("header", gold[:2])])
    for _ in range(2):
        nlp.update([make_example(nlp, gold)])
    assert find_updated_components(nlp, old_weights) == {"tok2vec", NER}


@pytest.mark.parametrize("state", ["frozen", "disabled"])
def test_encoder_is_updated_when_the_last_listener_is_inactive(pipeline_directory, state):
    nlp = spacy.load(pipeline_directory)
    if state == "frozen":
        nlp.config["training"]["frozen_components"] = [ORDER]
    else:
        nlp.disable_pipe(ORDER)
    old_weights = serialize_weights(nlp)
    prepare_training(nlp, {"step": 0})
    run_training_step(nlp, exclude=[ORDER])
    assert find_updated_components(nlp, old_weights) == {"tok2vec", NER, LINKER}


def test_heads_are_updated_on_a_frozen_encoder(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    old_weights = serialize_weights(nlp)
    run_training_step(nlp, exclude=["tok2vec"], annotates=["tok2vec"])
    assert find_updated_components(nlp, old_weights) == set(COMPONENTS)


def test_loaded_pipeline_resumes_training(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    old_weights, optimizer = serialize_weights(nlp), nlp.resume_training()
    for _ in range(2):
        nlp.update(make_form_examples(nlp), sgd=optimizer, drop=0.1)
    assert find_updated_components(nlp, old_weights) == set(nlp.pipe_names)
    assert get_annotations(nlp(make_unlabelled_form(nlp.vocab))) == get_annotations(
        make_labelled_form()
    )


def test_use_params_applies_averages_and_restores_the_weights():
    optimizer = Adam(0.01, use_averages=True)
    nlp = train_on_form(create_small_pipeline(), 4, optimizer)
    old_weights = serialize_weights(nlp)
    with nlp.use_params(optimizer.averages):
        assert find_updated_components(nlp, old_weights) == set(nlp.pipe_names)
    assert not find_updated_components(nlp, old_weights)


def test_dropout_applies_only_in_training(pipeline_directory):
    nlp = spacy.load(pipeline_directory)
    expected_scores = get_scores(nlp(make_unlabelled_form(nlp.vocab)))
    losses = []
    for drop in (0, 0, 0.5):
        # The seed fixes the sampled boundaries.
        spacy.util.fix_random_seed(0)
        losses.append(nlp.update(make_form_examples(nlp), sgd=False, drop=drop)[NER])
    assert losses[0] == losses[1] < losses[2]
    assert get_scores(nlp(make_unlabelled_form(nlp.vocab))) == expected_scores


def test_training_is_reproducible_with_a_fixed_seed():
    first, second = (
        train_on_form(create_small_pipeline(), 3, drop=0.2)(make_unlabelled_form()).tensor
        for _ in range(2)
    )
    assert np.allclose(first, second, atol=1e-5)


def test_labels_are_validated_and_fixed_by_initialize():
    nlp = create_small_pipeline([NER])
    ner = nlp.get_pipe(NER)
    with pytest.raises(TppError, match="found no labels"):
        nlp.initialize(lambda: [make_example(nlp, make_unlabelled_form(nlp.vocab))])
    with pytest.raises(TppError, match="strings"):
        ner.add_label("")
    assert [ner.add_label("total"), ner.add_label("total")] == [1, 0]
    assert train_on_form(nlp, 0).pipe_labels[NER] == ["total", "answer", "header", "question"]
    with pytest.raises(TppError, match="already initialized"):
        ner.add_label("new")
    set_entities(gold := make_unlabelled_form(nlp.vocab), [("new", 0)])
    with pytest.raises(TppError, match="has the label 'new'"):
        nlp.update([make_example(nlp, gold)])


def test_update_rejects_a_token_count_mismatch():
    nlp = train_on_form(create_small_pipeline([NER], shared=False), 0)
    with (merged_doc := make_unlabelled_form(nlp.vocab)).retokenize() as retokenizer:
        retokenizer.merge(merged_doc[:2])
    with pytest.raises(TppError, match="Token count mismatch"):
        nlp.update([Example(merged_doc, make_labelled_form(nlp.vocab))])
