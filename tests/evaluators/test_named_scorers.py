"""Each scorer that antlearn computes itself is held to scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import (
    average_precision_score,
    f1_score,
    get_scorer,
    make_scorer,
    mean_absolute_error,
)
from sklearn.tree import DecisionTreeClassifier

from antlearn import AntFeatureSelector
from internals import metric_of

ROWS = np.arange(80)
X = np.random.default_rng(0).normal(size=(80, 3))
NUMBERS = X[:, 0] + np.random.default_rng(1).normal(size=80)
WEIGHTS = [None, np.random.default_rng(2).uniform(0, 3, 80)]
FOR_NUMBERS = [
    "r2",
    "neg_mean_squared_error",
    "neg_mean_absolute_error",
    "neg_root_mean_squared_error",
]
BY_CLASS = ["f1", "jaccard", "precision", "recall"]
FOR_ANY_CLASSES = [
    *("accuracy", "balanced_accuracy", "matthews_corrcoef", "roc_auc_ovr", "average_precision"),
    *("neg_log_loss", "neg_brier_score"),
    *(f"{name}_{average}" for name in BY_CLASS for average in ("macro", "weighted")),
]
CASES = [(name, 2) for name in (*BY_CLASS, "roc_auc", *FOR_ANY_CLASSES)]
CASES += [(name, 4) for name in FOR_ANY_CLASSES]


def ours(name, model, y, weights=None, pos_label=None):
    metric = metric_of(name, y, pos_label, sample_weight=weights)
    assert metric.named, "scikit-learn's scorer would be compared with itself"
    return metric.predict_and_score(model, X, ROWS)[1]


# A shallow tree gives tied values, and never predicts some classes.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.UndefinedMetricWarning")
@pytest.mark.parametrize("model", [LogisticRegression(), DecisionTreeClassifier(max_depth=1)])
@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("name", "n_classes"), CASES)
def test_classes(name, n_classes, weights, model):
    y = np.digitize(NUMBERS, [0.8, 1.2, 2][: n_classes - 1])
    expected = get_scorer(name)(model.fit(X, y), X, y, sample_weight=weights)
    assert ours(name, model, y, weights) == pytest.approx(expected)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("name", FOR_NUMBERS)
def test_numbers(name, weights):
    model = Ridge().fit(X, NUMBERS)
    expected = get_scorer(name)(model, X, NUMBERS, sample_weight=weights)
    assert ours(name, model, NUMBERS, weights) == pytest.approx(expected)


@pytest.mark.parametrize("cuts", [[0.5], [-1, 0.5]])
def test_pos_label_sets_one_class_against_the_rest(cuts):
    y = np.array(["ill", "well", "unsure"])[np.digitize(NUMBERS, cuts)]
    model = LogisticRegression().fit(X, y)
    values = model.decision_function(X)
    precision = average_precision_score(y == "ill", -values if len(cuts) == 1 else values[:, 0])
    assert ours("average_precision", model, y, pos_label="ill") == pytest.approx(precision)
    expected = f1_score(y == "ill", model.predict(X) == "ill")
    assert ours("f1", model, y, pos_label="ill") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "pos_label", "message"),
    [
        ("f1", "Yes", r"pos_label='Yes' is not one of the classes \['no', 'yes'\]"),
        ("r2", "yes", "this is a regression"),
    ],
)
def test_a_wrong_positive_class_is_named(name, pos_label, message):
    y = NUMBERS if name == "r2" else np.where(NUMBERS > 0, "yes", "no")
    estimator = Ridge() if name == "r2" else LogisticRegression()
    with pytest.raises(ValueError, match=message):
        AntFeatureSelector(estimator, scoring=name, pos_label=pos_label).fit(X, y)


@pytest.mark.parametrize(
    ("scoring", "perfect"),
    [
        ("accuracy", 1),
        ("neg_log_loss", 0),
        (make_scorer(lambda y, predicted: 100 - mean_absolute_error(y, predicted)), 100),
        (lambda model, X, y: get_scorer("neg_brier_score")(model, X, y), 0),
        (lambda model, X, y: -len(model.support_), np.nan),
    ],
)
def test_a_scorer_s_best_value_is_found_by_trying_it(scoring, perfect):
    found = metric_of(scoring, (NUMBERS > 0).astype(int)).perfect
    assert found == pytest.approx(perfect, nan_ok=True)
