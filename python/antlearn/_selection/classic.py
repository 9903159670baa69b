"""ACO-SVM (Huang 2009): one colony, and the best ant wins."""

from antlearn._data.splits import rows_of
from antlearn._search.loop import RecordedColony, run_search
from antlearn._search.recorder import Recorder
from antlearn._search.search import Search
from antlearn._selection.problem import Problem, Selection


def select(problem: Problem, search: Search) -> Selection:
    rows = rows_of(problem.splits)
    # Accuracies differ little, so deposits steer weakly. Squaring the heuristic, as Ant System
    # does, keeps hundreds of faint columns from outweighing the few strong ones.
    colony = problem.colony(
        search.settings, heuristic=problem.heuristic(rows), beta=2.0, rule="classic"
    )
    recorder = Recorder(search, problem.context(problem.splits, weigh=True))
    run_search(search, [RecordedColony(colony, recorder)])
    if colony.best is None:
        search.failures.raise_first()
    return Selection(colony.best, colony.best_score, colony.probabilities())
