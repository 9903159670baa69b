"""Does the colony learn? Jaccard overlap with 8 planted items of 200, against random search."""

from collections.abc import Sequence

import numpy as np

from antlearn import Candidate, FeatureColony


class Overlap:
    def __init__(self, seed: int) -> None:
        self.planted = set(np.random.default_rng(seed).choice(200, 8, replace=False).tolist())

    def evaluate(self, candidates: Sequence[Candidate]) -> list[float]:
        planted = self.planted
        return [len(planted & {*c.items}) / len(planted | {*c.items}) for c in candidates]


def main() -> None:
    ants, chance = [], []
    for seed in range(10):
        found = FeatureColony(n_features=200, seed=seed).run(Overlap(seed), max_iter=100)
        ants.append(found.best_score)
        # Random search is even told the right size.
        random = np.random.default_rng(seed + 100)
        guesses = [random.choice(200, 8, replace=False) for _ in range(found.n_evaluations)]
        chance.append(max(Overlap(seed).evaluate([Candidate(tuple(each)) for each in guesses])))
    print(f"colony {np.mean(ants):.3f}, random search {np.mean(chance):.3f}")


if __name__ == "__main__":
    main()
