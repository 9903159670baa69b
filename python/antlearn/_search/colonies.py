"""Python's view of the Rust colonies. Two of them are public, for a fitness of one's own."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from antlearn import _native
from antlearn._data.checks import check_choice, check_integer, check_number
from antlearn._search.candidate import Candidate, Evaluation, Evaluator, as_evaluations
from antlearn._search.space import Space
from antlearn._types import Floats

_MOST_ITEMS = 10_000_000


@dataclass(frozen=True)
class Found:
    """The result of a colony's `run`."""

    best: Candidate
    best_score: float
    n_evaluations: int
    stop_reason: Literal["max_iter", "stagnation"]


class Colony:
    """What all colonies offer. The state lives in Rust, and pickles with its generator."""

    def __init__(self, core: _native.Colony, space: Space) -> None:
        self._core = core
        self._space = space

    def ask(self) -> list[Candidate]:
        """Build the next step's ants, and give those that have no score yet.

        The list is empty if all have one: call `tell` with an empty list to go on. Until
        `tell`, asking again gives the same list.
        """
        return [self._candidate(*raw) for raw in self._core.ask()]

    def tell(self, evaluations: Iterable[Evaluation | float]) -> None:
        """Give one result for each candidate of the last `ask`, in order."""
        self._core.tell(_unwrap(evaluations))

    def run(
        self, evaluator: Evaluator, *, max_iter: int = 30, n_iter_no_change: int | None = None
    ) -> Found:
        """Ask and tell in a loop. A second call goes on from the first.

        Parameters
        ----------
        evaluator : object
            Its ``evaluate(candidates)`` gives an `Evaluation` or a number for each candidate.
            Whatever it raises passes through, and the colony stays usable.
        max_iter : int, default=30
            The most iterations of this call.
        n_iter_no_change : int, optional
            Stop once the best score has stood for this many iterations.

        Returns
        -------
        found
            With ``best``, ``best_score``, ``n_evaluations`` and ``stop_reason``.
        """
        if not callable(getattr(evaluator, "evaluate", None)):
            raise TypeError(f"the evaluator {evaluator!r} needs a method evaluate(candidates)")
        if n_iter_no_change is not None:
            check_integer("n_iter_no_change", n_iter_no_change, 1)
        last = self.iteration + check_integer("max_iter", max_iter, 1)
        run_colonies([ColonyRun(self, evaluator)], max_iter, n_iter_no_change)
        if self.best is None:
            raise ValueError(f"none of the {self.n_evaluations} candidates got a finite score")
        reason: Literal["max_iter", "stagnation"]
        reason = "max_iter" if self.iteration >= last else "stagnation"
        return Found(self.best, self.best_score, self.n_evaluations, reason)

    @property
    def best(self) -> Candidate | None:
        """The candidate with the highest score so far. Of equals, the one with fewest items."""
        found = self._core.best()
        return None if found is None else self._candidate(*found[0])

    @property
    def best_score(self) -> float:
        """The score of `best`, or NaN."""
        found = self._core.best()
        return np.nan if found is None else found[1]

    @property
    def iteration(self) -> int:
        """The number of complete iterations."""
        return self._core.iteration()

    @property
    def n_evaluations(self) -> int:
        """The number of distinct candidates scored."""
        return self._core.n_evaluations()

    @property
    def trails(self) -> Floats:
        """A copy of the trail on each item."""
        return self._core.trails()

    def probabilities(self, chosen: Sequence[int] = ()) -> Floats:
        """Give the chance of each item being the next choice of an ant that holds `chosen`."""
        return np.array(self._core.probabilities([check_integer("item", i, 0) for i in chosen]))

    def _candidate(self, items: list[int], levels: list[int]) -> Candidate:
        return Candidate(tuple(items), self._space.values(levels))


class ParameterColony(Colony):
    """A colony whose candidates have a level of each parameter, beside their items."""

    @property
    def param_trails(self) -> dict[str, Floats]:
        """A copy of the trail on each level of each parameter."""
        return dict(zip(self._space.levels, map(np.array, self._core.level_trails()), strict=True))


