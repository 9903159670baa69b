"""Which members to try at all, and which of those to finish.

A member is first fitted on one fold. It gets more only while it could still improve the best
average of the finished members. Nothing here reads a clock, so one seed gives one answer.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from antlearn._stacking import constants
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.shortlist import ErrorProducts
from antlearn._types import Floats


class MemberRace:
    def __init__(self, problem: StackingProblem, n_ants: int) -> None:
        self._problem, self._cache, self._traits = problem, problem.cache, problem.traits
        self._n_ants = n_ants
        #: The work so far, in fits of a random forest, and the shared steps that it has paid for.
        self._spent = 0.0
        self._paid: set[tuple[str, int]] = set()
        a_fold = np.interp(len(problem.meta_rows.rows), constants.BUDGET_ROWS, constants.BUDGETS)
        growth = 1 + constants.BUDGET_FOR_A_DOUBLING * problem.folds.log2_more_rows()
        self._budget = float(a_fold) * growth * self._cache.n_folds
        self._errors: Floats = np.zeros(0)
        self._n_blended = 0

    def start(self) -> None:
        """Try the first members, and finish the promising ones."""
        everyone = range(len(self._traits))
        if len(everyone) <= constants.FEW_MEMBERS:
            self._cache.train_all(everyone)
            return
        first = [item for item in everyone if self._traits[item].is_first]
        if not any(each.is_ours for each in self._traits):
            spread = np.linspace(0, everyone[-1], self._n_ants).round().astype(int).tolist()
            first = list(dict.fromkeys(first + spread))
        # One member is finished before any other is tried, in case time runs out.
        for item in [*first, *everyone]:
            self._advance({item: self._cache.n_folds})
            if self._cache.usable():
                break
        anchors = [i for i in everyone if self._traits[i].is_anchor and self._affords(i, share=0.5)]
        self._advance(dict.fromkeys(anchors, self._cache.n_folds))
        self._try(first)
        self._promote(2 * constants.STEPS_A_ROUND)

    def go_on(self, trails: Floats) -> None:
        """Run one more round, which favours the relatives of members with strong trails."""
        if self._cache.usable() and len(self._traits) > constants.FEW_MEMBERS:
            self._try(self._most_promising(trails)[: math.ceil(self._n_ants / 2)])
            self._promote(constants.STEPS_A_ROUND)

    def _try(self, items: Sequence[int]) -> None:
        goals: dict[int, int] = {}
        for item in items:
            if not self._cache.progress(item) and self._affords(item):
                self._pay(item, 1)
                goals[item] = 1
        self._cache.advance(goals)

    def _promote(self, n_steps: int) -> None:
        """Give more folds to the members that may gain most for what they cost."""
        cache = self._cache
        for _ in range(n_steps if cache.usable() else 0):
            running = [i for i in range(len(self._traits)) if 0 < cache.progress(i) < cache.n_folds]
            worth = {item: self._worth(item) for item in running if self._affords(item)}
            best = sorted((i for i in worth if worth[i] > 1), key=worth.__getitem__)[-1:]
            if not best:
                break
            # A costly member must show its promise once more before it gets the rest.
            is_costly = not 0 < self._traits[best[0]].cost < constants.COSTLY
            self._advance(
                {i: 2 if is_costly and cache.progress(i) < 2 else cache.n_folds for i in best}
            )

    def _advance(self, goals: dict[int, int]) -> None:
        for item, n_folds in goals.items():
            self._pay(item, n_folds)
        self._cache.advance(goals)

    def _cost(self, item: int, n_folds: int) -> float:
        """Return what it would still cost to bring a member up to `n_folds` folds."""
        traits, folds = self._traits[item], range(self._cache.progress(item), n_folds)
        shared = traits.shared_costs.items()
        unpaid = [cost for name, cost in shared for f in folds if (name, f) not in self._paid]
        return traits.cost * len(folds) + sum(unpaid)

    def _pay(self, item: int, n_folds: int) -> None:
        self._spent += self._cost(item, n_folds)
        shared = self._traits[item].shared_costs
        self._paid.update((name, fold) for name in shared for fold in range(n_folds))

    def _affords(self, item: int, share: float = 1.0) -> bool:
        cost = self._cost(item, self._cache.n_folds)
        return not cost or self._spent + cost <= share * self._budget

    def _worth(self, item: int) -> float:
        """Return a member's optimistic gain, divided by the gain that it needs to be finished."""
        price = constants.GAIN_FOR_A_FOREST * self._cost(item, self._cache.n_folds)
        price += constants.GAIN_FOR_A_FOREST * self._traits[item].refit_cost
        return self._expected_gain(item) / (constants.LEAST_GAIN + price)

    def _expected_gain(self, item: int) -> float:
        """Estimate optimistically the share of the best average's loss that a member removes.

        Moving a weight w to the member changes the loss by ``-2 w slope + w^2 curvature``.
        """
        own = self._problem.residuals(item)
        blend = self._blend_errors()[: len(own)]
        slopes = (blend * (blend - own)).sum(axis=1)
        unseen = 1 - self._cache.progress(item) / self._cache.n_folds
        slope = slopes.sum() + constants.OPTIMISM * slopes.std() * math.sqrt(len(own) * unseen)
        curvature = np.square(blend - own).sum() + 1e-300
        weight = min(max(slope / curvature, 0.0), 1.0)
        loss = max(np.square(blend).sum(), len(own) * np.square(self._errors).sum(axis=1).mean())
        return float(weight * (2 * slope - weight * curvature) / (loss + 1e-300))

    def _blend_errors(self) -> Floats:
        """Return the errors of the best average of the finished members."""
        if len(finished := self._cache.usable()) != self._n_blended:
            errors = np.array([self._problem.residuals(item) for item in finished])
            weights = ErrorProducts(errors).weights(range(len(errors)))
            self._errors, self._n_blended = np.tensordot(weights, errors, 1), len(finished)
        return self._errors

    def _most_promising(self, trails: Floats) -> list[int]:
        """Rank the untried members by what their relatives scored, and drop hopeless ones."""
        cache, blend, failed = self._cache, self._blend_errors(), self._cache.failed()
        merits, favour = defaultdict(list), defaultdict[str, float](float)
        untried = []
        for item, traits in enumerate(self._traits):
            if cache.progress(item):
                own = self._problem.residuals(item)
                merit = (np.square(blend[: len(own)]).sum() + 1e-300) / (
                    np.square(own).sum() + 1e-300
                )
                for tag in traits.tags:
                    merits[tag].append(min(merit, 1.0))
                    favour[tag] = max(favour[tag], trails[item] if item in cache.usable() else 0)
            elif item not in failed and self._affords(item):
                untried.append(item)

        def expected(item: int) -> float:
            # A tag that nothing is known of counts as the best, so that it gets its chance.
            return math.prod(max(merits[tag], default=1.0) for tag in self._traits[item].tags)

        def priority(item: int) -> float:
            tags, cost = self._traits[item].tags, self._cost(item, 1)
            trail = np.mean([max(favour[tag], 1.0) for tag in tags])
            novelty = 1 + 1 / (1 + len(merits[tags[0]]))
            return float(
                expected(item) ** 2 * trail**0.25 * novelty / (constants.COSTLY + cost) ** 0.5
            )

        hopeful = [
            i for i in untried if expected(i) >= constants.HOPELESS or not self._traits[i].is_ours
        ]
        return sorted(hopeful, key=priority, reverse=True)
