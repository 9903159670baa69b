"""The two ways to score the ants of one colony. A family says which suits it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from antlearn._data.splits import in_two
from antlearn._search.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._search.context import EvaluationContext, LossEvaluation
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.space import Space
from antlearn._selection import constants
from antlearn._selection.evidence_proposer import Guide
from antlearn._selection.item_evidence import KERNEL_LEVELS, EvidenceEvaluator
from antlearn._selection.loss import Loss
from antlearn._selection.prior import Prior, joined, rank
from antlearn._selection.problem import Problem
from antlearn._selection.sizes import searched_sizes, starting_size
from antlearn._types import Indices, Split

Subsets = Sequence[tuple[int, ...]]


class FoldData(NamedTuple):
    """All that one colony may know."""

    problem: Problem
    search: Search
    loss: Loss
    #: The fold whose test rows it never sees, and a cross-validation of the other rows.
    fold: int
    splits: list[Split]
    rows: Indices
    prior: Prior
    #: None if X cannot be read as numbers.
    guide: Guide | None


class Tried(Enum):
    """Where held-out rows score a source. A probe is the best size so far, its half and double."""

    AT_EVERY_SIZE = auto()
    IF_IT_WINS_A_PROBE = auto()
    AT_THE_BEST_SIZE = auto()


class Source(NamedTuple):
    """A way to a subset of any size: the first of `subsets` with it, or a front of `order`."""

    name: str
    order: Indices
    subsets: Subsets = ()
    tried: Tried = Tried.AT_EVERY_SIZE
    #: The nats by which it must beat the others.
    handicap: float = 0.0
    #: The largest size that it offers.
    largest: float = math.inf
    #: Where its parameters start, if not at the ants' levels. Others here stay as they are.
    levels: Mapping[str, Any] = {}


class Fitness(ABC):
    #: The levels that the ants choose among, and how the ants are evaluated.
    space: Space
    context: EvaluationContext
    #: Whether several colonies may work side by side in this process.
    runs_on_threads = False

    @abstractmethod
    def first_candidates(self) -> list[Candidate]: ...

    @abstractmethod
    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        """For each partial subset, the items that could join it, best first, if that is known."""

    @abstractmethod
    def sources(self, ants: Source, ranking: Source) -> list[Source]:
        """What the held-out rows should choose among, the most promising first."""

    def best_first(self, own: list[Candidate], offered: list[Candidate]) -> Subsets:
        """The ants' best subsets, with those of other colonies if it costs little to rank them."""
        return [each.items for each in own]

    def model_levels(self, levels: Mapping[str, Any]) -> Mapping[str, Any]:
        """The levels of the model that correspond to an ant's."""
        return levels


