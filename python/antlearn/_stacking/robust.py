"""The robust strategy: members race, and ants build small stacks from those that finish.

By default stacks are compared by the log loss or the squared error.
"""

import math
from contextlib import suppress
from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np

from antlearn._data.holdout import whole_splits
from antlearn._data.inputs import take_rows
from antlearn._data.samples import stream
from antlearn._data.splits import follows_time
from antlearn._scoring.held_out import HeldOut
from antlearn._scoring.metric import Metric
from antlearn._search.budget import OutOfTime
from antlearn._search.candidate import Candidate, Evaluation, LossEvaluation
from antlearn._search.colonies import SubsetColony, subset_bounds
from antlearn._search.history import Entry
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._search.space import Space
from antlearn._stacking import constants
from antlearn._stacking.blends import Blend
from antlearn._stacking.evaluator import SearchedStackingEvaluator
from antlearn._stacking.members import as_default_member, member_predictions
from antlearn._stacking.meta_rows import scored_meta_learner
from antlearn._stacking.out_of_fold import ByItemAndFold, OutOfFoldCache
from antlearn._stacking.problem import StackingProblem
from antlearn._stacking.race import MemberRace
from antlearn._stacking.shortlist import ErrorProducts, member_price
from antlearn._types import Estimator, Table

COLONY_SIZE = constants.COLONY_SIZE
METHOD = constants.METHOD
CALIBRATE = True


def choose(
    evaluator: SearchedStackingEvaluator, search: Search, max_estimators: int | None
) -> Entry:
    settings, problem = search.settings, evaluator.problem
    n_members = len(problem.members)
    most = min(max_estimators or constants.DEFAULT_MAX_ESTIMATORS, n_members)
    race = MemberRace(problem, settings.n_ants)
    with search.budget.up_to(constants.FIRST_ROUND_TIME), suppress(OutOfTime):
        race.start()
    colony = SubsetColony(
        subset_bounds([1] * n_members, [], 1, most),
        range(1, most + 1),
        np.isin(np.arange(n_members), problem.cache.usable()).astype(float),
        Space({"final_estimator": list(problem.meta_learners)}),
        n_ants=settings.n_ants,
        evaporation=settings.evaporation,
        seed=settings.seed,
    )

    def prepare_iteration() -> None:
        if colony.iteration:
            with suppress(OutOfTime):
                race.go_on(colony.trails)
        _guide(colony, problem, most)

    recorder = Recorder(search, evaluator.context(partial(fitness, problem), METHOD))
    recorded = RecordedColony(colony, recorder, prepare_iteration)
    run_search(search, [recorded])
    return recorded.best_entry(search) or search.failures.raise_first()


def fitness(problem: StackingProblem, candidate: Candidate, result: Evaluation) -> float:
    """Return a stack's score, less a penalty for each member and for concentrated weights."""
    meta_rows = problem.meta_rows
    rows, count = meta_rows.consulted, len(candidate.items)
    penalty = member_price(len(rows)) * count
    if isinstance(meta := problem.meta_learner(candidate), Blend):
        products = ErrorProducts(np.array([problem.residuals(i)[rows] for i in candidate.items]))
        weights = products.weights(range(count)) if meta.weighted else np.full(count, 1 / count)
        penalty += products.penalty(weights)
    if isinstance(result, LossEvaluation):
        return -result.loss * (1 + penalty) / len(rows)
    # Where the perfect score is unknown, it is 0 for a negative score, and 1 for any other.
    perfect = meta_rows.metric.perfect
    perfect = float(result.score >= 0) if math.isnan(perfect) else perfect
    return result.score - penalty * abs(perfect - result.score)


def _guide(colony: SubsetColony, problem: StackingProblem, most: int) -> None:
    """Propose the stacks that standard methods pick, and rank the members that ants may add."""
    finished, metas = problem.cache.usable(), list(problem.meta_learners)[::-1]
    # A member that failed is proposed too, so that the history shows its error.
    failed = [Candidate((item,), {"final_estimator": metas[0]}) for item in problem.cache.failed()]
    if not finished:
        colony.propose(failed)
        return
    products = ErrorProducts(np.array([problem.residuals(item) for item in finished]))
    stacks = [*products.best_of_each_size(most), *products.starts(most)]
    stacks += [(at,) for at in products.best_alone()]
    starts = [tuple(finished[at] for at in stack) for stack in dict.fromkeys(stacks)]
    colony.propose(
        [*(Candidate(s, {"final_estimator": m}) for s in starts for m in metas), *failed]
    )
    for subset in colony.partial_subsets():
        held = [finished.index(item) for item in subset.items if item in finished]
        colony.set_visibility(subset, [finished[at] for at in products.best_additions(held)])


