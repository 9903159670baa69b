"""The default stack against other ways to use its pool, on the 18 sets of the stacking paper."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score

import runner
from antlearn import AntStackingClassifier
from antlearn._data.encoder import TableEncoder
from antlearn._evaluation.workers import Workers
from antlearn._splitting.splits import make_splits
from antlearn._stacking.blends import BlendClassifier
from antlearn._stacking.calibration import Calibration
from antlearn._stacking.member_fits import MemberFits
from antlearn._stacking.pool import default_pool
from antlearn._tasks import Classification
from antlearn._tasks.target import check_target
from datasets import PAPER_SETS, parser, print_table

GREEDY_STEPS = 25


def measure(probabilities: np.ndarray, y: np.ndarray, members: int) -> dict[str, float]:
    own = probabilities[np.arange(len(y)), y]
    return {
        "accuracy": 100 * float(np.mean(probabilities.argmax(axis=1) == y)),
        "log loss": -float(np.log(np.maximum(own, 1e-15)).mean()),
        "members": members,
    }


def ants(name: str, X: Any, y: Any, X_test: Any, y_test: Any, seed: int, **options: Any) -> Any:
    model = AntStackingClassifier(random_state=seed, **options)
    _, seconds = runner.timed(model.fit, X, y)
    found = measure(model.predict_proba(X_test), y_test, len(model.selected_))
    forest = partial(cross_val_score, RandomForestClassifier(), cv=KFold(5, shuffle=True))
    found |= {
        "optimism": 100 * model.estimated_score_ - found["accuracy"],
        "finished": len(model.member_scores_),
        "fit, s": seconds,
        "forest, s": runner.timed(forest, TableEncoder().fit_transform(X), y)[1],
    }
    return {"rows": {name: found}}


def whole_pool(X: Any, y: Any, X_test: Any, y_test: Any, seed: int) -> dict[str, Any]:
    """Four methods that share every member's calibrated out-of-fold predictions."""
    (known, new, rows), seconds = runner.timed(_predictions, X, y, X_test, seed)
    classes, y = np.unique(y), y[rows]
    weights = {
        "best single member": greedy(known, y, 1),
        "greedy selection": greedy(known, y, GREEDY_STEPS),
        "Super Learner": BlendClassifier(classes, weighted=True).fit(np.hstack(known), y).weights_,
    }
    found = {
        name: measure(np.tensordot(each, new, 1), y_test, int((each > 0).sum()))
        for name, each in weights.items()
    }
    # The meta-learner of scikit-learn's StackingClassifier.
    meta, said = LogisticRegression(max_iter=1000).fit(np.hstack(known), y), np.zeros_like(new[0])
    said[:, meta.classes_] = meta.predict_proba(np.hstack(new))
    found["logistic regression on all"] = measure(said, y_test, len(known))
    return {"rows": {name: each | {"fit, s": seconds} for name, each in found.items()}}


def _predictions(X: Any, y: Any, X_test: Any, seed: int) -> tuple[Any, Any, Any]:
    """For the held-out rows of five folds, whose positions come last, and for the test rows."""
    target = check_target(len(y), y, Classification)
    pool, splits = default_pool(X, target, seed=seed), make_splits(5, X, target, seed)
    both = check_target(len(y) + len(X_test), np.r_[y, np.full(len(X_test), y[0])], Classification)
    rows = np.concatenate([test for _, test in splits])
    splits.append((np.arange(len(y)), len(y) + np.arange(len(X_test))))
    members, traits = {m.name: m.estimator for m in pool}, [m.traits for m in pool]
    fits = MemberFits(members, traits, pd.concat([X, X_test]), both, splits, Workers(1))
    known, new = [], []
    for item in range(len(pool)):
        *folds, last = found = list(fits.predict([(item, at) for at in range(len(splits))]))
        if not any(isinstance(each, Exception) for each in found):
            calibrate = Calibration.fit(np.concatenate(folds), target.take(rows))
            known.append(calibrate(np.concatenate(folds)))
            new.append(calibrate(last))
    return np.array(known), np.array(new), rows


def greedy(members: np.ndarray, y: np.ndarray, steps: int) -> np.ndarray:
    """Ensemble selection with replacement (Caruana et al. 2004), on the Brier score."""
    errors = members - np.eye(members.shape[2])[y]
    counts = np.zeros(len(members))
    for _ in range(steps):
        counts[np.square(np.tensordot(counts, errors, 1) + errors).sum(axis=(1, 2)).argmin()] += 1
    return counts / steps


METHODS: dict[str, runner.Method] = {
    "antlearn": partial(ants, "antlearn"),
    "trails-off": partial(ants, "trails off", evaporation=0.0),
    "whole-pool": whole_pool,
}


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
