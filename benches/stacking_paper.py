"""Does classic ACO-Stacking reproduce Chen and Wong (2011), and how near is it to the optimum?"""

from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import hypergeom, wilcoxon

import runner
from antlearn import AntStackingClassifier, Candidate
from antlearn.evaluators import StackingEvaluator
from antlearn.learners import classic_pool
from peers import paper as peers

#: WEKA's AdaBoost misses the paper's figure on these files, so they may be other editions.
DOUBTFUL = ["balance-scale", "breast-w", "colic", "credit-a", "glass", "heart-c"]
ANTS = "aco_stacking"
#: The outer folds of Table 2, and the fixed folds that score every configuration.
TABLE_FOLDS, OPTIMUM_FOLDS = 10, 5


def classic_stack(X, y, seed, **options):
    pool = classic_pool()
    model = AntStackingClassifier(pool, pool, strategy="classic", random_state=seed, **options)
    return model.fit(X, y)


def _ants(X, y, X_test, seed):
    """Return the predictions, and what else is known of the search."""
    model = classic_stack(X, y, seed)
    details = {"own score": 100 * model.best_score_, "members": len(model.selected_)}
    return model.predict(X_test), details | {"evaluations": model.n_evaluations_}


def _peer(predict, *arguments):
    return predict(*arguments), {}


#: The names are those of the columns in the file of the paper's figures.
METHODS = {
    "bagging": partial(_peer, peers.bagging),
    "adaboost": partial(_peer, peers.adaboost),
    "random_forest": partial(_peer, peers.random_forest),
    "stacking_c": partial(_peer, peers.stacking_c),
    "ga_ensemble": partial(_peer, peers.ga_ensemble),
    ANTS: _ants,
}


def _over_folds(run, task, method, seed):
    correct, found = [], []
    for X, X_test, y, y_test in runner.outer_splits(*run.load(task), TABLE_FOLDS):
        (predicted, details), seconds = runner.timed(method, X, y, X_test, seed)
        correct.extend(predicted == y_test)
        found.append(details | {"seconds": seconds})
    return {"accuracy": 100 * np.mean(correct)} | runner.mean_of(found)


def _with_summary(accuracy):
    """Add the means of each method, and how ACO-Stacking fares against it."""
    comparable = accuracy[~accuracy.index.isin(DOUBTFUL)]
    rows = {
        f"mean of {len(accuracy)}": accuracy.mean(),
        f"mean of {len(comparable)} comparable": comparable.mean(),
    }
    if ANTS in accuracy and accuracy.shape[1] > 1:
        leads = accuracy.drop(columns=ANTS).rsub(accuracy[ANTS], axis=0).round(8)
        rows["win/tie/loss"] = leads.apply(
            lambda lead: f"{sum(lead > 0)}/{sum(lead == 0)}/{sum(lead < 0)}"
        )
        rows["RAI, %"] = 100 * leads.div(accuracy[ANTS], axis=0).sum()  # Eq. 3
        rows["Wilcoxon p"] = leads.apply(lambda lead: wilcoxon(lead).pvalue if lead.any() else 1.0)
    summary = pd.DataFrame(rows, index=accuracy.columns).astype(object).fillna("").T
    return pd.concat([accuracy, summary]).rename_axis("set")


def table2(run):
    """Print the paper's Table 2, with ten-fold cross-validation around each whole search."""
    results = run.measure(_over_folds, run.tasks(runner.PAPER_SETS), run.methods(METHODS))
    accuracy = runner.by_task(results, "accuracy")
    runner.print_table(_with_summary(accuracy))
    runner.print_by_method(results)
    if run.options.paper:
        published = pd.read_csv(run.options.paper, index_col="dataset")
        print("The paper's accuracies, and what follows from them:\n")
        runner.print_table(_with_summary(published.loc[accuracy.index, accuracy.columns]))


def _all_scores(run, task, meta, seed):
    (X, y), pool = run.load(task), classic_pool()
    splits = runner.outer_folds(y, OPTIMUM_FOLDS)
    evaluator = StackingEvaluator(pool, pool, X, y, cv=splits, scoring=peers.accuracy)
    items = range(len(pool))
    subsets = [subset for size in items for subset in combinations(items, size + 1)]
    candidates = [Candidate(subset, {"final_estimator": meta}) for subset in subsets]
    scores = [found.score for found in evaluator.evaluate(candidates)]
    if failed := np.isnan(scores).sum():
        raise RuntimeError(f"{failed} configurations failed on {task}")
    return {"scores": scores}


def _search(run, task, fit, seed):
    X, y = run.load(task)
    model = fit(X, y, seed, cv=runner.outer_folds(y, OPTIMUM_FOLDS))
    return {"score": model.best_score_, "tried": model.n_evaluations_}


def _best_of_random(scores, n_tried):
    """Return the expected best of so many configurations, drawn blindly without replacement."""
    all_missed = hypergeom.pmf(0, len(scores), np.arange(len(scores) + 1), n_tried)
    return float(-np.diff(all_missed) @ scores)


def optimum(run):
    """Print how near the search comes to the best of all its configurations, on the same folds."""
    metas, rows = {name: name for name, _ in classic_pool()}, {}
    for task in run.tasks(["hepatitis", "heart-statlog", "sonar"]):
        by_meta = run.measure(_all_scores, [task], metas, n_seeds=None)
        scores = np.sort(np.concatenate(by_meta["scores"]))[::-1]
        searches = run.measure(_search, [task], {ANTS: classic_stack}, 10)
        n_better = np.array([np.sum(scores > found + 1e-12) for found in searches["score"]])
        at_random = [_best_of_random(scores, n_tried) for n_tried in searches["tried"]]
        rows[task] = {
            "optimum": 100 * scores[0],
            "ants, mean": 100 * searches["score"].mean(),
            "ants, worst": 100 * searches["score"].min(),
            "found it": f"{sum(n_better == 0)} of {len(searches)}",
            "median rank": f"{np.median(n_better) + 1:g}",
            "tried": round(searches["tried"].mean()),
            "as many at random": 100 * np.mean(at_random),
            "median of all": 100 * np.median(scores),
        }
    runner.print_table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("set"))


BENCHMARK = runner.Benchmark(
    __doc__,
    [table2, optimum],
    {"--paper": {"type": Path, "help": "the paper's table: a CSV of `dataset` and each method"}},
)

if __name__ == "__main__":
    BENCHMARK.main()
