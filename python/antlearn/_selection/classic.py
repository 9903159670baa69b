"""ACO-SVM (Huang 2009): one colony, and the best ant wins."""

from antlearn._data.splits import rows_of
from antlearn._search.driver import Search
from antlearn._search.history import Site
from antlearn._selection.problem import Problem, Selection


def select(problem: Problem, search: Search) -> Selection:
    rows = rows_of(problem.splits)
    # Accuracies differ little, so deposits steer weakly. Squaring the heuristic, as Ant System
    # does, keeps hundreds of faint columns from outweighing the few strong ones.
    colony = problem.colony(
        search.settings, heuristic=problem.heuristic(rows), beta=2.0, rule="classic"
    )
    search.walk({Site(problem.evaluator(problem.splits, weigh=True)): colony})
    if colony.best is None:
        search.fail()
    return Selection(colony.best, colony.best_score, colony.probabilities())
