"""scikit-learn's own conformance suite."""

import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from antlearn import (
    AntFeatureSelector,
    AntPanelClassifier,
    AntPanelRegressor,
    AntStackingClassifier,
    AntStackingRegressor,
    AntSVC,
    AntSVR,
)

QUICK = {"n_ants": 3, "max_iter": 2, "cv": 2, "random_state": 0}
POOL = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3))]
ESTIMATORS = [
    AntSVC(strategy="classic", **QUICK),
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
    elif isinstance(estimator, AntStackingClassifier) and estimator.strategy == "robust":
        reason = "calibration doubts a member less when it has seen more rows, whatever they weigh"
    else:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }


@pytest.mark.filterwarnings("ignore:Some classes have too few rows")
@parametrize_with_checks(ESTIMATORS)
def test_conformance(estimator, check):
    if reason := checks_that_cannot_hold(estimator).get(check.func.__name__):
        pytest.skip(reason)
    check(estimator)
