"""An order of the items by the importances that the user's estimator reports."""

import numpy as np

from antlearn._colony.candidate import Candidate
from antlearn._data.types import Indices
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem
from antlearn._selection.robust import constants
from antlearn._selection.robust.prior import joined, rank


def eliminate_by_own_importances(
    problem: Problem, search: Search, rows: Indices, fold: int, ranking: Indices
) -> Indices:
    """Fit on `rows`, drop the items that matter least to the model, and repeat.

    It starts from the top of `ranking`, which is also the result if the model has no importances.
    """
    # Only the fit is wanted. The scores are of training rows, and are never used.
    context = problem.context(
        [(rows, rows)],
        weigh=True,
        stage="importances",
        fold=fold,
        is_candidate=False,
        method=constants.METHOD,
    )
    recorder, space = Recorder(search, context), problem.space
    params = space.values(space.central_and_spread(1)[0])
    left, dropped = np.sort(ranking[: constants.POOL_SIZE]), [ranking]
    while len(left) > constants.FEWEST_FOR_IMPORTANCES:
        [result] = recorder.evaluate([Candidate(tuple(left.tolist()), params)])
        if result.weights is None:
            return joined(*reversed(dropped))
        order = left[rank(np.array(result.weights))]
        dropped.append(order)
        left = np.sort(order[: int(len(left) * constants.IMPORTANCES_KEPT)])
    return joined(*reversed(dropped))
