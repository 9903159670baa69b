"""The methods that Chen and Wong (2011) compare with ACO-Stacking.

Each takes training rows, their classes counted from 0, test rows and a seed, and gives its
predictions. scikit-learn's bagging and boosting are not used, since they turn a frame into numbers
and C4.5 would lose its nominal columns.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from antlearn import Candidate
from antlearn._data.encoder import TableEncoder
from antlearn.evaluators import StackingEvaluator
from antlearn.learners import C45Classifier, ModelTreeClassifier, classic_pool

#: The members of a bagged, boosted or random forest. The paper gives no number.
N_TREES = 10
# Table 1.
POPULATION, GENERATIONS = 30, 10
ELITE_RATE, CULL_RATE, CROSSOVER_RATE, MUTATION_RATE = 0.1, 0.1, 0.5, 0.1


def bagging(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    draws = np.random.default_rng(seed).multinomial(len(y), [1 / len(y)] * len(y), N_TREES)
    trees = [C45Classifier().fit(X, y, sample_weight=repeats) for repeats in draws]
    return trees[0].classes_[sum(tree.predict_proba(X_test) for tree in trees).argmax(axis=1)]


def adaboost(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    """AdaBoost.M1, by reweighting."""
    weights, votes = np.ones(len(y)), np.zeros((len(X_test), y.max() + 1))
    for turn in range(N_TREES):
        tree = C45Classifier().fit(X, y, sample_weight=weights)
        wrong = tree.predict(X) != y
        error = np.average(wrong, weights=weights)
        if not 0 < error < 0.5:
            return votes.argmax(axis=1) if turn else tree.predict(X_test)
        odds = (1 - error) / error
        votes[np.arange(len(votes)), tree.predict(X_test)] += np.log(odds)
        weights[wrong] *= odds
        weights /= weights.mean()
    return votes.argmax(axis=1)


def random_forest(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    tried = int(np.log2(X.shape[1])) + 1
    forest = RandomForestClassifier(
        N_TREES, criterion="entropy", max_features=tried, random_state=seed
    )
    return make_pipeline(TableEncoder(), forest).fit(X, y).predict(X_test)


def stacking_c(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    """A model tree for each class, which sees only the members' probabilities of that class."""
    pool = dict(classic_pool())
    members = [pool[name] for name in ("naive_bayes", "ibk", "c45")]
    known, asked = _meta_tables(members, X, y, X_test, _folds(y, 10, seed))
    scores = np.zeros((len(X_test), y.max() + 1))
    for label in np.unique(y):
        tree = ModelTreeClassifier().fit(known[:, :, label], y == label)
        scores[:, label] = tree.predict_proba(asked[:, :, label])[:, 1]
    return scores.argmax(axis=1)


def ga_ensemble(X: pd.DataFrame, y: np.ndarray, X_test: pd.DataFrame, seed: int) -> np.ndarray:
    """A gene for each member and one for the combiner, with the same fitness as the ants have."""
    pool, folds = classic_pool(), _folds(y, 5, seed)
    metas = [("vote", MajorityVote(y.max() + 1)), ("model_tree", ModelTreeClassifier())]
    evaluator = StackingEvaluator(pool, metas, X, y, cv=folds, scoring=accuracy, random_state=seed)
    scores: dict[bytes, float] = {}

    def fitness(genes: np.ndarray) -> float:
        items = tuple(np.flatnonzero(genes[:-1]).tolist())
        if items and genes.tobytes() not in scores:
            candidate = Candidate(items, {"final_estimator": metas[int(genes[-1])][0]})
            [result] = evaluator.evaluate([candidate])
            if result.error is not None:
                raise result.error
            scores[genes.tobytes()] = result.score
        return scores.get(genes.tobytes(), 0.0)

    best = evolve(fitness, len(pool) + 1, np.random.default_rng(seed))
    members = [pool[at][1] for at in np.flatnonzero(best[:-1])]
    tables = _meta_tables(members, X, y, X_test, folds)
    known, asked = (table.reshape(len(table), -1) for table in tables)
    return clone(metas[int(best[-1])][1]).fit(known, y).predict(asked)


def accuracy(model: Any, X: np.ndarray, y: np.ndarray) -> float:
    """scikit-learn's scorer gives the same, but its checks take longer than these fits."""
    return float(np.mean(model.predict(X) == y))


def evolve(
    fitness: Callable[[np.ndarray], float], n_genes: int, random: np.random.Generator
) -> np.ndarray:
    """The elite survive and the worst are culled. The rest breed in proportion to fitness."""
    n_elite = round(ELITE_RATE * POPULATION)
    n_parents = POPULATION - round(CULL_RATE * POPULATION)
    shape = (POPULATION - n_elite, n_genes)
    population = random.random((POPULATION, n_genes)) < 0.5
    for _ in range(GENERATIONS - 1):
        scores = np.array([fitness(genes) for genes in population])
        parents = np.argsort(-scores, kind="stable")[:n_parents]
        chances = scores[parents] / scores[parents].sum()
        mothers, fathers = population[random.choice(parents, (2, shape[0]), p=chances)]
        children = np.where(random.random(shape) < CROSSOVER_RATE, mothers, fathers)
        children ^= random.random(shape) < MUTATION_RATE
        population = np.vstack([population[parents[:n_elite]], children])
    return max(population, key=fitness)


class MajorityVote(ClassifierMixin, BaseEstimator):
    """The class that most members find most probable."""

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.arange(self.n_classes)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        votes = X.reshape(len(X), -1, self.n_classes).argmax(axis=2)
        return (votes[:, :, None] == self.classes_).sum(axis=1).argmax(axis=1)


def _folds(y: np.ndarray, n_folds: int, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    return list(StratifiedKFold(n_folds, shuffle=True, random_state=seed).split(y, y))


def _meta_tables(
    members: list[Any],
    X: pd.DataFrame,
    y: np.ndarray,
    X_test: pd.DataFrame,
    folds: list[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """Probabilities by row, member and class: out of fold for X, and of a full fit for X_test."""

    def opinions(train: np.ndarray, asked: pd.DataFrame) -> np.ndarray:
        table = np.zeros((len(asked), len(members), y.max() + 1))
        for at, member in enumerate(members):
            fitted = clone(member).fit(X.iloc[train], y[train])
            table[:, at, fitted.classes_] = fitted.predict_proba(asked)
        return table

    known = np.empty((len(y), len(members), y.max() + 1))
    for train, test in folds:
        known[test] = opinions(train, X.iloc[test])
    return known, opinions(np.arange(len(y)), X_test)
