import numpy as np
import pytest

from antlearn import Evaluation
from antlearn._search.cross_fitting import cross_fit


def best_of(scores):
    """Choose a row of `scores` by its mean over some folds."""
    return cross_fit(
        scores.shape[1],
        lambda folds: scores[:, folds].mean(axis=1).argmax(),
        lambda choice, fold: Evaluation(scores[choice, fold]),
    )


def score(found):
    return np.mean([each.score for each in found.evaluations])


def test_a_fold_has_no_say_in_its_own_choice():
    found = best_of(np.array([[9.0, 0, 0], [1, 2, 3]]))
    assert found.choices == [1, 0, 0]
    assert score(found) == pytest.approx(1 / 3)


def test_the_best_of_many_lucky_draws_is_estimated_at_their_true_mean():
    draws = np.random.default_rng(0).normal(size=(200, 50, 5))
    assert draws.mean(axis=2).max(axis=1).mean() > 0.9
    assert np.mean([score(best_of(scores)) for scores in draws]) == pytest.approx(0, abs=0.15)


def test_a_single_fold_chooses_for_itself():
    assert score(best_of(np.array([[1.0], [2.0]]))) == 2
