"""Small stacks, chosen on a proper scoring rule from members that are trained on demand."""

import math

import numpy as np

from antlearn._candidate import Candidate, Evaluation
from antlearn._colony import FeatureColony
from antlearn._search.driver import Search
from antlearn._search.history import Site
from antlearn._search.settings import Effort
from antlearn._types import Floats
from antlearn.evaluators import StackingEvaluator

EFFORT = Effort(n_ants=16, max_iter=15)
CALIBRATE = True

_MOST_MEMBERS = 6
#: What a member adds to the loss, as a share of it. Among equals the smaller stack wins.
_MEMBER_PRICE = 0.001
#: The hint for a member that no ant has tried, beside 1 for the most promising that one has.
_CURIOSITY = 0.3


def choose(
    evaluator: StackingEvaluator, search: Search, max_estimators: int | None
) -> tuple[Candidate, float]:
    settings, metas = search.settings, list(evaluator._metas)
    n_members = len(evaluator._members)

    def judge(candidate: Candidate, result: Evaluation) -> float:
        loss = abs((0.0 if result.score < 0 else 1.0) - result.score)
        return result.score - _MEMBER_PRICE * len(candidate.items) * loss

    # The first ants take one member each, so that a short search still compares several.
    first = np.unique(np.linspace(0, n_members - 1, settings.n_ants).round().astype(int)).tolist()
    colony = FeatureColony(
        n_members,
        param_space={"final_estimator": metas},
        max_features=max_estimators or _MOST_MEMBERS,
        start=[Candidate((item,), {"final_estimator": metas[0]}) for item in first],
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )

    def look_around() -> None:
        if colony.best is not None:
            colony._core.hint(_complements(evaluator, colony.best.items).tolist())

    site = Site(evaluator, judge=judge)
    search.walk({site: colony}, prepare={site: look_around})
    leader = search.history.leaders.get(site) or search.fail()
    return leader.candidate, leader.evaluation.score


def _complements(evaluator: StackingEvaluator, stack: tuple[int, ...]) -> Floats:
    """How much each member would add to a stack: most, if it is good and errs on other rows."""
    errors = {item: evaluator._errors(item) for item in evaluator._store.sound()}
    held = sum(errors[item] for item in stack)
    gains = np.zeros(len(evaluator._members))
    losses = {
        item: np.square(held + each).sum() for item, each in errors.items() if item not in stack
    }
    for rank, item in enumerate(sorted(losses, key=losses.__getitem__)):
        gains[item] = math.exp(-rank / 3)
    gains[evaluator._store.untried()] = _CURIOSITY
    return gains