class EvidenceFitness(Fitness):
    """For an RBF machine. The evidence costs a small share of a cross-validation."""

    runs_on_threads = True

    def __init__(self, data: FoldData) -> None:
        assert data.guide is not None
        self._guide, self._prior, problem = data.guide, data.prior, data.problem
        factors = problem.family.class_factors
        self._largest_factor = 1.0 if factors is None else float(factors.max())
        # The evidence has no epsilon, so that starts in the middle, and held-out rows move it.
        others = {k: v for k, v in problem.space.levels.items() if k not in KERNEL_LEVELS}
        self._fixed = {name: levels[len(levels) // 2] for name, levels in others.items()}
        self.space = Space(KERNEL_LEVELS | {name: [level] for name, level in self._fixed.items()})
        self.context = EvaluationContext(
            EvidenceEvaluator(self._guide.evidence, problem.metric),
            fold=data.fold,
            fitness=self._fitness,
            describe=problem.resolve,
            is_native=True,
            method=constants.METHOD,
        )

    def first_candidates(self) -> list[Candidate]:
        starts = self._guide.first_candidates()
        return [Candidate(each.items, {**each.params, **self._fixed}) for each in starts]

    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        return self._guide.suited(partials)

    def sources(self, ants: Source, ranking: Source) -> list[Source]:
        return [ants, ranking]

    def best_first(self, own: list[Candidate], offered: list[Candidate]) -> Subsets:
        if not offered:
            return super().best_first(own, offered)
        return self._guide.best_first(list({c.items: c for c in [*offered, *own]}.values()))

    def model_levels(self, levels: Mapping[str, Any]) -> Mapping[str, Any]:
        # The evidence had more noise than its level of C says, and the SVM should have as much.
        # Class weights multiply C, which would else let a rare class be learned by heart.
        noise = self._guide.evidence.noise(levels["C"]) * self._largest_factor
        return {**levels, "C": min(KERNEL_LEVELS["C"], key=lambda C: abs(math.log(C * noise)))}

    def _fitness(self, candidate: Candidate, result: Evaluation) -> float:
        assert isinstance(result, LossEvaluation)
        nats = result.loss + self._prior.price(candidate.items)
        return -nats / self._guide.evidence.evidence.n_values


class ModelFitness(Fitness):
    """Cross-validation of the model itself. The evidence says where to start and what to add."""

    def __init__(self, data: FoldData) -> None:
        self._data, problem = data, data.problem
        self._is_slow, self.space = problem.family.is_slow, problem.space
        self._best_starts: Subsets = ()
        self._own_order = data.prior.ranking
        splits = in_two(data.splits, problem.target) if self._is_slow else data.splits
        self.context = problem.context(splits, fold=data.fold, method=constants.METHOD)
        if data.loss.is_in_nats:
            detailed = problem.context(splits, detailed=problem.metric.needs_smoothing).evaluator
            evaluator = _LossEvaluator(detailed, data.loss)
            self.context = replace(self.context, evaluator=evaluator, fitness=self._fitness)

    def first_candidates(self) -> list[Candidate]:
        problem, guide, items = self._data.problem, self._data.guide, self._data.problem.items
        sizes, size = searched_sizes(items), starting_size(items)
        # A heuristic of the user's own may know what none of our measures can see.
        ranked_at = sizes[::-1] if problem.heuristic.is_given else [size]
        subsets = items.tops(self._data.prior.ranking, ranked_at)
        if self._is_slow:
            self._own_order = self._eliminate_by_own_importances()
            subsets += items.tops(self._own_order, [size])
        if guide:
            self._best_starts = best = guide.best_first(guide.first_candidates())
            subsets += [best[0], *[each for each in best if items.size(each) == size][:1]]
            subsets += items.tops(self._orders()["linear"], [size])
        middle, *others = map(problem.space.values, problem.space.central_and_spread(2))
        return [
            *(Candidate(subset, middle) for subset in subsets),
            *(Candidate(subsets[0], params) for params in others),
        ]

    def suited(self, partials: Sequence[Candidate]) -> list[Indices]:
        asked = [Candidate(each.items, constants.FIRST_LEVELS) for each in partials]
        return self._data.guide.suited(asked) if self._data.guide else []

    def sources(self, ants: Source, ranking: Source) -> list[Source]:
        probed = Tried.IF_IT_WINS_A_PROBE
        own = [Source("own", self._own_order, tried=probed)] * self._is_slow
        if not self._data.guide:
            return [ants, ranking, *own]
        linear = Source("linear", self._orders().get("linear", ranking.order), tried=probed)
        kernel = Source("kernel", ants.order, self._best_starts)
        # The ants of a slow model are too few to have a good subset of every size.
        ants = ants._replace(subsets=[*ants.subsets, *kernel.subsets])
        first, later = (kernel, ants) if self._is_slow else (ants, kernel)
        return [first, ranking, *own, linear, later._replace(tried=probed)]

    def _orders(self) -> dict[str, Indices]:
        guide = self._data.guide
        return guide.starts.orders if guide and guide.starts else {}

    def _fitness(self, candidate: Candidate, result: Evaluation) -> float:
        assert isinstance(result, LossEvaluation)
        return -(result.loss + self._data.prior.price(candidate.items)) / self._data.loss.n_rows

    def _eliminate_by_own_importances(self) -> Indices:
        """Fit, drop the items that matter least to the model, and repeat, if it says which."""
        data, space = self._data, self.space
        # Only the fit is wanted. The scores are of training rows, and are never used.
        context = data.problem.context(
            [(data.rows, data.rows)],
            with_importances=True,
            stage="importances",
            fold=data.fold,
            is_candidate=False,
            method=constants.METHOD,
        )
        recorder, params = (
            Recorder(data.search, context),
            space.values(space.central_and_spread(1)[0]),
        )
        left, orders = np.sort(data.prior.ranking[: constants.POOL_SIZE]), [data.prior.ranking]
        while 2 * len(left) > constants.SMALL_PANEL:
            [result] = recorder.evaluate([Candidate(tuple(left.tolist()), params)])
            if result.weights is None:
                break
            orders.append(left[rank(np.array(result.weights))])
            left = np.sort(orders[-1][: int(len(left) * constants.IMPORTANCES_KEPT)])
        return joined(*reversed(orders))


@dataclass(frozen=True)
class _LossEvaluator:
    """Gives each candidate its loss in place of its predictions."""

    inner: Evaluator
    loss: Loss

    def evaluate(self, candidates: Sequence[Candidate]) -> list[Evaluation]:
        return list(map(self._with_loss, as_evaluations(self.inner.evaluate(candidates))))

    def _with_loss(self, result: Evaluation) -> Evaluation:
        if not math.isfinite(result.score):
            return result
        return LossEvaluation(result.score, loss=self.loss(self.loss.terms(result)))
