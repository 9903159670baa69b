"""The colonies find a planted answer."""

import numpy as np

from antlearn import Candidate, ClassifierColony, FeatureColony


class Overlap:
    """The Jaccard overlap with some planted items."""

    def __init__(self, planted):
        self.planted = set(planted)

    def evaluate(self, candidates):
        return [len(self.planted & {*c.items}) / len(self.planted | {*c.items}) for c in candidates]


def test_a_default_colony_finds_8_planted_items_of_200_and_random_search_does_not():
    ants, chance = [], []
    for seed in range(5):
        random = np.random.default_rng(seed)
        overlap = Overlap(random.choice(200, 8, replace=False).tolist())
        found = FeatureColony(200, seed=seed).run(overlap, max_iter=100)
        ants.append(found.best_score)
        # Random search gets the same budget, and is told the right size.
        guesses = random.random((found.n_evaluations, 200)).argsort()[:, :8].tolist()
        chance.append(max(overlap.evaluate([Candidate(tuple(each)) for each in guesses])))
    assert np.mean(ants) >= 0.9
    assert np.mean(ants) > 2 * np.mean(chance)


def test_the_stacking_colony_finds_a_planted_stack_and_marks_its_trails():
    colony = ClassifierColony(10, seed=0)
    assert colony.run(Overlap([1, 4, 7]), max_iter=10).best.items == (1, 4, 7)
    assert np.flatnonzero(colony.trails > 1).tolist() == [1, 4, 7]


def test_a_stack_stops_growing_at_max_estimators():
    found = ClassifierColony(10, max_estimators=3, seed=0).run(Overlap(range(10)), max_iter=5)
    assert len(found.best.items) == 3
