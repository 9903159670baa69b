"""Every private name of antlearn that a benchmark uses, apart from the reader of files.

Each is looked up only when it is needed, and raises an error if it is gone.
"""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd

import runner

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
_ADDITIVE = "antlearn._panel.families.additive"
#: The same for the curves of an additive model.
CURVE_SWITCHES = {
    "no-steps": (f"{_ADDITIVE}._STEP_GAIN", np.inf),
    "no-tails": (f"{_ADDITIVE}._TAIL_GAIN", np.inf),
    "no-waves": (f"{_ADDITIVE}._WAVE_GAIN", np.inf),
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

    # A class of one row is never held out, so y may lack it.
    classes = np.arange(held_out.shape[2])
    return BlendClassifier(classes, weighted=True).fit(np.hstack(held_out), y).weights_


def last_walks(X, y, seed, long, short, n_walks=6):
    """Return the trails of one long last walk of a discovery, and those of several short ones.

    All have one pool and one start. In half of the short ones, the trails steer nothing.
    """
    from antlearn import AntDiscovery
    from antlearn._discovery import search

    with patch.object(search.Ants, "walk", autospec=True, side_effect=search.Ants.walk) as spy:
        AntDiscovery(max_iter=1, random_state=seed).fit(X, y)
    ants = spy.call_args.args[0]

    def walked(n_iterations, least_pace):
        with patch.object(search, "LEAST_PACE", least_pace):
            return ants.walk(n_iterations, 0.0)[0].history().reshape(n_iterations, -1)[-1]

    paces = {"steering": search.LEAST_PACE, "frozen": 1.0}
    # The long walk steers by half, so that it favours neither.
    return walked(long, np.sqrt(search.LEAST_PACE)), {
        name: np.array([walked(short, pace) for _ in range(n_walks)])
        for name, pace in paces.items()
    }


@contextmanager
def seconds_of_probabilities():
    """Yield a list that gets the seconds which a report spends on its columns' probabilities."""
    from antlearn._estimators.discovery import brief_probabilities

    def timed(*arguments):
        found, seconds = runner.timed(brief_probabilities, *arguments)
        spent.append(seconds)
        return found

    spent = []
    with patch("antlearn._pages.training_page.brief_probabilities", timed):
        yield spent


def further_start(merits):
    """Return a context in which a panel's colonies also start from the `merits` of terms."""
    from antlearn._panel.families.linear import LinearProposer
    from antlearn._selection.heuristics import rank

    def orders(proposer):
        training, partition = proposer.race.training, proposer.race.partition
        found = partition.total(merits(training.numbers, training.target.y))
        return usual(proposer) | {"trails": rank(found)}

    usual = LinearProposer.orders
    return patch.object(LinearProposer, "orders", orders)


def subgroups(model, X, y, by):
    """Return whether a report says that the subgroups differ, and the interval of each."""
    from antlearn._estimators.result import new_rows
    from antlearn._pages.scores import Scores
    from antlearn._scoring.subgroups import Division

    found = Scores.of(new_rows(model, X, y), None, None, Division.of("by", by)).subgroups
    return found.differ, [each[1:] for each in found.scores.values()]


def rivals(model, other, X, y):
    """Return the interval of the difference that ``evaluate --against`` gives."""
    from antlearn._estimators.result import new_rows
    from antlearn._pages.scores import Scores
    from antlearn._pages.validation import Rival

    return Rival.of("", Scores.of(new_rows(model, X, y), None), new_rows(other, X, y)).gain[1:]


def boost(bins, y):
    """Grow 200 trees of depth 4 with the native booster, on all rows and 32 bins."""
    from antlearn import _native

    (n_rows, n_columns), targets = bins.shape, 1.0 * y[:, None]
    table = np.asfortranarray(bins), 32, np.zeros(n_columns, np.int8)
    job = list(range(n_columns)), np.arange(n_rows), np.arange(0), 0
    rows = "logistic", targets, 0 * targets, np.ones(n_rows)
    _native.boost(table, rows, (4, 0.1, 200, 200, 1.0, 0.5), [job], 1)
