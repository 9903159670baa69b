"""Small stacks, chosen on a proper scoring rule from members that are trained on demand."""

import math

import numpy as np

from antlearn._colony.candidate import Candidate, Evaluation
from antlearn._colony.colonies import GuidedColony
from antlearn._data.types import Floats
from antlearn._search.history import Entry
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.settings import ColonySize
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.problem import StackingProblem

COLONY_SIZE = ColonySize(n_ants=16, max_iter=15)
CALIBRATE = True

#: The default of `max_estimators`. On the sets of benches/stacking.py the ants keep about three.
_MOST_MEMBERS = 6
#: What a member adds to the loss, as a share of it, so that among equals the smaller stack wins.
_MEMBER_PRICE = 0.001
#: The visibility of a trained member falls by a factor of e with every so many better ones.
_VISIBILITY_DECAY = 3
#: The visibility of an untrained member, beside 1 for the most promising trained one.
_UNTRIED_VISIBILITY = 0.3


def choose(
    evaluator: SearchedStackingEvaluator, search: Search, max_estimators: int | None
) -> Entry:
    settings, problem = search.settings, evaluator.problem
    metas, n_members = list(problem.metas), len(problem.members)

    # The first ants take one member each, so that a short search still compares several.
    first = np.unique(np.linspace(0, n_members - 1, settings.n_ants).round().astype(int)).tolist()
    colony = GuidedColony(
        n_members,
        param_space={"final_estimator": metas},
        max_features=max_estimators or _MOST_MEMBERS,
        start=[Candidate((item,), {"final_estimator": metas[0]}) for item in first],
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )

    def update_visibility() -> None:
        if colony.best is not None:
            colony.hint(_visibility(problem, colony.best.items))

    recorder = Recorder(search, evaluator.context(_fitness))
    recorded = RecordedColony(colony, recorder, update_visibility)
    run_search(search, [recorded])
    return recorded.best_entry(search) or search.failures.raise_first()


def _fitness(candidate: Candidate, result: Evaluation) -> float:
    # A negative score is a negated error, and any other is taken to be 1 at best.
    loss = abs((0.0 if result.score < 0 else 1.0) - result.score)
    return result.score - _MEMBER_PRICE * len(candidate.items) * loss


def _visibility(problem: StackingProblem, stack: tuple[int, ...]) -> Floats:
    """How much each member would add to a stack: most, if it is good and errs on other rows."""
    errors = {item: problem.residuals(item) for item in problem.cache.usable()}
    held = sum(errors[item] for item in stack)
    gains = np.zeros(len(problem.members))
    losses = {
        item: np.square(held + each).sum() for item, each in errors.items() if item not in stack
    }
    for rank, item in enumerate(sorted(losses, key=losses.__getitem__)):
        gains[item] = math.exp(-rank / _VISIBILITY_DECAY)
    gains[problem.cache.untried()] = _UNTRIED_VISIBILITY
    return gains
