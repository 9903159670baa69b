"""scikit-learn's own conformance suite."""

from sklearn.utils.estimator_checks import parametrize_with_checks

from antlearn.learners import (
    C45Classifier,
    KStarClassifier,
    ModelTreeClassifier,
    OneRClassifier,
    PARTClassifier,
    classic_pool,
)

LEARNERS = [
    OneRClassifier(),
    C45Classifier(),
    PARTClassifier(),
    KStarClassifier(),
    ModelTreeClassifier(),
    dict(classic_pool())["naive_bayes"],
]


@parametrize_with_checks(LEARNERS)
def test_conformance(estimator, check):
    check(estimator)
