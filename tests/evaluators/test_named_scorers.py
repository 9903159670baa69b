"""Each scorer that antlearn computes itself is held to scikit-learn's."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, f1_score, get_scorer
from sklearn.tree import DecisionTreeClassifier

from antlearn._evaluation.metrics import Metric
from antlearn._evaluation.named_scorers import RULES, SURVIVAL_RULES, NamedScorer, resolve_scoring
from antlearn._tasks import Classification, Regression
from antlearn._tasks.target import check_target

ROWS = np.arange(80)
X = np.random.default_rng(0).normal(size=(80, 3))
NUMBERS = X[:, 0] + np.random.default_rng(1).normal(size=80)
WEIGHTS = [None, np.random.default_rng(2).uniform(0, 3, 80)]
FOR_NUMBERS = [name for name, rule in RULES.items() if rule.needs == "numbers"]
CASES = [
    (name, n_classes)
    for name, rule in RULES.items()
    for n_classes in (2, 4)
    if name not in (*FOR_NUMBERS, *SURVIVAL_RULES)
    and (n_classes == 2 or not rule.is_binary or name == "average_precision")
]


def ours(name, model, y, weights=None, pos_label=None):
    target = check_target(
        80, y, Regression if name in FOR_NUMBERS else Classification, sample_weight=weights
    )
    scorer = resolve_scoring(name, pos_label, target, prefer_sklearn=False)
    assert isinstance(scorer, NamedScorer)
    return Metric(scorer, target).predict_and_score(model, X, ROWS)[1]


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
        ("f1", None, r"which of the classes \['no', 'yes'\] is the positive one: set pos_label"),
        ("f1", "Yes", r"pos_label='Yes' is not one of the classes \['no', 'yes'\]"),
        ("r2", "yes", "this is a regression"),
    ],
)
def test_a_missing_or_wrong_positive_class_is_named(name, pos_label, message):
    y = NUMBERS if name == "r2" else np.where(NUMBERS > 0, "yes", "no")
    with pytest.raises(ValueError, match=message):
        ours(name, None, y, pos_label=pos_label)