def held_out_stacks(
    problem: StackingProblem, chosen: Candidate, metric: Metric, most: int
) -> tuple[HeldOut, HeldOut]:
    """Choose anew without each fold, and predict that fold: by a stack, and by a single member.

    The ants saw all folds, so none of their stacks can be used. The choice here is by their
    fitness, among the stacks that they start from, with the meta-learner that they chose.
    """
    meta_rows, meta = problem.meta_rows, problem.meta_learner(chosen)
    nested = _nested_predictions(problem) if _needs_nesting(problem) else {}
    stacks, singles = list[Evaluation](), list[Evaluation]()
    for fold in range(len(meta_rows.splits)):
        own = problem.without(fold, nested.get(fold, {}))
        ranked = _ranked(own, chosen, most)
        single = next(each for each in ranked if len(each.items) == 1)
        for results, best in ((stacks, ranked[0]), (singles, single)):
            inputs = np.asarray(own.meta_inputs(best.items))
            results.append(meta_rows.predict_fold(meta, inputs, fold, metric))
    return _record(problem, stacks), _record(problem, singles)


def _needs_nesting(problem: StackingProblem) -> bool:
    """Return whether a fold's luck would reach its own choice, through the other folds' members.

    Those members were trained on the fold, so its labels leak into the choice. On few rows that
    flatters a classifier. A regression's estimate is low there already.
    """
    splits, rows = problem.splits, problem.meta_rows.rows
    is_small = len(problem.target.without_copies(rows)) <= constants.NESTED_ROWS
    return (
        is_small
        and problem.target.task.classes is not None
        and 2 < len(splits) <= constants.NESTED_FOLDS
        and all(np.isin(test, train).all() for (train, _), (_, test) in permutations(splits, 2))
    )


def _nested_predictions(problem: StackingProblem) -> dict[int, ByItemAndFold]:
    """Return, for each fold, the other folds' predictions by members that never saw it.

    One fit without two folds serves both. If it fails or time is up, the usual prediction stands.
    """
    trains, tests = zip(*problem.splits, strict=True)
    pairs = list(combinations(range(len(tests)), 2))
    splits = [(np.intersect1d(trains[a], trains[b]), np.r_[tests[a], tests[b]]) for a, b in pairs]
    names = [f"{name} without two folds" for name in problem.members]
    cache = OutOfFoldCache(names, problem.fits.on(splits), problem.target, splits)
    cache.log = problem.cache.log
    with suppress(OutOfTime):
        cache.train_all(problem.cache.usable())
    found: dict[int, ByItemAndFold] = {fold: {} for fold in range(len(tests))}
    ends = np.cumsum([len(tests[fold]) for pair in pairs for fold in pair])[:-1]
    for item in cache.usable():
        blocks = iter(np.split(np.asarray(cache[item]), ends))
        for first, second in pairs:
            found[second][item, first], found[first][item, second] = next(blocks), next(blocks)
    return found


def on_the_whole_table(
    problem: StackingProblem,
    chosen: Candidate,
    final: Estimator,
    X: Table,
    scoring: Any,
    seed: int,
    *,
    rows_are_alike: bool,
) -> HeldOut:
    """Score the chosen stack with members that learned from nearly all rows of a large table."""
    splits, target = whole_splits(
        problem.folds, stream(seed, "holdout"), rows_are_alike=rows_are_alike
    )
    metric, calibrations, results = Metric(scoring, target), problem.cache.calibrations, []
    for _, train, test in splits:
        inputs, part = [], take_rows(X, test)
        for item, member in zip(
            chosen.items, problem.refit(chosen.items, seed, train), strict=True
        ):
            traits = problem.traits[item]
            with as_default_member(traits.is_quiet):
                said = member_predictions(member, part, target.task, is_ours=traits.is_ours)
            inputs.append(calibrations[item].probabilities(said) if calibrations else said)
        results.append(scored_meta_learner(final, np.hstack(inputs), test, metric))
    folds = [fold for each in results for fold in each.predictions or ()]
    return HeldOut(target, folds, [each.score for each in results], follows_time(problem.splits))


def _ranked(problem: StackingProblem, chosen: Candidate, most: int) -> list[Candidate]:
    """Return the best stack of each size and the best single members, the fittest first."""
    meta_rows, meta = problem.meta_rows, problem.meta_learner(chosen)
    usable = problem.cache.usable()
    products = ErrorProducts(np.array([problem.residuals(i)[meta_rows.consulted] for i in usable]))
    # A blend costs little to score. Another meta-learner needs a fit for each fold.
    n_singles = constants.SINGLES_TO_RESCORE if isinstance(meta, Blend) else 1
    stacks = products.best_of_each_size(most) + [(at,) for at in products.best_alone()[:n_singles]]

    def fitness_of(candidate: Candidate) -> float:
        result = meta_rows.cross_validate(meta, np.asarray(problem.meta_inputs(candidate.items)))
        found = fitness(problem, candidate, result)
        return found if math.isfinite(found) else -math.inf

    items = [tuple(usable[at] for at in stack) for stack in dict.fromkeys(stacks)]
    return sorted((Candidate(each, chosen.params) for each in items), key=fitness_of, reverse=True)


def _record(problem: StackingProblem, results: list[Evaluation]) -> HeldOut:
    """Gather the folds' results into a `HeldOut`, which is empty if any fold failed."""
    results = results if all(math.isfinite(each.score) for each in results) else []
    folds = [fold for each in results for fold in each.predictions or ()]
    scores = [each.score for each in results]
    are_periods, log2_more_rows = follows_time(problem.splits), problem.folds.log2_more_rows()
    return HeldOut(problem.target, folds, scores, are_periods, log2_more_rows=log2_more_rows)