class FeatureColony(ParameterColony):
    """A colony that chooses a subset of items and a level of each parameter.

    Parameters
    ----------
    n_features : int
        The number of items.
    heuristic : array-like of shape (n_features,), optional
        The prior importance of each item, finite and not negative.
    param_space : dict, optional
        For each parameter, a list of levels or a scipy distribution. Numbers in order count as
        ordered levels, and anything else as categories. A distribution becomes 16 quantiles.
    min_features, max_features : int, optional
        Bounds on the size of a subset.
    keep : sequence of int, optional
        Items that are in every subset.
    widths : sequence of int, optional
        What each item counts towards the size, where an item stands for several columns.
    start : sequence of Candidate, optional
        Candidates for the first ants.
    rule : {"elite", "classic"}, default="elite"
        With "elite", most ants revise one of the five best candidates so far, and those five
        deposit by rank. With "classic", every ant starts empty and deposits its score.
    n_ants : int, default=20
        The ants of one iteration.
    alpha, beta : float, default=1
        An item is drawn in proportion to ``trail ** alpha * heuristic ** beta``.
    evaporation : float, default=0.1
        The share of each trail lost in an iteration.
    seed : int, optional
        Fixes every draw.

    Examples
    --------
    >>> class Planted:
    ...     def evaluate(self, candidates):
    ...         return [-len({2, 5} ^ set(each.items)) for each in candidates]
    >>> FeatureColony(n_features=20, seed=0).run(Planted(), max_iter=30).best.items
    (2, 5)
    """

    def __init__(
        self,
        n_features: int,
        *,
        heuristic: ArrayLike | None = None,
        param_space: Mapping[str, Any] | None = None,
        min_features: int = 1,
        max_features: int | None = None,
        keep: Sequence[int] = (),
        widths: Sequence[int] | None = None,
        start: Sequence[Candidate] = (),
        rule: Literal["elite", "classic"] = "elite",
        n_ants: int = 20,
        alpha: float = 1.0,
        beta: float = 1.0,
        evaporation: float = 0.1,
        seed: int | None = None,
    ) -> None:
        check_integer("n_features", n_features, 1, _MOST_ITEMS)
        widths = [1] * n_features if widths is None else widths
        if len(widths) != n_features:
            raise ValueError(f"widths has {len(widths)} values for {n_features} features")
        space = Space(param_space)
        core = _native.Colony.features(
            subset_bounds(widths, keep, min_features, max_features),
            _heuristic(heuristic, n_features),
            space.tables(),
            [(sorted(each.items), space.positions(each.params)) for each in start],
            check_integer("n_ants", n_ants, 1),
            check_number("alpha", alpha, 0),
            check_number("beta", beta, 0),
            check_number("evaporation", evaporation, 0, 1),
            check_choice("rule", rule, ("elite", "classic")) == "classic",
            _seed(seed),
        )
        super().__init__(core, space)


class ClassifierColony(Colony):
    """The colony of ACO-Stacking (Chen and Wong 2011), with the paper's settings as defaults.

    Each ant keeps one meta-learner and its own stack. It adds one classifier at a time, and rests
    until the next iteration once an addition does not help. Each addition changes the trails for
    the next, so after the first iteration `ask` gives one candidate at a time.

    Parameters
    ----------
    n_classifiers : int
        The size of the pool.
    final_estimators : sequence, default=(None,)
        Labels of the meta-learners. A candidate has its own in ``params["final_estimator"]``.
    heuristic : array-like of shape (n_classifiers,), optional
        The prior merit of each classifier. The paper uses its precision.
    max_estimators : int, optional
        The most classifiers of a stack.
    n_ants : int, default=30
        The colony size.
    evaporation : float, default=0.1
        The share of a trail lost when it is rewarded.
    reward : float, default=10
        The paper's CC: the growth of a trail for each unit of relative gain in score.
    seed : int, optional
        Fixes every draw.
    """

    def __init__(
        self,
        n_classifiers: int,
        *,
        final_estimators: Sequence[Any] = (None,),
        heuristic: ArrayLike | None = None,
        max_estimators: int | None = None,
        n_ants: int = 30,
        evaporation: float = 0.1,
        reward: float = 10.0,
        seed: int | None = None,
    ) -> None:
        check_integer("n_classifiers", n_classifiers, 1, _MOST_ITEMS)
        space = Space({"final_estimator": final_estimators})
        most = n_classifiers if max_estimators is None else max_estimators
        core = _native.Colony.classifiers(
            _heuristic(heuristic, n_classifiers),
            space.tables()[0][0],
            check_integer("max_estimators", most, 1),
            check_integer("n_ants", n_ants, 1),
            check_number("evaporation", evaporation, 0, 1),
            check_number("reward", reward, 0),
            _seed(seed),
        )
        super().__init__(core, space)


