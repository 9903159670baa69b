"""Other ways to select features for an SVC. Each takes encoded columns and a seed."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFECV, SequentialFeatureSelector, f_classif
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.svm import SVC, SVR, LinearSVC

from antlearn import Candidate
from antlearn._evaluation.svm import SharedSVMEvaluator
from antlearn._evaluation.svr_setup import SVRSetup
from antlearn._selection.svm_family import SVRFamily
from antlearn._tasks import Regression
from antlearn._tasks.target import Target
from antlearn.evaluators import SVCEvaluator

#: Of five folds each: as many SVC fits as a default AntSVC makes.
EVALUATIONS = 2000
#: The peers tune over every level that antlearn can choose.
LEVELS = SVRFamily.space.levels


@dataclass
class Fitted:
    #: The columns that `model` takes, and those of them that it uses.
    given: np.ndarray
    used: np.ndarray
    model: Any
    #: The score that the method itself reports.
    claimed: float


def _folds(seed: int) -> StratifiedKFold:
    return StratifiedKFold(5, shuffle=True, random_state=seed)


def tune(X: np.ndarray, y: np.ndarray, columns: np.ndarray, seed: int) -> Fitted:
    """A grid search of C and gamma, with the answers of `GridSearchCV(SVC())`."""
    if y.dtype.kind == "f":
        return _tune_regressor(X, y, columns, seed)
    grid = [
        Candidate(tuple(columns.tolist()), {"C": C, "gamma": gamma / len(columns)})
        for C in LEVELS["C"]
        for gamma in LEVELS["gamma"]
    ]
    scores = [each.score for each in SVCEvaluator(X, y, cv=_folds(seed)).evaluate(grid)]
    model = SVC(**grid[int(np.argmax(scores))].params).fit(X[:, columns], y)
    return Fitted(columns, columns, model, max(scores))


def _tune_regressor(X: np.ndarray, y: np.ndarray, columns: np.ndarray, seed: int) -> Fitted:
    grid = [
        {"C": C * y.std(), "gamma": gamma / len(columns), "epsilon": epsilon * y.std()}
        for gamma in LEVELS["gamma"]
        for C in LEVELS["C"]
        for epsilon in LEVELS["epsilon"]
    ]
    splits = list(KFold(5, shuffle=True, random_state=seed).split(X))
    evaluator = SharedSVMEvaluator(
        X, SVRSetup(Target(y, Regression()), splits, "r2"), "native", 1024, 1
    )
    results = evaluator.evaluate([Candidate(tuple(columns.tolist()), params) for params in grid])
    scores = [each.score for each in results]
    model = SVR(tol=1e-3 * y.std(), **grid[int(np.argmax(scores))]).fit(X[:, columns], y)
    return Fitted(columns, columns, model, max(scores))


def _ranking(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.argsort(-np.nan_to_num(f_classif(X, y)[0]), kind="stable")


def tuned_svc(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    return tune(X, y, np.arange(X.shape[1]), seed)


def random_forest(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    model = RandomForestClassifier(200, oob_score=True, random_state=seed).fit(X, y)
    return Fitted(np.arange(X.shape[1]), np.arange(X.shape[1]), model, model.oob_score_)


def percentile(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    """A grid search of the share of columns, C and gamma. Each fold ranks the columns itself."""
    sizes = [max(1, X.shape[1] * share // 100) for share in (5, 10, 25, 50, 100)]
    grid = list(product(sizes, LEVELS["C"], LEVELS["gamma"]))

    def candidates(rows: np.ndarray) -> list[Candidate]:
        order = _ranking(X[rows], y[rows]).tolist()
        return [Candidate(tuple(sorted(order[:n])), {"C": C, "gamma": g / n}) for n, C, g in grid]

    by_fold = [
        SVCEvaluator(X, y, cv=[s]).evaluate(candidates(s[0])) for s in _folds(seed).split(X, y)
    ]
    scores = np.mean([[each.score for each in results] for results in by_fold], axis=0)
    best = candidates(np.arange(len(y)))[int(scores.argmax())]
    columns = np.array(best.items)
    return Fitted(columns, columns, SVC(**best.params).fit(X[:, columns], y), scores.max())


def rfecv(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    step = max(1, X.shape[1] // 30)
    selector = RFECV(LinearSVC(C=0.1, random_state=seed), step=step, cv=_folds(seed)).fit(X, y)
    return tune(X, y, selector.get_support(indices=True), seed)


def sequential(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    # A step over thousands of columns takes minutes, so it gets the best 100 by F-score.
    offered = np.sort(_ranking(X, y)[:100])
    selector = SequentialFeatureSelector(SVC(), tol=1e-3, cv=_folds(seed)).fit(X[:, offered], y)
    return tune(X, y, offered[selector.get_support()], seed)


def genetic(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    import random

    from sklearn_genetic import GAFeatureSelectionCV

    # It draws from the global generators.
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    search = GAFeatureSelectionCV(
        SVC(), cv=_folds(seed), population_size=20, generations=12, verbose=False
    ).fit(X, y)
    return tune(X, y, np.flatnonzero(search.support_), seed)


def optuna(X: np.ndarray, y: np.ndarray, seed: int) -> Fitted:
    """A switch for each of the best 30 columns by F-score, how many more to add, C and gamma.

    The sampler is NSGA-II: at this many trials TPE takes longer than all other methods together.
    """
    import optuna

    ranking = _ranking(X, y).tolist()
    head, tail = ranking[:30], ranking[30:]
    evaluator = SVCEvaluator(X, y, cv=_folds(seed))

    def candidate(trial: Any) -> Candidate:
        items = [at for at in head if trial.suggest_categorical(f"use {at}", [False, True])]
        items += tail[: trial.suggest_int("more", 1, len(tail) + 1, log=True) - 1]
        items = sorted(items or head[:1])
        C, gamma = (
            trial.suggest_float(name, min(LEVELS[name]), max(LEVELS[name]), log=True)
            for name in ("C", "gamma")
        )
        return Candidate(tuple(items), {"C": C, "gamma": gamma / len(items)})

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.NSGAIISampler(seed=seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(lambda trial: evaluator.evaluate([candidate(trial)])[0].score, EVALUATIONS)
    best = candidate(optuna.trial.FixedTrial(study.best_params))
    columns = np.array(best.items)
    return Fitted(columns, columns, SVC(**best.params).fit(X[:, columns], y), study.best_value)
