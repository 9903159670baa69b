"""Within one colony's rows: which family leads the ants, and which blend to try first."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from antlearn._data.types import Floats, Indices
from antlearn._panels import constants
from antlearn._panels.contenders import CONTENDERS, Contender, Ground, Kernel, Subset
from antlearn._panels.training import enough_folds
from antlearn._selection.robust.prior import joined


class Race:
    """Once `is_late` says so, it starts no further family."""

    def __init__(self, ground: Ground, names: Sequence[str], is_late: Callable[[], bool]) -> None:
        self._ground = ground
        self._tested = np.concatenate([test for _, test in enough_folds(ground.splits)])
        self.contenders: dict[str, Contender] = {}
        #: Each has every item, best first.
        self.orders: dict[str, Indices] = {"ranking": ground.prior.ranking}
        for name in dict.fromkeys(["linear", *names]):
            if name in names[:1] or not is_late():
                self.contenders[name] = contender = CONTENDERS[name](ground)
                found = contender.orders().items()
                self.orders |= {n: joined(order, ground.prior.ranking) for n, order in found}
        self._margins = cache(lambda name, subset: self.contenders[name].margins(subset))
        names = [name for name in names if name in self.contenders]
        fronts = [ground.items.tops(order, [ground.size])[0] for order in self.orders.values()]
        #: The best of those for each family.
        subsets = {
            name: self._best(name, list(dict.fromkeys(fronts)), len(names)) for name in names
        }
        self.leader, self.levels = names[0], dict[str, Any]()
        if len(names) > 1:
            self.leader = min(names, key=lambda name: self._loss({name: 1.0}, subsets[name]))
            self.levels = self._best_blend(names, subsets[self.leader])
        self.levels.setdefault(self.leader, constants.WEIGHT_STEPS)
        for name in names:
            self.levels |= self.contenders[name].levels
        #: How the leader did, to compare with a race on another form of y.
        self.subset = subsets[self.leader]

    def loss(self) -> float:
        return self._loss({self.leader: 1.0}, self.subset)

    def _best(self, name: str, fronts: list[Subset], n_families: int) -> Subset:
        if isinstance(contender := self.contenders[name], Kernel):
            return contender.tune(fronts)
        if n_families == 1:
            return fronts[-1]
        prices = [self._ground.prior.price(each) for each in fronts]
        return fronts[
            int(np.argmin([m.nats for m in contender.measure(fronts)] + np.array(prices)))
        ]

    def _best_blend(self, names: Sequence[str], subset: Subset) -> dict[str, Any]:
        steps = constants.WEIGHT_STEPS
        blends = [
            dict(zip(names, counts, strict=True))
            for counts in product(range(steps + 1), repeat=len(names))
            if sum(counts) == steps
        ]
        return min(blends, key=lambda b: self._loss({n: c / steps for n, c in b.items()}, subset))

    def _loss(self, weights: dict[str, float], subset: Subset) -> float:
        """With few rows, the handicap leaves the lead to a linear model."""
        training, rows = self._ground.training, self._tested
        margins: Floats = np.sum([w * self._margins(n, subset) for n, w in weights.items()], axis=0)
        likelihood, targets = self._ground.outcome
        margins += likelihood.offsets(margins, targets[rows], training.weights[rows])
        nats = likelihood.nats(margins, training.target.y[rows], training.weights[rows])
        return nats + constants.HANDICAP * (1 - weights.get("linear", 0))
