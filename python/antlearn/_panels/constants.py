"""The tuning constants of panels. They were set on benches/own_model.py, with other seeds."""

import json
import os

# Terms (terms.py)

#: A column with more categories than this, and than there are outputs, gets their mean targets.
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
#: The centres of a kernel in the search and in the delivered model, and the most cells that their
#: features may take.
SEARCH_CENTRES, FINAL_CENTRES, MOST_FEATURE_CELLS = 128, 3, 30_000_000
#: A kernel takes no term to be further from its mean than so many standard deviations.
KERNEL_LIMIT = 4.0

# Trees (trees.py)

DEPTHS = [2, 4, 6]
#: The rate and the patience: for an ant, for held-out rows, and for the delivered model.
ANT_PACE, SEARCH_PACE, FINAL_PACE = (0.35, 4), (0.2, 8), (0.05, 40)
#: The rate times the most trees.
LONGEST = 40
ANT_DEPTH = 3
PM = PM2 = 1.0
MK = 2
MK0 = 0
DF = 0.5
HALVES = True
EL = 40, 4, 0.15, 0.5
INSAMPLE = 20, 3, 0.25, 1.0
PART = False
#: The curvature that is added to each leaf.
LEAF_PENALTY = 1.5
#: About the share of the rows that choose a tree's splits.
ROW_SHARE = 0.33
ANT_ROW_SHARE = 1.0
#: The most bins in the search and in the delivered model.
SEARCH_BINS, FINAL_BINS = 32, 64
#: Among more terms than this, a few trees first pick so many.
MOST_TREE_TERMS = 64

# The race and the starts (race.py and starts.py)

#: The race, and the trees of the search, validate on folds until they have had so many rows.
ENOUGH_ROWS = 600
#: The nats by which trees or a kernel must beat a linear model, in the race.
HANDICAP = 4.0
#: The weights of a blend are multiples of one over this.
WEIGHT_STEPS = 4
#: The rows of the kernel's evidence.
EVIDENCE_ROWS = 780
#: The share of items that stay after each fit of the trees.
TREES_KEPT = 0.6
globals().update(json.loads(os.environ.get("K", "{}")))
