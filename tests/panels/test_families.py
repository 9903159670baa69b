"""Each family wins where it should, on data as it comes."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score, f1_score, log_loss, roc_auc_score

from antlearn import AntPanelClassifier, AntPanelRegressor, load_model, plots, save_model
from problems import additive, raw_frame

QUICK = {"max_iter": 2, "cv": 3, "random_state": 0}
FAMILIES = ["linear", "additive", "trees", "kernel"]
SHAPES = {
    "linear": lambda X: X[:, 0] - 2 * X[:, 1],
    "additive": lambda X: 2 * np.abs(X[:, 0]) - 1.5 * (X[:, 1] > -0.3),
    "trees": lambda X: 6.0 * (X[:, 0] > 0.2) * (X[:, 1] > -0.3),
    "kernel": lambda X: 3 * np.sin(1.5 * (X[:, 0] + X[:, 1])),
}


def shaped(family, n_rows, seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 6))
    return X, SHAPES[family](X) + 0.3 * random.normal(size=n_rows)


def rare(n_rows, seed):
    y = (np.arange(n_rows) % 20 == 0).astype(int)
    X = np.random.default_rng(seed).normal(size=(n_rows, 5))
    return X + 1.2 * np.outer(y, [1, 1, 0, 0, 0]), y


@pytest.mark.parametrize("family", FAMILIES)
def test_the_family_that_suits_the_target_gets_most_of_the_weight(family):
    model = AntPanelRegressor(max_features=2, **QUICK).fit(*shaped(family, 500, 0))
    assert model.get_support(indices=True).tolist() == [0, 1]
    assert model.model_weights_[family] > 0.5
    assert sum(model.model_weights_.values()) == pytest.approx(1)
    assert model.model_scores_[family] == np.nanmax(list(model.model_scores_.values()))
    assert model.score(*shaped(family, 2000, 1)) > 0.9


@pytest.mark.parametrize("model", [*FAMILIES, "points", ["kernel", "linear"]], ids=str)
def test_only_the_families_asked_for_are_used_and_they_survive_saving(model, tmp_path):
    X, y = raw_frame(150)
    fitted = AntPanelClassifier(model=model, **QUICK).fit(X, y)
    assert set(fitted.model_weights_) == set(np.atleast_1d(model))
    assert fitted.score(*raw_frame(500, 1)) > 0.85
    save_model(fitted, tmp_path)
    assert_array_equal(load_model(tmp_path).predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize(
    "model", ["forest", [], ["auto", "linear"], ["points", "trees"], None], ids=str
)
def test_an_unknown_family_is_named(model):
    with pytest.raises((ValueError, TypeError), match="model"):
        AntPanelClassifier(model=model).fit(*additive())


def test_a_linear_model_reads_a_faint_difference_between_nearly_equal_columns():
    def spectra(n_rows, seed):
        random, y = np.random.default_rng(seed), np.arange(n_rows) % 3
        bands = np.linspace(0, 1, 80)
        peak = np.exp(-np.square((bands - 0.5) / 0.05))
        X = random.normal(size=(n_rows, 2)) @ [np.ones(80), bands] + 0.01 * np.outer(y, peak)
        return X + 0.001 * random.normal(size=X.shape), y

    model = AntPanelClassifier(model="linear", max_features=5, **QUICK).fit(*spectra(45, 0))
    assert model.score(*spectra(300, 1)) > 0.95


def test_on_noise_the_probabilities_stay_near_the_shares():
    random, losses = np.random.default_rng(0), []
    for _ in range(5):
        X, y = random.normal(size=(250, 300)), np.arange(250) % 2
        model = AntPanelClassifier(max_features=5, **QUICK).fit(X[:50], y[:50])
        losses.append(log_loss(y[50:], model.predict_proba(X[50:])))
    assert np.mean(losses) < np.log(2) + 0.1


@pytest.mark.parametrize(
    ("scoring", "metric"), [("f1", f1_score), ("balanced_accuracy", balanced_accuracy_score)]
)
def test_a_metric_of_labels_moves_the_threshold_and_not_the_probabilities(scoring, metric):
    plain, moved = (
        AntPanelClassifier(scoring=s, **QUICK).fit(*rare(800, 0)) for s in (None, scoring)
    )
    X, y = rare(10_000, 1)
    assert_allclose(moved.predict_proba(X), plain.predict_proba(X))
    assert moved.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, rel=0.15)
    assert metric(y, moved.predict(X)) > metric(y, plain.predict(X)) + 0.03
    assert_array_equal(moved.decision_function(X) > 0, moved.predict(X))


def test_a_sample_that_favours_a_rare_class_leaves_its_probabilities_true():
    model = AntPanelClassifier(max_samples=300, **QUICK).fit(*rare(6000, 0))
    X, y = rare(10_000, 1)
    assert model.predict_proba(X)[:, 1].mean() == pytest.approx(0.05, rel=0.1)
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.86


@pytest.mark.parametrize("family", FAMILIES)
def test_a_box_that_is_ticked_or_blank_and_a_code_of_200_levels_are_used(family):
    effects = np.random.default_rng(0).normal(size=200)

    def rows(n_rows, seed):
        random = np.random.default_rng(seed)
        codes, ticked = random.integers(0, 200, n_rows), random.random(n_rows) < 0.4
        X = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
        X = X.assign(box=np.where(ticked, 1, np.nan), code=pd.Categorical(codes, range(200)))
        return X, 2 * ticked + effects[codes] + 0.3 * random.normal(size=n_rows)

    model = AntPanelRegressor(model=family, **QUICK).fit(*rows(1500, 1))
    assert model.get_feature_names_out().tolist() == ["box", "code"]
    assert model.score(*rows(3000, 2)) > 0.85


def test_a_trend_along_a_skewed_column_stays_a_line_and_a_mistyped_cell_is_cut():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    X[:, 0] = np.exp(1.5 * X[:, 0])
    y = 3 * X[:, 0] + 2 * X[:, 1] + random.normal(size=400)
    X[7, 1] = 1e6
    model = AntPanelRegressor(**QUICK).fit(X, y)
    assert model.predict([[500, 0, 0], [1, 1, 0]]) == pytest.approx([1500, 5], rel=0.08)


def test_a_skewed_target_is_fitted_on_its_logarithm_and_the_mean_is_predicted():
    def prices(n_rows, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(n_rows, 4))
        return X, np.exp(0.6 * X[:, 0] + 0.5 * X[:, 1] + 0.6 * random.normal(size=n_rows))

    model, (X, y) = (
        AntPanelRegressor(model="linear", **QUICK).fit(*prices(800, 0)),
        prices(20_000, 1),
    )
    assert model.best_params_["log_target"]
    assert model.predict(X).mean() == pytest.approx(y.mean(), rel=0.07)


def test_under_groups_a_column_that_only_names_the_group_is_not_chosen():
    random, groups = np.random.default_rng(0), np.arange(600) // 30
    X = np.c_[random.normal(size=(20, 3))[groups], random.normal(size=600)]
    y = random.normal(size=20)[groups] + 0.5 * X[:, 3]
    model = AntPanelRegressor(max_features=1, **QUICK).fit(X, y, groups=groups)
    assert model.get_support(indices=True).tolist() == [3]


def test_trees_see_a_rare_class_that_lies_in_the_end_of_a_long_tail():
    def rows(seed):
        X = np.exp(2 * np.random.default_rng(seed).normal(size=(1500, 2)))
        return X, X[:, 0] > np.exp(4)

    model = AntPanelClassifier(model="trees", **QUICK).fit(*rows(0))
    assert f1_score(rows(1)[1], model.predict(rows(1)[0])) > 0.85


def test_every_plot_of_a_selector_draws_a_panel():
    X, y = raw_frame(150)
    model = AntPanelClassifier(**QUICK).fit(X, y)
    others = "stack", "residuals", "param_trails", "risk_groups", "survival_calibration", "curve"
    others += "inclusion", "inclusion_trails", "cost_curve"
    given = {"plot_importances": (X, y), "plot_effect": (X, model.get_feature_names_out()[0])}
    for name in set(plots.__all__) - {f"plot_{each}" for each in others}:
        further = given.get(name, ())
        assert getattr(plots, name)(model, *further, ax=Figure().add_subplot()).has_data()


@pytest.mark.parametrize("scoring", ["neg_mean_poisson_deviance", "neg_mean_squared_log_error"])
def test_a_metric_that_needs_positive_predictions_gets_them(scoring):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = np.random.default_rng(1).poisson(np.exp(X[:, 0] + 1))
    model = AntPanelRegressor(model="linear", scoring=scoring, error_score="raise", **QUICK)
    assert model.fit(X, y).predict(3 * X).min() > 0
    assert model.support_[0]


def test_a_mistyped_target_in_single_precision_does_not_spoil_the_model():
    X, y = (each.astype(np.float32) for each in shaped("linear", 200, 0))
    y[3] = 1e7
    assert AntPanelRegressor(**QUICK).fit(X, y).score(*shaped("linear", 1000, 1)) > 0.85


def test_a_scorer_that_checks_the_probabilities_fails_no_candidate():
    X, y = shaped("linear", 90, 0)
    model = AntPanelClassifier(
        model="linear", max_features=2, scoring="roc_auc_ovo", error_score="raise", **QUICK
    )
    assert model.fit(X, np.digitize(y, [-1, 1])).estimated_score_ > 0.9


def test_with_no_bound_a_faint_product_does_not_bring_every_column_along():
    X = np.random.default_rng(0).normal(size=(1200, 12))
    y = X[:, 0] + 0.7 * X[:, 1] + 0.6 * X[:, 2] * X[:, 3] + np.sin(2 * X[:, 4])
    model = AntPanelRegressor(**QUICK).fit(X, y + np.random.default_rng(1).normal(size=1200) / 2)
    assert model.support_[:5].all()
    assert model.support_.sum() <= 7


@pytest.mark.parametrize("seed", [0, 8])
def test_a_pair_that_only_the_folds_found_is_delivered(seed):
    def table(n_rows, seed):
        random = np.random.default_rng(seed)
        X = random.normal(size=(n_rows, 300))
        return X, (X[:, 3] * X[:, 7] > 0) ^ (random.random(n_rows) < 0.05)

    X, y = table(1000, seed)
    model = AntPanelClassifier(max_features=5, random_state=0).fit(X, y)
    for each in (model, model.narrow(X, y, max_features=2)):
        assert each.score(*table(3000, 100)) > each.estimated_interval_[0] > 0.6
