"""Every private name of antlearn that a benchmark uses, apart from the reader of files.

Each is looked up only when it is needed, and raises an error if it is gone.
"""

from unittest.mock import patch

import numpy as np
import pandas as pd

_SELECTION = "antlearn._selection.constants"
#: For each part of the SVM's search, a constant and the value that switches the part off.
SVM_SWITCHES = {
    "no-gradient": (f"{_SELECTION}.WEIGHT_STEP", 0.0),
    "no-narrow-start": (f"{_SELECTION}.NARROW_GAMMA", 0.5),
    "no-rank-price": (f"{_SELECTION}.RANK_PRICE", 0.0),
    "no-least-noise": (f"{_SELECTION}.LEAST_NOISE", 0.0),
    "no-tolerance": (f"{_SELECTION}.BOUNDED_TOLERANCE", 0.0),
    "no-tuning": (f"{_SELECTION}.WINNER_SETTINGS", 0),
}
#: A pool that counts as small is finished whole.
NO_RACE = ("antlearn._stacking.constants.FEW_MEMBERS", 1000)


def switched_off(switch, method, *arguments):
    """Call a method while a constant has another value."""
    with patch(*switch):
        return method(*arguments)


def svr_scores(X, y, splits, candidates):
    """Return each candidate's cross-validated R². scikit-learn would take hours for the grids."""
    from antlearn._data.target import Target
    from antlearn._svm.evaluator import SharedSVMEvaluator
    from antlearn._svm.setup import SVRSetup
    from antlearn._targets.regression.task import Regression

    setup = SVRSetup(Target(y, Regression()), splits, "r2")
    evaluator = SharedSVMEvaluator(X, setup, "native", 1024, 1)
    return [result.score for result in evaluator.evaluate(candidates)]


def survival_score(model, X, y, metric):
    """Score new rows by a named metric. scikit-survival would take minutes on 20,000 of them."""
    from antlearn._estimators.result import new_rows

    rows = new_rows(model, X, y)
    return rows.score(rows.metric(metric))


def pool_predictions(X, y, X_test, seed):
    """Return the calibrated probabilities of every member of the default pool of a stack.

    They are by member, row and class: first for the held-out rows of five folds, and then for the
    test rows. The classes of those held-out rows come last.
    """
    from antlearn._data.splits import make_splits
    from antlearn._data.target import check_target
    from antlearn._scoring.calibration import calibrate_member
    from antlearn._search.executor import Executor
    from antlearn._stacking.constants import PROBABILITY_FLOOR
    from antlearn._stacking.member_fits import MemberFits
    from antlearn._stacking.pool import default_pool
    from antlearn._targets.classification.task import Classification

    target = check_target(len(y), y, Classification)
    pool, splits = default_pool(X, target, seed=seed), make_splits(5, X, target, seed)
    rows = np.concatenate([test for _, test in splits])
    # The test rows join as one more fold, with a class that no fit reads.
    splits.append((np.arange(len(y)), len(y) + np.arange(len(X_test))))
    padded = np.r_[y, np.full(len(X_test), y[0])]
    fits = MemberFits(
        {member.name: member.estimator for member in pool},
        [member.traits for member in pool],
        pd.concat([X, X_test]),
        check_target(len(padded), padded, Classification),
        splits,
        Executor(1),
    )
    held_out, new = [], []
    for item in range(len(pool)):
        *folds, last = found = list(fits.predict([(item, at) for at in range(len(splits))]))
        if not any(isinstance(each, Exception) for each in found):
            own = calibrate_member(np.concatenate(folds), target.take(rows), PROBABILITY_FLOOR)
            held_out.append(own.probabilities(np.concatenate(folds)))
            new.append(own.probabilities(last))
    return np.array(held_out), np.array(new), y[rows]


def blend_weights(held_out, y):
    """Return the non-negative weights that a stack's own blend gives to these members."""
    from antlearn._stacking.blends import BlendClassifier

    return BlendClassifier(np.unique(y), weighted=True).fit(np.hstack(held_out), y).weights_
