import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from llreval.pav_rocch import PAV, ROCCH
from sklearn.calibration import calibration_curve
from sklearn.metrics import accuracy_score, log_loss
from sklearn.utils.class_weight import compute_sample_weight

from tongues.evaluation import metrics


@st.composite
def trials(draw):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    languages = draw(st.integers(2, 6))
    truth = np.append(np.arange(languages), random.integers(languages, size=40))
    lead = draw(st.floats(0, 4)) * np.eye(languages)[truth]
    return random.normal(size=lead.shape) + lead, truth


def test_cavg_worked_on_paper():
    likelihoods = [[8, 1, 1], [4, 5, 1], [1, 8, 1], [6, 2, 2], [1, 1, 8]]
    # Accepted: {a}, {a, b}, {b}, {a}, {c}. So b is missed in half of its clips, a is accepted
    # for half of b's, and b for half of a's.
    costs = [0.25 * 0.5, 0.5 * 0.5 + 0.25 * 0.5, 0]
    assert metrics.cavg(np.log(likelihoods), np.array([0, 0, 1, 1, 2])) == pytest.approx(
        np.mean(costs)
    )


def test_cavg_is_taken_at_the_bayes_threshold_not_the_best_one():
    separable_but_biased = np.array([[9.0, 0], [5.0, 0]])
    assert metrics.cavg(separable_but_biased, np.array([0, 1])) == 0.5


def test_knowing_nothing():
    logs, truth = np.zeros((8, 4)), np.arange(8) % 4
    assert metrics.cavg(logs, truth) == metrics.pooled_eer(logs, truth) == 0.5
    assert metrics.cllr(logs, truth) == pytest.approx(2)


@given(trials())
def test_eer_matches_llreval(case):
    logs, truth = case
    likelihoods = np.exp(logs)
    ratios = likelihoods / (likelihoods.sum(axis=1, keepdims=True) - likelihoods)
    is_target = np.eye(logs.shape[1], dtype=int)[truth]
    expected = ROCCH(PAV(np.log(ratios).ravel(), is_target.ravel())).EER()
    assert metrics.pooled_eer(logs, truth) == pytest.approx(expected, abs=1e-4)


@given(trials())
def test_cllr_matches_scikit_learn(case):
    logs, truth = case
    chances = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    expected = log_loss(truth, chances, sample_weight=compute_sample_weight("balanced", truth))
    assert metrics.cllr(logs, truth) == pytest.approx(expected / np.log(2))


@given(trials())
def test_pair_accuracy_matches_scikit_learn(case):
    logs, truth = case
    expected = accuracy_score(truth[truth < 2], logs[truth < 2, :2].argmax(axis=1))
    assert metrics.pair_accuracies(logs, truth)[0, 1] == pytest.approx(expected)


def test_reliability_matches_scikit_learn_and_calibration_error_is_worked_on_paper():
    confidences, correct = np.array([0.95, 0.91, 0.55, 0.55]), np.array([True, False, True, True])
    _, said, right = zip(*metrics.reliability(confidences, correct), strict=True)
    expected = calibration_curve(correct, confidences, n_bins=10, strategy="uniform")
    np.testing.assert_allclose([right, said], expected)
    assert metrics.calibration_error(confidences, correct) == pytest.approx((0.43 + 0.45) / 2)


def test_the_interval_counts_speakers_not_clips():
    correct = np.arange(400) < 300
    by_clip = metrics.accuracy_interval(correct, range(400))
    by_speaker = metrics.accuracy_interval(correct, np.arange(400) // 100)
    assert by_clip == pytest.approx((0.706, 0.792), abs=0.01)
    assert by_speaker == (0.25, 1.0)


def test_no_errors_in_few_clips_is_not_certainty():
    assert metrics.accuracy_interval(np.ones(10, bool), range(10)) == pytest.approx(
        (0.7225, 1), abs=1e-3
    )
