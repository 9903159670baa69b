import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score, fbeta_score, make_scorer

from antlearn._prediction.folds import FoldPredictions
from antlearn._scoring.estimate import Estimate
from antlearn._scoring.held_out import HeldOut
from internals import target_of


def estimate_of(y, said, scoring=None, n_folds=1, are_periods=False, doublings=0, **options):
    """`said` is labels or numbers, or else the probability of the second class."""
    target = target_of(y, **options)
    outputs = {"predict": said}
    if said.dtype != y.dtype:
        outputs = target.task.outputs(np.column_stack([1 - said, said]))
    whole = FoldPredictions(np.arange(len(y)), target.task.classes, outputs)
    folds = [whole.take(rows) for rows in np.array_split(whole.rows, n_folds)]
    held_out = HeldOut(target, folds, [np.nan] * n_folds, are_periods, log2_more_rows=doublings)
    return Estimate.of(held_out, held_out.metric(scoring))


def interval_of(*args, **options):
    return estimate_of(*args, **options)[1:]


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


SCORERS = {
    **dict.fromkeys(["recall", "precision", "f1", "jaccard", "balanced_accuracy"], (0, 1)),
    **dict.fromkeys(["roc_auc", "roc_auc_ovr", "average_precision", "f1_macro"], (0, 1)),
    "matthews_corrcoef": (-1, 1),
    "neg_brier_score": (-1, 0),
    "neg_log_loss": (-np.inf, 0),
    make_scorer(fbeta_score, beta=2): (0, 1),
    make_scorer(cohen_kappa_score): (-1, 1),
}


@pytest.mark.parametrize("scoring", SCORERS, ids=str)
@pytest.mark.parametrize("n_found", [0, 1, 5])
def test_with_five_positives_it_is_wide_and_within_the_range(scoring, n_found):
    y = (np.arange(100) % 20 == 0).astype(int)
    said = np.where(y & (np.arange(100) < 20 * n_found), 0.99, 0.01)
    score, low, high = estimate_of(y, said, scoring, n_folds=5)
    lowest, highest = SCORERS[scoring]
    assert lowest <= low <= score <= high <= highest
    assert high - low > (0.02 if str(scoring).startswith("neg") else 0.15)


@pytest.mark.parametrize("scoring", ["recall", "roc_auc", "f1"])
def test_it_covers_the_true_score_with_six_positives(scoring):
    def rows(n_positive, seed):
        y = (np.arange(20 * n_positive) % 20 == 0).astype(int)
        return y, 1 / (1 + np.exp(2 - 3 * y - np.random.default_rng(seed).normal(size=len(y))))

    truth = estimate_of(*rows(2000, 100), scoring).score
    bounds = [interval_of(*rows(6, seed), scoring) for seed in range(100)]
    assert sum(low <= truth <= high for low, high in bounds) >= 92


def test_five_flawless_groups_are_no_surer_than_five_rows():
    y = (np.arange(100) % 20 == 0).astype(int)
    many, groups = np.repeat(y, 10), np.arange(1000) // 10
    expected = interval_of(y, y, "recall")
    assert interval_of(many, many, "recall", groups=groups) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("scoring", ["r2", "neg_mean_squared_error", "neg_mean_absolute_error"])
def test_a_long_tail_widens_it_downwards_and_never_past_a_flawless_score(scoring):
    y = np.random.default_rng(0).normal(size=60)
    said = y + 0.01 * np.random.default_rng(1).lognormal(0, 2, 60)
    score, low, high = estimate_of(y, said, scoring)
    assert score - low > high - score > 0
    assert high < (scoring == "r2")


def test_periods_get_no_credit_for_the_drift_between_them():
    random, level = np.random.default_rng(0), np.repeat(np.arange(5.0), 200)
    assert estimate_of(y := 3 * level + random.normal(size=1000), 3 * level, None, 5).score > 0.9
    assert estimate_of(y, 3 * level, None, 5, are_periods=True).score == pytest.approx(0, abs=0.02)
    labels, guess = (random.random(1000) < 0.1 + level / 5).astype(int), (level > 2).astype(int)
    assert estimate_of(labels, guess, "balanced_accuracy", 5).score > 0.65
    assert estimate_of(labels, guess, "balanced_accuracy", 5, are_periods=True).score == 0.5


@pytest.mark.parametrize("scoring", ["roc_auc", "f1", "average_precision", "matthews_corrcoef"])
def test_a_period_without_positives_does_not_count(scoring):
    y = ((np.arange(100) % 4 == 0) & (np.arange(100) >= 20)).astype(int)
    assert estimate_of(y, y * 1.0, scoring, 5, are_periods=True).score == pytest.approx(1)


def test_it_reaches_higher_if_the_delivered_model_has_far_more_rows():
    y = np.arange(400) % 2
    said = np.where(np.arange(400) < 80, 1 - y, y)
    usual, wider = (estimate_of(y, said, doublings=each) for each in (0, 4))
    assert (wider.score, wider.low) == (usual.score, usual.low)
    assert usual.high < wider.high < 1


def test_auc_with_six_positives_allows_for_how_little_they_say_of_its_variance():
    y, true = (np.arange(100) < 6).astype(int), 0.921
    said = (expit(np.random.default_rng(seed).normal(2 * y)) for seed in range(100))
    bounds = [interval_of(y, each, "roc_auc") for each in said]
    assert sum(low < true < high for low, high in bounds) >= 94


def test_it_reaches_further_up_if_the_periods_were_still_learning():
    y, said = np.arange(500) % 2, np.arange(500) % 2
    for period, n_wrong in enumerate([70, 55, 50, 48, 46]):
        said[100 * period :][:n_wrong] ^= 1
    score, low, high = estimate_of(y, said, None, 5, are_periods=True)
    assert (high - score) - (score - low) == pytest.approx(0.03, abs=0.005)
