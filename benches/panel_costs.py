"""The panel benchmark under a budget, with costs that span two orders of magnitude."""

from typing import Any

import numpy as np

import panel
import panel_peers as peers


def costs_and_budget(rows: panel.Split, size: int) -> tuple[np.ndarray, float]:
    """Costs are log-uniform from 1 to 100. The budget buys `size` columns of the median cost."""
    return 100 ** np.random.default_rng(rows.seed).random(rows.X.shape[1]), 10.0 * size


def ants(rows: panel.Split, size: int, **options: Any) -> dict[str, Any]:
    costs, budget = costs_and_budget(rows, size)
    options |= {"max_features": None, "feature_costs": costs, "max_cost": budget}
    return panel.ants(rows, size, **options)


def greedy(rows: panel.Split, size: int) -> dict[str, Any]:
    def choose(X: np.ndarray, y: np.ndarray, size: int, seed: int) -> np.ndarray:
        return peers.gain_per_cost(X, y, *costs_and_budget(rows, size), seed)

    return panel.peer(choose, rows, size)


if __name__ == "__main__":
    panel.run(__doc__, {"antlearn-costs": ants, "gain-per-cost": greedy})
