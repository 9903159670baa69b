"""The default stack against other ways to use its pool, on the 18 sets of the stacking paper."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

import runner
from antlearn import AntStackingClassifier
from antlearn._data.inputs import check_target
from antlearn._evaluation.fitting import seeded
from antlearn._stacking.blends import BlendClassifier
from antlearn._stacking.calibration import Calibration
from antlearn._stacking.members import member_predictions
from antlearn._stacking.pool import default_members
from datasets import PAPER_SETS, parser, print_table

GREEDY_STEPS = 25


def measure(probabilities: np.ndarray, y: np.ndarray, members: int) -> dict[str, float]:
    own = probabilities[np.arange(len(y)), y]
    return {
        "accuracy": 100 * float(np.mean(probabilities.argmax(axis=1) == y)),
        "log loss": -float(np.log(np.maximum(own, 1e-15)).mean()),
        "members": members,
    }


def time_model(model: Any, X: Any, y: Any, X_test: Any) -> tuple[np.ndarray, dict[str, float]]:
    _, fitting = runner.timed(model.fit, X, y)
    probabilities, predicting = runner.timed(model.predict_proba, X_test)
    return probabilities, {"fit, s": fitting, "predict, ms": 1000 * predicting}


def ants(X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> dict[str, Any]:
    model = AntStackingClassifier(random_state=seed)
    probabilities, times = time_model(model, X, y, X_test)
    found = measure(probabilities, y_test, len(model.selected_))
    return {"rows": {"antlearn": found | times | {"trained": len(model.member_scores_)}}}


class Aligned(ClassifierMixin, BaseEstimator):
    """Gives a member one column for each class, so that a fold may lack a rare one."""

    def __init__(self, member: Any, n_classes: int) -> None:
        self.member = member
        self.n_classes = n_classes

    def fit(self, X: Any, y: Any) -> "Aligned":
        self.member.fit(X, y)
        self.classes_ = np.arange(self.n_classes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return member_predictions(self.member, X, self.classes_)


class Recording(LogisticRegression):
    """`StackingClassifier`'s default meta-learner, which also keeps the out-of-fold table."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> "Recording":
        self.table_ = X
        return super().fit(X, y)


def whole_pool(X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> dict[str, Any]:
    """`StackingClassifier`, and three methods that reuse its out-of-fold predictions."""
    target = check_target(len(y), y, classify=True)
    n_classes = y.max() + 1
    pool = [(name, Aligned(seeded(m, seed), n_classes)) for name, m in default_members(X, target)]
    cv = StratifiedKFold(5, shuffle=True, random_state=seed)
    stack = StackingClassifier(pool, Recording(max_iter=1000), cv=cv, stack_method="predict")
    probabilities, times = time_model(stack, X, y, X_test)
    rows = {"StackingClassifier": measure(probabilities, y_test, len(pool)) | times}

    raw = np.split(stack.final_estimator_.table_, len(pool), axis=1)
    raw_test = np.split(stack.transform(X_test), len(pool), axis=1)
    fitted = [Calibration.fit(each, target) for each in raw]
    known = np.array([calibrate(each) for calibrate, each in zip(fitted, raw, strict=True)])
    new = np.array([calibrate(each) for calibrate, each in zip(fitted, raw_test, strict=True)])
    learner = BlendClassifier(target.classes, weighted=True).fit(np.hstack(known), y)
    for name, weights in {
        "best single member": greedy(known, y, 1),
        "greedy selection": greedy(known, y, GREEDY_STEPS),
        "Super Learner": learner.weights_,
    }.items():
        rows[name] = measure(np.tensordot(weights, new, 1), y_test, int((weights > 0).sum()))
    return {"rows": rows}


def greedy(members: np.ndarray, y: np.ndarray, steps: int) -> np.ndarray:
    """Ensemble selection with replacement (Caruana et al. 2004), on the Brier score."""
    errors = members - np.eye(members.shape[2])[y]
    counts = np.zeros(len(members))
    for _ in range(steps):
        counts[np.square(np.tensordot(counts, errors, 1) + errors).sum(axis=(1, 2)).argmin()] += 1
    return counts / steps


METHODS: dict[str, runner.Method] = {"antlearn": ants, "whole-pool": whole_pool}


def main() -> None:
    options = parser(__doc__)
    runner.add_options(options, METHODS, seeds=1)
    args = options.parse_args()
    cells = runner.run(args, "stacking", METHODS, PAPER_SETS)
    results = pd.DataFrame(
        {"method": method, "task": cell.task, **row}
        for cell in cells.itertuples()
        for method, row in cell.rows.items()
    )
    print_table(runner.mean_over_tasks(results, list(results.columns[2:])), digits=3)
    print_table(results.pivot_table("accuracy", "task", "method", sort=False), digits=1)


if __name__ == "__main__":
    main()
