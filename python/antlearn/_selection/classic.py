"""ACO-SVM (Huang 2009): one colony, and the best ant wins."""

from antlearn import _native
from antlearn._data.splits import rows_of
from antlearn._search.colonies import ParameterColony
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.builder import ModelBuilder
from antlearn._selection.problem import Problem, Selection


def select(builder: ModelBuilder, problem: Problem, search: Search) -> Selection:
    """Run one colony on the cross-validated score, and return its best ant."""
    core = _native.Colony.features(
        problem.items.bounds,
        problem.heuristic(rows_of(problem.splits)).tolist(),
        problem.space.tables(),
        start=[],
        n_ants=search.settings.n_ants,
        alpha=1.0,
        # Accuracies differ little, so deposits steer weakly. Squaring the heuristic, as Ant System
        # does, keeps hundreds of faint columns from outweighing the few strong ones.
        beta=2.0,
        evaporation=search.settings.evaporation,
        classic=True,
        seed=search.settings.seed,
    )
    colony = ParameterColony(core, problem.space)
    if search.checkpoint:
        search.checkpoint.warn_if_not_of(problem.folds.method)
    context = problem.context(problem.splits, with_importances=True, method=problem.folds.method)
    recorder = Recorder(search, context)
    if problem.policy.forecasts_time:
        settings = search.settings
        search.forecast.expect(settings.n_ants * settings.max_iter * len(problem.splits))
    run_search(search, [RecordedColony(colony, recorder)])
    if colony.best is None:
        search.failures.raise_first()
    return Selection(problem.resolve(colony.best), colony.best_score, colony.probabilities())
