"""AntStackingClassifier and AntStackingRegressor."""

from sklearn.base import ClassifierMixin, RegressorMixin

from antlearn._data.types import Floats, Table
from antlearn._search.docstrings import with_shared_docs
from antlearn._stacking.base import BaseStack
from antlearn._stacking.members import probabilities


@with_shared_docs
class AntStackingClassifier(ClassifierMixin, BaseStack):
    """A stack of classifiers whose members and meta-learner are chosen by ants.

    It takes a raw frame. Only the chosen members are kept, and run when it predicts.

    Parameters
    ----------
    estimators : list of (str, classifier), optional
        The pool. A pipeline gets X as it is, and a bare estimator that could not read X gets it
        imputed, standardised and one-hot encoded. By default, up to 33 members that suit the
        table, or for "classic" `antlearn.learners.classic_pool`.
    final_estimators : list of (str, classifier), optional
        The meta-learners. By default the mean and non-negative weights, or for "classic" the
        classic pool again.
    strategy : {"robust", "classic"}, default="robust"
        "robust" calibrates the members, trains one only when an ant wants it, and favours those
        that err differently. "classic" is ACO-Stacking (Chen and Wong 2011).
    scoring : str or callable, optional
        By default the negated Brier score, summed over classes, or for "classic" accuracy.
    $stack_options
    $search_options

    Attributes
    ----------
    $stack_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.dummy import DummyClassifier
    >>> pool = [("guess", DummyClassifier()), ("bayes", GaussianNB())]
    >>> AntStackingClassifier(pool, random_state=0).fit(*load_wine(return_X_y=True)).selected_
    ['bayes']
    """

    def predict_proba(self, X: Table) -> Floats:
        """Give the meta-learner's probability of each class."""
        inputs = self._inputs(X)
        return probabilities(self.final_estimator_, inputs, self.classes_)


@with_shared_docs
class AntStackingRegressor(RegressorMixin, BaseStack):
    """A stack of regressors whose members and meta-learner are chosen by ants.

    It takes a raw frame. Only the chosen members are kept, and run when it predicts.

    Parameters
    ----------
    estimators : list of (str, regressor), optional
        The pool. A pipeline gets X as it is, and a bare estimator that could not read X gets it
        imputed, standardised and one-hot encoded. By default, up to 30 members that suit the table.
    final_estimators : list of (str, regressor), optional
        The meta-learners. By default the mean and non-negative weights.
    strategy : {"robust", "classic"}, default="robust"
        "robust" trains a member only when an ant wants it, and favours those that err
        differently. "classic" is ACO-Stacking (Chen and Wong 2011), with R^2 for precision.
    scoring : str or callable, optional
        By default the negated mean squared error, or for "classic" R^2.
    $stack_options
    $search_options

    Attributes
    ----------
    $stack_attributes
    $search_attributes

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.dummy import DummyRegressor
    >>> from sklearn.linear_model import Ridge
    >>> pool = [("mean", DummyRegressor()), ("ridge", Ridge(0.1))]
    >>> AntStackingRegressor(pool, random_state=0).fit(*load_diabetes(return_X_y=True)).selected_
    ['ridge']
    """
