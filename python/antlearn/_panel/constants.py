"""The tuning constants of panels. They were set on benches/own_model.py, with other seeds."""

from typing import NamedTuple

# Terms (terms.py)

#: A column with more categories than this, and than there are classes, gets their mean targets.
MOST_ONE_HOT = 16
#: A category's mean target is pulled to the overall mean as if by so many rows.
CATEGORY_ROWS = 10.0
#: A number is marked as missing by a term of its own if at least so many rows lack it.
FEWEST_MISSING = 5
#: A column with a long tail may be cut at these shares of the rows from either end.
TAILS = (0.01, 0.05)

# The linear model and the kernel (ridge.py and kernel.py)

#: The nats that a variance of 2 in the margins within the classes costs. Where the classes can be
#: separated, it makes a logistic model as steady as a linear discriminant.
WITHIN_PENALTY = 0.3
#: The nats by which the evidence must prefer Zellner's prior to an even penalty.
ZELLNER_HANDICAP = 3.0
#: How often the penalty of a classifier is moved towards the highest evidence.
PENALTY_UPDATES = 2
#: The least noise of a kernel, where its signal is 1. With less, it can fit every row exactly.
LEAST_NOISE = 0.005
#: The centres of a kernel in the search, at a gamma of 1. The delivered model has so many times
#: more, unless their features would take more cells than the last number.
CENTRES, FINAL_CENTRES, MOST_FEATURE_CELLS = 128, 3, 30_000_000
#: On a table of up to so many rows, a delivered kernel's centres may be training rows.
SMALL_TABLE = 2000
#: A kernel takes no term to be further from its mean than so many standard deviations.
KERNEL_LIMIT = 4.0

# Trees (trees.py)


class Pace(NamedTuple):
    """How to boost. The fields are those of `Settings` in rust/core/src/booster."""

    depth: int
    rate: float
    rounds: int
    patience: int
    row_share: float


DEPTHS = [2, 4, 6]
#: For held-out rows, and for the delivered model.
SEARCH_PACE, FINAL_PACE = Pace(4, 0.2, 200, 8, 0.33), Pace(4, 0.05, 800, 40, 0.33)
#: For an ant, and for each step of an elimination. Trees find a product of two columns only once
#: they have fitted the main effects, so a few trees must take long steps.
QUICK_PACES = Pace(4, 0.5, 16, 16, 1.0), Pace(4, 0.4, 24, 24, 0.5)
#: The same for classes, where Newton's steps are long already, and for up to so many rows, where
#: long steps fit noise.
GENTLE_PACES, GENTLE_ROWS = (Pace(3, 0.25, 20, 20, 1.0), Pace(4, 0.2, 24, 24, 0.5)), 200
#: The curvature that is added to each leaf.
LEAF_PENALTY = 0.5
#: The most bins in the search and in the delivered model.
SEARCH_BINS, FINAL_BINS = 32, 64
#: Among more terms than this, a few trees first pick so many.
MOST_TREE_TERMS = 64

# The estimate (family.py)

#: The delivered trees and kernel take more time than those of the search, and err less: by up to a
#: tenth in squared error, and by far less in accuracy or C. For each task, an interval reaches as
#: much higher as for so many doublings of the rows. See benches/truth.py.
FINAL_DOUBLINGS = {"regression": 5.0, "classification": 2.0, "survival": 1.0}
#: Each fold's evidence sets its penalty from the other folds' test rows, so a panel's folds share
#: more luck than an SVM's. At 1, a classifier with no bound claims 2 points too much on pure noise.
LUCK_FACTOR = 2.5

# The race and the starts (race.py and contenders.py)

#: The race, and the trees of the search, validate on folds until they have had so many rows.
ENOUGH_ROWS = 600
#: The nats by which trees or a kernel must beat a linear model, in the race.
HANDICAP = 4.0
#: With few rows of a noisy task, the nats by which any search must beat the plain ranking. On the
#: two gene tables of benches/survival.py, that gains 0.8 of C.
SEARCH_HANDICAP = 3.0
#: The nats that a blend pays for the sum of its squared weights, and the rows beyond which it pays
#: ever less. A few rows cannot tell which family is best, and an even blend is then safer.
SPREAD, SPREAD_ROWS = 8.0, 200
#: The weights of a blend are multiples of one over this.
WEIGHT_STEPS = 4
#: The rows of the kernel's evidence.
EVIDENCE_ROWS = 780
#: The share of items that stay after each fit of the trees.
TREES_KEPT = 0.6
#: A colony's pool has an item for every two rows, within these limits. Among more, luck wins.
POOL_SIZES = 128, 1000
