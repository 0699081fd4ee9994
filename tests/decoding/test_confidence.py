import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_tpp.decoding.confidence import Calibration, compute_calibration_error, select_candidates

SCORES = st.floats(0, 1)


def test_calibration_corrects_overconfident_scores():
    rng = np.random.default_rng(0)
    logits = rng.normal(1, 3, 4000)
    scores = 1 / (1 + np.exp(-logits))
    is_correct = rng.random(4000) < 1 / (1 + np.exp(1 - logits / 2))
    calibration = Calibration.fit(scores, is_correct)
    assert calibration == pytest.approx((0.5, -1), abs=0.1)
    assert compute_calibration_error(scores, is_correct) > 0.15
    assert compute_calibration_error(calibration.apply(scores), is_correct) < 0.03


def test_calibration_stays_near_identity_with_few_samples():
    assert Calibration.fit([], []).apply([0.3, 1.0]) == [0.3, 1.0]
    assert Calibration.fit([0.9, 0.8], [True, True]).apply([0.1])[0] < 0.2


@given(st.lists(st.tuples(SCORES, st.booleans()), max_size=20), st.lists(SCORES, max_size=9))
def test_calibration_is_monotonic(dev_samples, scores):
    calibration = Calibration.fit(
        [score for score, _ in dev_samples], [is_correct for _, is_correct in dev_samples]
    )
    calibrated = calibration.apply(sorted(scores))
    assert calibrated == sorted(calibrated)
    assert all(0 <= score <= 1 for score in calibrated)


def test_calibration_error_weights_bins_by_size():
    error = compute_calibration_error([1.0, 1.0, 1.0, 0.25], [True, True, False, False])
    assert error == pytest.approx((1 + 0.25) / 4)


@pytest.mark.parametrize(
    ("values", "scores", "expected"),
    [
        ([], [], {}),
        (["9"], [0.7], {0: 0.7}),
        (["9"], [0.1], {0: 0.1}),
        (["9", "8"], [0.75, 0.5], {0: 0.6}),
        (["8", "9", "9"], [0.5, 0.5, 0.6], {2: 5 / 9}),
        (["9", "8"], [0.99, 0.9], {0: 0.99, 1: 0.9}),
    ],
)
def test_select_candidates_merges_repeats_and_keeps_every_probable_value(values, scores, expected):
    assert select_candidates(values, scores, range(len(values))) == pytest.approx(expected)


def test_second_value_on_the_same_page_must_be_nearly_certain():
    assert select_candidates("98", [0.9, 0.8], [0, 0]) == pytest.approx({0: 9 / 14})
    assert select_candidates("98", [0.99, 0.95], [0, 0]).keys() == {0, 1}
