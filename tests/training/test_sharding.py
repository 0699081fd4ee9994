"""Training on two shards in parallel threads computes the same update as on one."""

import pytest
import spacy
import torch

from spacy_tpp import make_example
from spacy_tpp.features.targets import cache_targets
from spacy_tpp.models.wrappers import get_shim
from spacy_tpp.synthetic import generate_form
from tests.labelled_pages import create_small_pipeline


def compute_gradient(*, is_sharded, dropout):
    nlp = create_small_pipeline()
    examples = [make_example(nlp, generate_form(seed, nlp.vocab)) for seed in range(3)]
    nlp.initialize(lambda: examples)
    spacy.util.fix_random_seed(0)
    builders = [component.target_builder for _, component in nlp.pipeline[1:]]
    for example in examples:
        cache_targets(example.reference, {builder: builder.build(example) for builder in builders})
    shims = [get_shim(component.model) for _, component in nlp.pipeline]
    for shim in shims:
        shim.is_sharded = is_sharded
    nlp.update(examples, sgd=False, drop=dropout)
    gradients = [weight.grad for shim in shims for weight in shim.module.parameters()]
    return torch.cat([gradient.flatten() for gradient in gradients])


def test_sharding_does_not_change_the_gradient():
    expected = compute_gradient(is_sharded=False, dropout=0.0)
    actual = compute_gradient(is_sharded=True, dropout=0.0)
    assert (actual - expected).norm() / expected.norm() == pytest.approx(0, abs=1e-4)


def test_sharded_dropout_is_reproducible():
    first, second = (compute_gradient(is_sharded=True, dropout=0.3) for _ in range(2))
    assert torch.equal(first, second)
