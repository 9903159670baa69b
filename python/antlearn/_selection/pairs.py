"""Pairs of columns that predict y together, though neither may say anything alone.

With S the signs of the columns about their medians and r the residuals, the cell (i, j) of S'rS
measures the pair (i, j). So one product of matrices screens all pairs.
"""

import numpy as np
from scipy.special import ndtri

from antlearn._types import Floats

#: The work grows with the square of the columns, so only this many can be screened.
MOST_COLUMNS = 2000
#: The screen takes fewer rows where it would need more multiplications, but at least so many.
_MOST_WORK, _FEWEST_ROWS = 1e9, 1000
#: This many of the screen's best pairs are tested on all rows, and at most so many are returned.
_TESTED, _MOST_PAIRS = 20, 3
#: So many rows tell a column's median well enough.
_MEDIAN_ROWS = 500
#: The chance that a table without any pair gives one.
_CHANCE = 0.05


def find_pairs(numbers: Floats, residuals: Floats) -> list[tuple[int, int]]:
    """Return the pairs of columns that clearly explain some residuals, the clearest first.

    `residuals` has a column for each output. Its two main directions are screened.
    """
    n_rows, n_columns = numbers.shape
    if n_columns < 2:
        return []
    signs = np.sign(
        numbers - np.median(numbers[:: n_rows // _MEDIAN_ROWS + 1], axis=0), dtype=np.float32
    )
    signs -= signs.mean(axis=0)
    signs /= np.maximum(signs.std(axis=0), 1e-6)
    directions = np.linalg.svd(residuals - residuals.mean(axis=0), full_matrices=False)[0].T[:2]
    least = -ndtri(_CHANCE / (n_columns * (n_columns - 1) * len(directions)))
    step = -(-n_rows // max(int(_MOST_WORK / n_columns**2), _FEWEST_ROWS))
    found: list[tuple[int, int]] = []
    for errors in directions.astype(np.float32):
        screen = np.abs(signs[::step].T @ (signs[::step] * errors[::step, None]))
        np.fill_diagonal(screen, 0)
        firsts = np.argsort(-screen.max(axis=1), kind="stable")[: 2 * _TESTED]
        seconds = screen[firsts].argmax(axis=1)
        products = signs[:, firsts] * signs[:, seconds]
        products -= products.mean(axis=0)
        while len(found) < _MOST_PAIRS:
            # Each row's own square gives the variance, so that a few large errors prove nothing.
            spreads = np.sqrt(np.square(errors) @ np.square(products)) + 1e-12
            scores = np.abs(errors @ products) / spreads
            if not scores[best := scores.argmax()] > least:
                break
            found.append((int(firsts[best]), int(seconds[best])))
            own = products[:, best]
            errors = errors - own * (own @ errors) / (own @ own)
    return found
