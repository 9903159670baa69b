"""Making the objects that one release of scikit-learn saved work as they did in another."""

import inspect
import re
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor

#: The attributes that trees and forests gained in scikit-learn 1.10: None without categories.
_OF_CATEGORIES = ("is_categorical_", "_categorical_encoder", "_preprocessor", "_categorical_counts")


class TreeState:
    """Takes the place of a tree's nodes while a file is read, since their layout changes."""

    max_depth: int
    node_count: int
    nodes: Any
    values: Any


class AsDecisions(ClassifierMixin, BaseEstimator):
    """Wraps a classifier, so that a calibration from scikit-learn 1.9 gets the input it knows."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def classes_(self) -> Any:
        return self.estimator.classes_

    def decision_function(self, X: Any) -> Any:
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(X)
        said = self.estimator.predict_proba(X)
        return said[:, 1] if said.shape[1] == 2 else said


def release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


def calibrated_as_saved(value: Any) -> Any:
    """Make a calibrated classifier from scikit-learn 1.9 or earlier predict as it did there.

    Until 1.9, a calibration read decision values first, and probabilities without a logit. The
    reverse, a later model under 1.9, raises a ValueError if that changes its input.
    """
    inner = value.estimator if type(value).__name__ == "_CalibratedClassifier" else None
    if hasattr(inner, "predict_proba") and (
        hasattr(inner, "decision_function") or value.method == "sigmoid"
    ):
        if release(sklearn.__version__) < (1, 10):
            raise ValueError("it is calibrated on another scale")
        value.estimator = AsDecisions(inner)
    return value


def default_options(estimator: Any) -> dict[str, Any]:
    options = inspect.signature(type(estimator).__init__).parameters
    return {name: each.default for name, each in options.items() if each.default is not each.empty}


def brought_up_to_date(value: Any) -> Any:
    """Give a loaded scikit-learn estimator the attributes that the installed release expects."""
    if not (isinstance(value, BaseEstimator) and type(value).__module__.startswith("sklearn.")):
        return value
    state = vars(value)
    defaults = default_options(value)
    if isinstance(value, LogisticRegression) and "alpha" in defaults and "alpha" not in state:
        state |= {"alpha": 1 / state["C"], "C": defaults["C"]}
        usual = {"dual": False, "intercept_scaling": 1}
        state |= {name: defaults[name] for name in usual if state[name] == usual[name]}
    if "categorical_features" in defaults and "categorical_features" not in state:
        state |= dict.fromkeys(_OF_CATEGORIES)
    # An option that was added since then keeps the old behaviour by default.
    state |= {name: default for name, default in defaults.items() if name not in state}
    if isinstance(state.get("tree_"), TreeState):
        value.tree_ = _tree(value, value.tree_)
    return value


def _tree(owner: Any, stored: TreeState) -> Any:
    """Rebuild a stored tree with the node layout of the installed release."""
    kind, arguments, example = _EXAMPLE_TREE.__reduce__()
    if (getattr(owner, "is_categorical_", None) is not None) and len(arguments) < 4:
        raise ValueError("it has a tree that splits categories")
    nodes = np.zeros(stored.node_count, dtype=example["nodes"].dtype)
    for field in nodes.dtype.names:
        if field in stored.nodes.dtype.names:
            nodes[field] = stored.nodes[field]
        else:
            # A new field takes its value from the example tree's split, or from its leaf.
            nodes[field] = example["nodes"][field][(stored.nodes["left_child"] < 0).astype(int)]
    n_classes = np.atleast_1d(getattr(owner, "n_classes_", [1] * owner.n_outputs_)).astype(np.intp)
    counts = getattr(owner, "_categorical_counts", None)
    counts = np.full(owner.n_features_in_, -1, dtype=np.intp) if counts is None else counts
    tree = kind(*(owner.n_features_in_, n_classes, owner.n_outputs_, counts)[: len(arguments)])
    tree.__setstate__(vars(stored) | {"nodes": nodes})
    return tree


_EXAMPLE_TREE = DecisionTreeRegressor(random_state=0).fit([[0], [1]], [0, 1]).tree_
