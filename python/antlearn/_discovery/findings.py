"""From the ants' walk to q-values and credible sets."""

import numpy as np

from antlearn._discovery.search import Walk
from antlearn._selection.heuristics import rank
from antlearn._types import Floats, Mask

#: Below this probability an owner is judged alone, so sure ones cannot carry it into a list. Two
#: near copies have about a half each, and neither is picked by luck.
_LIKELY = 2 / 3
#: The least chance that a credible set holds a real owner.
COVERAGE = 0.95
MOST_MEMBERS = 10
#: A member must be this many times as likely where the others are absent as where they are present.
_STANDS_IN = 2
#: Its squared correlation with the first member must reach this, which is the threshold of SuSiE.
_LEAST_OVERLAP = 0.25


def q_values(probabilities: Floats) -> Floats:
    """Return the expected share of false ones among each owner and all that are likelier.

    That is the Bayesian false discovery rate. Below `_LIKELY`, it is the owner's own chance of
    being false.
    """
    ordered = np.sort(doubts := 1 - probabilities)
    means = ordered.cumsum() / np.arange(1, len(ordered) + 1)
    return np.where(
        probabilities < _LIKELY, doubts, means[ordered.searchsorted(doubts, "right") - 1]
    )


def credible_sets(walk: Walk) -> list[list[int]]:
    """Return sets of owners that stand in for one another, each from the likeliest down.

    No two sets share a member, and an owner that is sure enough is a set by itself.
    """
    probabilities, found = walk.of_leaders[walk.in_pool], []
    is_free = probabilities < COVERAGE
    for first in rank(probabilities).tolist():
        if probabilities[first] >= COVERAGE:
            found.append([first])
        elif is_free[first] and probabilities[first] >= COVERAGE / MOST_MEMBERS:
            may_join = is_free & (walk.overlaps[first] >= _LEAST_OVERLAP)
            members = _grown(walk, first, float(probabilities[first]), may_join)
            is_free[members] = False
            found += [sorted(members, key=lambda at: -probabilities[at])] if members else []
    with_twins = (
        [
            owner
            for at in walk.in_pool[members]
            for owner in np.flatnonzero(walk.leaders == at).tolist()
        ]
        for members in found
    )
    return [members for members in with_twins if len(members) <= MOST_MEMBERS]


def _grown(walk: Walk, first: int, probability: float, may_join: Mask) -> list[int]:
    """Add the owner that is most often there when no member is. Give up with an empty list."""
    members, uncovered = [first], walk.weights * ~walk.samples[:, first]
    # The trail says better than the samples how often the first is absent.
    scale = (1 - probability) / max(uncovered.sum(), 1e-300)
    while len(members) < MOST_MEMBERS:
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
