"""From the ants' walk to q-values and credible sets."""

import numpy as np

from antlearn._discovery.search import Walk
from antlearn._selection.heuristics import rank
from antlearn._types import Floats, Mask

#: Below this probability, an owner is judged alone, and sure ones cannot carry it into a list. So
#: one of two twins, which have about a half each, is never picked by luck.
_LIKELY = 2 / 3
#: The chance that a credible set holds a real owner, and its most members.
COVERAGE, _MOST_MEMBERS = 0.95, 10
#: A member must be this many times as likely where the others are absent as where they are present.
#: Its squared correlation with the first must reach the second number, as in SuSiE.
_STANDS_IN, _LEAST_OVERLAP = 2, 0.25


def q_values(probabilities: Floats) -> Floats:
    """Return the expected share of false ones among each owner and all that are likelier."""
    ordered = np.sort(doubts := 1 - probabilities)
    means = ordered.cumsum() / np.arange(1, len(ordered) + 1)
    return np.where(
        probabilities < _LIKELY, doubts, means[ordered.searchsorted(doubts, "right") - 1]
    )


def credible_sets(walk: Walk) -> list[list[int]]:
    """Return sets of owners that stand in for one another, each from the likeliest down.

    No two sets share a member, and an owner that is sure enough is a set by itself.
    """
    probabilities, found = walk.probabilities[walk.owners], []
    is_free = probabilities < COVERAGE
    for first in rank(probabilities).tolist():
        if probabilities[first] >= COVERAGE:
            found.append([first])
        elif is_free[first] and probabilities[first] >= COVERAGE / _MOST_MEMBERS:
            may_join = is_free & (walk.overlaps[first] >= _LEAST_OVERLAP)
            members = _grown(walk, first, float(probabilities[first]), may_join)
            is_free[members] = False
            found += [sorted(members, key=lambda at: -probabilities[at])] if members else []
    return [walk.owners[members].tolist() for members in found]


def _grown(walk: Walk, first: int, probability: float, may_join: Mask) -> list[int]:
    """Add the owner that is most often there when no member is. Give up with an empty list."""
    members, uncovered = [first], walk.weights * ~walk.samples[:, first]
    # The trail says better than the samples how often the first is absent.
    scale = (1 - probability) / max(uncovered.sum(), 1e-300)
    while len(members) < _MOST_MEMBERS:
        covered = walk.weights - uncovered
        without, beside = uncovered @ walk.samples, covered @ walk.samples
        stands_in = without * covered.sum() > _STANDS_IN * beside * uncovered.sum()
        if not (gains := without * stands_in * may_join).any():
            break
        members.append(best := int(gains.argmax()))
        uncovered = uncovered * ~walk.samples[:, best]
        if scale * uncovered.sum() <= 1 - COVERAGE:
            return members
    return []
