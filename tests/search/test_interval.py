import numpy as np
import pytest

from antlearn import Evaluation
from antlearn._data.inputs import check_target
from antlearn._data.predictions import FoldPredictions
from antlearn._evaluation.metrics import Metric
from antlearn._search.interval import interval


def interval_of(y, predicted, scoring=None, n_folds=1, **options):
    target = check_target(len(y), y, classify=y.dtype.kind != "f", **options)
    metric = Metric(scoring, target)
    folds = [
        FoldPredictions(rows, target.classes, {"predict": predicted[rows]})
        for rows in np.array_split(np.arange(len(y)), n_folds)
    ]
    return interval([Evaluation(metric.score(f), predictions=[f]) for f in folds], metric, target)


def noisy_labels(n_rows, seed):
    random = np.random.default_rng(seed)
    y = random.integers(2, size=n_rows)
    return y, y ^ (random.random(n_rows) < 0.2)


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy"])
def test_it_covers_the_true_score_about_95_times_in_100(scoring):
    bounds = [interval_of(*noisy_labels(150, seed), scoring) for seed in range(100)]
    assert 89 <= sum(low < 0.8 < high for low, high in bounds) <= 99


@pytest.mark.parametrize("scoring", ["accuracy", "f1"])
def test_folds_that_share_training_rows_leave_more_doubt_than_new_rows(scoring):
    widths = [np.ptp(interval_of(*noisy_labels(500, 0), scoring, n)) for n in (1, 5)]
    assert 1.15 < widths[1] / widths[0] < 1.3


def test_a_perfect_accuracy_still_leaves_doubt():
    y = np.arange(40) % 2
    assert interval_of(y, y) == pytest.approx((0.91, 1), abs=0.01)


@pytest.mark.parametrize("scoring", ["accuracy", "f1"])
def test_copies_in_one_group_or_of_no_weight_add_no_certainty(scoring):
    y, predicted = noisy_labels(100, 0)
    width = np.ptp(interval_of(y, predicted, scoring))
    copies, groups = (np.repeat(y, 9), np.repeat(predicted, 9)), np.arange(900) // 9
    light = np.where(np.arange(900) % 9, 1e-6, 1)
    assert np.ptp(interval_of(*copies, scoring)) < 0.5 * width
    assert np.ptp(interval_of(*copies, scoring, groups=groups)) == pytest.approx(width, rel=0.2)
    weighted = interval_of(*copies, scoring, sample_weight=light)
    assert np.ptp(weighted) == pytest.approx(width, rel=0.2)
