"""The methods that Chen and Wong (2011) compare with ACO-Stacking.

Each takes training rows, their classes counted from 0, test rows and a seed, and gives its
predictions. scikit-learn's bagging and boosting are not used, since they turn a frame into numbers
and C4.5 would lose its nominal columns.
"""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

from antlearn import Candidate
from antlearn.evaluators import StackingEvaluator
from antlearn.learners import C45Classifier, ModelTreeClassifier, classic_pool
from peers import Encoder, folds

#: The members of a bagged, boosted or random forest. The paper gives no number.
N_TREES = 10
# Table 1.
POPULATION, GENERATIONS = 30, 10
ELITE_RATE, CULL_RATE, CROSSOVER_RATE, MUTATION_RATE = 0.1, 0.1, 0.5, 0.1


def bagging(X, y, X_test, seed):
    draws = np.random.default_rng(seed).multinomial(len(y), [1 / len(y)] * len(y), N_TREES)
    trees = [C45Classifier().fit(X, y, sample_weight=repeats) for repeats in draws]
    return trees[0].classes_[sum(tree.predict_proba(X_test) for tree in trees).argmax(axis=1)]


def adaboost(X, y, X_test, seed):
    """Run AdaBoost.M1, by reweighting."""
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


def random_forest(X, y, X_test, seed):
    tried = int(np.log2(X.shape[1])) + 1
    forest = RandomForestClassifier(
        N_TREES, criterion="entropy", max_features=tried, random_state=seed
    )
    return make_pipeline(Encoder(), forest).fit(X, y).predict(X_test)


def stacking_c(X, y, X_test, seed):
    """Fit a model tree for each class to the members' probabilities of that class alone."""
    pool = dict(classic_pool())
    members = [pool[name] for name in ("naive_bayes", "ibk", "c45")]
    known, asked = _meta_tables(members, X, y, X_test, folds(y, seed, 10))
    scores = np.zeros((len(X_test), y.max() + 1))
    for label in np.unique(y):
        tree = ModelTreeClassifier().fit(known[:, :, label], y == label)
        scores[:, label] = tree.predict_proba(asked[:, :, label])[:, 1]
    return scores.argmax(axis=1)


def ga_ensemble(X, y, X_test, seed):
    """Evolve a gene for each member and one for the combiner, with the ants' own fitness."""
    pool, splits = classic_pool(), folds(y, seed)
    metas = [("vote", MajorityVote(y.max() + 1)), ("model_tree", ModelTreeClassifier())]
    evaluator = StackingEvaluator(pool, metas, X, y, cv=splits, scoring=accuracy, random_state=seed)
    scores = {}

    def fitness(genes):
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
    tables = _meta_tables(members, X, y, X_test, splits)
    known, asked = (table.reshape(len(table), -1) for table in tables)
    return clone(metas[int(best[-1])][1]).fit(known, y).predict(asked)


def accuracy(model, X, y):
    """scikit-learn's scorer gives the same, but its checks take longer than these fits."""
    return float(np.mean(model.predict(X) == y))


def evolve(fitness, n_genes, random):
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
    """Predict the class that most members find most probable."""

    def __init__(self, n_classes):
        self.n_classes = n_classes

    def fit(self, X, y):
        self.classes_ = np.arange(self.n_classes)
        return self

    def predict(self, X):
        votes = X.reshape(len(X), -1, self.n_classes).argmax(axis=2)
        return (votes[:, :, None] == self.classes_).sum(axis=1).argmax(axis=1)


def _meta_tables(members, X, y, X_test, splits):
    """Return probabilities by row, member and class: out of fold for X, and then for X_test."""

    def opinions(train, asked):
        table = np.zeros((len(asked), len(members), y.max() + 1))
        for at, member in enumerate(members):
            fitted = clone(member).fit(X.iloc[train], y[train])
            table[:, at, fitted.classes_] = fitted.predict_proba(asked)
        return table

    known = np.empty((len(y), len(members), y.max() + 1))
    for train, test in splits:
        known[test] = opinions(train, X.iloc[test])
    return known, opinions(np.arange(len(y)), X_test)