class ColonyRun(NamedTuple):
    """A colony with its evaluator, as `run_colonies` takes them."""

    colony: Colony
    evaluator: Evaluator
    #: Called before each of the colony's iterations.
    prepare: Callable[[], None] = lambda: None


def run_colonies(
    runs: Sequence[ColonyRun],
    max_iter: int,
    patience: int | None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Literal["max_iter", "stagnation", "requested"]:
    """Give each colony an iteration in turn. `should_stop` is asked after each round of them."""
    # The handle stays private, because `Colony` is the base of two public classes.
    cores = [run.colony._core for run in runs]  # noqa: SLF001
    return _native.run_colonies(cores, _Driver(runs, should_stop), max_iter, patience)


@dataclass(frozen=True)
class _Driver:
    """The object that Rust's loop calls back. A colony is named by its position in `runs`."""

    runs: Sequence[ColonyRun]
    should_stop: Callable[[], bool]

    def prepare(self, colony: int) -> None:
        self.runs[colony].prepare()

    def evaluate(self, colony: int) -> list[tuple[float, Sequence[float] | None]]:
        run = self.runs[colony]
        return _unwrap(run.evaluator.evaluate(run.colony.ask()))


def subset_bounds(
    widths: Sequence[int], keep: Sequence[int], low: int, high: int | None
) -> _native.Bounds:
    """Describe the allowed subsets, or raise if there are none."""
    if min(widths) < 1:
        raise ValueError(f"widths must be at least 1, got {min(widths)}")
    low = check_integer("min_features", low, 1)
    high = max(sum(widths), low) if high is None else check_integer("max_features", high, 1)
    return _native.Bounds(widths, [check_integer("keep", item, 0) for item in keep], low, high)


def _heuristic(given: ArrayLike | None, n_items: int) -> list[float]:
    values = np.ones(n_items) if given is None else np.asarray(given, dtype=float)
    if values.shape != (n_items,):
        raise ValueError(f"heuristic has shape {values.shape}, and needs {n_items} values")
    return list(values.tolist())


def _seed(seed: int | None) -> int:
    if seed is None:
        return int(np.random.SeedSequence().generate_state(1, np.uint64)[0])
    return check_integer("seed", seed, 0, 2**64 - 1)


def _unwrap(results: Iterable[Evaluation | float]) -> list[tuple[float, Sequence[float] | None]]:
    return [(each.score, each.weights) for each in as_evaluations(results)]


class SubsetColony(ParameterColony):
    """The colony of the robust strategies, which looks for the best subset of each size.

    Its ants revise the best subsets so far. rust/core/src/graph/subsets.rs says how.

    Until `set_visibility` says otherwise, an item's visibility is its value in `heuristic`.
    """

    def __init__(
        self,
        bounds: _native.Bounds,
        sizes: Sequence[int],
        heuristic: Floats,
        space: Space,
        *,
        n_ants: int,
        evaporation: float,
        seed: int,
    ) -> None:
        core = _native.Colony.subsets(
            bounds, sizes, heuristic.tolist(), space.tables(), n_ants, evaporation, seed
        )
        super().__init__(core, space)
        self._sizes = sizes

    def propose(self, candidates: Iterable[Candidate]) -> None:
        """Have some candidates evaluated in the next iteration, to compete with the ants' own."""
        positions = self._space.positions
        self._core.propose([(list(each.items), positions(each.params)) for each in candidates])

    def partial_subsets(self) -> list[Candidate]:
        """Return the subsets that the next ants will complete, and that have no visibility yet."""
        return [self._candidate(*raw) for raw in self._core.partial_subsets()]

    def set_visibility(self, partial: Candidate, suited: Sequence[int]) -> None:
        """Say which items would suit a partial subset, best first."""
        self._core.set_visibility(partial.items, suited)

    def best_of_each_size(self) -> dict[int, Candidate]:
        found = zip(self._sizes, self._core.best_of_each_size(), strict=True)
        return {size: self._candidate(*raw) for size, raw in found if raw}
