"""Within one colony's rows: which family leads the ants, and which blend to try first."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import Any

from antlearn._panel import constants
from antlearn._panel.blend import blended
from antlearn._panel.family import CONTENDERS, Contender, Ground, Subset
from antlearn._selection.prior import joined
from antlearn._types import Indices


class Race:
    """Each family picks the best of all families' starts, and is cross-validated on that.

    Once time is short, no further family starts.
    """

    def __init__(self, ground: Ground, names: Sequence[str]) -> None:
        self._ground, self._tested = ground, ground.tested
        contenders: dict[str, Contender] = {}
        self._margins = cache(lambda name, subset: contenders[name].margins(subset))
        #: Each has every item, best first.
        self.orders: dict[str, Indices] = {"ranking": ground.prior.ranking}
        # A linear model's orders cost little, and serve every family.
        for name in dict.fromkeys(["linear", *names]):
            if name == names[0] or not ground.is_late():
                contenders[name] = CONTENDERS[name](ground)
                found = contenders[name].orders().items()
                self.orders |= {n: joined(order, ground.prior.ranking) for n, order in found}
        names = [name for name in names if name in contenders]
        fronts = {ground.items.tops(o, [ground.size])[0]: o for o in self.orders.values()}
        subsets = {name: contenders[name].best_of(list(fronts)) for name in names}

        self.leader_name, blend = names[0], {names[0]: constants.WEIGHT_STEPS}
        if len(names) > 1:
            self.leader_name = min(names, key=lambda name: self._loss({name: 1.0}, subsets[name]))
            blend = self._best_blend(names, subsets[self.leader_name])
        self.leader, self._subset = contenders[self.leader_name], subsets[self.leader_name]
        #: The one of `orders` that suits the leader best.
        self.order = fronts[self._subset]
        self.levels: dict[str, Any] = dict(blend)
        for name in names:
            self.levels |= contenders[name].levels
        # The others may each hold a copy of the table.
        for name in set(contenders) - {self.leader_name}:
            del contenders[name]

    def loss(self) -> float:
        """The leader's, to compare with a race on another form of y."""
        return self._loss({self.leader_name: 1.0}, self._subset)

    def _best_blend(self, names: Sequence[str], subset: Subset) -> dict[str, int]:
        steps = constants.WEIGHT_STEPS
        blends = [
            dict(zip(names, counts, strict=True))
            for counts in product(range(steps + 1), repeat=len(names))
            if sum(counts) == steps
        ]
        doubt = constants.SPREAD * min(1, constants.SPREAD_ROWS / len(self._tested))

        def loss(blend: dict[str, int]) -> float:
            weights = {name: count / steps for name, count in blend.items()}
            return self._loss(weights, subset) + doubt * sum(w**2 for w in weights.values())

        return min(blends, key=loss)

    def _loss(self, weights: dict[str, float], subset: Subset) -> float:
        """With few rows, the handicap leaves the lead to a linear model."""
        training, rows = self._ground.training, self._tested
        margins = blended(weights, {name: self._margins(name, subset) for name in weights})
        likelihood, targets = self._ground.outcome
        margins += likelihood.offsets(margins, targets[rows], training.weights[rows])
        nats = likelihood.nats(margins, training.target.y[rows], training.weights[rows])
        return nats + constants.HANDICAP * (1 - weights.get("linear", 0))
