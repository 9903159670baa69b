"""scikit-learn's own conformance suite."""

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from antlearn import AntStackingClassifier, AntSVC

QUICK = {"n_ants": 3, "max_iter": 2, "cv": 2, "random_state": 0}
POOL = [("bayes", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3))]
ESTIMATORS = [
    AntSVC(strategy="classic", **QUICK),
    AntStackingClassifier(POOL, [("logistic", LogisticRegression())], strategy="classic", **QUICK),
]


def expected_failures(estimator):
    reason = "repeated rows fall into other folds, and change the scaling and the heuristic"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@pytest.mark.filterwarnings("ignore:Some classes have too few rows")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_conformance(estimator, check):
    check(estimator)
