"""The trails settle on the exact posterior, which a plain reference finds by enumeration."""

from itertools import combinations, compress, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from scipy.stats import multivariate_normal

from antlearn import _native
from antlearn._data.target import check_target
from antlearn._discovery.evidence import Models, PoolEvaluator, Priors
from antlearn._discovery.responses import responses_of
from antlearn._targets.classification.task import Classification


class Case:
    """A dozen items of ten columns, with twins, a second shape and a pair, for three classes."""

    def __init__(self):
        random = np.random.default_rng(0)
        X = random.normal(size=(60, 12)).astype(np.float32)
        X[:, 1], X[:, 10], X[:, 11] = X[:, 0] + X[:, 1] / 4, np.abs(X[:, 2]), X[:, 3] * X[:, 4]
        y = np.digitize(X[:, [0, 2, 11]] @ [1.5, 0.7, 0.7] + random.normal(size=60), [-1, 1])
        self.X, self.responses = X, list(responses_of(check_target(60, y, Classification)))
        for response in self.responses:
            response.start(X[:, :0], X)
        owners = np.array([*zip(range(10), range(10), strict=True), (2, 2), (3, 4)])
        self.priors = Priors(owners, random.normal(size=12) / 2, 20)
        self.overlaps = np.corrcoef(X[:, :10].T) ** 2
        self.overlaps[3, 4] = self.overlaps[4, 3] = 0.7
        self.evaluator = PoolEvaluator(X, self.responses, self.priors, self.overlaps)
        self._whitened = [(each.whitened(X).astype(float), each.targets) for each in self.responses]

    def log_evidence(self, subset):
        return sum(
            multivariate_normal(cov=np.eye(len(y)) + X[:, subset] @ X[:, subset].T).logpdf(y)
            for X, y in self._whitened
        )

    def log_posterior(self, subset):
        sizes = np.arange(len(owners := np.unique(self.priors.owners[subset])))
        of_twos = sum(np.log(1 - self.overlaps[two] ** 2) / 2 for two in combinations(owners, 2))
        prior = (
            self.priors.log_odds[subset].sum() + np.log(np.minimum((sizes + 3) / 20, 0.25)).sum()
        )
        return prior + of_twos + self.log_evidence(subset)


@pytest.fixture(scope="module")
def case():
    return Case()


@pytest.fixture(scope="module")
def exact(case):
    subsets = [list(compress(range(12), held)) for held in product([0, 1], repeat=12)]
    is_present = [np.isin(range(10), case.priors.owners[each]) for each in subsets]
    return softmax(list(map(case.log_posterior, subsets))) @ is_present


@pytest.mark.parametrize("least_pace", [0.05, 1.0])
def test_the_trails_are_the_exact_probabilities(case, exact, least_pace):
    assert ((exact > 0.15) & (exact < 0.85)).sum() >= 3
    colony = _native.InclusionColony(case.evaluator.places.tolist(), [[]] * 8, least_pace, 0)
    colony.run(case.evaluator, 5000, 0.003)
    assert colony.error() <= 0.003
    assert_allclose(colony.history()[-10:], exact, atol=0.012)


@pytest.mark.parametrize("last", [[], [0, 2, 10, 11], [1, 3, 11], [0, 1, 4]])
def test_the_visibility_is_that_of_the_reference_after_any_moves(case, last):
    random = np.random.default_rng(1)
    for subset in [*(np.flatnonzero(random.random(12) < 0.4).tolist() for _ in range(2000)), last]:
        found = case.evaluator.visibility([subset])
    pairs = [(sorted({*subset, item}), sorted({*subset} - {item})) for item in range(12)]
    assert_allclose(
        found, [case.log_posterior(a) - case.log_posterior(b) for a, b in pairs], 0, 1e-5
    )


def test_the_gains_of_items_outside_a_subset(case):
    subsets = [np.array([0, 1])]
    found = sum(Models(case.X[:, :2], r, subsets).gains(case.X[:, 2:])[0] for r in case.responses)
    expected = [
        [case.log_evidence([*held, item]) - case.log_evidence(held) for item in range(2, 12)]
        for held in ([0, 1], [1], [0])
    ]
    assert_allclose(found, expected, atol=1e-3)


def test_an_evaluators_error_passes_through():
    class Failing:
        def visibility(self, subsets):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        _native.InclusionColony([[0, 0]], [[], []], 1.0, 0).run(Failing(), 1, 0.0)
