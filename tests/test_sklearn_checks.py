"""scikit-learn's own conformance suite."""

import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import estimator_checks_generator

from antlearn import (
    AntDiscovery,
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
)

QUICK = {"n_ants": 2, "max_iter": 1, "cv": 2, "random_state": 0}
POOL = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3))]
ESTIMATORS = [
    AntDiscovery(n_ants=2, random_state=0),
    AntSVC(strategy="classic", **QUICK | {"n_ants": 3, "max_iter": 2}),
    AntSVC(**QUICK),
    AntSVR(**QUICK),
    AntPanelClassifier(max_features=2, **QUICK),
    AntPanelRegressor(model="linear", **QUICK),
    AntFeatureSelector(DecisionTreeClassifier(max_depth=4), max_features=2, **QUICK),
    AntFeatureSelector(Ridge(), {"alpha": [0.1, 1.0]}, strategy="classic", **QUICK),
    AntStackingClassifier(POOL, [("logistic", LogisticRegression())], strategy="classic", **QUICK),
    AntStackingClassifier(POOL, **QUICK),
    AntStackingRegressor([("ridge", Ridge()), ("strong", Ridge(10))], **QUICK),
]


def checks_that_cannot_hold(estimator):
    if hasattr(estimator, "narrow"):
        reason = "repeated rows change the scaling and the heuristic, and weights do not"
    elif isinstance(estimator, AntDiscovery):
        reason = "copies of a row are no further evidence, whatever their number"
    elif isinstance(estimator, AntStackingClassifier) and estimator.strategy == "robust":
        reason = "calibration doubts a member less when it has seen more rows, whatever they weigh"
    else:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


def is_covered(check):
    """Whether the suite runs this check again on read-only arrays, which asks more of it."""
    name = check.func.__name__
    twice = name.endswith("_train") or name in (
        "check_transformer_general",
        "check_estimators_pickle",
    )
    return twice and not check.keywords.get("readonly_memmap")


def check_id(value):
    if hasattr(value, "fit"):
        return f"{type(value).__name__}-{value.get_params().get('strategy', 'robust')}"
    return "-".join([value.func.__name__, *value.keywords])


CASES = [
    case
    for each in ESTIMATORS
    for case in estimator_checks_generator(each)
    if not is_covered(case[1])
]


@pytest.mark.filterwarnings("ignore:Some classes have too few rows")
@pytest.mark.parametrize(("estimator", "check"), CASES, ids=check_id)
def test_conformance(estimator, check):
    if reason := checks_that_cannot_hold(estimator).get(check.func.__name__):
        pytest.skip(reason)
    check(estimator)
