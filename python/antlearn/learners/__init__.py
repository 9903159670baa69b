"""The classic learners that scikit-learn lacks, and the pool of the ACO-Stacking paper."""

from antlearn.learners._c45 import C45Classifier
from antlearn.learners._kstar import KStarClassifier
from antlearn.learners._model_tree import ModelTreeClassifier
from antlearn.learners._one_r import OneRClassifier
from antlearn.learners._part import PARTClassifier
from antlearn.learners._pool import classic_pool

__all__ = [
    "C45Classifier",
    "KStarClassifier",
    "ModelTreeClassifier",
    "OneRClassifier",
    "PARTClassifier",
    "classic_pool",
]
