import numpy as np
import pytest
from sklearn.model_selection import KFold

from antlearn import AntSVC
from problems import additive, parity

QUICK = {"n_ants": 8, "max_iter": 6, "random_state": 0}


@pytest.fixture(scope="module")
def model():
    return AntSVC(**QUICK).fit(*additive(160, 20))


def test_it_is_the_default_and_says_how_sure_it_is(model):
    assert model.get_support(indices=True).tolist() == [1, 4]
    assert model.selection_frequency_[[1, 4]].tolist() == [1, 1]
    assert np.delete(model.selection_frequency_, [1, 4]).max() <= 0.4
    assert set(np.argsort(model.feature_importances_)[-2:]) == {1, 4}
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.estimated_score_ == pytest.approx(model.score(*additive(2000, 20, 1)), abs=0.05)


def test_the_curve_runs_from_one_column_to_all(model):
    curve = model.size_curve_
    assert curve["n_features"][[0, 1, -1]].tolist() == [1, 2, 20]
    assert curve["score"][0] < 0.8 < curve["score"][-1] < curve["score"][1]


def test_the_estimate_is_near_chance_on_shuffled_labels_where_the_ants_claim_more():
    estimates, claims = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        X, y = random.normal(size=(60, 200)), np.arange(60) % 2
        model = AntSVC(**QUICK).fit(X, y)
        estimates.append(model.estimated_score_)
        claims.append(model.history_["score"][np.array(model.history_["stage"]) == "search"].max())
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.07)
    assert np.mean(claims) > 0.75


def test_a_colony_is_blind_to_its_held_out_rows():
    X, y = additive(100)
    changed = y.copy()
    changed[:20] ^= 1

    usual, other = (AntSVC(cv=KFold(5), **QUICK).fit(X, each).history_ for each in (y, changed))

    def ants(history, fold):
        rows = (np.array(history["stage"]) == "search") & (history["fold"] == fold)
        return history["score"][rows].tolist()

    assert ants(usual, 0) == ants(other, 0)
    assert ants(usual, 1) != ants(other, 1)


def test_every_column_is_kept_when_every_column_helps():
    X = np.random.default_rng(0).normal(size=(400, 50))
    assert AntSVC(**QUICK).fit(X, X.sum(axis=1) > 0).support_.all()


@pytest.mark.parametrize("seed", range(3))
def test_copies_are_dropped_whatever_their_unit(seed):
    X, y = additive(200, 5)
    y[::10] ^= 1
    copies = np.hstack([X * unit + unit for unit in (1, -1, 2.54, 1000, 1, 0.3)])
    kept = AntSVC(random_state=seed).fit(copies, y).get_support(indices=True) % 5
    assert {1, 4} <= set(kept)
    assert len(kept) == len(set(kept)) <= 3


def test_a_ranking_that_puts_two_copies_first_on_all_rows_does_not_decide():
    X, y = additive(200, 5)
    X[:, 0] = X[:, 1]

    def twins_first_on_all_rows(rows, _):
        return [1, 1, 0, 0, 0.01] if len(rows) == len(X) else [0.01, 1, 0, 0, 1]

    model = AntSVC(heuristic=twins_first_on_all_rows, n_ants=1, max_iter=1, random_state=0)
    assert model.fit(X, y).get_support(indices=True).tolist() in ([0, 4], [1, 4])


def test_columns_that_matter_only_together_are_found_without_a_heuristic():
    model = AntSVC(heuristic=None, random_state=0).fit(*parity(200, 15))
    assert model.get_support(indices=True).tolist() == [13, 14]


def test_a_subset_that_needs_a_narrow_kernel_is_found_with_it():
    X = np.random.default_rng(0).uniform(-1, 1, size=(1500, 8))
    y = np.sin(3 * np.pi * X[:, 2]) * np.sin(2 * np.pi * X[:, 5]) > 0
    model = AntSVC(random_state=0).fit(X[:500], y[:500])
    assert model.get_support(indices=True).tolist() == [2, 5]
    # scikit-learn's default for two standardised columns is 0.5.
    assert model.best_params_["gamma"] >= 2
    assert model.score(X[500:], y[500:]) > 0.85


def test_a_refit_with_classic_leaves_no_stale_estimate():
    model = AntSVC(**QUICK).fit(*additive())
    assert not hasattr(model.set_params(strategy="classic").fit(*additive()), "estimated_score_")
