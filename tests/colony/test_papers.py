"""The equations of both papers, on cases small enough to work out on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from antlearn import Candidate, ClassifierColony, Evaluation, FeatureColony

FIRST = Candidate((0, 1), {"C": 1})
SECOND = Candidate((1, 2), {"C": 4})


def two_ants(start=(FIRST, SECOND), evaporation=0.2, **options):
    return FeatureColony(
        4,
        param_space={"C": [1, 2, 4]},
        start=start,
        n_ants=2,
        rule="classic",
        evaporation=evaporation,
        seed=0,
        **options,
    )


def told(colony, results):
    colony.ask()
    colony.tell(results)
    return colony


def test_huang_eq_5_weighs_the_features_that_an_ant_lacks():
    colony = two_ants(heuristic=[1, 2, 3, 4], beta=2)
    assert_allclose(colony.probabilities(), np.array([1, 4, 9, 16]) / 30)
    assert_allclose(colony.probabilities([3]), np.array([1, 4, 9, 0]) / 14)
    assert_allclose(colony.probabilities([0, 1, 3]), [0, 0, 1, 0])


def test_huang_eq_5_raises_trail_and_importance_to_their_powers():
    colony = told(two_ants(heuristic=[1, 4, 9, 16], alpha=2, beta=0.5), [0.7, 0.2])
    assert_allclose(colony.trails, [1.5, 1.7, 1.0, 0.8])
    # 1.5^2 * 1, 1.7^2 * 2, 1^2 * 3 and 0.8^2 * 4
    assert_allclose(colony.probabilities(), np.array([2.25, 5.78, 3, 2.56]) / 13.59)
    assert_allclose(colony.probabilities([1]), np.array([2.25, 0, 3, 2.56]) / 7.81)


def test_huang_eq_6_deposits_accuracy_on_levels_and_weighted_accuracy_on_features():
    colony = told(two_ants(), [Evaluation(0.9, [2, 1]), Evaluation(0.6, [10, 40])])
    # 0.8 + 0.9 * 2/2, 0.8 + 0.9 * 1/2 + 0.6 * 10/40, 0.8 + 0.6 * 40/40 and 0.8
    assert_allclose(colony.trails, [1.7, 1.4, 1.4, 0.8])
    assert_allclose(colony.param_trails["C"], [1.7, 0.8, 1.4])


def test_twin_ants_are_scored_once_and_deposit_twice():
    colony = told(two_ants(start=[FIRST, FIRST]), [0.5])
    assert_allclose(colony.trails, [1.8, 1.8, 0.8, 0.8])


def test_scores_outside_zero_to_one_are_rescaled_before_they_deposit():
    colony = told(two_ants(), [-30.0, -10.0])
    assert_allclose(colony.trails, [0.8, 1.8, 1.8, 0.8])


def test_no_trail_evaporates_to_zero():
    colony = told(two_ants(evaporation=1), [0.5, 0.25])
    assert_allclose(colony.trails, [0.51, 0.76, 0.26, 0.01])


def test_classic_ants_draw_features_as_often_as_eq_5_says():
    n_ants, seen = 400, np.zeros(3)
    for seed in range(n_ants):
        options = {"heuristic": [1, 2, 3], "beta": 2, "max_features": 1, "n_ants": 1}
        [ant] = FeatureColony(3, rule="classic", seed=seed, **options).ask()
        seen[ant.items] += 1
    expected = n_ants * np.array([1, 4, 9]) / 14
    # The 99.9th percentile of chi-squared at 2 degrees of freedom.
    assert ((seen - expected) ** 2 / expected).sum() < 13.82


def add(colony, ant, score):
    """Score the next addition to `ant`, and give the grown stack and its new classifier."""
    [grown] = colony.ask()
    [added] = set(grown.items) - set(ant.items)
    assert set(grown.items) > set(ant.items)
    assert grown.params == ant.params
    colony.tell([score])
    return grown, added


def test_chen_wong_eq_1_weighs_the_classifiers_that_an_ant_lacks():
    colony = ClassifierColony(3, heuristic=[0.9, 0.6, 0.5], seed=0)
    assert_allclose(colony.probabilities(), [0.45, 0.3, 0.25])
    assert_allclose(colony.probabilities([2]), [0.6, 0.4, 0])


def test_chen_wong_eq_2_rewards_only_the_addition_that_helped():
    precision = np.array([0.9, 0.6, 0.5, 0.8, 0.7])
    colony = ClassifierColony(5, heuristic=precision, n_ants=1, seed=0)
    [ant] = colony.ask()
    colony.tell([0.5])
    trails = np.ones(5)
    assert_allclose(colony.trails, trails)

    ant, added = add(colony, ant, 0.6)
    trails[added] = 2.9  # 1 * 0.9 + 10 * 1 * 0.1 / 0.5
    assert_allclose(colony.trails, trails)
    ant, added = add(colony, ant, 0.63)
    trails[added] = 1.4  # 1 * 0.9 + 10 * 1 * 0.03 / 0.6
    assert_allclose(colony.trails, trails)
    add(colony, ant, 0.63)
    assert_allclose(colony.trails, trails)
    assert_allclose(colony.probabilities(), trails * precision / (trails @ precision))


def test_chen_wong_eq_2_scales_with_the_trail():
    def start(seed):
        options = {"final_estimators": ["a", "b"], "evaporation": 0.2, "reward": 5}
        return ClassifierColony(2, n_ants=2, seed=seed, **options)

    # Ants that start on the same one of two classifiers must both add the other.
    colony = next(c for c in map(start, range(50)) if len({a.items for a in c.ask()}) == 1)
    first, second = colony.ask()
    colony.tell([0.5, 0.8])
    _, added = add(colony, first, 0.6)
    assert colony.trails[added] == pytest.approx(1.8)  # 1 * 0.8 + 5 * 1 * 0.1 / 0.5
    assert colony.ask() == []
    colony.tell([])
    add(colony, second, 0.88)
    assert colony.trails[added] == pytest.approx(2.34)  # 1.8 * 0.8 + 5 * 1.8 * 0.08 / 0.8


def test_an_ant_freezes_at_its_first_failure_and_keeps_its_stack_for_the_next_iteration():
    colony = ClassifierColony(1000, final_estimators=["a", "b"], n_ants=2, seed=0)
    first, second = colony.ask()
    assert [ant.params["final_estimator"] for ant in (first, second)] == ["a", "b"]
    assert len(first.items) == len(second.items) == 1
    colony.tell([0.5, 0.9])

    # 0.6 is below the colony's best, and helps this ant all the same.
    first, _ = add(colony, first, 0.6)
    add(colony, first, 0.55)
    assert colony.iteration == 1
    add(colony, second, 0.8)
    assert colony.iteration == 2
    add(colony, first, 0.1)
    add(colony, second, 0.1)
    assert colony.iteration == 3
